package keyspace

import (
	"iter"
	"math"
	"slices"

	"github.com/minium/minium/internal/store"
	"github.com/minium/minium/object"
)

// A List is a handle for a sequence of strings. An index may be negative, to
// count from the end, and a range includes both of its ends.
type List struct{ handle }

func (l List) read(cost store.Cost, fn func(*object.List) error) error {
	return read(l.handle, object.TypeList, cost, fn)
}

func (l List) write(event store.Event, cost store.Cost, fn func(*object.List) (bool, error)) error {
	return write(l.handle, object.TypeList, event, cost, fn)
}

// Len returns the number of elements. LLEN, O(1).
func (l List) Len() (n int, err error) {
	err = l.read(constantCost, func(o *object.List) error { n = o.Len(); return nil })
	return n, err
}

// Push adds each value in turn at one end, and returns the new length. LPUSH and
// RPUSH, O(1) for each.
func (l List) Push(end object.End, values ...string) (int, error) {
	return l.push(insertCost("PUSH", values...), object.Always, end, values)
}

// PushFront is [List.Push] at the front, so the last value comes first. LPUSH.
func (l List) PushFront(values ...string) (int, error) { return l.Push(object.Front, values...) }

// PushBack is [List.Push] at the back. RPUSH.
func (l List) PushBack(values ...string) (int, error) { return l.Push(object.Back, values...) }

// PushIfPresent is [List.Push] unless the list is missing. LPUSHX and RPUSHX.
func (l List) PushIfPresent(end object.End, values ...string) (int, error) {
	return l.push(insertCost("PUSH", values...), object.IfPresent, end, values)
}

func (l List) push(cost store.Cost, when object.When, end object.End, values []string) (n int, err error) {
	err = l.write(selectEvent(end, "lpush", "rpush"), cost, func(o *object.List) (_ bool, err error) {
		if objectOps.Allows(when, o.Len() > 0) {
			n, err = o.Push(end, values...)
		}
		return n > 0 && len(values) > 0, err
	})
	return n, err
}

// Pop removes and returns the element at one end. LPOP and RPOP, O(1).
func (l List) Pop(end object.End) (value string, ok bool, err error) { return l.pop(end, 0) }

func (l List) pop(end object.End, flags store.Flags) (value string, ok bool, err error) {
	err = l.scope.engine.Update(l.newOp(object.TypeList, pointCost, flags), func(e *store.Entry) (store.Result, error) {
		value, ok = e.Value.(*object.List).Pop(end)
		return resultIf(ok, selectEvent(end, "lpop", "rpop")), nil
	})
	return value, ok, err
}

// PopFront is [List.Pop] at the front. LPOP.
func (l List) PopFront() (value string, ok bool, err error) { return l.Pop(object.Front) }

// PopBack is [List.Pop] at the back. RPOP.
func (l List) PopBack() (value string, ok bool, err error) { return l.Pop(object.Back) }

// PopN removes and returns up to count elements from one end, outermost first.
// LPOP and RPOP with a count, O(count).
func (l List) PopN(end object.End, count int) (values []string, err error) {
	err = l.write(selectEvent(end, "lpop", "rpop"), elementsCost("POP", count), func(o *object.List) (_ bool, err error) {
		values, err = o.PopN(end, count)
		return len(values) > 0, err
	})
	return values, err
}

// Get returns the element at an index. LINDEX, O(log n).
func (l List) Get(index int) (value string, ok bool, err error) {
	err = l.read(pointCost, func(o *object.List) error { value, ok = o.Get(index); return nil })
	return value, ok, err
}

// AppendValue appends the element at an index to dst, and allocates nothing if that has
// capacity. LINDEX, O(log n).
func (l List) AppendValue(dst []byte, index int) (_ []byte, ok bool, err error) {
	err = l.read(pointCost, func(o *object.List) error { dst, ok = o.AppendValue(dst, index); return nil })
	return dst, ok, err
}

// Set replaces the element at an index. It returns [ErrNoKey] or
// [object.ErrIndex] if there is none. LSET, O(log n).
func (l List) Set(index int, value string) error {
	return l.write("lset", insertCost("LSET", value), func(o *object.List) (bool, error) {
		if o.Len() == 0 {
			return false, ErrNoKey
		}
		return true, o.Set(index, value)
	})
}

// Insert adds value on one side of the first element that equals pivot: Front
// is before it. It returns the list's length, and whether pivot was found.
// LINSERT, O(n).
func (l List) Insert(side object.End, pivot, value string) (length int, found bool, err error) {
	cost := insertCost("LINSERT", value)
	cost.Elements = store.AllElements
	err = l.write("linsert", cost, func(o *object.List) (_ bool, err error) {
		length, found, err = o.Insert(side, pivot, value)
		return found, err
	})
	return length, found, err
}

// Remove removes every element that equals value, and returns how many. LREM 0, O(n).
func (l List) Remove(value string) (int, error) { return l.RemoveN(object.Front, math.MaxInt, value) }

// RemoveN removes up to count elements that equal value, the nearest to one
// end, and returns how many. LREM, O(n).
func (l List) RemoveN(from object.End, count int, value string) (removed int, err error) {
	err = l.write("lrem", fullScanCost("LREM"), func(o *object.List) (_ bool, err error) {
		removed, err = o.RemoveN(from, count, value)
		return removed > 0, err
	})
	return removed, err
}

// Trim keeps only the elements from start to stop, and returns how many it removed.
// LTRIM, O(removed).
func (l List) Trim(start, stop int) (removed int, err error) {
	cost := fullScanCost("LTRIM")
	if start >= 0 && stop < 0 { // then the indexes say how many are removed from each end
		cost.Elements = min(max(start, -(stop+1)), math.MaxInt/4) * 2
	}
	err = l.write("ltrim", cost, func(o *object.List) (bool, error) {
		existed := o.Len() > 0
		removed = o.Trim(start, stop)
		return existed, nil
	})
	return removed, err
}

// Range returns the elements from start to stop. LRANGE, O(log n + result).
func (l List) Range(start, stop int) (values []string, err error) {
	cost := elementsCost("LRANGE", objectOps.MaxElements(start, stop))
	err = l.read(cost, func(o *object.List) error { values = o.Range(start, stop); return nil })
	return values, err
}

// Index returns the index of the first element that equals value. LPOS, O(n).
func (l List) Index(value string) (index int, ok bool, err error) {
	err = l.read(fullScanCost("LPOS"), func(o *object.List) error { index, ok = o.Index(value); return nil })
	return index, ok, err
}

// Indexes returns the index of each element that equals value. LPOS, O(n).
func (l List) Indexes(value string, search object.Search) (indexes []int, err error) {
	err = l.read(fullScanCost("LPOS"), func(o *object.List) (err error) { indexes, err = o.Indexes(value, search); return err })
	return indexes, err
}

// All yields the elements that the list has when the loop starts, in order, or an
// error. The list may change meanwhile, because the loop reads a copy. O(n) time and
// memory, even if it ends early; [List.Range] reads a part.
func (l List) All() iter.Seq2[string, error] { return l.iterate(object.Front) }

// Backward is [List.All] from the last element.
func (l List) Backward() iter.Seq2[string, error] { return l.iterate(object.Back) }

// iterate reads a copy because elements have no identity to resume from, and a push
// or a pop shifts every index.
func (l List) iterate(from object.End) iter.Seq2[string, error] {
	return iteratePages(func() func() ([]string, bool, error) {
		var remaining []string
		return func() (page []string, more bool, err error) {
			if len(remaining) > 0 {
				_, err = l.Len() // like every iterator, it fails if the key changes type
			} else {
				remaining, err = l.Range(0, -1)
				if from == object.Back {
					slices.Reverse(remaining)
				}
			}
			count := min(len(remaining), iterationPageSize)
			page, remaining = remaining[:count], remaining[count:]
			return page, len(remaining) > 0, err
		}
	})
}
