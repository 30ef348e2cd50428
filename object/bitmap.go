package object

import (
	"fmt"
	"slices"

	"github.com/minium/minium/internal/bitmap"
)

// MaxBits is the number of bits in the longest string.
const MaxBits int64 = 8 * MaxLen

// A Bitmap is a [String] viewed as a bit array. Bit 0 is the highest bit of the
// first byte. Bits past the end read as zero, and writing one lengthens the string.
type Bitmap struct{ s *String }

// Bitmap returns a view that reads and changes s.
func (s *String) Bitmap() Bitmap { return Bitmap{s} }

func checkBitOffset(offset int64) error {
	if offset < 0 || offset >= MaxBits {
		return fmt.Errorf("bit offset %d: %w", offset, ErrIndex)
	}
	return nil
}

// Get returns one bit. GETBIT, O(1).
func (b Bitmap) Get(offset int64) (bool, error) {
	if err := checkBitOffset(offset); err != nil {
		return false, err
	}
	return bitmap.Get(b.s.data, offset), nil
}

// Set changes one bit in place, and returns what it was. SETBIT, O(1) amortized.
func (b Bitmap) Set(offset int64, bit bool) (old bool, err error) {
	if err := checkBitOffset(offset); err != nil {
		return false, err
	}
	return bitmap.Set(b.s.editBytes(int(offset/8)+1), offset, bit), nil
}

// A BitRange selects part of a Bitmap. Its ends are included, and count from the
// end of the string if negative. The zero BitRange is all of it.
type BitRange struct {
	start, stop int64
	inBits      bool
	hasStop     bool // it has a stop
}

// ByByte selects the bytes from start to stop.
func ByByte(start, stop int64) BitRange { return BitRange{start: start, stop: stop, hasStop: true} }

// ByBit selects the bits from start to stop.
func ByBit(start, stop int64) BitRange {
	return BitRange{start: start, stop: stop, inBits: true, hasStop: true}
}

// FromByte selects the bytes from start on, and the zeros past the end.
func FromByte(start int64) BitRange { return BitRange{start: start} }

// maxElements returns about the most bytes that the range can select from any string.
func (r BitRange) maxElements() int {
	start, stop := r.start, r.stop
	if !r.hasStop {
		stop = -1
	}
	if r.inBits {
		start, stop = start>>3, stop>>3
	}
	return maxElements(int(min(max(start, -MaxLen), MaxLen)), int(min(max(stop, -MaxLen), MaxLen)))
}

// resolveBits returns the first and last bit that r selects from n bytes. As in Redis, an
// index before the string's start is clamped to it.
func (r BitRange) resolveBits(n int) (first, last int64, ok bool) {
	unit := int64(8)
	if r.inBits {
		unit = 1
	}
	length := 8 * int64(n) / unit
	fromStart := func(index int64) int64 {
		if index < 0 {
			return max(index+length, 0)
		}
		return index
	}
	start, stop := fromStart(r.start), length-1
	if r.hasStop {
		stop = min(fromStart(r.stop), stop)
	}
	return start * unit, (stop+1)*unit - 1, start <= stop
}

// resolveClosedBits is [BitRange.resolveBits], except that an inverted range before the string is empty.
func (r BitRange) resolveClosedBits(n int) (first, last int64, ok bool) {
	first, last, ok = r.resolveBits(n)
	return first, last, ok && (r.stop >= r.start || r.start >= 0)
}

// Count returns the number of bits that are set in a range. BITCOUNT, O(range).
func (b Bitmap) Count(r BitRange) int64 {
	first, last, ok := r.resolveClosedBits(b.s.Len())
	if !ok {
		return 0
	}
	return bitmap.Count(b.s.data, first, last)
}

// maxOffsets is how many offsets take [MaxLen] bytes.
const maxOffsets = MaxLen / 8

// Offsets returns, in ascending order, the offsets of the first count such bits in a
// range. For a range of bytes it goes on to the end of the last one's byte, so that a
// further call can start at the next. A result that would exceed 512 MiB is [ErrTooLarge].
// BITRANGEINTARRAY, O(range).
func (b Bitmap) Offsets(bit bool, r BitRange, count int) (offsets []int64, err error) {
	first, last, ok := r.resolveClosedBits(b.s.Len())
	if err := checkCount(count); err != nil || !ok || count == 0 {
		return nil, err
	}
	if count > maxOffsets {
		total := bitmap.Count(b.s.data, first, last)
		if !bit {
			total = last - first + 1 - total
		}
		if total > maxOffsets {
			return nil, fmt.Errorf("%d offsets are %w", total, ErrTooLarge)
		}
		offsets = make([]int64, 0, total)
	}
	for offset := range bitmap.Offsets(b.s.data, bit, first, last) {
		offsets = append(offsets, offset)
		if len(offsets) < count {
			continue
		}
		if !r.inBits && offset%8 != 7 {
			offsets = slices.AppendSeq(offsets, bitmap.Offsets(b.s.data, bit, offset+1, offset|7))
		}
		break
	}
	return offsets, nil
}

// Index returns the offset of the first such bit in a range. A range with no stop
// that has only ones gives the zero just past the end. BITPOS, O(range).
func (b Bitmap) Index(bit bool, r BitRange) (offset int64, ok bool) {
	first, last, ok := r.resolveBits(b.s.Len())
	if !ok {
		return 0, !bit && b.s.Len() == 0
	}
	if offset, ok := bitmap.Index(b.s.data, bit, first, last); ok {
		return offset, true
	}
	if !bit && !r.hasStop {
		return last + 1, true
	}
	return 0, false
}
