package stream

import (
	"encoding/binary"
	"math/bits"

	"github.com/minium/minium/internal/alloc"
)

const (
	maxColumns  = 6
	maxPageRows = 256
	wordBytes   = 8
)

// A row is an unpacked record of a [packedTable]. Its first two columns are its key.
type row [maxColumns]uint64

func (r *row) key() ID { return ID{r[0], r[1]} }

// A packedPage holds sorted rows in frame-of-reference encoding: each column is
// an offset from the page's base, in as few bytes as the page's values need.
// Rows have equal width, so they can be searched and updated in place.
type packedPage struct {
	// data has skip removed rows, then len rows, then wordBytes of padding so
	// that every column can be read with one load.
	data      []byte
	base      row
	widths    [maxColumns]uint8
	columns   uint8
	stride    uint8 // the sum of widths
	skip, len uint16
}

var (
	packedPageBytes = alloc.Of[packedPage]()
	widthMasks      = [16]uint64{0, 1<<8 - 1, 1<<16 - 1, 1<<24 - 1, 1<<32 - 1, 1<<40 - 1, 1<<48 - 1, 1<<56 - 1, 1<<64 - 1}
)

// packRows encodes one or more sorted rows.
func packRows(rows []row, columns uint8) packedPage {
	p := packedPage{columns: columns, len: uint16(len(rows))}
	for c := range columns {
		low, high := rows[0][c], rows[0][c]
		for i := range rows {
			low, high = min(low, rows[i][c]), max(high, rows[i][c])
		}
		width := uint8(bits.Len64(high-low)+7) / 8
		// Leave the unused range where later values are likely to fall.
		switch mask := widthMasks[width]; {
		case high <= mask:
			p.base[c] = 0
		case rows[len(rows)-1][c] == high && width < 2:
			p.base[c] = low
		default:
			p.base[c] = low - (mask-(high-low))/4
		}
		p.widths[c] = width
		p.stride += width
	}
	size := len(rows)*int(p.stride) + wordBytes
	p.data = alloc.Bytes(size)[:size]
	for i := range rows {
		p.store(i, &rows[i])
	}
	return p
}

func (p *packedPage) heapBytes() int { return packedPageBytes + cap(p.data) }

func (p *packedPage) offset(i int) int { return (int(p.skip) + i) * int(p.stride) }

func (p *packedPage) loadColumn(offset, column int) uint64 {
	return p.base[column] + binary.LittleEndian.Uint64(p.data[offset:])&widthMasks[p.widths[column]&15]
}

func (p *packedPage) key(i int) ID {
	offset := p.offset(i)
	return ID{p.loadColumn(offset, 0), p.loadColumn(offset+int(p.widths[0]), 1)}
}

func (p *packedPage) lastKey() ID { return p.key(int(p.len) - 1) }

func (p *packedPage) load(i int, r *row) {
	offset := p.offset(i)
	for c, width := range p.widths[:p.columns] {
		r[c] = p.base[c]
		if width > 0 {
			r[c] = p.loadColumn(offset, c)
			offset += int(width)
		}
	}
}

// fits reports whether r can be stored with the page's bases and widths.
func (p *packedPage) fits(r *row) bool {
	for c, width := range p.widths[:p.columns] {
		if r[c]-p.base[c] > widthMasks[width&15] {
			return false
		}
	}
	return true
}

// store overwrites row i with r, which must fit.
func (p *packedPage) store(i int, r *row) {
	data := p.data[p.offset(i):]
	following := binary.LittleEndian.Uint64(data[p.stride:])
	for c, width := range p.widths[:p.columns] {
		binary.LittleEndian.PutUint64(data, r[c]-p.base[c])
		data = data[width:]
	}
	binary.LittleEndian.PutUint64(data, following)
}

// search returns the index that key has, or would have.
func (p *packedPage) search(key ID) (index int, found bool) {
	if first := p.key(0); !first.Less(key) {
		return 0, first == key
	}
	low, high := 1, int(p.len)
	for low < high {
		middle := int(uint(low+high) / 2)
		offset := p.offset(middle)
		at, target := p.loadColumn(offset, 0), key.Ms
		if at == target { // only then does the second column matter
			at, target = p.loadColumn(offset+int(p.widths[0]), 1), key.Seq
		}
		switch {
		case at == target:
			return middle, true
		case at < target:
			low = middle + 1
		default:
			high = middle
		}
	}
	return low, false
}

// appendRows appends the unpacked rows to dst.
func (p *packedPage) appendRows(dst []row) []row {
	for i := range int(p.len) {
		dst = append(dst, row{})
		p.load(i, &dst[len(dst)-1])
	}
	return dst
}

// liveData returns data without the removed rows at its start.
func (p *packedPage) liveData() []byte { return p.data[p.offset(0):] }

func (p *packedPage) reallocate(capacity int) {
	p.data, p.skip = alloc.Reallocate(p.liveData(), capacity), 0
}

// tryAppend adds r after the last row, if r fits and the page has the capacity.
func (p *packedPage) tryAppend(r *row) bool {
	end := len(p.data) + int(p.stride)
	if end > cap(p.data) || p.len == maxPageRows {
		return false
	}
	data, offset := p.data[:end], len(p.data)-wordBytes
	for c, width := range p.widths[:p.columns] {
		delta := r[c] - p.base[c]
		if delta > widthMasks[width&15] {
			return false // only padding has been written
		}
		if width > 0 {
			binary.LittleEndian.PutUint64(data[offset:], delta)
			offset += int(width)
		}
	}
	p.data = p.data[:end]
	p.len++
	return true
}

// insert adds r, which must fit, at index i of a page that is not full.
func (p *packedPage) insert(i int, r *row) {
	stride := int(p.stride)
	if cap(p.data)-len(p.data) < stride {
		switch live := p.liveData(); {
		case p.skip > 0:
			p.data, p.skip = p.data[:copy(p.data, live)], 0
		case i == int(p.len):
			p.reallocate(min(2*len(live)+stride, maxPageRows*stride+wordBytes))
		default:
			p.reallocate(alloc.WithHeadroom(len(live) + stride))
		}
	}
	p.data = p.data[:len(p.data)+stride]
	if i < int(p.len) {
		offset := p.offset(i)
		copy(p.data[offset+stride:], p.data[offset:])
	}
	p.len++
	p.store(i, r)
}

// remove deletes row i of a page that has other rows.
func (p *packedPage) remove(i int) {
	p.len--
	if i == 0 && p.skip < maxPageRows {
		// A page that drains from its start is soon freed, so it shrinks late.
		p.skip++
		if cap(p.data) > 8*int(p.len)*int(p.stride)+256 {
			p.reallocate(len(p.liveData()))
		}
		return
	}
	offset := p.offset(i)
	p.data = append(p.data[:offset], p.data[offset+int(p.stride):]...)
	if live := len(p.liveData()); alloc.ShouldShrink(live, cap(p.data)) {
		p.reallocate(live)
	}
}
