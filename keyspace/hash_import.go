package keyspace

import (
	"github.com/minium/minium/internal/store"
	"github.com/minium/minium/object"
)

// Import replaces the whole hash by the fields of a fieldset, and clears the key's deadline.
// See [object.Hash.Import] for the order of values and fields. HIMPORT SET, O(n).
func (h Hash) Import(fieldset object.Fieldset, values ...string) error {
	hash := h.scope.engine.Factory().New(object.TypeHash).(*object.Hash)
	if err := hash.Import(fieldset, values...); err != nil {
		return newKeyError(h.key, err)
	}
	op := h.newOp(object.TypeHash, storeCost(hash), store.OmitsValue)
	_, err := h.scope.engine.Replace(op, &store.Replacement{Value: hash, Event: "hset"}, nil)
	return err
}
