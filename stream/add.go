package stream

import (
	"fmt"
	"math"
	"time"
)

// A NewID says how a new entry gets its ID. The zero value takes the current
// time, or follows the last ID if the clock is behind that.
type NewID struct {
	id   ID
	kind idKind
}

type idKind uint8

const (
	fromClock idKind = iota
	fromMs
	exact
)

// Exactly gives the entry this ID, which must exceed the stream's last.
func Exactly(id ID) NewID { return NewID{id, exact} }

// InMillisecond gives the entry the next ID that has this Ms.
func InMillisecond(ms uint64) NewID { return NewID{ID{Ms: ms}, fromMs} }

// resolve returns the ID that n selects in a stream whose last ID is last.
func (n NewID) resolve(last ID, now time.Time) (ID, error) {
	id := n.id
	if n.kind == exact && id.IsZero() {
		return ID{}, ErrZeroID
	}
	next, ok := last.Next()
	if !ok {
		return ID{}, fmt.Errorf("%w: the last ID is %v", ErrIDsExhausted, last)
	}
	if n.kind == fromClock {
		id = IDAt(now)
	}
	switch {
	case last.Less(id):
		return id, nil
	case n.kind == fromClock, n.kind == fromMs && id.Ms == next.Ms:
		return next, nil
	}
	return ID{}, fmt.Errorf("%w: %v does not exceed the last ID, %v", ErrIDTooSmall, id, last)
}

// AddOptions are the options of [Stream.AddWith].
type AddOptions struct {
	ID   NewID
	Trim Trim // applied after the entry is added

	// Producer, unless empty, makes the addition idempotent: while the stream stores
	// this producer's Token, a duplicate adds nothing. An empty Token means a hash
	// of the entry's fields, in any order. ID must be the zero value.
	Producer, Token string
}

// Added is the outcome of [Stream.AddWith].
type Added struct {
	ID        ID
	Duplicate bool // nothing was added or trimmed, and ID is that of the first addition
	Trimmed   int
}

// Add appends an entry of alternating names and values, and returns its ID
// (XADD). It is O(1), and allocates only as blocks fill.
func (s *Stream) Add(now time.Time, fields ...string) (ID, error) {
	added, err := s.AddWith(now, AddOptions{}, fields...)
	return added.ID, err
}

// AddWith is [Stream.Add] with options.
func (s *Stream) AddWith(now time.Time, opts AddOptions, fields ...string) (Added, error) {
	payload, err := measurePayload(fields)
	if err != nil {
		return Added{}, err
	}
	if err := opts.check(); err != nil {
		return Added{}, err
	}
	if opts.Producer != "" {
		if opts.Token == "" {
			opts.Token = contentToken(fields)
		}
		if id, ok := s.tokens.findDuplicate(opts.Producer, opts.Token, millis(now)); ok {
			return Added{ID: id, Duplicate: true}, nil
		}
	}
	id, err := opts.ID.resolve(s.lastID, now)
	if err != nil {
		return Added{}, err
	}
	if opts.Trim.savesMemory && s.Blocks() == 1 && !s.tailHasCapacity(payload) {
		s.blocks.tail.discountDeleted() // a second block would weigh much in a short stream
	}
	s.append(id, fields, payload)
	if s.tokens != nil {
		s.tokens.expire(millis(now))
	}
	if opts.Producer != "" {
		s.ensureTokens().add(opts.Producer, opts.Token, id)
	}
	return Added{ID: id, Trimmed: s.trim(opts.Trim)}, nil
}

func (o *AddOptions) check() error {
	if o.Producer == "" && o.Token != "" {
		return fmt.Errorf("%w: Token is %.64q, and needs a Producer", ErrOption, o.Token)
	}
	if o.Producer != "" && o.ID.kind != fromClock {
		return fmt.Errorf("%w: ID must be the zero value with Producer %.64q", ErrOption, o.Producer)
	}
	return o.Trim.check()
}

// measurePayload validates fields as an entry, and returns their total length.
func measurePayload(fields []string) (int, error) {
	if len(fields) == 0 || len(fields)%2 != 0 {
		return 0, fmt.Errorf("%w: fields has %d strings", ErrFields, len(fields))
	}
	payload := 0
	for i, field := range fields {
		if len(field) > MaxEntryBytes-payload {
			return 0, fmt.Errorf("%w: fields[%d] has %d bytes, after %d", ErrTooLarge, i, len(field), payload)
		}
		payload += len(field)
	}
	return payload, nil
}

// append adds a valid entry whose ID exceeds all others.
func (s *Stream) append(id ID, fields []string, payload int) {
	if !s.tailHasCapacity(payload) {
		s.startBlock(id, fields)
	}
	b := s.blocks.tail
	if b.isCompressed() {
		s.decompressBlock(b)
	}
	before := cap(b.data)
	b.append(id, fields)
	s.blocksHeap += cap(b.data) - before
	s.len++
	s.payload += payload
	s.lastID = id
	if s.groups != nil && !s.groups.maxUnindexedID.Less(id) {
		s.groups.reindex(id)
	}
	s.entriesAdded = increment(s.entriesAdded)
}

// startBlock opens a block for this entry, expecting it to grow as large as the last.
func (s *Stream) startBlock(id ID, fields []string) {
	size := uvarintLen(uint(len(fields)/2)) + 1 + packedLen(fields, 0, 1)
	if tail := s.blocks.tail; tail != nil && tail.len > 1 {
		size = max(size, len(tail.data))
	}
	s.setTail(newBlock(id, fields, s.prepareBlock(size)))
}

// increment adds one to a count that callers can set, and so must not wrap.
func increment(n int64) int64 { return min(n, math.MaxInt64-1) + 1 }
