package keyspace

import (
	"iter"

	"github.com/minium/minium/internal/store"
	"github.com/minium/minium/object"
)

// A VectorSet is a handle for named vectors that are searched by similarity: see
// [object.VectorSet]. Searches of one set run in parallel. In costs, d is the length of a vector.
type VectorSet struct{ handle }

// VectorSet returns a handle for the vector set at key.
func (s Scope) VectorSet(key string) VectorSet { return VectorSet{handle{s, key}} }

func (v VectorSet) read(cost store.Cost, fn func(*object.VectorSet) error) error {
	return read(v.handle, object.TypeVectorSet, cost, fn)
}

// grow runs a write whose bytes are known only once the key is open. It skips countBytes
// if maxBytes, an upper bound, is positive and is granted.
func (v VectorSet) grow(event store.Event, cost store.Cost, maxBytes int64, countBytes func(*object.VectorSet) int64, fn func(*object.VectorSet) (changed bool, err error)) error {
	return v.scope.engine.Update(v.newOp(object.TypeVectorSet, cost, store.MayGrow), func(e *store.Entry) (store.Result, error) {
		o := e.Value.(*object.VectorSet)
		if maxBytes == 0 || e.Require(0, maxBytes) != nil {
			if err := e.Require(0, countBytes(o)); err != nil {
				return store.Result{}, err
			}
		}
		changed, err := fn(o)
		return resultIf(changed, event), err
	})
}

// Len returns the number of elements. VCARD, O(1).
func (v VectorSet) Len() (n int, err error) {
	err = v.read(constantCost, func(o *object.VectorSet) error { n = o.Len(); return nil })
	return n, err
}

// Add is [VectorSet.AddWith] with the default options.
func (v VectorSet) Add(element string, vector []float32) (added bool, err error) {
	return v.AddWith(element, vector, object.VectorAddOptions{})
}

// AddWith stores the vector of an element, and reports whether the element is new. A NaN,
// an infinity or a length other than the set's is an error. VADD, about O(d EF M + d log n).
func (v VectorSet) AddWith(element string, vector []float32, options object.VectorAddOptions) (added bool, err error) {
	err = v.grow("vadd", fullScanCost("VADD"), 0,
		func(o *object.VectorSet) int64 { return objectOps.VectorBytesToGrow(o, element, vector, options) },
		func(o *object.VectorSet) (_ bool, err error) {
			added, err = o.AddWith(element, vector, options)
			return true, err
		})
	return added, err
}

// Remove deletes an element, and reports whether it was present. VREM, O(log n + d M³) at worst.
func (v VectorSet) Remove(element string) (removed bool, err error) {
	err = write(v.handle, object.TypeVectorSet, "vrem", fullScanCost("VREM"), func(o *object.VectorSet) (bool, error) {
		removed = o.Remove(element)
		return removed, nil
	})
	return removed, err
}

// vectorSearchCost counts a long filter as work too, however small the set is.
func vectorSearchCost(search object.VectorSearch) store.Cost {
	if len(search.Filter) > store.MaxShardLockElements {
		return elementsCost("VSIM", len(search.Filter))
	}
	return fullScanCost("VSIM")
}

// Search returns the elements that are most similar to vector, best first: see
// [object.VectorSet.Search]. VSIM, about O(d EF M + d log n).
func (v VectorSet) Search(vector []float32, search object.VectorSearch) (matches []object.VectorMatch, err error) {
	err = v.read(vectorSearchCost(search), func(o *object.VectorSet) (err error) { matches, err = o.Search(vector, search); return err })
	return matches, err
}

// SearchElement is [VectorSet.Search] for the vector of an element, which may be among the
// results. ok is false if the element is missing. VSIM ELE.
func (v VectorSet) SearchElement(element string, search object.VectorSearch) (matches []object.VectorMatch, ok bool, err error) {
	err = v.read(vectorSearchCost(search), func(o *object.VectorSet) (err error) {
		matches, ok, err = o.SearchElement(element, search)
		return err
	})
	return matches, ok, err
}

// Has reports whether element is present. VISMEMBER, O(log n).
func (v VectorSet) Has(element string) (ok bool, err error) {
	err = v.read(pointCost, func(o *object.VectorSet) error { ok = o.Has(element); return nil })
	return ok, err
}

// Vector returns an element's vector, after its projection and quantization. VEMB, O(log n + d).
func (v VectorSet) Vector(element string) (vector []float32, ok bool, err error) {
	err = v.read(pointCost, func(o *object.VectorSet) error { vector, ok = o.Vector(element); return nil })
	return vector, ok, err
}

// Quantized returns a copy of an element's stored vector. VEMB RAW, O(log n + d).
func (v VectorSet) Quantized(element string) (vector object.QuantizedVector, ok bool, err error) {
	err = v.read(pointCost, func(o *object.VectorSet) error { vector, ok = o.Quantized(element); return nil })
	return vector, ok, err
}

// Attribute returns an element's attribute, if it is present and has one. VGETATTR, O(log n).
func (v VectorSet) Attribute(element string) (attribute string, ok bool, err error) {
	err = v.read(pointCost, func(o *object.VectorSet) error { attribute, ok = o.Attribute(element); return nil })
	return attribute, ok, err
}

// SetAttribute replaces an element's attribute, or removes it if attribute is empty. It
// reports whether the element is present. VSETATTR, O(log n).
func (v VectorSet) SetAttribute(element, attribute string) (ok bool, err error) {
	err = v.grow("vsetattr", hashCost("VSETATTR", attribute), int64(len(attribute)),
		func(o *object.VectorSet) int64 { return objectOps.AttributeBytesToGrow(o, element, attribute) },
		func(o *object.VectorSet) (_ bool, err error) {
			ok, err = o.SetAttribute(element, attribute)
			return ok, err
		})
	return ok, err
}

// Links returns an element's neighbors in each of its layers of the graph, from layer 0 up.
// VLINKS, O(log n + d M).
func (v VectorSet) Links(element string) (layers [][]object.VectorMatch, ok bool, err error) {
	err = v.read(fullScanCost("VLINKS"), func(o *object.VectorSet) error { layers, ok = o.Links(element); return nil })
	return layers, ok, err
}

// Range returns elements in byte order: see [object.VectorSet.Range]. VRANGE,
// O(log n + offset + result).
func (v VectorSet) Range(r object.Range) (elements []string, err error) {
	err = v.read(fullScanCost("VRANGE"), func(o *object.VectorSet) (err error) { elements, err = o.Range(r); return err })
	return elements, err
}

// All yields the elements in byte order, or an error. It resumes by name, so it yields each
// element that exists for the whole loop exactly once.
func (v VectorSet) All() iter.Seq2[string, error] {
	return iteratePages(func() func() ([]string, bool, error) {
		var rest object.Range
		return func() (page []string, more bool, err error) {
			page, err = v.Range(rest.Limit(0, iterationPageSize))
			if more = len(page) == iterationPageSize; more {
				rest = object.FromMember(page[len(page)-1]).ExcludeMin()
			}
			return page, more, err
		}
	})
}

// Random returns an element, chosen uniformly at random. VRANDMEMBER, O(1).
func (v VectorSet) Random() (element string, ok bool, err error) {
	err = v.read(pointCost, func(o *object.VectorSet) error { element, ok = o.Random(); return nil })
	return element, ok, err
}

// Sample returns count distinct elements at random, or all. VRANDMEMBER, O(count).
func (v VectorSet) Sample(count int) (elements []string, err error) {
	err = v.read(elementsCost("VRANDMEMBER", count), func(o *object.VectorSet) (err error) { elements, err = o.Sample(count); return err })
	return elements, err
}

// Draw returns count elements at random, with replacement, unless the result would exceed
// 512 MiB. VRANDMEMBER with a negative count, O(count).
func (v VectorSet) Draw(count int) (elements []string, err error) {
	err = v.read(elementsCost("VRANDMEMBER", count), func(o *object.VectorSet) (err error) { elements, err = o.Draw(count); return err })
	return elements, err
}

// Info describes the set, or returns [ErrNoKey]. VINFO and VDIM, O(1).
func (v VectorSet) Info() (info object.VectorSetInfo, err error) {
	err = v.read(constantCost, func(o *object.VectorSet) error {
		if info = o.Info(); info.Len == 0 {
			return ErrNoKey
		}
		return nil
	})
	return info, err
}
