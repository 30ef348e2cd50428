package keyspace_test

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/minium/minium/internal/testenv"
	"github.com/minium/minium/keyspace"
)

// Builds with -race read under locks, so these tests verify results instead. They use
// the real clock, because Options.Now could disable the lock-free path.

// forEachStorageSize runs test with a keyspace that stays on the Go heap, and with one that maps pages.
func forEachStorageSize(t *testing.T, test func(t *testing.T, maxBytes int64)) {
	for _, maxBytes := range []int64{2 << 20, 24 << 20} {
		t.Run(fmt.Sprint(maxBytes>>20, " MiB"), func(t *testing.T) {
			startWatchdog(t)
			test(t, maxBytes)
		})
	}
}

// forEachStressConfig includes more threads than cores, so that the kernel preempts a reader in mid-copy.
func forEachStressConfig(t *testing.T, test func(t *testing.T, db *keyspace.DB)) {
	procCounts := []int{2, 32}
	if !testenv.IsFull() {
		procCounts = procCounts[:1]
	}
	for _, procs := range procCounts {
		t.Run(fmt.Sprint("GOMAXPROCS ", procs), func(t *testing.T) {
			defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(procs))
			forEachStorageSize(t, func(t *testing.T, maxBytes int64) {
				db, err := keyspace.New(keyspace.Options{MaxBytes: maxBytes, Evict: keyspace.EvictExpiring}) // unseeded, as in production
				require.NoError(t, err)
				require.NoError(t, storeFillerKeys(db, maxBytes))
				require.Greater(t, db.Stats().Bytes, maxBytes/2)
				test(t, db)
				require.NoError(t, db.Validate())
			})
		})
	}
}

// storeFillerKeys writes about totalBytes of evictable strings.
func storeFillerKeys(db *keyspace.DB, totalBytes int64) error {
	value := strings.Repeat("f", 2000)
	for i := range int(totalBytes) / len(value) {
		if err := db.Str("filler"+strconv.Itoa(i)).SetEx(value, time.Hour); err != nil {
			return err
		}
	}
	return nil
}

// runStressBatches runs batches 0 to batchCount-1 on 12 goroutines, until one fails.
func runStressBatches(batchCount int, runBatch func(index int) error) error {
	var nextIndex atomic.Int64
	var workers sync.WaitGroup
	errs := make([]error, 12)
	for i := range errs {
		workers.Go(func() {
			for index := int(nextIndex.Add(1)) - 1; index < batchCount; index = int(nextIndex.Add(1)) - 1 {
				if errs[i] = runBatch(index); errs[i] != nil {
					nextIndex.Store(int64(batchCount))
				}
			}
		})
	}
	workers.Wait()
	return errors.Join(errs...)
}

// listStressMutations returns the operations that free or move many records at once.
func listStressMutations(maxBytes int64) []func(w *stressWorker) error {
	return []func(w *stressWorker) error{
		func(w *stressWorker) error { return w.db.SetMaxBytes(maxBytes / 2) },
		func(w *stressWorker) error { return errors.Join(w.db.SetMaxBytes(0), w.db.SetMaxBytes(maxBytes*3/2)) },
		func(w *stressWorker) error {
			return errors.Join(w.db.SetMaxBytes(maxBytes), storeFillerKeys(w.db, maxBytes))
		},
		func(w *stressWorker) error { // leaves sparse pages to compact
			for i, key := range w.db.Keys(keyspace.KeyFilter{}) {
				if i%8 != 0 && strings.HasPrefix(key, "filler") {
					w.db.Key(key).Delete()
				}
			}
			return nil
		},
		func(w *stressWorker) error {
			w.flushSequence.Add(1)
			w.db.Flush()
			err := w.storePermanent(w.db.Scope)
			w.flushSequence.Add(1)
			return errors.Join(err, storeFillerKeys(w.db, maxBytes))
		},
		func(w *stressWorker) error { // atomic, so no permanent key may appear to be missing
			err := w.db.AtomicAll(func(tx *keyspace.Tx) error {
				tx.Flush()
				return w.storePermanent(tx.Scope)
			})
			return errors.Join(err, storeFillerKeys(w.db, maxBytes))
		},
	}
}

func TestDB_ConcurrentReadsReturnValidValues(t *testing.T) {
	forEachStressConfig(t, func(t *testing.T, db *keyspace.DB) {
		var flushSequence atomic.Int64
		newWorker := func(seed int) *stressWorker {
			return &stressWorker{Rand: rand.New(rand.NewPCG(uint64(seed), 1)), db: db, flushSequence: &flushSequence}
		}
		require.NoError(t, newWorker(0).storePermanent(db.Scope))

		disruptions := listStressMutations(db.MaxBytes())
		var disrupting sync.Mutex
		batchCount := scaleDownIfQuick(1400)
		interval := batchCount / (len(disruptions) + 1)
		require.NoError(t, runStressBatches(batchCount, func(index int) (err error) {
			w := newWorker(index)
			if step := index/interval - 1; index%interval == 0 && step >= 0 && step < len(disruptions) {
				disrupting.Lock()
				defer disrupting.Unlock()
				return disruptions[step](w)
			}
			for i := 0; i < 200 && err == nil; i++ {
				err = stressOperations[w.IntN(len(stressOperations))](w)
			}
			return err
		}))

		stats := db.Stats()
		assert.Positive(t, stats.Hits)
		assert.Positive(t, stats.Evictions)
		assert.Positive(t, stats.Expirations)
	})
}

// writeVersionAtomically increments the version of the strings "first" and "last" and of
// the hash "middle". On the way it stores states that no reader may observe.
func writeVersionAtomically(tx *keyspace.Tx) error {
	previous, _, err := tx.Str("first").Get()
	version, _ := parseChecksummedBlock(previous)
	version++
	size := 100 + 900*int(version/4%2)
	err = errors.Join(err, tx.Str("first").Set(makeChecksummed("uncommitted", version, size)))
	if version%3 == 0 {
		tx.Delete("middle", "last")
	}
	err = errors.Join(err, tx.Str("first").Set(makeChecksummed("first", version, size)))
	if version%8 == 0 {
		runtime.Gosched()
	}
	return errors.Join(err,
		getError(tx.Hash("middle").Set("field", makeChecksummed("middle", version, 32))),
		tx.Str("last").Set(makeChecksummed("last", version, size)))
}

// checkAtomicVersions reads the keys in the order in which they are written, so a
// version that decreases was read from an Atomic that had not finished.
func checkAtomicVersions(db *keyspace.DB) error {
	first, _, firstErr := db.Str("first").Get()
	middle, _, middleErr := db.Hash("middle").Get("field")
	last, _, lastErr := db.Str("last").AppendValue(nil)
	both, err := db.GetEach("first", "last")
	if err := errors.Join(firstErr, middleErr, lastErr, err); err != nil {
		return err
	}
	keys := []string{"first", "middle", "last", "first", "last"}
	versions := make([]uint32, len(keys))
	for i, value := range []string{first, middle, string(last), both[0].Value, both[1].Value} {
		if err := verifyChecksummed(keys[i], value); err != nil {
			return err
		}
		versions[i], _ = parseChecksummedBlock(value)
	}
	if versions[0] == 0 || !slices.IsSorted(versions) || versions[3] != versions[4] {
		return fmt.Errorf("keys %q have versions %v, expected none missing (0), none decreasing and the last two equal", keys, versions)
	}
	return nil
}

func TestAtomic_ReadersNeverSeePartialWrites(t *testing.T) {
	forEachStressConfig(t, func(t *testing.T, db *keyspace.DB) {
		keys := []string{"first", "middle", "last"}
		require.NoError(t, db.Atomic(keys, writeVersionAtomically))
		require.NoError(t, runStressBatches(scaleDownIfQuick(800), func(index int) (err error) {
			for i := 0; i < 50 && err == nil; i++ {
				switch {
				case i == 0 && index%8 == 0:
					err = db.AtomicAll(writeVersionAtomically)
				case i%8 == 0:
					err = db.Atomic(keys, writeVersionAtomically)
				default:
					err = checkAtomicVersions(db)
				}
			}
			return err
		}))
	})
}

const retainedKeyCount = 40

// storeRetainedKeys stores values whose sizes do not depend on version.
func storeRetainedKeys(t *testing.T, db *keyspace.DB, version uint32) {
	for i := range retainedKeyCount {
		suffix := strconv.Itoa(i)
		element := makeChecksummed(suffix, version, 32)
		db.Delete("set"+suffix, "list"+suffix)
		require.NoError(t, errors.Join(
			db.Str("string"+suffix).Set(makeChecksummed(suffix, version, 20+6*i*i)),
			getError(db.Hash("hash"+suffix).Set("field", element)),
			getError(db.Set("set"+suffix).Add(element)),
			getError(db.List("list"+suffix).PushBack(element))))
	}
}

func readRetainedKeys(t *testing.T, db *keyspace.DB) []string {
	results := db.Keys(keyspace.KeyFilter{})
	for i := range retainedKeyCount {
		suffix := strconv.Itoa(i)
		value, _, getErr := db.Str("string" + suffix).Get()
		text, rangeErr := db.Str("string"+suffix).Range(4, -2)
		values, eachErr := db.GetEach("string" + suffix)
		fieldValue, _, fieldErr := db.Hash("hash" + suffix).Get("field")
		fields, fieldsErr := db.Hash("hash" + suffix).Fields()
		members, membersErr := db.Set("set" + suffix).Members()
		elements, elementsErr := db.List("list"+suffix).Range(0, -1)
		require.NoError(t, errors.Join(getErr, rangeErr, eachErr, fieldErr, fieldsErr, membersErr, elementsErr))
		results = append(results, value, text, values[0].Value, fieldValue, fields[0], members[0], elements[0])
	}
	return results
}

func TestDB_ResultsOutliveWritesAndTheKeyspace(t *testing.T) {
	forEachStorageSize(t, func(t *testing.T, maxBytes int64) {
		options := keyspace.Options{MaxBytes: maxBytes, Evict: keyspace.EvictExpiring}
		var results, expected []string
		retainResults := func(db *keyspace.DB, version uint32) {
			require.NoError(t, storeFillerKeys(db, maxBytes))
			storeRetainedKeys(t, db, version)
			for _, result := range readRetainedKeys(t, db) {
				results, expected = append(results, result), append(expected, strings.Clone(result))
			}
		}
		requireUnchanged := func(event string) {
			require.True(t, slices.Equal(expected, results), "a result changed after %s", event)
		}

		db := openDB(t, options)
		retainResults(db, 1)
		retainResults(db, 2)
		requireUnchanged("overwrites and evictions")
		db.Flush()
		retainResults(db, 3)
		requireUnchanged("Flush")
		for range 3 { // a cleanup runs some time after the collection that finds its keyspace unreachable
			runtime.GC()
			require.NoError(t, storeFillerKeys(openDB(t, options), maxBytes))
			requireUnchanged("the keyspace was dropped")
		}
	})
}
