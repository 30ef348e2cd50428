package intblock

import "math"

// BatchSize is a length of buffer that amortizes the calls that take or fill one.
const BatchSize = 128

// A Reader reads the members of a Set in ascending order, until the next write to the
// Set. The zero Reader has none.
type Reader struct {
	set      *Set // nil after the last block
	block    location
	position int
}

// NewReader returns a Reader of all members.
func (s *Set) NewReader() Reader { return s.newReaderFrom(math.MinInt64) }

// newReaderFrom returns a Reader of the members that are at least first.
func (s *Set) newReaderFrom(first int64) Reader {
	if s.Len() == 0 {
		return Reader{}
	}
	l := s.locate(first)
	position, _ := l.search(first)
	return Reader{s, l, position}
}

// Read fills buffer with the next members, and returns the part that it filled.
func (r *Reader) Read(buffer []int64) []int64 {
	filled := 0
	for r.set != nil && filled < len(buffer) {
		b := r.block.getBlock()
		count := min(b.item.countFrom(r.position), len(buffer)-filled)
		b.item.decode(r.block.page.data, b.base, r.position, buffer[filled:filled+count])
		filled += count
		r.position += count * int(b.item.width)
		if r.position == b.item.getEnd() {
			r.advanceBlock()
		}
	}
	return buffer[:filled]
}

func (r *Reader) advanceBlock() {
	if next, ok := r.set.getNext(r.block); ok {
		r.block, r.position = next, int(next.getBlock().item.start)
	} else {
		r.set = nil
	}
}
