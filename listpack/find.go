package listpack

import "iter"

// Find returns the position of the first element from a position on that equals
// value, or End and false. After each element that it compares it skips skip
// more: 1 searches the keys of key-value pairs.
func (p *Pack) Find(from Pos, value string, skip int) (Pos, bool) {
	key := searchKey{value: value}
	key.prepare()
	offset, _ := key.find(p.data(), from.offset, skip)
	if offset < 0 {
		return p.End(), false
	}
	return Pos{offset}, true
}

// Indexes yields the index of each element that equals value, in order. The
// loop must not edit the pack.
func (p *Pack) Indexes(value string) iter.Seq[int] {
	return func(yield func(int) bool) {
		key := searchKey{value: value}
		key.prepare()
		for offset, index := headerSize, 0; ; offset, index = offset+key.size, index+1 {
			var skipped int
			offset, skipped = key.find(p.data(), offset, 0)
			index += skipped
			if offset < 0 || !yield(index) {
				return
			}
		}
	}
}

// IndexesBackward is Indexes from the last element to the first.
func (p *Pack) IndexesBackward(value string) iter.Seq[int] {
	return func(yield func(int) bool) {
		key := searchKey{value: value}
		key.prepare()
		for offset, index := p.End().offset, p.Len()-1; ; index-- {
			var skipped int
			offset, skipped = key.findBefore(p.data(), offset)
			index -= skipped
			if offset < 0 || !yield(index) {
				return
			}
		}
	}
}

// Remove deletes the first limit elements that equal value, in one pass, and
// returns how many there were.
func (p *Pack) Remove(value string, limit int) int {
	key := searchKey{value: value}
	key.prepare()
	return p.remove(&key, headerSize, limit)
}

// RemoveBackward deletes the last limit elements that equal value, and returns
// how many there were.
func (p *Pack) RemoveBackward(value string, limit int) int {
	key := searchKey{value: value}
	key.prepare()
	from, found := p.End().offset, 0
	for ; found < limit; found++ {
		offset, _ := key.findBefore(p.data(), from)
		if offset < 0 {
			break
		}
		from = offset
	}
	return p.remove(&key, from, found)
}

// remove collects the matches in one run, by moving the entries between them to
// the left, and then removes that run.
func (p *Pack) remove(key *searchKey, from, limit int) int {
	data := p.data()
	var run span
	for run.count < limit {
		offset, _ := key.find(data, from, 0)
		if offset < 0 {
			break
		}
		if run.count > 0 {
			copy(data[from-run.size:], data[from:offset])
		}
		from = offset + key.size
		run = run.add(span{size: key.size, count: 1, payload: len(key.value)})
	}
	if run.count == 0 {
		return 0
	}
	// Whole entries must fill the run again, in case splice has to count them.
	for offset := from - run.size; offset < from-key.size; offset += key.size {
		copy(data[offset:], data[from-key.size:from])
	}
	p.splice(Pos{from - run.size}, run, span{})
	p.Shrink()
	return run.count
}
