package listpack

import "github.com/minium/minium/internal/packentry"

// These edits keep a pack in the order of an integer in each group of elements.

// MoveRange moves the elements from one position up to another, so that they precede the one
// at dest, which is not among them. It returns their new position.
func (internalOps) MoveRange(p *Pack, from, to, dest Pos) Pos {
	if dest == from || dest == to {
		return from
	}
	var buffer [160]byte // holds a field, a value and a deadline under the default thresholds
	data := p.data()
	moved := append(buffer[:0], data[from.offset:to.offset]...)
	if dest.Less(from) {
		copy(data[dest.offset+len(moved):], data[dest.offset:from.offset])
	} else {
		copy(data[from.offset:], data[to.offset:dest.offset])
		dest.offset -= len(moved)
	}
	copy(data[dest.offset:], moved)
	return dest
}

// ReplaceInt is [Pack.Replace] for an integer, in a pack that is far below [MaxSize].
func (internalOps) ReplaceInt(p *Pack, pos Pos, n int64) {
	added := span{size: packentry.IntSize(n), count: 1, payload: Elem{n: n}.Len()}
	packentry.PutInt(p.splice(pos, p.walk(pos, p.End(), 1), added), n)
}
