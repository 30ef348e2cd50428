package operations

import (
	"time"

	"github.com/minium/minium/keyspace"
	"github.com/minium/minium/object"
	"github.com/minium/minium/rdb"
)

func deleteDest[O, K any]() op[O, K] {
	return op[O, K]{"DEL dest", nil, func(_ K, in *input) { in.db.Key(in.dest).Delete() }}
}

func dumpKey(db *keyspace.DB, key string) (payload []byte) {
	must2(db.Key(key).View(func(value object.Value) (err error) {
		payload, err = rdb.Dump(value, time.Now(), 0)
		return err
	}))
	return payload
}

func restoreToDest[K any](_ K, in *input) {
	value, err := rdb.Restore(in.payload, in.db.Factory(), time.Now())
	must(err)
	must2(in.db.Key(in.dest).Adopt(value, object.Never(), object.IfAbsent))
}

func copyToDest[O object.Value, K any]() op[O, K] {
	return op[O, K]{"COPY key dest",
		func(o O, _ *input) { object.Clone(o) },
		func(_ K, in *input) { must2(in.db.Key(in.key).Copy(in.dest, object.IfAbsent)) }}
}

// newCopyRows returns the rows that move a whole collection of any type.
func newCopyRows[O object.Value, K any]() []row[O, K] {
	duplicate, deleteResult := copyToDest[O, K](), deleteDest[O, K]()
	return []row[O, K]{
		newRow(duplicate).withElementCount(allElements).withTeardown(deleteResult),
		newRow(deleteResult).withElementCount(allElements).withSetup(duplicate).withMaxSize(100_000),
		newRow(op[O, K]{"DUMP key", nil, func(_ K, in *input) { dumpKey(in.db, in.key) }}).withElementCount(allElements).withMaxSize(100_000),
		newRow(op[O, K]{"RESTORE dest 0 payload", nil, restoreToDest[K]}).withElementCount(allElements).withTeardown(deleteResult).withMaxSize(100_000),
	}
}
