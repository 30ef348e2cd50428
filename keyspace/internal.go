package keyspace

import (
	"github.com/minium/minium/internal/access"
	"github.com/minium/minium/internal/store"
	"github.com/minium/minium/object"
)

// Internal returns what this package offers only to its siblings.
func Internal(access.Token) internalOps { return internalOps{} } //nolint:revive // the unexported type keeps them out of the API

type internalOps struct{}

// Store returns the engine of db.
func (internalOps) Store(db *DB) *store.Store { return db.store }

// GetEngine returns the engine's scope in which k is used.
func (internalOps) GetEngine(k Key) store.Scope { return k.scope.engine }

// AdoptString is [Key.Adopt] for a string of length bytes, which it reserves before fill
// writes them. Fill must replace all of its argument's text.
func (internalOps) AdoptString(k Key, length int, fill func(*object.String) error, expiry object.Expiry, when object.When) (stored bool, err error) {
	cost := store.Cost{Command: "RESTORE", Bytes: int64(length) + store.ElementOverhead}
	return k.restore(cost, &store.Replacement{Fill: fill, Expiry: expiry}, when)
}
