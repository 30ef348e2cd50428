package rdb_test

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/minium/minium/internal/typetest"
	"github.com/minium/minium/keyspace"
	"github.com/minium/minium/object"
	"github.com/minium/minium/rdb"
)

func TestSaveAndDump_SupportEveryType(t *testing.T) {
	typetest.ForEachSample(t, func(t *testing.T, valueType object.Type, newSample func(*object.Factory) object.Value) {
		db := must(keyspace.New(newOptionsAt(epoch)))
		value := newSample(db.Factory())
		restored := must(rdb.Restore(must(rdb.Dump(value, epoch, rdb.Version14)), db.Factory(), epoch))
		require.Equal(t, describeValue(value, epoch), describeValue(restored, epoch))
		must(db.Key("key").Adopt(value, object.Never(), object.Always))
		loaded := mustLoad(t, saveToBytes(t, db, 0), rdb.LoadOptions{Keyspace: newOptionsAt(epoch)})
		require.Equal(t, valueType, loaded.Key("key").Type())
		require.Equal(t, dumpContents(t, db), dumpContents(t, loaded))
	})
}
