package main

import (
	"math/rand/v2"
	"strconv"
	"strings"
	"time"

	"github.com/minium/minium/keyspace"
)

// A phase writes one kind of value, under new keys with a TTL.
type phase struct {
	name  string
	write func(db *keyspace.DB, key string) (valueBytes int, err error)
}

var (
	pagedPhases = []phase{
		{"Strings of 32 B", newStringWriter(32, 32)},
		{"then strings of 0.2 to 8 KB", newStringWriter(200, 8000)},
		{"then hashes of 4 fields", writeHash},
	}
	heapPhases = []phase{{"Strings of 16 to 40 KB", newStringWriter(16_000, 40_000)}}
)

var filler = strings.Repeat("v", 40_000)

// formatKey returns a key of 16 bytes.
func formatKey(index int) string { return strconv.FormatInt(1e15+int64(index), 10) }

// allocateValue copies, as a service does that reads a value from a socket. That
// garbage is what lets the heap grow as far as the collector allows.
func allocateValue(size int) string { return strings.Clone(filler[:size]) }

func newStringWriter(minBytes, maxBytes int) func(*keyspace.DB, string) (int, error) {
	return func(db *keyspace.DB, key string) (int, error) {
		size := minBytes + rand.IntN(maxBytes-minBytes+1)
		return size, db.Str(key).SetEx(allocateValue(size), time.Hour)
	}
}

func writeHash(db *keyspace.DB, key string) (valueBytes int, err error) {
	pairs := []string{"name", allocateValue(16), "email", allocateValue(24), "token", allocateValue(32), "agent", allocateValue(20 + rand.IntN(40))}
	for _, text := range pairs {
		valueBytes += len(text)
	}
	_, err = db.Hash(key).SetEach(pairs...)
	db.Key(key).Expire(time.Hour)
	return valueBytes, err
}
