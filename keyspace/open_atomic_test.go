package keyspace_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/minium/minium/keyspace"
)

func TestHasOpenAtomic_IsTrueOnlyDuringATransaction(t *testing.T) {
	db := openDB(t, keyspace.Options{})
	assertOpen := func(*keyspace.Tx) error {
		assert.True(t, db.HasOpenAtomic())
		return nil
	}
	require.NoError(t, db.Atomic([]string{"k"}, assertOpen))
	require.NoError(t, db.AtomicAll(assertOpen))
	require.NoError(t, db.Watch().Atomic(nil, assertOpen))
	assert.Panics(t, func() { _ = db.Atomic(nil, func(*keyspace.Tx) error { panic("in the callback") }) })
	assert.False(t, db.HasOpenAtomic())
}
