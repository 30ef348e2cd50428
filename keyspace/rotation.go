package keyspace

import "github.com/minium/minium/internal/store"

// A rotation is a write that removes old elements to stay within a cap: a capped push, an
// addition to a stream with a trim, or a write to a ring. What it removes counts against
// what it adds, so it keeps working in a full keyspace.
type rotation struct {
	removedBytes int64 // counted as [insertCost] does
	keepsLength  bool  // it removes at least as many elements as it adds
}

// maxRotationBytes is how much more than it removes a rotation may add, and still use the
// headroom. It covers IDs of unequal length.
const maxRotationBytes = 64

// deferBytes returns cost without its bytes, for an operation with [store.MayGrow] that
// calls [requireRotation].
func deferBytes(cost store.Cost) store.Cost {
	if cost.ArgsExceedShardLimit() {
		cost.Elements = max(cost.Elements, store.MaxShardLockElements+1)
	}
	cost.Bytes = 0
	return cost
}

// requireRotation is [store.Entry.Require] for the net bytes of a rotation. It calls
// measure only if addedBytes are not free.
func requireRotation(e *store.Entry, op *store.Op, addedBytes int64, measure func() rotation) error {
	if e.Require(0, addedBytes) == nil {
		return nil
	}
	r := measure()
	// What it removes may take less memory than its text: integers, compressed elements and
	// shared names do. So it always needs admission, and the headroom bounds the growth.
	netBytes := max(addedBytes-r.removedBytes, 1)
	op.Flags &^= store.UsesHeadroom
	if r.keepsLength && netBytes <= maxRotationBytes {
		op.Flags |= store.UsesHeadroom
	}
	return e.Require(0, netBytes)
}
