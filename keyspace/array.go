package keyspace

import (
	"iter"
	"math"

	"github.com/minium/minium/internal/store"
	"github.com/minium/minium/object"
)

// An Array is a handle for strings at sparse indexes: see [object.Array].
type Array struct{ handle }

// Array returns a handle for the array at key.
func (s Scope) Array(key string) Array { return Array{handle{s, key}} }

func (a Array) read(cost store.Cost, fn func(*object.Array) error) error {
	return read(a.handle, object.TypeArray, cost, fn)
}

func (a Array) write(event store.Event, cost store.Cost, fn func(*object.Array) (bool, error)) error {
	return write(a.handle, object.TypeArray, event, cost, fn)
}

// rangeCost returns the cost of visiting the elements from start to stop.
func rangeCost(command string, start, stop uint64) store.Cost {
	return boundedCost(command, objectOps.MaxIndexes(object.IndexRange{Start: start, Stop: stop}))
}

// Len returns the number of elements. ARCOUNT, O(1).
func (a Array) Len() (n int, err error) {
	err = a.read(constantCost, func(o *object.Array) error { n = o.Len(); return nil })
	return n, err
}

// Extent returns one more than the highest index in use, or zero. ARLEN, O(1).
func (a Array) Extent() (extent uint64, err error) {
	err = a.read(constantCost, func(o *object.Array) error { extent = o.Extent(); return nil })
	return extent, err
}

// Set stores values from an index on, and returns how many of their slots were
// empty. ARSET, O(1) for each.
func (a Array) Set(index uint64, values ...string) (added int, err error) {
	err = a.write("arset", insertCost("ARSET", values...), func(o *object.Array) (_ bool, err error) {
		added, err = o.Set(index, values...)
		return len(values) > 0, err
	})
	return added, err
}

// SetEach is [Array.Set] for elements at arbitrary indexes. ARMSET, O(1) for each.
func (a Array) SetEach(elements ...object.Indexed) (added int, err error) {
	cost := elementsCost("ARMSET", len(elements))
	for i, element := range elements {
		cost.Bytes += int64(len(element.Value)) + store.ElementOverhead
		const neighbours, scatteredOverhead = 64, 160 // an isolated element needs its own nodes
		if i > 0 && element.Index/neighbours != elements[i-1].Index/neighbours {
			cost.Bytes += scatteredOverhead
		}
	}
	err = a.write("armset", cost, func(o *object.Array) (_ bool, err error) {
		added, err = o.SetEach(elements...)
		return len(elements) > 0, err
	})
	return added, err
}

// Get returns the value at an index. ARGET, O(1).
func (a Array) Get(index uint64) (value string, ok bool, err error) {
	err = a.read(pointCost, func(o *object.Array) error { value, ok = o.Get(index); return nil })
	return value, ok, err
}

// AppendValue appends the value at an index to dst, and allocates nothing if that has
// capacity. ARGET, O(1).
func (a Array) AppendValue(dst []byte, index uint64) (_ []byte, ok bool, err error) {
	err = a.read(pointCost, func(o *object.Array) error { dst, ok = o.AppendValue(dst, index); return nil })
	return dst, ok, err
}

// GetEach returns the value at each index. ARMGET, O(1) for each.
func (a Array) GetEach(indexes ...uint64) (values []object.Optional[string], err error) {
	err = a.read(elementsCost("ARMGET", len(indexes)), func(o *object.Array) error { values = o.GetEach(indexes...); return nil })
	return values, err
}

// Range returns every slot from start to stop, empty or not, unless there are
// more than [object.MaxSlots]. ARGETRANGE, O(result).
func (a Array) Range(start, stop uint64) (slots []object.Optional[string], err error) {
	cost := elementsCost("ARGETRANGE", objectOps.MaxIndexes(object.IndexRange{Start: start, Stop: stop})) // empty slots take time too
	err = a.read(cost, func(o *object.Array) (err error) { slots, err = o.Range(start, stop); return err })
	return slots, err
}

// Scan returns the elements from start to stop, and stops at limit unless that
// is zero. ARSCAN, O(result).
func (a Array) Scan(start, stop uint64, limit int) (elements []object.Indexed, err error) {
	cost := rangeCost("ARSCAN", start, stop)
	if 0 < limit && limit < cost.Elements {
		cost = boundedCost("ARSCAN", limit)
	}
	err = a.read(cost, func(o *object.Array) (err error) { elements, err = o.Scan(start, stop, limit); return err })
	return elements, err
}

// All yields the elements, lowest index first, or an error. It resumes by index,
// so it yields each element that exists for the whole loop exactly once.
func (a Array) All() iter.Seq2[object.Indexed, error] { return a.iterate(0, object.MaxIndex, +1) }

// Backward is [Array.All] from the highest index.
func (a Array) Backward() iter.Seq2[object.Indexed, error] { return a.iterate(object.MaxIndex, 0, -1) }

func (a Array) iterate(start, stop uint64, step int64) iter.Seq2[object.Indexed, error] {
	return iteratePages(func() func() ([]object.Indexed, bool, error) {
		next := start
		return func() (page []object.Indexed, more bool, err error) {
			page, err = a.Scan(next, stop, iterationPageSize)
			more = len(page) == iterationPageSize && page[len(page)-1].Index != stop
			if more {
				next = page[len(page)-1].Index + uint64(step)
			}
			return page, more, err
		}
	})
}

// Remove empties slots, and returns how many were filled. ARDEL, O(1) for each.
func (a Array) Remove(indexes ...uint64) (removed int, err error) {
	err = a.write("ardel", elementsCost("ARDEL", len(indexes)), func(o *object.Array) (bool, error) {
		removed = o.Remove(indexes...)
		return removed > 0, nil
	})
	return removed, err
}

// RemoveRanges is [Array.Remove] for ranges. ARDELRANGE, O(ranges + removed).
func (a Array) RemoveRanges(ranges ...object.IndexRange) (removed int, err error) {
	cost := elementsCost("ARDELRANGE", 0)
	for _, r := range ranges {
		cost.Elements += min(objectOps.MaxIndexes(r), math.MaxInt-1-cost.Elements)
	}
	err = a.write("ardelrange", cost, func(o *object.Array) (bool, error) {
		removed = o.RemoveRanges(ranges...)
		return removed > 0, nil
	})
	return removed, err
}

// Cursor returns the index at which [Array.Insert] will write. It starts at zero
// whatever [Array.Set] wrote, and is above [object.MaxIndex] once the indexes are exhausted.
// ARNEXT, O(1).
func (a Array) Cursor() (index uint64, err error) {
	err = a.read(constantCost, func(o *object.Array) error { index = o.Cursor(); return nil })
	return index, err
}

// SetCursor moves the cursor, and reports whether the array exists. ARSEEK, O(1).
func (a Array) SetCursor(index uint64) (ok bool, err error) {
	err = a.write("arseek", constantCost, func(o *object.Array) (bool, error) {
		o.SetCursor(index)
		ok = o.Len() > 0
		return ok, nil
	})
	return ok, err
}

// Insert is [Array.Set] at the cursor, which it moves past the values. It
// returns the last index written. ARINSERT, O(1) for each.
func (a Array) Insert(values ...string) (last uint64, err error) {
	err = a.write("arinsert", insertCost("ARINSERT", values...), func(o *object.Array) (_ bool, err error) {
		last, err = o.Insert(values...)
		return true, err
	})
	return last, err
}

// Ring is [Array.Insert] within the indexes below size, wrapping around to
// overwrite the oldest values: see [object.Array.Ring]. Those count against the new ones,
// so a ring that has wrapped around keeps rotating in a full keyspace. ARRING, O(1) for
// each, or O(size) to resize.
func (a Array) Ring(size uint64, values ...string) (last uint64, err error) {
	cost := insertCost("ARRING", values...)
	op := a.newOp(object.TypeArray, deferBytes(cost), store.MayGrow)
	err = a.scope.engine.Update(op, func(e *store.Entry) (_ store.Result, err error) {
		o := e.Value.(*object.Array)
		if objectOps.NeedsResize(o, size) {
			err = e.Require(store.AllElements, cost.Bytes)
		} else {
			err = requireRotation(e, op, cost.Bytes, func() rotation {
				count, bytes := objectOps.MeasureOverwritten(o, size, values)
				return rotation{removedBytes: bytes + int64(count)*store.ElementOverhead, keepsLength: count == len(values)}
			})
		}
		if err == nil {
			last, err = o.Ring(size, values...)
		}
		return store.Result{Event: "arring"}, err
	})
	return last, err
}

// Last returns the count slots before the cursor, oldest first: see
// [object.Array.Last]. ARLASTITEMS, O(result).
func (a Array) Last(count int) (slots []object.Optional[string], err error) {
	err = a.read(elementsCost("ARLASTITEMS", count), func(o *object.Array) (err error) { slots, err = o.Last(count); return err })
	return slots, err
}

func (a Array) reduce(fold func(*object.Array, uint64, uint64) (object.Decimal, bool), start, stop uint64) (result object.Decimal, ok bool, err error) {
	err = a.read(rangeCost("AROP", start, stop), func(o *object.Array) error { result, ok = fold(o, start, stop); return nil })
	return result, ok, err
}

// Sum adds the values from start to stop that are numbers, if any is.
// AROP SUM, O(elements in range).
func (a Array) Sum(start, stop uint64) (object.Decimal, bool, error) {
	return a.reduce((*object.Array).Sum, start, stop)
}

// Min is like [Array.Sum] for the lowest number. AROP MIN.
func (a Array) Min(start, stop uint64) (object.Decimal, bool, error) {
	return a.reduce((*object.Array).Min, start, stop)
}

// Max is like [Array.Sum] for the highest number. AROP MAX.
func (a Array) Max(start, stop uint64) (object.Decimal, bool, error) {
	return a.reduce((*object.Array).Max, start, stop)
}

// Bitwise is like [Array.Sum] for [object.Array.Bitwise]. AROP AND, OR and XOR.
func (a Array) Bitwise(op object.BitOp, start, stop uint64) (result int64, ok bool, err error) {
	err = a.read(rangeCost("AROP", start, stop), func(o *object.Array) (err error) {
		result, ok, err = o.Bitwise(op, start, stop)
		return err
	})
	return result, ok, err
}

// Count returns the number of elements from start to stop. AROP USED, O(result).
func (a Array) Count(start, stop uint64) (n int, err error) {
	err = a.read(rangeCost("AROP", start, stop), func(o *object.Array) error { n = o.Count(start, stop); return nil })
	return n, err
}

// CountEqual is [Array.Count] for those that are value. AROP MATCH, O(elements in range).
func (a Array) CountEqual(start, stop uint64, value string) (n int, err error) {
	err = a.read(rangeCost("AROP", start, stop), func(o *object.Array) error { n = o.CountEqual(start, stop, value); return nil })
	return n, err
}

// Search returns the elements from start to stop that match. ARGREP,
// O(elements in range).
func (a Array) Search(start, stop uint64, search object.ArraySearch) (found []object.Indexed, err error) {
	// A pattern can be slow on the shortest of values.
	err = a.read(elementsCost("ARGREP", math.MaxInt-1), func(o *object.Array) (err error) {
		found, err = o.Search(start, stop, search)
		return err
	})
	return found, err
}

// Info describes the array, or gives [ErrNoKey]. ARINFO, O(1).
func (a Array) Info() (info object.ArrayInfo, err error) {
	err = a.read(constantCost, func(o *object.Array) error {
		if o.Len() == 0 {
			return ErrNoKey
		}
		info = o.Info()
		return nil
	})
	return info, err
}
