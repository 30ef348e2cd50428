package stream

import (
	"cmp"
	"encoding/binary"
	"fmt"
	"math"
	"slices"

	"github.com/minium/minium/internal/number"
	"github.com/minium/minium/internal/packentry"
	"github.com/minium/minium/internal/packio"
)

// A nodeReader turns one node into a block, or into several if it is huge.
type nodeReader struct {
	packio.Scanner
	stream       *Stream
	compressor   *batchCompressor
	scratchBlock *block
	base         ID

	live, deleted int64 // entries that are not read yet
	names         int
	namesPayload  int
	entriesStart  int // in the scratch block
}

// AddNode appends the entries of a node of a Redis stream, such as [blockView.Node]
// returns, as one block that is as full as the node.
func (b *builder) AddNode(base ID, node []byte) error {
	b.scratchBlock = block{data: b.scratchBlock.data[:0], redisNodeBytes: addNodeBytes(0, len(node))}
	r := nodeReader{Scanner: packio.Scan(node), stream: &b.stream, compressor: &b.compressor, scratchBlock: &b.scratchBlock, base: base}
	if err := r.read(); err != nil {
		return fmt.Errorf("%w: the node at %v: %w", ErrCorrupt, base, cmp.Or(r.Err(), err))
	}
	return nil
}

func (r *nodeReader) read() error {
	r.live, r.deleted = r.Int(), r.Int()
	live, deleted := r.live, r.deleted
	if err := r.readNames(); err != nil {
		return err
	}
	for r.More() {
		if err := r.readEntry(); err != nil {
			return err
		}
	}
	if err := r.Close(); err != nil {
		return err
	}
	if r.live != 0 || r.deleted != 0 {
		return fmt.Errorf("it has %d live and %d deleted entries, but declares %d and %d", live-r.live, deleted-r.deleted, live, deleted)
	}
	r.flush(deleted)
	return nil
}

func (r *nodeReader) readNames() error {
	b, names := r.scratchBlock, r.Int()
	b.data = binary.AppendUvarint(b.data, uint64(names))
	for ; int64(r.names) < names && r.More(); r.names++ {
		r.namesPayload += r.readName()
	}
	r.entriesStart = len(b.data)
	terminator := r.Int()
	if terminator != 0 || names < 1 {
		return fmt.Errorf("%d names are followed by %d; expected one or more, and 0", names, terminator)
	}
	return r.Err()
}

// readName appends the next element to the scratch block as text, and returns its length.
func (r *nodeReader) readName() (length int) {
	var digits [number.MaxIntLen]byte
	name := r.Next().View(&digits)
	r.scratchBlock.data = appendText(r.scratchBlock.data, name)
	return len(name)
}

// readValue is readName that keeps an integer in binary.
func (r *nodeReader) readValue() (length int) {
	b, elem := r.scratchBlock, r.Next()
	if n, isInt := elem.Int(); isInt {
		b.data = appendInt(b.data, n)
		return number.IntLen(n)
	}
	text := elem.View(nil)
	b.data = appendText(b.data, text)
	return len(text)
}

// readEntry writes an entry after the scratch block's data, and keeps it if it is live.
// It reads the common kinds of element from the scanner's window, which needs no call.
func (r *nodeReader) readEntry() error {
	flags, ms, seq, ok := r.Peek().SmallInts()
	if ok {
		r.Skip(flagsAndID*packentry.SmallIntSize, flagsAndID)
	} else {
		flags, ms, seq = r.Int(), r.Int(), r.Int()
	}
	id, shared := ID{r.base.Ms + uint64(ms), r.base.Seq + uint64(seq)}, flags&flagSameNames != 0
	b := r.scratchBlock
	if b.len == math.MaxUint16 && flags&flagDeleted == 0 {
		r.flush(0)
	}
	if b.len == 0 {
		b.base, _ = id.Prev()
		b.last = b.base
	}

	start := len(b.data)
	if step := encodeStep(b.last, id); shared && step <= maxShortStep && step != stepExplicit {
		b.data = append(b.data, byte(step<<1))
	} else {
		b.data = appendHead(b.data, b.last, id, shared)
	}
	pairs, payload := r.names, r.namesPayload
	if !shared {
		ownPairs := r.Int()
		if ownPairs < 1 || ownPairs > MaxEntryBytes {
			return fmt.Errorf("entry %v declares %d fields", id, ownPairs)
		}
		b.data, pairs, payload = binary.AppendUvarint(b.data, uint64(ownPairs)), int(ownPairs), 0
	}
	for i := 0; i < pairs && r.More(); i++ {
		if !shared {
			payload += r.readName()
		}
		if cap(b.data)-len(b.data) < windowSize {
			b.data = slices.Grow(b.data, windowSize)
		}
		end := len(b.data)
		src, dst := r.Peek(), packentry.WindowAt(b.data, end)
		if length, ok := src.ShortText(); ok {
			*dst = *src // both forms have a head of one byte
			dst[0] = byte(length << 1)
			b.data, payload = b.data[:end+1+length], payload+length
			r.Skip(length+2, 1)
		} else if n, size, ok := src.Int(); ok {
			b.data, payload = b.data[:end+putInt((*[maxPackedInt]byte)(dst[:]), n)], payload+number.IntLen(n)
			r.Skip(size, 1)
		} else {
			payload += r.readValue()
		}
	}

	if elementCount := nodeElements(pairs, shared); r.Peek().IsSmallInt(elementCount) {
		r.Skip(packentry.SmallIntSize, 1)
	} else if declared := r.Int(); declared != int64(elementCount) {
		return fmt.Errorf("entry %v has %d elements, but declares %d", id, elementCount, declared)
	}
	switch s := r.stream; {
	case flags&^(flagDeleted|flagSameNames) != 0:
		return fmt.Errorf("entry %v has the unknown flags %#x", id, flags)
	case flags&flagDeleted != 0:
		b.data = b.data[:start]
		r.deleted--
	case !s.lastID.Less(id):
		return fmt.Errorf("entry %v follows %v", id, s.lastID)
	case payload > MaxEntryBytes:
		return fmt.Errorf("entry %v has %d bytes: %w", id, payload, ErrTooLarge)
	default:
		b.last, s.lastID = id, id
		b.len++
		s.payload += payload
		r.live--
	}
	return nil
}

// flush appends a copy of the scratch block to the stream, and resets that to its names.
func (r *nodeReader) flush(deleted int64) {
	if r.scratchBlock.len == 0 {
		return
	}
	b, s := *r.scratchBlock, r.stream
	b.newest = b.last
	b.added = uint16(min(int64(b.len)+deleted, math.MaxUint16))
	r.compressor.appendBlock(s, b)
	s.len += int(b.len)
	s.entriesAdded = max(s.entriesAdded, int64(s.len))
	r.scratchBlock.data, r.scratchBlock.len = r.scratchBlock.data[:r.entriesStart], 0
}
