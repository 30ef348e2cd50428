package quicklist

import (
	"iter"
	"math"

	"github.com/minium/minium/internal/compress"
	"github.com/minium/minium/internal/unsafeconv"
	"github.com/minium/minium/listpack"
)

func (l *List) nodeCount() int {
	if l.nodeList != nil {
		return len(l.nodeList.nodes.items())
	}
	return 1
}

// node returns node k, for reading. A packed list is one node.
func (l *List) node(k int) node {
	if l.nodeList != nil {
		return l.nodeList.nodes.items()[k]
	}
	return node{pack: l.pack}
}

// locate returns the node that holds element i, and the index within it.
func (l *List) locate(i int) (k, offset int) {
	if l.nodeList != nil {
		return l.nodeList.locate(i)
	}
	return 0, i
}

func (l *List) has(i int) bool { return i >= 0 && i < l.Len() }

// clamp returns the part of a range of indexes that the list has.
func (l *List) clamp(from, to int) (first, count int) {
	from, to = max(from, 0), min(to, l.Len())
	if from >= to {
		return 0, 0
	}
	return from, to - from
}

// Front returns a copy of the first element, if there is one.
func (l *List) Front() (string, bool) { return l.peek(front) }

// Back returns a copy of the last element, if there is one.
func (l *List) Back() (string, bool) { return l.peek(back) }

func (l *List) peek(at end) (string, bool) {
	if l.Len() == 0 {
		return "", false
	}
	pack := &l.pack
	if c := l.nodeList; c != nil {
		nodes := c.nodes.items()
		n := &nodes[at.nth(0, len(nodes))]
		pack = &n.pack
		if n.compressed != nil {
			return l.At(at.nth(0, l.Len()))
		}
	}
	if at == front {
		return pack.At(pack.First()).String(), true
	}
	return pack.At(pack.Prev(pack.End())).String(), true
}

// At returns a copy of element i, if there is one.
func (l *List) At(i int) (string, bool) {
	if !l.has(i) {
		return "", false
	}
	var scratch compress.Scratch
	defer scratch.Release()
	return l.viewAt(i, &scratch).String(), true
}

// AppendAt appends element i to dst, if there is one.
func (l *List) AppendAt(dst []byte, i int) (_ []byte, ok bool) {
	if !l.has(i) {
		return dst, false
	}
	var scratch compress.Scratch
	defer scratch.Release()
	return l.viewAt(i, &scratch).AppendTo(dst), true
}

func (l *List) viewAt(i int, scratch *compress.Scratch) listpack.Elem {
	k, offset := l.locate(i)
	return l.node(k).viewAt(offset, scratch)
}

// Copy returns the elements whose index is at least from and less than to. They may
// share allocations of up to 4 KiB.
func (l *List) Copy(from, to int) []string {
	from, count := l.clamp(from, to)
	values := make([]string, count)
	if count == 0 {
		return values
	}
	var scratch compress.Scratch
	defer scratch.Release()
	rest := values
	for k, offset := l.locate(from); len(rest) > 0; k, offset = k+1, 0 {
		pack := l.node(k).view(&scratch)
		rest = rest[pack.CopyTo(rest, offset):]
	}
	return values
}

// All yields a copy of each element, in order.
func (l *List) All() iter.Seq[string] { return copyEach(l.ViewRange(0, math.MaxInt)) }

// Backward yields a copy of each element, last first.
func (l *List) Backward() iter.Seq[string] { return copyEach(l.ViewRangeBackward(0, math.MaxInt)) }

func copyEach(elems iter.Seq[listpack.Elem]) iter.Seq[string] {
	return func(yield func(string) bool) {
		var copier unsafeconv.Copier
		var digits [listpack.MaxIntLen]byte
		elems(func(elem listpack.Elem) bool { return yield(copier.String(elem.View(&digits))) })
	}
}

// ViewRange yields the same elements as [List.Copy] without copying them. They are valid
// until the next edit. It allocates only to decode compressed nodes.
func (l *List) ViewRange(from, to int) iter.Seq[listpack.Elem] {
	return func(yield func(listpack.Elem) bool) { l.walk(from, to, yield) }
}

// ViewRangeBackward yields the same elements as [List.ViewRange], last first.
func (l *List) ViewRangeBackward(from, to int) iter.Seq[listpack.Elem] {
	return func(yield func(listpack.Elem) bool) { l.walkBackward(from, to, yield) }
}

func (l *List) walk(from, to int, yield func(listpack.Elem) bool) {
	from, remaining := l.clamp(from, to)
	if remaining == 0 {
		return
	}
	scratch := compress.Scratch{Retain: true}
	defer scratch.Release()
	for k, offset := l.locate(from); ; k, offset = k+1, 0 {
		pack := l.node(k).view(&scratch)
		for elem := range pack.From(pack.Seek(offset)) {
			remaining--
			if !yield(elem) || remaining == 0 {
				return
			}
		}
	}
}

func (l *List) walkBackward(from, to int, yield func(listpack.Elem) bool) {
	from, remaining := l.clamp(from, to)
	if remaining == 0 {
		return
	}
	scratch := compress.Scratch{Retain: true}
	defer scratch.Release()
	// Seek gives End for an offset past the last element.
	k, offset := l.locate(from + remaining - 1)
	for offset++; ; k, offset = k-1, math.MaxInt {
		pack := l.node(k).view(&scratch)
		for elem := range pack.Before(pack.Seek(offset)) {
			remaining--
			if !yield(elem) || remaining == 0 {
				return
			}
		}
	}
}

// Indexes yields the index of each element that equals value, in order. It
// searches only the first within elements.
func (l *List) Indexes(value string, within int) iter.Seq[int] {
	return func(yield func(int) bool) { l.search(value, within, yield) }
}

// IndexesBackward yields the index of each element that equals value, last
// first. It searches only the last within elements.
func (l *List) IndexesBackward(value string, within int) iter.Seq[int] {
	return func(yield func(int) bool) { l.searchBackward(value, within, yield) }
}

func (l *List) search(value string, within int, yield func(int) bool) {
	var scratch compress.Scratch
	defer scratch.Release()
	searched := searchedValue{text: value}
	for k, first := 0, 0; k < l.nodeCount() && first < within; k++ {
		n := l.node(k)
		if searched.mayBeIn(n) {
			pack := n.view(&scratch)
			for i := range pack.Indexes(value) {
				if first+i >= within || !yield(first+i) {
					return
				}
			}
		}
		first += n.len()
	}
}

func (l *List) searchBackward(value string, within int, yield func(int) bool) {
	var scratch compress.Scratch
	defer scratch.Release()
	searched, first := searchedValue{text: value}, l.Len()
	lowest := first - max(within, 0)
	for k := l.nodeCount() - 1; k >= 0 && first > lowest; k-- {
		n := l.node(k)
		first -= n.len()
		if !searched.mayBeIn(n) {
			continue
		}
		pack := n.view(&scratch)
		for i := range pack.IndexesBackward(value) {
			if first+i < lowest || !yield(first+i) {
				return
			}
		}
	}
}
