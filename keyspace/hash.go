package keyspace

import (
	"iter"
	"slices"

	"github.com/minium/minium/internal/store"
	"github.com/minium/minium/object"
)

// A Hash is a handle for a map of fields to values.
type Hash struct{ handle }

func (h Hash) read(cost store.Cost, fn func(*object.Hash) error) error {
	return read(h.handle, object.TypeHash, cost, fn)
}

// readByName and writeByName are for a fn that only gets, sets, removes or counts fields.
func (h Hash) readByName(cost store.Cost, fn func(*object.Hash) error) error {
	return store.ViewValue(h.scope.engine, h.newOp(object.TypeHash, cost, store.AccessesFieldsByName), fn)
}

func (h Hash) writeByName(event store.Event, cost store.Cost, fn func(*object.Hash) (bool, error)) error {
	return store.UpdateValue(h.scope.engine, h.newOp(object.TypeHash, cost, store.AccessesFieldsByName), event, fn)
}

// Set sets a field, clears its deadline, and reports whether it is new. HSET, O(1).
func (h Hash) Set(field, value string) (added bool, err error) {
	err = h.writeByName("hset", insertCost("HSET", field, value), func(o *object.Hash) (_ bool, err error) {
		added, err = o.Set(field, value)
		return true, err
	})
	return added, err
}

// SetEach is [Hash.Set] for alternating fields and values, and returns how many
// fields are new. HSET, O(1) for each.
func (h Hash) SetEach(fieldsAndValues ...string) (added int, err error) {
	err = h.writeByName("hset", insertCost("HSET", fieldsAndValues...), func(o *object.Hash) (_ bool, err error) {
		added, err = o.SetEach(fieldsAndValues...)
		return len(fieldsAndValues) > 0, err
	})
	return added, err
}

// SetIfAbsent sets a field unless it exists, and reports whether it did. HSETNX, O(1).
func (h Hash) SetIfAbsent(field, value string) (added bool, err error) {
	err = h.writeByName("hset", insertCost("HSETNX", field, value), func(o *object.Hash) (_ bool, err error) {
		added, err = o.SetIfAbsent(field, value)
		return added, err
	})
	return added, err
}

// Get returns a field's value. HGET, O(1).
func (h Hash) Get(field string) (value string, ok bool, err error) {
	err = h.readByName(pointCost, func(o *object.Hash) error { value, ok = o.Get(field); return nil })
	return value, ok, err
}

// AppendValue appends a field's value to dst, and allocates nothing if that has capacity.
// HGET, O(1).
func (h Hash) AppendValue(dst []byte, field string) (_ []byte, ok bool, err error) {
	err = h.readByName(pointCost, func(o *object.Hash) error { dst, ok = o.AppendValue(dst, field); return nil })
	return dst, ok, err
}

// GetEach returns the value of each field. HMGET, O(1) for each.
func (h Hash) GetEach(fields ...string) (values []object.Optional[string], err error) {
	err = h.readByName(elementsCost("HMGET", len(fields)), func(o *object.Hash) error { values = o.GetEach(fields...); return nil })
	return values, err
}

// Has reports whether a field exists. HEXISTS, O(1).
func (h Hash) Has(field string) (ok bool, err error) {
	err = h.readByName(pointCost, func(o *object.Hash) error { ok = o.Has(field); return nil })
	return ok, err
}

// Len returns the number of fields. HLEN, O(1).
func (h Hash) Len() (n int, err error) {
	err = h.readByName(pointCost, func(o *object.Hash) error { n = o.Len(); return nil })
	return n, err
}

// ValueLen returns the length of a field's value, or zero. HSTRLEN, O(1).
func (h Hash) ValueLen(field string) (n int, err error) {
	err = h.readByName(pointCost, func(o *object.Hash) error { n = o.ValueLen(field); return nil })
	return n, err
}

// Remove removes fields and returns how many there were. HDEL, O(1) for each.
func (h Hash) Remove(fields ...string) (removed int, err error) {
	err = h.writeByName("hdel", elementsCost("HDEL", len(fields)), func(o *object.Hash) (bool, error) {
		removed = o.Remove(fields...)
		return removed > 0, nil
	})
	return removed, err
}

// Take removes fields and returns their values. HGETDEL, O(1) for each.
func (h Hash) Take(fields ...string) (values []object.Optional[string], err error) {
	err = h.writeByName("hdel", elementsCost("HGETDEL", len(fields)), func(o *object.Hash) (bool, error) {
		values = o.Take(fields...)
		return anyPresent(values), nil
	})
	return values, err
}

func anyPresent(values []object.Optional[string]) bool {
	return slices.ContainsFunc(values, func(value object.Optional[string]) bool { return value.OK })
}

func incrementField[N any](h Hash, event store.Event, add func(*object.Hash, string, N) (N, error), field string, delta N) (sum N, err error) {
	cost := counterCost
	cost.Bytes += int64(len(field))
	err = h.writeByName(event, cost, func(o *object.Hash) (_ bool, err error) {
		sum, err = add(o, field, delta)
		return true, err
	})
	return sum, err
}

// IncrBy adds delta to a field's integer, or to zero. HINCRBY, O(1).
func (h Hash) IncrBy(field string, delta int64) (int64, error) {
	return incrementField(h, "hincrby", (*object.Hash).IncrBy, field, delta)
}

// IncrByFloat is [Str.IncrByFloat] for a field. HINCRBYFLOAT, O(1).
func (h Hash) IncrByFloat(field string, delta float64) (float64, error) {
	return incrementField(h, "hincrbyfloat", (*object.Hash).IncrByFloat, field, delta)
}

// IncrByDecimal is [Str.IncrByDecimal] for a field. HINCRBYFLOAT, O(1).
func (h Hash) IncrByDecimal(field, delta string) (string, error) {
	return incrementField(h, "hincrbyfloat", (*object.Hash).IncrByDecimal, field, delta)
}

// GetAll returns every field and value as a map. HGETALL, O(n).
func (h Hash) GetAll() (all map[string]string, err error) {
	err = h.read(fullScanCost("HGETALL"), func(o *object.Hash) error { all = o.GetAll(); return nil })
	return all, err
}

// Entries returns every field and value, in the hash's own order. HGETALL, O(n).
func (h Hash) Entries() (entries []object.Field, err error) {
	err = h.read(fullScanCost("HGETALL"), func(o *object.Hash) error { entries = o.Entries(); return nil })
	return entries, err
}

// Fields returns every field, in the order of [Hash.Entries]. HKEYS, O(n).
func (h Hash) Fields() (fields []string, err error) {
	err = h.read(fullScanCost("HKEYS"), func(o *object.Hash) error { fields = o.Fields(); return nil })
	return fields, err
}

// Values returns every value, in the order of [Hash.Entries]. HVALS, O(n).
func (h Hash) Values() (values []string, err error) {
	err = h.read(fullScanCost("HVALS"), func(o *object.Hash) error { values = o.Values(); return nil })
	return values, err
}

// Scan returns some fields and the cursor for the next call. A scan starts at zero and ends
// when it returns zero. It returns each field that exists for the whole scan exactly once,
// and a compact hash in one call. HSCAN, O(count).
func (h Hash) Scan(cursor uint64, options object.ScanOptions) (step []object.Field, next uint64, err error) {
	err = h.read(scanCost("HSCAN", options), func(o *object.Hash) error { step, next = o.Scan(cursor, options); return nil })
	return step, next, err
}

// All yields the fields by [Hash.Scan], or an error.
func (h Hash) All() iter.Seq2[object.Field, error] { return iterateScan(h.Scan) }

// Random returns a field, chosen uniformly at random. HRANDFIELD, O(1).
func (h Hash) Random() (field object.Field, ok bool, err error) {
	err = h.read(pointCost, func(o *object.Hash) error { field, ok = o.Random(); return nil })
	return field, ok, err
}

// RandomField is [Hash.Random] without the copy of the value.
func (h Hash) RandomField() (field string, ok bool, err error) {
	err = h.read(pointCost, func(o *object.Hash) error { field, ok = o.RandomField(); return nil })
	return field, ok, err
}

// Sample returns count distinct fields at random, or all. HRANDFIELD, O(count).
func (h Hash) Sample(count int) (fields []object.Field, err error) {
	err = h.read(elementsCost("HRANDFIELD", count), func(o *object.Hash) (err error) { fields, err = o.Sample(count); return err })
	return fields, err
}

// Draw returns count fields at random, with replacement, unless the result would exceed
// 512 MiB. HRANDFIELD with a negative count, O(count).
func (h Hash) Draw(count int) (fields []object.Field, err error) {
	err = h.read(elementsCost("HRANDFIELD", count), func(o *object.Hash) (err error) { fields, err = o.Draw(count); return err })
	return fields, err
}
