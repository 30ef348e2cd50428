package keyspace

import (
	"slices"

	"github.com/minium/minium/internal/store"
	"github.com/minium/minium/object"
)

// A Bitmap is a handle for a string viewed as a bit array: see [object.Bitmap].
type Bitmap struct{ str Str }

// Bitmap returns a handle for the bits of the string at key.
func (s Scope) Bitmap(key string) Bitmap { return Bitmap{s.Str(key)} }

// bitRangeCost returns the cost of reading a range, many bytes at a time.
func bitRangeCost(command string, r object.BitRange) store.Cost {
	return boundedCost(command, objectOps.MaxBytes(r)/store.ElementOverhead)
}

// Get returns one bit. GETBIT, O(1).
func (b Bitmap) Get(offset int64) (bit bool, err error) {
	err = b.str.read(pointCost, func(o *object.String) (err error) { bit, err = o.Bitmap().Get(offset); return err })
	return bit, err
}

// Set changes one bit in place, and returns what it was. SETBIT, O(1) amortized.
func (b Bitmap) Set(offset int64, bit bool) (old bool, err error) {
	end := int(min(max(offset/8, 0), object.MaxLen)) + 1
	err = b.str.extend("setbit", insertCost("SETBIT", ""), func(int) int { return end },
		func(o *object.String) (_ bool, err error) {
			grows := end > o.Len()
			old, err = o.Bitmap().Set(offset, bit)
			return grows || old != bit, err
		})
	return old, err
}

// Count returns the number of bits that are set in a range. BITCOUNT, O(range).
func (b Bitmap) Count(r object.BitRange) (n int64, err error) {
	err = b.str.read(bitRangeCost("BITCOUNT", r), func(o *object.String) error { n = o.Bitmap().Count(r); return nil })
	return n, err
}

// Index returns the offset of the first such bit in a range. A range with no stop
// that has only ones gives the zero just past the end. As in Redis, a missing key
// is all zeros, but an empty string has no bits. BITPOS, O(range).
func (b Bitmap) Index(bit bool, r object.BitRange) (offset int64, ok bool, err error) {
	err = b.str.view(bitRangeCost("BITPOS", r), func(o *object.String, exists bool) error {
		if !exists || o.Len() > 0 {
			offset, ok = o.Bitmap().Index(bit, r)
		}
		return nil
	})
	return offset, ok, err
}

// Offsets returns the offsets of the first count such bits in a range; see
// [object.Bitmap.Offsets]. BITRANGEINTARRAY, O(range).
func (b Bitmap) Offsets(bit bool, r object.BitRange, count int) (offsets []int64, err error) {
	const bitsPerByte = 8 // each may become an element of the result
	cost := elementsCost("BITRANGEINTARRAY", min(objectOps.MaxBytes(r), store.MaxShardLockElements)*bitsPerByte)
	err = b.str.read(cost, func(o *object.String) (err error) { offsets, err = o.Bitmap().Offsets(bit, r, count); return err })
	return offsets, err
}

// Apply reads and writes integer fields in turn, and returns the result of each
// step. BITFIELD and BITFIELD_RO, O(1) for each.
func (b Bitmap) Apply(steps ...object.BitStep) (results []object.Optional[int64], err error) {
	end, err := objectOps.CheckSteps(steps...)
	if err != nil {
		return nil, newKeyError(b.str.key, err)
	}
	cost := elementsCost("BITFIELD", len(steps))
	apply := func(o *object.String) (changed bool, err error) {
		results, changed, err = objectOps.ApplySteps(o.Bitmap(), steps...)
		return changed, err
	}
	if end == 0 {
		err = b.str.read(cost, func(o *object.String) error { _, err := apply(o); return err })
		return results, err
	}
	cost.Bytes = store.ElementOverhead
	err = b.str.extend("setbit", cost, func(int) int { return end }, apply)
	return results, err
}

// Store replaces the key, whatever it held, by the bits that op makes of the
// sources. It returns the length in bytes, which is that of the longest source;
// if that is zero, the key is deleted. BITOP, O(length × sources).
func (b Bitmap) Store(op object.BitOp, sources ...string) (n int, err error) {
	key := b.str.key
	if err := objectOps.CheckBitOp(op, len(sources)); err != nil {
		return 0, newKeyError(key, err)
	}
	err = b.str.scope.withKeys("BITOP", store.Exclusive, slices.Concat([]string{key}, sources), func(tx Scope) error {
		values, err := borrowEach[*object.String](tx, object.TypeString, sources)
		if err != nil {
			return err
		}
		bitmaps, length := make([]object.Bitmap, len(values)), 0
		for i, value := range values {
			bitmaps[i], length = value.Bitmap(), max(length, value.Len())
		}
		if length == 0 {
			tx.Key(key).Delete()
			return nil
		}
		cost := store.Cost{Bytes: int64(length) + store.ElementOverhead}
		_, err = tx.engine.Replace(&store.Op{Key: key, Cost: cost}, &store.Replacement{Event: store.EventSet, Fill: func(o *object.String) error {
			_, err := o.Bitmap().Store(op, bitmaps...)
			return err
		}}, nil)
		if err == nil {
			n = length
		}
		return err
	})
	return n, err
}
