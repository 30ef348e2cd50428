package keyspace

import (
	"context"

	"github.com/minium/minium/internal/store"
	"github.com/minium/minium/object"
)

// borrowScorers returns the sorted sets or sets at keys.
func borrowScorers(tx Scope, keys []string) ([]object.Scorer, error) {
	scorers := make([]object.Scorer, len(keys))
	for i, key := range keys {
		e, err := tx.engine.Borrow(key, object.TypeNone)
		if err != nil {
			return nil, err
		}
		if !e.Exists() {
			e.Value = new(object.ZSet)
		}
		var ok bool
		if scorers[i], ok = e.Value.(object.Scorer); !ok {
			return nil, newWrongTypeError(key, e.Type, object.TypeZSet)
		}
		if e.Type == object.TypeSet && objectOps.EarliestDeadline(e.Value) != object.NoDeadline {
			return nil, newKeyError(key, ErrSetDeadlines)
		}
	}
	return scorers, nil
}

// A zsetOperation is an operation on sorted sets or sets.
type zsetOperation func(how object.Combine, sources ...object.Scorer) ([]object.Scored, error)

func computeDifference(_ object.Combine, sources ...object.Scorer) ([]object.Scored, error) {
	return object.Diff(sources...), nil
}

func (z ZSet) combine(command string, others []string, fn func(sources []object.Scorer) error) error {
	keys := z.listKeys(others)
	return z.scope.withKeysShort(command, store.Shared, keys, func(tx Scope) error {
		sources, err := borrowScorers(tx, keys)
		if err != nil {
			return err
		}
		return newKeyError(z.key, fn(sources))
	})
}

func (z ZSet) compute(command string, operation zsetOperation, how object.Combine, others []string) (entries []object.Scored, err error) {
	err = z.combine(command, others, func(sources []object.Scorer) (err error) {
		entries, err = operation(how, sources...)
		return err
	})
	return entries, err
}

// Union returns the members of this key or any of the others, in order. Each may
// hold a sorted set, or a set, whose members score 1 and must have no deadlines
// ([ErrSetDeadlines]). The first weight is this key's. ZUNION, O(n log n).
func (z ZSet) Union(how object.Combine, others ...string) ([]object.Scored, error) {
	return z.compute("ZUNION", object.Union, how, others)
}

// Intersect is like [ZSet.Union] for the members of all the keys. ZINTER,
// O(smallest × keys + result log result).
func (z ZSet) Intersect(how object.Combine, others ...string) ([]object.Scored, error) {
	return z.compute("ZINTER", object.Intersect, how, others)
}

// Diff is like [ZSet.Union] for the members of this key that are in no other.
// ZDIFF, O(all members + result log result).
func (z ZSet) Diff(others ...string) ([]object.Scored, error) {
	return z.compute("ZDIFF", computeDifference, object.Combine{}, others)
}

// IntersectLen counts the members of [ZSet.Intersect], and stops at limit unless
// that is zero. ZINTERCARD, O(smallest × keys).
func (z ZSet) IntersectLen(limit int, others ...string) (n int, err error) {
	err = z.combine("ZINTERCARD", others, func(sources []object.Scorer) (err error) {
		n, err = object.IntersectLen(limit, sources...)
		return err
	})
	return n, err
}

// A zsetStoreOperation is a zsetOperation that stores its result.
type zsetStoreOperation func(result *object.ZSet, how object.Combine, sources ...object.Scorer) (int, error)

func storeDifference(result *object.ZSet, _ object.Combine, sources ...object.Scorer) (int, error) {
	return result.StoreDiff(sources...), nil
}

func (z ZSet) store(name string, event store.Event, operation zsetStoreOperation, how object.Combine, keys []string) (int, error) {
	return storeCombined(z.handle, storeCommand{name, event, object.TypeZSet, keys}, func(tx Scope, result *object.ZSet) error {
		sources, err := borrowScorers(tx, keys)
		if err != nil {
			return err
		}
		_, err = operation(result, how, sources...)
		return newKeyError(z.key, err)
	})
}

// StoreUnion replaces the key, whatever it held, by the [ZSet.Union] of the
// sources, and returns how many members that has. A member gets the latest of the
// deadlines that it has in them. ZUNIONSTORE.
func (z ZSet) StoreUnion(how object.Combine, sources ...string) (int, error) {
	return z.store("ZUNIONSTORE", "zunionstore", (*object.ZSet).StoreUnion, how, sources)
}

// StoreIntersect is like [ZSet.StoreUnion] for [ZSet.Intersect]. A member gets the
// earliest of its deadlines. ZINTERSTORE.
func (z ZSet) StoreIntersect(how object.Combine, sources ...string) (int, error) {
	return z.store("ZINTERSTORE", "zinterstore", (*object.ZSet).StoreIntersect, how, sources)
}

// StoreDiff is like [ZSet.StoreUnion] for [ZSet.Diff]. ZDIFFSTORE.
func (z ZSet) StoreDiff(sources ...string) (int, error) {
	return z.store("ZDIFFSTORE", "zdiffstore", storeDifference, object.Combine{}, sources)
}

// StoreRange is like [ZSet.StoreUnion] for a range of one sorted set.
// ZRANGESTORE, O(log n + result).
func (z ZSet) StoreRange(source string, r object.Range) (int, error) {
	command := storeCommand{"ZRANGESTORE", "zrangestore", object.TypeZSet, []string{source}}
	return storeCombined(z.handle, command, func(tx Scope, result *object.ZSet) error {
		value, err := borrow[*object.ZSet](tx, object.TypeZSet, source)
		if err != nil {
			return err
		}
		_, err = result.StoreRange(value, r)
		return newKeyError(source, err)
	})
}

// WaitPop is [ZSet.Pop], and waits as [List.WaitPop] does. BZPOPMIN and BZPOPMAX, O(log n).
func (z ZSet) WaitPop(ctx context.Context, end object.End) (object.Scored, error) {
	return waitAndPopOne(ctx, z.handle, object.TypeZSet, newZSetPopper(end, 1))
}

func newZSetPopper(end object.End, count int) popper[object.Scored] {
	return popper[object.Scored]{
		popOne: func(h handle, end object.End, flags store.Flags) (object.Scored, bool, error) {
			return ZSet{h}.pop(end, flags)
		},
		popN: func(h handle, end object.End, count int) ([]object.Scored, error) { return ZSet{h}.PopN(end, count) },
		end:  end, count: count,
	}
}

// PopZSets is [ZSet.PopN] on the first of the sorted sets that has members.
// ZMPOP, O(keys + log n + count).
func (s Scope) PopZSets(end object.End, count int, keys ...string) (Popped[object.Scored], error) {
	return newZSetPopper(end, count).popNow(s, keys)
}

// WaitPopZSets is [Scope.PopZSets], and waits as [List.WaitPop] does. BZMPOP,
// BZPOPMIN and BZPOPMAX, O(keys + log n + count).
func (s Scope) WaitPopZSets(ctx context.Context, end object.End, count int, keys ...string) (Popped[object.Scored], error) {
	return newZSetPopper(end, count).waitAndPop(ctx, s, object.TypeZSet, keys)
}
