package keyspace_test

import (
	"bytes"
	"context"
	"errors"
	"runtime/debug"
	"strconv"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/minium/minium/keyspace"
	"github.com/minium/minium/object"
)

func TestAtomic_AllowsWritesThroughDBWhileAGlobalCallWaits(t *testing.T) {
	for name, globalCall := range map[string]func(db *keyspace.DB) error{
		"Keys":      func(db *keyspace.DB) error { db.Keys(keyspace.KeyFilter{}); return nil },
		"AtomicAll": func(db *keyspace.DB) error { return db.AtomicAll(func(*keyspace.Tx) error { return nil }) },
		"Snapshot": func(db *keyspace.DB) error {
			return db.Snapshot(context.Background(), func(*keyspace.Snapshot) error { return nil })
		},
	} {
		t.Run(name, func(t *testing.T) {
			const keyCount = 1000 // enough to reach every shard
			db, globalResult := openDB(t, keyspace.Options{}), make(chan error, 1)
			requireReturns(t, "Atomic", func() error {
				return db.Atomic([]string{"locked"}, func(tx *keyspace.Tx) error {
					err := tx.Str("locked").Set("v")
					go func() { globalResult <- globalCall(db) }()
					// Lets the call start waiting. A synctest bubble would panic on the deadlock.
					time.Sleep(50 * time.Millisecond)
					for i := range keyCount {
						err = errors.Join(err, db.Str("unrelated"+strconv.Itoa(i)).Set("v"))
					}
					return err
				})
			})
			requireReturns(t, name, func() error { return <-globalResult })
			assert.Equal(t, keyCount+1, db.Len())
		})
	}
}

func callAndRecover(call func()) (recovered any) {
	defer func() { recovered = recover() }()
	call()
	return nil
}

func TestOptionsNow_PanicReleasesLocks(t *testing.T) {
	for name, call := range map[string]func(db *keyspace.DB){
		"Get":     func(db *keyspace.DB) { _, _, _ = db.Str("string").Get() },
		"GetEach": func(db *keyspace.DB) { _, _ = db.GetEach("string", "other") },
		"SetEx":   func(db *keyspace.DB) { _ = db.Str("string").SetEx("v", time.Minute) },
		"Expire":  func(db *keyspace.DB) { db.Key("string").Expire(time.Minute) },
		"Rename":  func(db *keyspace.DB) { _ = db.Key("string").Rename("other") },
		"Hash.SetEx": func(db *keyspace.DB) {
			_, _ = db.Hash("hash").SetEx(object.After(time.Minute), object.Always, "f", "v")
		},
		"Keys": func(db *keyspace.DB) { db.Keys(keyspace.KeyFilter{}) },
		"Atomic": func(db *keyspace.DB) {
			_ = db.Atomic([]string{"string"}, func(tx *keyspace.Tx) error { return tx.Str("string").SetEx("v", time.Minute) })
		},
	} {
		t.Run(name, func(t *testing.T) {
			// A call can read the clock several times, under different locks.
			for panicAt := int64(1); panicAt <= 3; panicAt++ {
				var readCount atomic.Int64
				db := openDB(t, keyspace.Options{Now: func() time.Time {
					// A panic on the sweeper's goroutine could not be recovered.
					if bytes.Contains(debug.Stack(), []byte("callAndRecover")) && readCount.Add(1) == panicAt {
						panic(assert.AnError)
					}
					return time.Unix(1e9, 0)
				}})
				requireReturns(t, "calls after a panic in clock read "+strconv.FormatInt(panicAt, 10), func() error {
					err := db.Str("string").SetEx("v", time.Hour)
					if recovered := callAndRecover(func() { call(db) }); (recovered != nil) != (readCount.Load() >= panicAt) {
						return errors.New("the panic of Options.Now did not reach the caller")
					}
					for _, key := range []string{"string", "other", "hash"} {
						err = errors.Join(err, db.Str(key).SetEx("after", time.Second))
					}
					return errors.Join(err, db.AtomicAll(func(*keyspace.Tx) error { return nil }), db.Validate())
				})
				assert.Equal(t, "after", getString(t, db.Scope, "string"))
			}
		})
	}
}
