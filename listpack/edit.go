package listpack

import (
	"encoding/binary"

	"github.com/minium/minium/internal/number"
	"github.com/minium/minium/internal/packentry"
)

// Append adds values at the end. Like every edit that adds, it reports false and
// does nothing if the pack would exceed [MaxSize].
func (p *Pack) Append(values ...string) bool { return p.Insert(p.End(), values...) }

// Insert adds values before pos.
func (p *Pack) Insert(pos Pos, values ...string) bool {
	if len(values) == 1 && number.MayBeInt(values[0]) {
		if n, isInt := number.ParseInt(values[0]); isInt { // the loops would parse it twice
			return p.insertInts(pos, n)
		}
	}
	added := span{count: len(values)}
	for _, value := range values {
		if !p.fitsMaxSize(added.size, len(value)) {
			return false
		}
		added.size += EncodedSize(value)
		added.payload += len(value)
	}
	gap := p.splice(pos, span{}, added)
	for _, value := range values {
		gap = gap[packentry.Put(gap, value):]
	}
	return true
}

// AppendInt adds integers at the end, as Append would add their text.
func (p *Pack) AppendInt(values ...int64) bool { return p.insertInts(p.End(), values...) }

func (p *Pack) insertInts(pos Pos, values ...int64) bool {
	added := span{count: len(values)}
	for _, n := range values {
		if !p.fitsMaxSize(added.size, 0) {
			return false
		}
		added.size += packentry.IntSize(n)
		added.payload += number.IntLen(n)
	}
	gap := p.splice(pos, span{}, added)
	for _, n := range values {
		gap = gap[packentry.PutInt(gap, n):]
	}
	return true
}

// AppendRange adds the elements of another pack from one position up to
// another, without decoding them.
func (p *Pack) AppendRange(src *Pack, from, to Pos) bool {
	if !from.Less(to) {
		return true
	}
	if to.Sub(from) > MaxSize-p.Size() {
		return false
	}
	gap := p.splice(p.End(), span{}, src.measure(from, to))
	copy(gap, src.data()[from.offset:to.offset])
	return true
}

// Replace overwrites the element at pos, or appends if pos is End. If the new
// entry has the size of the old one, nothing moves.
func (p *Pack) Replace(pos Pos, value string) bool {
	old := p.walk(pos, p.End(), 1)
	if !p.fitsMaxSize(-old.size, len(value)) {
		return false
	}
	added := span{size: EncodedSize(value), count: 1, payload: len(value)}
	packentry.Put(p.splice(pos, old, added), value)
	if added.size < old.size {
		p.Shrink()
	}
	return true
}

// RemoveAt removes count elements from pos on, or as many as there are. What
// followed them is then at pos.
func (p *Pack) RemoveAt(pos Pos, count int) {
	p.splice(pos, p.walk(pos, p.End(), count), span{})
	p.Shrink()
}

// RemoveRange removes the elements from one position up to another.
func (p *Pack) RemoveRange(from, to Pos) {
	p.splice(from, p.measure(from, to), span{})
	p.Shrink()
}

// RemoveFront removes the first n elements, or all. Unlike RemoveAt it keeps the
// capacity, for a queue that will reuse it; [Pack.Shrink] releases it.
func (p *Pack) RemoveFront(n int) {
	p.splice(p.First(), p.walk(p.First(), p.End(), n), span{})
}

// RemoveBack removes the last n elements, or all, and keeps the capacity.
func (p *Pack) RemoveBack(n int) {
	from := p.End()
	for ; n > 0 && from != p.First(); n-- {
		from = p.Prev(from)
	}
	p.splice(from, p.walk(from, p.End(), MaxSize), span{})
}

// Reset removes every element and keeps the capacity.
func (p *Pack) Reset() {
	p.buf, p.start = p.buf[:0], 0
	if !p.Borrowed() {
		p.payload = 0
	}
}

// fitsMaxSize reports whether the pack stays within MaxSize with extra more
// bytes and an entry whose text has length bytes.
func (p *Pack) fitsMaxSize(extra, length int) bool {
	return length <= MaxSize-packentry.MaxOverhead-(p.Size()+extra)
}

// splice implements every edit. It replaces the removed entries, which start at
// pos, by a gap for the added ones, and returns the gap for the caller to fill.
func (p *Pack) splice(pos Pos, removed, added span) []byte {
	if removed.size == 0 && added.size == 0 {
		return nil
	}
	if pos.offset == 0 {
		panic("listpack: edit at the zero Pos; use First, Seek or Find")
	}
	if len(p.buf) == 0 {
		p.initEmpty(added.size)
	}
	count := int(binary.LittleEndian.Uint16(p.buf[p.start+countOffset:]))
	if count == unknownCount && removed.count > added.count {
		count = p.Len()
	}
	if added.size != removed.size {
		p.resize(pos.offset, removed.size, added.size)
	}
	if !p.Borrowed() {
		p.payload += uint32(added.payload - removed.payload)
	}
	data := p.data()
	packentry.PutHeader(data, count+added.count-removed.count)
	return data[pos.offset : pos.offset+added.size]
}

// EncodedSize returns the bytes that value adds to a pack.
func EncodedSize(value string) int { return packentry.Size(value) }
