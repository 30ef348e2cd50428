package rdb_test

import (
	"bytes"
	"fmt"
	"io"
	"testing"

	"github.com/minium/minium/internal/heaptest"
	"github.com/minium/minium/keyspace"
	"github.com/minium/minium/object"
	"github.com/minium/minium/rdb"
)

// benchmarkCases each add one element: a key of its own, or one more in the key "k".
var benchmarkCases = []struct {
	name string
	add  func(db *keyspace.DB, member string, i int)
}{
	{"strings", func(db *keyspace.DB, m string, _ int) { mustSucceed(db.Str(m).Set(m)) }},
	{"list", func(db *keyspace.DB, m string, _ int) { must(db.List("k").PushBack(m)) }},
	{"set", func(db *keyspace.DB, m string, _ int) { must(db.Set("k").Add(m)) }},
	{"hash", func(db *keyspace.DB, m string, _ int) { must(db.Hash("k").Set(m, "1")) }},
	{"zset", func(db *keyspace.DB, m string, i int) { must(db.ZSet("k").Add(m, float64(i)/3)) }},
	{"stream", func(db *keyspace.DB, m string, _ int) { must(db.Stream("k").Add("f", m)) }},
	{"array", func(db *keyspace.DB, m string, i int) { must(db.Array("k").Set(uint64(i), m)) }},
}

func newFilledDB(add func(*keyspace.DB, string, int), n int) *keyspace.DB {
	db := must(keyspace.New(newOptionsAt(epoch)))
	for i, member := range heaptest.Members(n) {
		add(db, member, i)
	}
	return db
}

func BenchmarkMillion(b *testing.B) {
	for _, shape := range benchmarkCases {
		b.Run(shape.name, func(b *testing.B) {
			db := newFilledDB(shape.add, 1_000_000)
			var file bytes.Buffer
			must(rdb.Save(b.Context(), &file, db, rdb.SaveOptions{}))
			b.Run("Save", func(b *testing.B) {
				for b.Loop() {
					must(rdb.Save(b.Context(), io.Discard, db, rdb.SaveOptions{}))
				}
			})
			b.Run("Load", func(b *testing.B) {
				for b.Loop() {
					_, _, err := rdb.Load(b.Context(), bytes.NewReader(file.Bytes()), rdb.LoadOptions{})
					mustSucceed(err)
				}
			})
		})
	}
}

func BenchmarkPayload(b *testing.B) {
	for _, shape := range benchmarkCases[1:] {
		for _, n := range []int{10, 100, 1000} {
			must(newFilledDB(shape.add, n).Key("k").View(func(value object.Value) error {
				payload := must(rdb.Dump(value, epoch, 0))
				b.Run(fmt.Sprint(shape.name, "/", n, "/Dump"), func(b *testing.B) {
					for b.Loop() {
						must(rdb.Dump(value, epoch, 0))
					}
				})
				b.Run(fmt.Sprint(shape.name, "/", n, "/Restore"), func(b *testing.B) {
					for b.Loop() {
						must(rdb.Restore(payload, nil, epoch))
					}
				})
				return nil
			}))
		}
	}
}
