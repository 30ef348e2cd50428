package keyspace_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/minium/minium/keyspace"
	"github.com/minium/minium/object"
)

func TestHash_RefusesNoFieldAndAZeroTTL(t *testing.T) {
	db := openDB(t, keyspace.Options{})
	require.NoError(t, getError(db.Hash("existing").Set("f", "old")))
	for _, hash := range []keyspace.Hash{db.Hash("existing"), db.Hash("missing")} {
		require.ErrorIs(t, getError(hash.Expire(object.After(time.Hour), object.Always)), object.ErrArgument)
		require.ErrorIs(t, getError(hash.Persist()), object.ErrArgument)
		require.ErrorIs(t, getError(hash.SetEx(object.After(0), object.Always, "f", "new")), object.ErrExpiry)
		require.ErrorIs(t, getError(hash.GetEx(object.After(0), "f")), object.ErrExpiry)
	}
	fields, err := db.Hash("existing").GetAll()
	require.NoError(t, err)
	assert.Equal(t, map[string]string{"f": "old"}, fields)
	assert.Equal(t, 1, db.Len())
}
