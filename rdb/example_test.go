package rdb_test

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"log"
	"os"
	"path/filepath"

	"github.com/minium/minium/keyspace"
	"github.com/minium/minium/object"
	"github.com/minium/minium/rdb"
)

// A service loads its file if there is one, and saves it as it stops.
func Example() {
	ctx := context.Background()
	directory, err := os.MkdirTemp("", "example")
	if err != nil {
		log.Fatal(err)
	}
	defer os.RemoveAll(directory)
	path := filepath.Join(directory, "dump.rdb")

	serve := func() error {
		db, _, err := rdb.LoadFile(ctx, path, rdb.LoadOptions{})
		if errors.Is(err, fs.ErrNotExist) {
			db, err = keyspace.New(keyspace.Options{})
		}
		if err != nil {
			return err
		}
		starts, _ := db.Str("starts").IncrBy(1)
		report, err := rdb.SaveFile(ctx, path, db, rdb.SaveOptions{})
		fmt.Println("start", starts, "saved", report.Keys, "key in version", report.Version)
		return err
	}
	fmt.Println(serve(), serve())
	// Output:
	// start 1 saved 1 key in version 11
	// start 2 saved 1 key in version 11
	// <nil> <nil>
}

// Merge a file into a keyspace, keeping the keys that it has already.
func ExampleReader() {
	ctx := context.Background()
	old, _ := keyspace.New(keyspace.Options{})
	_ = old.SetEach("a", "old", "b", "old")
	var file bytes.Buffer
	_, _ = rdb.Save(ctx, &file, old, rdb.SaveOptions{})

	db, _ := keyspace.New(keyspace.Options{})
	_ = db.Str("a").Set("new")
	for entry, err := range rdb.NewReader(&file, rdb.ReadOptions{Factory: db.Factory()}).All(ctx) {
		if err == nil {
			_, err = db.Key(entry.Key).Adopt(entry.Value, entry.Expiry(), object.IfAbsent)
		}
		if err != nil {
			log.Fatal(err)
		}
	}
	fmt.Println(db.GetEach("a", "b"))
	// Output: [{new true} {old true}] <nil>
}

func ExampleSave_version() {
	db, _ := keyspace.New(keyspace.Options{})
	_, _ = db.Array("readings").Set(0, "21.5")
	_, err := rdb.Save(context.Background(), new(bytes.Buffer), db, rdb.SaveOptions{Version: rdb.Version11})
	fmt.Println(err)
	// Output: rdb: byte 0, key "readings": unsuitable version: version 11 cannot hold an array, as version 14 can
}
