package keyspace

import (
	"github.com/minium/minium/internal/store"
	"github.com/minium/minium/object"
)

// borrow returns the value of a key in a transaction. It must not be changed, and is
// valid until the command ends or writes that key.
func borrow[V object.Value](tx Scope, t object.Type, key string) (value V, err error) {
	e, err := tx.engine.Borrow(key, t)
	if err != nil {
		return value, err
	}
	return e.Value.(V), nil
}

func borrowEach[V object.Value](tx Scope, t object.Type, keys []string) (values []V, err error) {
	values = make([]V, len(keys))
	for i, key := range keys {
		if values[i], err = borrow[V](tx, t, key); err != nil {
			return nil, err
		}
	}
	return values, nil
}

// listKeys returns the handle's key, followed by others. It inlines, so a few stay on the stack.
func (h handle) listKeys(others []string) []string {
	const stackKeyCount = 4
	return append(append(make([]string, 0, stackKeyCount), h.key), others...)
}

// combine runs fn on the values of a key and of others, which it must not change.
func combine[V object.Value](h handle, command string, t object.Type, others []string, fn func(values []V) error) error {
	keys := h.listKeys(others)
	return h.scope.withKeysShort(command, store.Shared, keys, func(tx Scope) error {
		values, err := borrowEach[V](tx, t, keys)
		if err != nil {
			return err
		}
		return newKeyError(h.key, fn(values))
	})
}

// A storeCommand replaces a key, whatever it held, by a value made from other keys.
type storeCommand struct {
	name      string
	event     store.Event
	valueType object.Type
	sources   []string
}

// storeCombined runs a command whose result fill makes, and returns that value's length.
func storeCombined[V object.Value](h handle, command storeCommand, fill func(tx Scope, result V) error) (length int, err error) {
	err = h.scope.withKeysShort(command.name, store.Exclusive, h.listKeys(command.sources), func(tx Scope) error {
		length, err = fillAndStore(tx.Key(h.key), command, fill)
		return err
	})
	return length, err
}

// fillAndStore is [storeCombined] for a key in a transaction.
func fillAndStore[V object.Value](k Key, command storeCommand, fill func(tx Scope, result V) error) (int, error) {
	result := k.scope.engine.NewScratchValue(command.valueType)
	if err := fill(k.scope, result.(V)); err != nil {
		return 0, err
	}
	length := result.Len()
	if length == 0 {
		command.event = store.EventDelete
	}
	if err := k.storeResult(&store.Replacement{Value: result, Event: command.event}, command.sources); err != nil {
		return 0, err
	}
	return length, nil
}

// storeResult stores a value that was made from sources, beside which it must fit. It
// needs a transaction.
func (k Key) storeResult(r *store.Replacement, sources []string) error {
	if bytes := storeCost(r.Value).Bytes; bytes > 0 {
		demand := store.Demand{Bytes: bytes + int64(len(k.key)) - store.ElementOverhead, Replaced: []string{k.key}, Retained: sources}
		if err := k.scope.engine.Admit(k.key, demand); err != nil {
			return err
		}
	}
	_, err := k.scope.engine.Replace(k.newOp(object.TypeNone, constantCost, 0), r, nil)
	return err
}

// checkDestination returns the error that moving an element to the key would give, so
// that a move cannot fail partway. Only a new key needs capacity.
func (h handle) checkDestination(t object.Type) error {
	switch actual := h.scope.engine.GetType(h.key); {
	case actual == t:
		return nil
	case actual != object.TypeNone:
		return newWrongTypeError(h.key, actual, t)
	case len(h.key) > object.MaxLen:
		return newKeyError(h.key, objectOps.CheckLen(h.key))
	}
	return h.scope.engine.Admit(h.key, store.Demand{Bytes: int64(len(h.key)), Replaced: []string{h.key}, UsesHeadroom: true})
}

// checkBulkDestination is checkDestination for a move of many elements. Those may take more
// memory than they did, as when they leave a compressed node, so it is refused past the headroom.
func (h handle) checkBulkDestination(t object.Type) error {
	if err := h.checkDestination(t); err != nil {
		return err
	}
	return h.scope.engine.Admit(h.key, store.Demand{Bytes: store.ElementOverhead, UsesHeadroom: true})
}

// destinationError returns the destination's error only if the source has something
// to move, as Redis does.
func destinationError(getSourceLen func() (int, error), err error) error {
	if length, sourceErr := getSourceLen(); length == 0 {
		return sourceErr
	}
	return err
}
