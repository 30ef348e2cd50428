package peers

import (
	"path/filepath"
	"testing"

	"github.com/minium/minium/bench/internal/abtest"
	"github.com/minium/minium/internal/heaptest"
	"github.com/minium/minium/internal/redistest"
	"github.com/minium/minium/keyspace"
	"github.com/minium/minium/rdb"
)

// compareSnapshots times LoadFile and SaveFile beside the Redis that MINIUM_REDIS
// names, with its compression off. Both load the file that Redis wrote, and both
// save to the same directory, with a checksum and a sync. An operation is one element.
func compareSnapshots(b *testing.B, add func(db *keyspace.DB, member string, i int) error) {
	server := redistest.Start(b, redistest.Redis, "--rdbcompression", "no", "--enable-debug-command", "local")
	conn := abtest.Must(server.Dial())
	defer conn.Close()
	baseline := func(args ...string) {
		if reply := abtest.Must(conn.Do(args...)); reply.Text != "OK" {
			panic(reply.String())
		}
	}
	ctx, n := b.Context(), abtest.Large()
	redisFile, miniumFile := filepath.Join(server.Dir, "dump.rdb"), filepath.Join(server.Dir, "minium.rdb")

	db := abtest.Must(keyspace.New(keyspace.Options{}))
	for i, member := range heaptest.Members(n) {
		if err := add(db, member, i); err != nil {
			b.Fatal(err)
		}
	}
	abtest.Must(rdb.SaveFile(ctx, redisFile, db, rdb.SaveOptions{}))
	baseline("DEBUG", "RELOAD", "NOSAVE")
	baseline("SAVE")

	b.Run("Save", func(b *testing.B) {
		abtest.Run(b, n, func() { abtest.Must(rdb.SaveFile(ctx, miniumFile, db, rdb.SaveOptions{})) }, func() { baseline("SAVE") })
	})
	b.Run("Load", func(b *testing.B) {
		abtest.RunFresh(b, n, func() func() {
			db = nil
			return func() {
				loaded, _, err := rdb.LoadFile(ctx, redisFile, rdb.LoadOptions{})
				db = abtest.Must(loaded, err)
			}
		}, func() func() {
			baseline("FLUSHALL", "SYNC")
			return func() { baseline("DEBUG", "RELOAD", "NOSAVE") }
		})
	})
}

func dropValue[T any](_ T, err error) error { return err }

func BenchmarkSnapshotStrings(b *testing.B) {
	compareSnapshots(b, func(db *keyspace.DB, m string, _ int) error { return db.Str("cachekey" + m).Set(m + m + m + m) })
}

func BenchmarkSnapshotHash(b *testing.B) {
	compareSnapshots(b, func(db *keyspace.DB, m string, _ int) error { return dropValue(db.Hash("k").Set(m, m)) })
}

func BenchmarkSnapshotList(b *testing.B) {
	compareSnapshots(b, func(db *keyspace.DB, m string, _ int) error { return dropValue(db.List("k").PushBack(m)) })
}

func BenchmarkSnapshotSet(b *testing.B) {
	compareSnapshots(b, func(db *keyspace.DB, m string, _ int) error { return dropValue(db.Set("k").Add(m)) })
}

func BenchmarkSnapshotZSet(b *testing.B) {
	compareSnapshots(b, func(db *keyspace.DB, m string, i int) error { return dropValue(db.ZSet("k").Add(m, float64(i)/3)) })
}

func BenchmarkSnapshotStream(b *testing.B) {
	compareSnapshots(b, func(db *keyspace.DB, m string, _ int) error { return dropValue(db.Stream("k").Add("f", m)) })
}

func BenchmarkSnapshotArray(b *testing.B) {
	compareSnapshots(b, func(db *keyspace.DB, m string, i int) error { return dropValue(db.Array("k").Set(uint64(i), m)) })
}
