package stream

import (
	"fmt"
	"math"
)

// Ack removes IDs from the pending list, and returns how many were pending
// (XACK). O(log n) for each.
func (h Group) Ack(ids ...ID) (int, error) {
	g, err := h.findOrFail()
	if err != nil {
		return 0, err
	}
	before := g.pending.len
	for _, id := range ids {
		g.removePending(id)
	}
	return before - g.pending.len, nil
}

// AckRemove acknowledges IDs, and deletes their entries under a policy (XACKDEL).
// An ID that is not pending in this group is [Absent], and its entry stays. It
// costs what [Stream.RemoveWith] does.
func (h Group) AckRemove(refs RefPolicy, ids ...ID) ([]Removal, error) {
	if err := refs.check(); err != nil {
		return nil, err
	}
	g, err := h.findOrFail()
	if err != nil {
		return nil, err
	}
	outcomes := make([]Removal, len(ids))
	for i, id := range ids {
		switch {
		case !g.removePending(id):
			outcomes[i] = Absent
		case h.stream.remove(id, refs) == Spared:
			outcomes[i] = Spared
		default:
			outcomes[i] = Removed
		}
	}
	return outcomes, nil
}

// A Recount selects how a release or a claim changes a delivery count. The zero
// value keeps it on a release, and increments it on a claim.
type Recount struct {
	n    int64
	kind recountKind
}

type recountKind uint8

const (
	defaultRecount recountKind = iota
	uncount
	setCount
)

// Uncount decrements the delivery count, for a consumer that never processed the
// message (XNACK SILENT).
func Uncount() Recount { return Recount{kind: uncount} }

// SetCount sets the delivery count to n, which must not be negative (RETRYCOUNT).
func SetCount(n int64) Recount { return Recount{n, setCount} }

// Fatal sets the delivery count to [math.MaxInt64], to mark a message that must
// not be retried (XNACK FATAL).
func Fatal() Recount { return SetCount(math.MaxInt64) }

func (r Recount) check() error {
	if r.n < 0 {
		return fmt.Errorf("%w: Deliveries is SetCount(%d), and must not be negative", ErrOption, r.n)
	}
	return nil
}

func (r Recount) apply(count, defaultCount int64) int64 {
	switch r.kind {
	case uncount:
		return max(count-1, 0)
	case setCount:
		return r.n
	}
	return defaultCount
}

// ReleaseOptions are the options of [Group.Release].
type ReleaseOptions struct {
	Deliveries Recount // by default the count is unchanged (XNACK FAIL)
	Force      bool    // also release entries that are not pending, with a count of zero
}

// Release returns pending IDs to the group, and reports their number (XNACK).
// They stay pending with no consumer, and the next claim takes them whatever its
// MinIdle. A read without Claim does not. O(log n) for each.
func (h Group) Release(opts ReleaseOptions, ids ...ID) (int, error) {
	if err := opts.Deliveries.check(); err != nil {
		return 0, err
	}
	g, err := h.findOrFail()
	if err != nil {
		return 0, err
	}
	released := 0
	for _, id := range ids {
		ref := g.seekPending(id)
		if !ref.found && (!opts.Force || !h.stream.Has(id)) {
			continue
		}
		g.assign(&ref, nil, 0, opts.Deliveries.apply(ref.count, ref.count))
		released++
	}
	return released, nil
}
