package keyspace

import (
	"slices"

	"github.com/minium/minium/internal/store"
	"github.com/minium/minium/object"
)

// A Bloom is a handle for a string that holds a Bloom filter: see [object.Bloom].
type Bloom struct{ str Str }

// Bloom returns a handle for the Bloom filter in the string at key.
func (s Scope) Bloom(key string) Bloom { return Bloom{s.Str(key)} }

func (b Bloom) read(cost store.Cost, fn func(object.Bloom) error) error {
	return b.str.readEncoded(object.ErrNotBloom, cost, func(o *object.String) error { return fn(o.Bloom()) })
}

// add runs an edit that adds some items. Only the open key shows whether they may need
// a new layer, which must be admitted first.
func (b Bloom) add(cost store.Cost, itemCount int, fn func(object.Bloom) (bool, error)) error {
	cost.Bytes = store.ElementOverhead
	return b.str.writeEncoded(object.ErrNotBloom, "bf.add", cost, func(e *store.Entry, o *object.String) (bool, error) {
		if err := e.Require(0, int64(objectOps.BloomBytesToGrow(o.Bloom(), itemCount))); err != nil {
			return false, err
		}
		return fn(o.Bloom())
	})
}

// Reserve creates a filter with these options, or gives [object.ErrBloomExists].
// BF.RESERVE, O(capacity).
func (b Bloom) Reserve(options object.BloomOptions) error {
	size, err := objectOps.BloomSize(options)
	if err != nil {
		return newKeyError(b.str.key, err)
	}
	cost := store.Cost{Command: "BF.RESERVE", Bytes: int64(size)}
	return b.str.writeEncoded(object.ErrNotBloom, "bf.reserve", cost, func(_ *store.Entry, o *object.String) (bool, error) {
		return true, o.Bloom().Reserve(options)
	})
}

// Add adds an item unless it tests as present, and reports whether it did. A missing
// key becomes a filter with the default options. One that cannot grow gives
// [object.ErrBloomFull]. BF.ADD, O(layers).
func (b Bloom) Add(item string) (added bool, err error) {
	err = b.add(hashCost("BF.ADD", item), 1, func(o object.Bloom) (_ bool, err error) {
		added, err = o.Add(item)
		return added, err
	})
	return added, err
}

// AddEach is [Bloom.Add] for each item. BF.MADD, O(layers) for each.
func (b Bloom) AddEach(items ...string) (outcomes []object.BloomOutcome, err error) {
	err = b.add(hashCost("BF.MADD", items...), len(items), func(o object.Bloom) (_ bool, err error) {
		outcomes, err = o.AddEach(items...)
		return slices.Contains(outcomes, object.BloomAdded), err
	})
	return outcomes, err
}

// Has reports whether an item may be present: false is certain. BF.EXISTS, O(layers).
func (b Bloom) Has(item string) (ok bool, err error) {
	err = b.read(hashCost("BF.EXISTS", item), func(o object.Bloom) (err error) { ok, err = o.Has(item); return err })
	return ok, err
}

// HasEach is [Bloom.Has] for each item. BF.MEXISTS, O(layers) for each.
func (b Bloom) HasEach(items ...string) (found []bool, err error) {
	err = b.read(hashCost("BF.MEXISTS", items...), func(o object.Bloom) (err error) { found, err = o.HasEach(items...); return err })
	return found, err
}

// Count returns the number of items added, less those skipped as false positives.
// BF.CARD, O(layers).
func (b Bloom) Count() (n int64, err error) {
	err = b.read(pointCost, func(o object.Bloom) (err error) { n, err = o.Count(); return err })
	return n, err
}

// Info describes the filter, or gives [ErrNoKey]. BF.INFO, O(layers).
func (b Bloom) Info() (info object.BloomInfo, err error) {
	err = b.read(pointCost, func(o object.Bloom) (err error) {
		if info, err = o.Info(); err == nil && info.Layers == 0 {
			return ErrNoKey
		}
		return err
	})
	return info, err
}
