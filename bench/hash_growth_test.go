package bench

import (
	"fmt"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/minium/minium/bench/internal/abtest"
	"github.com/minium/minium/internal/heaptest"
	"github.com/minium/minium/keyspace"
)

var cachedValue = strings.Repeat("v", 32)

func formatCacheKey(index int) string { return fmt.Sprintf("session:%08d", index) }

// lockedHashes holds hashes and cached strings. While it has strings it is full:
// it evicts the oldest to free as many bytes as a new field takes.
type lockedHashes struct {
	mu          sync.Mutex
	hashes      map[string]map[string]string
	cached      map[string]string
	queue       []string // the keys of cached, oldest first
	excessBytes int
}

func newLockedHashes(cachedCount int) *lockedHashes {
	h := &lockedHashes{hashes: map[string]map[string]string{}, cached: map[string]string{}}
	for i := range cachedCount {
		key := formatCacheKey(i)
		h.cached[key], h.queue = strings.Clone(cachedValue), append(h.queue, key)
	}
	return h
}

func (h *lockedHashes) addField(key, field, value string) {
	h.mu.Lock()
	hash := h.hashes[key]
	if hash == nil {
		hash = map[string]string{}
		h.hashes[strings.Clone(key)] = hash
	}
	hash[strings.Clone(field)] = strings.Clone(value)
	for h.excessBytes += len(field) + len(value); h.excessBytes > 0 && len(h.queue) > 0; h.queue = h.queue[1:] {
		h.excessBytes -= len(h.queue[0]) + len(cachedValue)
		delete(h.cached, h.queue[0])
	}
	h.mu.Unlock()
}

// newFullCache returns a keyspace that cached strings fill to maxBytes, or an empty one if maxBytes is zero.
func newFullCache(maxBytes int64) *keyspace.DB {
	db := abtest.Must(keyspace.New(keyspace.Options{MaxBytes: maxBytes, Evict: keyspace.EvictExpiring}))
	for i := range int(maxBytes) / (16 + len(cachedValue)) {
		abtest.Must(0, db.Str(formatCacheKey(i)).SetEx(cachedValue, time.Hour))
	}
	return db
}

// BenchmarkHashGrowth builds small hashes one field at a time. At the limit they
// displace cached strings, so that no hash is evicted and each row stores the same.
func BenchmarkHashGrowth(b *testing.B) {
	const value = "0123456789abcdef"
	keys, fields := heaptest.Members(abtest.Large()/100), heaptest.Members(64)
	for _, order := range []struct {
		name   string
		addAll func(add func(key, field string))
	}{
		{"interleaved", func(add func(key, field string)) {
			for _, field := range fields {
				for _, key := range keys {
					add(key, field)
				}
			}
		}},
		{"sequential", func(add func(key, field string)) {
			for _, key := range keys {
				for _, field := range fields {
					add(key, field)
				}
			}
		}},
	} {
		for _, limit := range []struct {
			name     string
			maxBytes int64
		}{{"with no limit", 0}, {"at the limit", int64(len(keys)) << 12}} {
			b.Run(order.name+" "+limit.name, func(b *testing.B) {
				cachedCount := newFullCache(limit.maxBytes).Len()
				abtest.RunFresh(b, len(keys)*len(fields), func() func() {
					db := newFullCache(limit.maxBytes)
					return func() { order.addAll(func(key, field string) { abtest.Must(db.Hash(key).Set(field, value)) }) }
				}, func() func() {
					baseline := newLockedHashes(cachedCount)
					return func() { order.addAll(func(key, field string) { baseline.addField(key, field, value) }) }
				})
			})
		}
	}
}
