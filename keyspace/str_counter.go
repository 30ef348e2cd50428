package keyspace

import (
	"github.com/minium/minium/internal/store"
	"github.com/minium/minium/object"
)

// openCounter returns the string to add to. A missing one is zero.
func openCounter(e *store.Entry) *object.String {
	o := e.Value.(*object.String)
	if !e.Exists() {
		_ = o.Set("0") // which is not too large
	}
	return o
}

func increment[N any](s Str, event store.Event, add func(*object.String, N) (N, error), delta N) (sum N, err error) {
	err = s.scope.engine.Update(s.newOp(object.TypeString, counterCost, 0), func(e *store.Entry) (_ store.Result, err error) {
		sum, err = add(openCounter(e), delta)
		return store.Result{Event: event}, err
	})
	return sum, err
}

// IncrBy adds delta to the string's integer, or to zero. INCRBY and DECRBY, O(1).
func (s Str) IncrBy(delta int64) (int64, error) {
	return increment(s, "incrby", (*object.String).IncrBy, delta)
}

// IncrByFloat is [Str.IncrByDecimal] for a float64. INCRBYFLOAT, O(1).
func (s Str) IncrByFloat(delta float64) (float64, error) {
	return increment(s, "incrbyfloat", (*object.String).IncrByFloat, delta)
}

// IncrByDecimal adds delta to the string's number, or to zero, and returns the
// same text as Redis. INCRBYFLOAT, O(1).
func (s Str) IncrByDecimal(delta string) (string, error) {
	return increment(s, "incrbyfloat", (*object.String).IncrByDecimal, delta)
}

// IncrOptions bound a counter and set its deadline. A sum that is refused
// changes neither.
type IncrOptions[N int64 | float64 | string] struct {
	object.Bounds[N]
	Expiry object.Expiry // the default keeps the deadline
	// ExpireWhen holds conditions on the deadline. With [object.IfAbsent] (ENX)
	// only the first increment sets the deadline, as in a fixed window.
	ExpireWhen object.When
}

func incrementWithin[N int64 | float64 | string](s Str, event store.Event, delta N, options IncrOptions[N],
	add func(*object.String, N, object.Bounds[N]) (object.Step[N], error),
) (step object.Step[N], err error) {
	if err := objectOps.CheckExpiry(options.Expiry); err != nil {
		return step, newKeyError(s.key, err)
	}
	if err := objectOps.CheckWhen(options.ExpireWhen); err != nil {
		return step, newKeyError(s.key, err)
	}
	var flags store.Flags
	if objectOps.IsTimed(options.Expiry) {
		flags = store.NeedsTime
	}
	err = s.scope.engine.Update(s.newOp(object.TypeString, counterCost, flags), func(e *store.Entry) (result store.Result, err error) {
		step, err = add(openCounter(e), delta, options.Bounds)
		result = resultIf(step.Stored, event)
		if deadline := objectOps.ResolveDeadline(options.Expiry, e.Now, e.Deadline); step.Stored && objectOps.AllowsDeadline(options.ExpireWhen, e.Deadline, deadline) {
			result.Deadline, result.Effects = deadline, store.SetsDeadline
			switch {
			case !e.IsObserved:
			case objectOps.IsTimed(options.Expiry):
				result.Event += " " + store.EventExpire
			case deadline != e.Deadline:
				result.Event += " " + store.EventPersist
			}
		}
		return result, err
	})
	return step, err
}

// IncrWithin adds delta to the string's integer, or to zero, unless the sum is
// out of bounds, which is no error. INCREX, O(1).
func (s Str) IncrWithin(delta int64, options IncrOptions[int64]) (object.Step[int64], error) {
	return incrementWithin(s, "incrby", delta, options, (*object.String).IncrWithin)
}

// IncrFloatWithin is [Str.IncrWithin] for a float64. INCREX BYFLOAT, O(1).
func (s Str) IncrFloatWithin(delta float64, options IncrOptions[float64]) (object.Step[float64], error) {
	return incrementWithin(s, "incrbyfloat", delta, options, (*object.String).IncrFloatWithin)
}

// IncrDecimalWithin is [Str.IncrWithin] for decimal text. INCREX BYFLOAT, O(1).
func (s Str) IncrDecimalWithin(delta string, options IncrOptions[string]) (object.Step[string], error) {
	return incrementWithin(s, "incrbyfloat", delta, options, (*object.String).IncrDecimalWithin)
}
