package store

import (
	"encoding/binary"

	"github.com/minium/minium/internal/simd"
	"github.com/minium/minium/internal/store/index"
	"github.com/minium/minium/internal/store/record"
	"github.com/minium/minium/internal/store/seqlock"
	"github.com/minium/minium/object"
)

// An entry is a located record. It is valid until the shard next changes.
type entry struct {
	record.Layout
	data    []byte // from the start of the record to the end of its page
	page    *page  // nil if the key is missing
	hash    uint64
	address uint32
}

// lookup returns the record of a key, or a nil page. It needs no lock, but then the
// result is arbitrary until the shard's version has been validated.
func (s *shard) lookup(key string, hash uint64) (layout record.Layout, data []byte, p *page, address uint32) {
	group := s.index.Home(hash)
	if slots := group.Match(hash); slots != 0 {
		address = group.Address(slots)
		p, data = s.pages.resolve(address)
		if p != nil && p.prefetchLines > 0 {
			simd.PrefetchBytes(data[:min(len(data), int(p.prefetchLines)*cacheLineSize)])
		}
		layout = record.Match(data, key)
		if layout.Valid() {
			return layout, data, p, address
		}
	} else if !group.Overflowed(hash) {
		return record.Layout{}, nil, nil, 0
	}
	return s.probe(key, hash)
}

// probe is the general case of lookup.
func (s *shard) probe(key string, hash uint64) (layout record.Layout, data []byte, p *page, address uint32) {
	for skip := 0; ; skip++ {
		address, ok := s.index.Find(hash, skip)
		if !ok {
			return record.Layout{}, nil, nil, 0
		}
		p, data = s.pages.resolve(address)
		layout = record.Match(data, key)
		if layout.Valid() {
			return layout, data, p, address
		}
	}
}

// find is lookup for the key with the hash e.hash.
func (s *shard) find(e *entry, key string) {
	e.Layout, e.data, e.page, e.address = s.lookup(key, e.hash)
}

// prefetchKey starts to load the index group of a key. It needs no lock.
func (st *Store) prefetchKey(key string) (hash uint64, s *shard) {
	hash = st.hasher.Hash(key)
	s = st.shardOf(hash)
	if seqlock.Optimistic {
		s.index.Prefetch(hash)
	}
	return hash, s
}

// prefetchRecord starts the second cache miss of a look-up.
func (s *shard) prefetchRecord(hash uint64) {
	group := s.index.Home(hash)
	if slots := group.Match(hash); slots != 0 {
		_, data := s.pages.resolve(group.Address(slots))
		simd.PrefetchBytes(data[:min(len(data), cacheLineSize)])
	}
}

// moveToAddress locates the record at an address from the index, and leaves its hash unset.
func (e *entry) moveToAddress(s *shard, address uint32) {
	e.page, e.data = s.pages.resolve(address)
	e.Layout, e.address = record.Decode(e.data), address
}

// HashBatch implements [index.Owner].
func (s *shard) HashBatch(batch *index.Batch) {
	addresses := batch.Addresses[:batch.Len]
	for _, address := range addresses {
		_, data := s.pages.resolve(address)
		simd.PrefetchBytes(data[:min(len(data), cacheLineSize/2)])
	}
	for i, address := range addresses {
		_, data := s.pages.resolve(address)
		batch.Hashes[i] = s.hashKey(record.Decode(data), data)
	}
}

func (e *entry) exists() bool { return e.page != nil }
func (e *entry) offset() int  { return len(e.page.data) - len(e.data) }
func (e *entry) body() []byte { return e.Body(e.data) }
func (e *entry) isHeap() bool { return e.Form() == record.FormHeap }

func (e *entry) copyKey() string {
	var buffer record.KeyBuffer
	return string(e.Key(e.data, &buffer))
}

func (e *entry) valueType() object.Type {
	if e.isHeap() {
		return e.page.valueType
	}
	return objectOps.TypeOf(e.Form())
}

// indexOverhead is about what the index spends on a key.
const indexOverhead = 7

// bytes returns the memory that a key takes, without its share of free space.
func (e *entry) bytes() int64 {
	bytes := int64(e.Size() + indexOverhead)
	if e.isHeap() {
		bytes += pageStructBytes + e.page.valueBytes
	}
	return bytes
}

// countAccess raises the frequency that eviction uses.
func (e *entry) countAccess() {
	if frequency := e.Frequency(); frequency < record.MaxFrequency {
		e.Header = e.WithFrequency(frequency + 1)
		record.SetFrequency(e.data, frequency+1)
	}
}

// fieldDeadlines say when a collection's first and last element expire. In this package, the
// members of sets and sorted sets count as fields. A heap value's record has them as its
// body, so that they can be read while the holder of the key's lock edits the value.
type fieldDeadlines struct {
	earliest, latest object.Instant
}

const fieldDeadlinesSize = 16

func fieldDeadlinesOf(value object.Value) fieldDeadlines {
	if earliest := objectOps.EarliestDeadline(value); earliest != object.NoDeadline {
		return fieldDeadlines{earliest, objectOps.LatestDeadline(value)}
	}
	return fieldDeadlines{}
}

func (d fieldDeadlines) encode(body []byte) {
	binary.LittleEndian.PutUint64(body, uint64(d.earliest))
	binary.LittleEndian.PutUint64(body[8:], uint64(d.latest))
}

// hasFieldDeadlines may be true of an inline value whose fields have lost theirs.
func (e *entry) hasFieldDeadlines() bool {
	return e.Form().IsTimed() || e.isHeap() && e.BodyLength() > 0
}

func (e *entry) fieldDeadlines() fieldDeadlines {
	switch {
	case !e.hasFieldDeadlines():
		return fieldDeadlines{}
	case e.isHeap():
		body := e.body()
		return fieldDeadlines{object.Instant(binary.LittleEndian.Uint64(body)), object.Instant(binary.LittleEndian.Uint64(body[8:]))}
	}
	scratch := getScratch()
	defer scratch.release()
	return fieldDeadlinesOf(scratch.inlineView.Open(nil, e.Form(), e.body()))
}

// isExpired reports whether the key, or every one of its fields, has expired.
func (e *entry) isExpired(now object.Instant) bool {
	return e.Deadline.Expired(now) || e.hasFieldDeadlines() && e.fieldDeadlines().latest.Expired(now)
}

// nextExpiry returns the earliest deadline of the key and its fields, or [never].
func (e *entry) nextExpiry() object.Instant {
	return earliestOf(e.Deadline, e.fieldDeadlines().earliest)
}
