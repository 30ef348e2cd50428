package rdb_test

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/minium/minium/keyspace"
	"github.com/minium/minium/object"
	"github.com/minium/minium/rdb"
)

type writerFunc func([]byte) (int, error)

func (f writerFunc) Write(b []byte) (int, error) { return f(b) }

// newLargeValuesDB returns a keyspace in which a key of each type takes more than one write.
func newLargeValuesDB() *keyspace.DB {
	db := newSampleDB(rdb.Version14)
	mustSucceed(db.Str("big:string").Set(strings.Repeat("x", 300<<10)))
	for i, text := range generateNames(strings.Repeat("x", 1000), 150) {
		must(db.List("big:list").PushBack(text))
		must(db.Set("big:set").Add(text))
		must(db.ZSet("big:zset").Add(text, 1))
		must(db.Hash("big:hash").Set(text, "v"))
		must(db.Stream("big:stream").Add("f", text))
		must(db.Array("big:array").Set(uint64(i), text))
	}
	return db
}

func TestSave_ReportsAFailureOfAnyWrite(t *testing.T) {
	db, full := newLargeValuesDB(), errors.New("no space left on device")
	expected := dumpContents(t, db)
	for successCount := 0; ; successCount++ {
		writes := 0
		_, err := rdb.Save(t.Context(), writerFunc(func(b []byte) (int, error) {
			if writes++; writes <= successCount {
				return len(b), nil
			}
			if successCount%2 == 0 {
				return 1, full
			}
			return 1, nil
		}), db, rdb.SaveOptions{})
		if writes <= successCount {
			require.NoError(t, err)
			require.Greater(t, successCount, 8)
			break
		}
		require.ErrorIs(t, err, [...]error{full, io.ErrShortWrite}[successCount%2])
		require.Equal(t, successCount+1, writes, "nothing is written after a failure")
	}
	assert.Equal(t, expected, dumpContents(t, mustLoad(t, saveToBytes(t, db, 0), rdb.LoadOptions{})))
}

func listDirectory(directory string) (names []string) {
	for _, entry := range must(os.ReadDir(directory)) {
		names = append(names, entry.Name())
	}
	return names
}

func TestSaveFile_ReplacesOnlyWithACompleteFile(t *testing.T) {
	directory, db := t.TempDir(), newLargeValuesDB()
	path := filepath.Join(directory, "dump.rdb")
	mustSucceed(os.WriteFile(path, []byte("old"), 0o644))

	ctx, cancel := context.WithCancel(t.Context())
	_, err := rdb.SaveFile(ctx, path, db, rdb.SaveOptions{Progress: func(rdb.Progress) { cancel() }})
	require.ErrorIs(t, err, context.Canceled)
	_, err = rdb.SaveFile(t.Context(), path, db, rdb.SaveOptions{Version: rdb.Version11})
	require.ErrorIs(t, err, rdb.ErrVersion)
	assert.Equal(t, "old", string(must(os.ReadFile(path))))
	assert.Equal(t, []string{"dump.rdb"}, listDirectory(directory))

	mustSucceed(db.Str("enough to sync early").Set(strings.Repeat("x", 3<<20)))
	report, err := rdb.SaveFile(t.Context(), path, db, rdb.SaveOptions{})
	require.NoError(t, err)
	info := must(os.Stat(path))
	assert.Equal(t, rdb.Report{Version: rdb.Version14, Time: epoch, Bytes: info.Size(), Keys: db.Len()}, report)
	assert.Equal(t, []string{"dump.rdb"}, listDirectory(directory))
	assert.Equal(t, db.Len(), mustLoad(t, must(os.ReadFile(path)), rdb.LoadOptions{}).Len())
	if runtime.GOOS != "windows" {
		assert.Equal(t, fs.FileMode(0o600), info.Mode())
	}

	for _, bad := range []string{"", directory, filepath.Join(directory, "absent", "dump.rdb")} {
		_, err = rdb.SaveFile(t.Context(), bad, db, rdb.SaveOptions{})
		require.Error(t, err, bad)
	}
}

func TestSaveFile_FollowsASymlink(t *testing.T) {
	target, link := filepath.Join(t.TempDir(), "target"), filepath.Join(t.TempDir(), "link")
	if err := os.Symlink(target, link); err != nil {
		t.Skip(err)
	}
	for keys := range 2 { // the target is missing at first
		must(rdb.SaveFile(t.Context(), link, newStringsDB(keys), rdb.SaveOptions{}))
		assert.Equal(t, keys, mustLoad(t, must(os.ReadFile(target)), rdb.LoadOptions{}).Len())
		assert.Equal(t, target, must(os.Readlink(link)))
	}
}

const stalledSavePath = "RDB_TEST_STALLED_SAVE"

// saveAndStall is all that a child process runs.
func saveAndStall(path string) {
	must(rdb.SaveFile(context.Background(), path, newLargeValuesDB(), rdb.SaveOptions{Progress: func(rdb.Progress) {
		fmt.Println("saving")
		time.Sleep(time.Minute)
	}}))
	os.Exit(1)
}

func TestSaveFile_KeepsTheOldFileIfKilled(t *testing.T) {
	path, old := filepath.Join(t.TempDir(), "dump.rdb"), saveToBytes(t, newSampleDB(rdb.Version11), 0)
	mustSucceed(os.WriteFile(path, old, 0o600))
	child := exec.CommandContext(t.Context(), must(os.Executable()))
	child.Env = append(os.Environ(), stalledSavePath+"="+path)
	output := bufio.NewReader(must(child.StdoutPipe()))
	require.NoError(t, child.Start())
	require.Equal(t, "saving\n", must(output.ReadString('\n')))
	require.NoError(t, child.Process.Kill())
	require.Error(t, child.Wait())

	assert.Equal(t, old, must(os.ReadFile(path)))
	left := must(filepath.Glob(path + ".tmp-*"))
	require.Len(t, left, 1)
	_, _, err := rdb.LoadFile(t.Context(), left[0], rdb.LoadOptions{})
	require.ErrorIs(t, err, io.ErrUnexpectedEOF)
}

// Accounts are strings, fields of small hashes, and scores in large sorted sets.
func addToBalance(db keyspace.Scope, account int, delta int64) int64 {
	switch key := formatAccountKey(account); account % 50 {
	case 0:
		return int64(must(db.ZSet(key).IncrBy("balance", float64(delta))))
	case 1, 2, 3:
		return must(db.Hash(key).IncrBy("balance", delta))
	default:
		return must(db.Str(key).IncrBy(delta))
	}
}

func formatAccountKey(account int) string { return "account:" + strconv.Itoa(account) }

func TestSave_NeverWritesAPartialTransaction(t *testing.T) {
	const accounts, each = 1000, 100
	db := must(keyspace.New(keyspace.Options{}))
	for account := range accounts {
		if addToBalance(db.Scope, account, each); account%50 == 0 {
			for _, member := range generateNames("padding", 700) {
				must(db.ZSet(formatAccountKey(account)).Add(member, 0))
			}
		}
	}
	var transfers atomic.Int64
	var stop atomic.Bool
	var tellers sync.WaitGroup
	defer tellers.Wait()
	defer stop.Store(true)
	for seed := range uint64(3) {
		tellers.Go(func() {
			for r := rand.New(rand.NewPCG(seed, 0)); !stop.Load(); transfers.Add(1) {
				from, to, amount := r.IntN(accounts), r.IntN(accounts), r.Int64N(each)
				mustSucceed(db.Atomic([]string{formatAccountKey(from), formatAccountKey(to)}, func(tx *keyspace.Tx) error {
					addToBalance(tx.Scope, from, -amount)
					runtime.Gosched()
					addToBalance(tx.Scope, to, amount)
					return nil
				}))
			}
		})
	}
	for range 8 {
		var file bytes.Buffer
		must(rdb.Save(t.Context(), &file, db, rdb.SaveOptions{Progress: func(rdb.Progress) {
			for until := transfers.Load() + 200; transfers.Load() < until; { // which hangs if a save blocks writers
				runtime.Gosched()
			}
		}}))
		loaded, sum := mustLoad(t, file.Bytes(), rdb.LoadOptions{}), int64(0)
		require.Equal(t, accounts, loaded.Len())
		for account := range accounts {
			sum += addToBalance(loaded.Scope, account, 0)
		}
		require.EqualValues(t, accounts*each, sum)
	}
}

func TestSave_ExcludesConcurrentChanges(t *testing.T) {
	db := newLargeValuesDB()
	expected := dumpContents(t, db)
	var file bytes.Buffer
	must(rdb.Save(t.Context(), &file, db, rdb.SaveOptions{Progress: func(rdb.Progress) {
		must(db.List("big:list").PopN(object.Front, 20))
		must(db.Set("big:set").PopN(20))
		must(db.ZSet("big:zset").PopN(object.Front, 20))
		must(db.Hash("big:hash").Set("new", "v"))
		must(db.Stream("big:stream").Add("new", "v"))
		must(db.Array("big:array").Set(149, "new"))
		must(db.Str("big:string").SetRange(299<<10, "new"))
	}}))
	assert.Equal(t, expected, dumpContents(t, mustLoad(t, file.Bytes(), rdb.LoadOptions{})))
}

func TestProgress_IncreasesToTheTotals(t *testing.T) {
	const keys = 20_000
	var seen []rdb.Progress
	note := func(p rdb.Progress) { seen = append(seen, p) }
	var file bytes.Buffer
	report := must(rdb.Save(t.Context(), &file, newStringsDB(keys), rdb.SaveOptions{Progress: note}))
	check := func() {
		require.Greater(t, len(seen), 3)
		for i, p := range seen[1:] {
			require.True(t, p.Bytes >= seen[i].Bytes && p.Keys >= seen[i].Keys)
		}
		require.Equal(t, rdb.Progress{Bytes: report.Bytes, Keys: keys, ExpectedKeys: keys}, seen[len(seen)-1])
		seen = nil
	}
	check()
	mustLoad(t, file.Bytes(), rdb.LoadOptions{Progress: note})
	check()
}
