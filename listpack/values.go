package listpack

import "iter"

// Get returns a copy of the element at index, or false if there is none. O(n).
func (p *Pack) Get(index int) (value string, ok bool) {
	pos := p.Seek(index)
	if pos == p.End() {
		return "", false
	}
	return p.At(pos).String(), true
}

// Index returns the index of the first element that equals value, or -1. O(n).
func (p *Pack) Index(value string) int {
	for index := range p.Indexes(value) {
		return index
	}
	return -1
}

// Values yields a copy of each element in order. The strings may share allocations of
// up to 4 KiB. The loop must not edit the pack.
func (p *Pack) Values() iter.Seq[string] {
	return func(yield func(string) bool) {
		for c := p.newCopier(p.First(), p.End()); c.offset < c.end; {
			if !yield(c.Next()) {
				return
			}
		}
	}
}

// Prepend adds values at the front, in their order. It reports false and does nothing
// if the pack would exceed [MaxSize].
func (p *Pack) Prepend(values ...string) bool { return p.Insert(p.First(), values...) }

// PopFront removes and returns the first element, or false if there is none. O(1) amortized.
func (p *Pack) PopFront() (value string, ok bool) { return p.popAt(p.First()) }

// PopBack is [Pack.PopFront] for the last element.
func (p *Pack) PopBack() (value string, ok bool) { return p.popAt(p.Prev(p.End())) }

func (p *Pack) popAt(pos Pos) (value string, ok bool) {
	if pos == p.End() {
		return "", false
	}
	value = p.At(pos).String()
	p.RemoveAt(pos, 1)
	return value, true
}
