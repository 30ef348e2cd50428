package keyspace

import (
	"time"

	"github.com/minium/minium/internal/store"
	"github.com/minium/minium/object"
)

func (h handle) newOp(t object.Type, cost store.Cost, flags store.Flags) *store.Op {
	op := new(store.Op) // a composite literal would be built in a temporary and copied
	op.Key, op.Type, op.Flags, op.Cost = h.key, t, flags, cost
	return op
}

// read runs fn on the value of a key, which is empty if the key is missing.
func read[V object.Value](h handle, t object.Type, cost store.Cost, fn func(V) error) error {
	return store.ViewValue(h.scope.engine, h.newOp(t, cost, 0), fn)
}

// readAt is [read] for a result that needs the time.
func readAt[V object.Value](h handle, t object.Type, cost store.Cost, fn func(value V, now time.Time) error) error {
	return h.scope.engine.View(h.newOp(t, cost, store.NeedsTime), func(e *store.Entry) error { return fn(e.Value.(V), e.Now.Time()) })
}

// write runs fn on the value of a key, which is empty if the key is missing, and
// stores the result unless fn fails. A missing key is created only if fn reports a change.
func write[V object.Value](h handle, t object.Type, event store.Event, cost store.Cost, fn func(V) (changed bool, err error)) error {
	return store.UpdateValue(h.scope.engine, h.newOp(t, cost, 0), event, fn)
}

func resultIf(changed bool, event store.Event) store.Result {
	if changed {
		return store.Result{Event: event}
	}
	return store.Result{}
}

func selectEvent(end object.End, front, back store.Event) store.Event {
	if end == object.Front {
		return front
	}
	return back
}

// withKeys runs a command on several keys, in the scope's transaction or a new one.
func (s Scope) withKeys(command string, mode store.LockMode, keys []string, fn func(tx Scope) error) error {
	return s.engine.WithKeys(command, mode, keys, func(tx store.Scope) error { return fn(Scope{tx}) })
}

// withKeysShort is withKeys for a command that runs no user code, and whose work between
// operations is in proportion to what it has borrowed.
func (s Scope) withKeysShort(command string, mode store.LockMode, keys []string, fn func(tx Scope) error) error {
	return s.engine.WithKeysShort(command, mode, keys, func(tx store.Scope) error { return fn(Scope{tx}) })
}

// withAllKeys is withKeys for a command that may use any key.
func (s Scope) withAllKeys(command string, keys []string, fn func(tx Scope) error) error {
	return s.engine.WithAllKeys(command, keys, func(tx store.Scope) error { return fn(Scope{tx}) })
}
