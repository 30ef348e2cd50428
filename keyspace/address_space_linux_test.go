//go:build (amd64 || arm64) && !race && !purego

package keyspace_test

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"runtime"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/minium/minium/internal/heaptest"
	"github.com/minium/minium/internal/testenv"
	"github.com/minium/minium/keyspace"
)

// runUnderAddressLimit runs test in a subprocess whose RLIMIT_AS is 4 GiB from its start.
func runUnderAddressLimit(t *testing.T, test func()) {
	const variable = "MINIUM_TEST_ADDRESS_LIMIT"
	if os.Getenv(variable) == t.Name() {
		test()
		return
	}
	executable, err := os.Executable()
	require.NoError(t, err)
	ctx, cancel := context.WithTimeout(t.Context(), 2*time.Minute)
	defer cancel()
	child := exec.CommandContext(ctx, "/bin/sh", "-c", `ulimit -v 4194304 && exec "$@"`, "sh", executable, "-test.v", "-test.run=^"+t.Name()+"$")
	// With cgo, each thread reserves address space for its stack and a malloc arena.
	child.Env = append(os.Environ(), variable+"="+t.Name(), "GOMAXPROCS=2", "GOGC=100", "GOMEMLIMIT=off")
	output, err := child.CombinedOutput()
	require.NoError(t, err, "%.2000s", output)
	require.Contains(t, string(output), "--- PASS: "+t.Name())
}

// reduceAddressLimit leaves extraBytes of address space. The Go runtime aborts if it
// cannot grow, so it first gets the spare heap and threads of a running service.
func reduceAddressLimit(t *testing.T, extraBytes uint64) {
	runtime.KeepAlive(make([]byte, 64<<20))
	const threadCount = 8
	heaptest.StartThreads(threadCount)
	runtime.GC()

	statm, err := os.ReadFile("/proc/self/statm")
	require.NoError(t, err)
	var pageCount uint64
	require.NoError(t, getError(fmt.Sscan(string(statm), &pageCount)))
	limit := pageCount*uint64(os.Getpagesize()) + extraBytes
	require.NoError(t, syscall.Setrlimit(syscall.RLIMIT_AS, &syscall.Rlimit{Cur: limit, Max: limit}))
}

const mappedValueBytes = 4000

func makeMappedEntry(index int) (key, value string) {
	key = "k" + strconv.Itoa(index)
	return key, makeChecksummed(key, 1, mappedValueBytes)
}

func requireMappedEntries(t *testing.T, db *keyspace.DB, start, end, step int) {
	for i := start; i < end; i += step {
		key, expected := makeMappedEntry(i)
		if actual, ok, err := db.Str(key).Get(); actual != expected || err != nil {
			t.Fatalf("Get of %s returned another value than was stored: %d bytes, ok=%t, err=%v", key, len(actual), ok, err)
		}
	}
}

func TestNew_CacheWorksInAnAddressSpaceOf4GiB(t *testing.T) {
	runUnderAddressLimit(t, func() {
		maxBytes := testenv.Choose[int64](64<<20, 256<<20)
		keyCount := int(3 * maxBytes / 2 / mappedValueBytes)
		db := openDB(t, keyspace.Options{MaxBytes: maxBytes, Evict: keyspace.EvictExpiring})
		for i := range keyCount {
			key, value := makeMappedEntry(i)
			require.NoError(t, db.Str(key).SetEx(value, time.Hour))
		}
		requireMappedEntries(t, db, keyCount-1000, keyCount, 1)
		require.NoError(t, db.Validate())
		stats := db.Stats()
		assert.Positive(t, stats.Evictions)
		assert.InDelta(t, 0.955, float64(stats.Bytes)/float64(maxBytes), 0.055, "Bytes / MaxBytes")
		assert.Greater(t, stats.MappedBytes, maxBytes/2, "MappedBytes")
	})
}

func TestStrSet_ReturnsErrFullWhenAMappingIsRefused(t *testing.T) {
	runUnderAddressLimit(t, func() {
		const extraBytes = 256 << 20
		reduceAddressLimit(t, extraBytes)
		db := openDB(t, keyspace.Options{Evict: keyspace.EvictNone})
		keyCount := 0
		for ; ; keyCount++ {
			require.Less(t, keyCount, 4*extraBytes/mappedValueBytes, "no write failed")
			key, value := makeMappedEntry(keyCount)
			if err := db.Str(key).Set(value); err != nil {
				require.ErrorIs(t, err, keyspace.ErrFull)
				require.False(t, db.Key(key).Exists())
				break
			}
		}
		require.Greater(t, keyCount, extraBytes/4/mappedValueBytes, "keys stored before ErrFull")
		require.Equal(t, keyCount, db.Len())
		requireMappedEntries(t, db, 0, keyCount, 1)

		// Whether or not the larger value fits, the key must hold a whole one.
		key, expected := makeMappedEntry(0)
		larger := makeChecksummed(key, 2, 2*mappedValueBytes)
		if err := db.Str(key).Set(larger); err != nil {
			require.ErrorIs(t, err, keyspace.ErrFull)
		} else {
			expected = larger
		}
		require.True(t, expected == getString(t, db.Scope, key), "an overwrite lost the value of %s", key)

		for i := 0; i < keyCount; i += 2 {
			require.True(t, db.Key("k"+strconv.Itoa(i)).Delete())
		}
		requireMappedEntries(t, db, 1, keyCount, 2)
		require.NoError(t, db.Str(key).Set(larger), "a write after half of the keys were deleted")
		require.NoError(t, db.Validate())
	})
}

func TestNew_DroppedKeyspacesAreUnmapped(t *testing.T) {
	testenv.SkipUnlessFull(t)
	runUnderAddressLimit(t, func() {
		// The loop allocates almost nothing, so its own garbage triggers no collection.
		value, keys := strings.Repeat("v", mappedValueBytes), make([]string, 64<<20/mappedValueBytes)
		for i := range keys {
			keys[i] = "k" + strconv.Itoa(i)
		}
		for round := range 80 { // 5 GiB in all
			db := openDB(t, keyspace.Options{Evict: keyspace.EvictNone})
			for _, key := range keys {
				if err := db.Str(key).Set(value); err != nil {
					t.Fatalf("keyspace %d: %v", round, err)
				}
			}
		}
		_, peakBytes, ok := heaptest.Resident()
		require.True(t, ok)
		assert.Less(t, peakBytes, int64(1<<30), "peak resident bytes")
	})
}
