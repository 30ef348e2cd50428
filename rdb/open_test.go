package rdb_test

import (
	"bufio"
	"bytes"
	"context"
	"fmt"
	"io/fs"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/minium/minium/keyspace"
	"github.com/minium/minium/object"
	"github.com/minium/minium/rdb"
	"github.com/minium/minium/stream"
)

func newDumpPath(t *testing.T) string { return filepath.Join(t.TempDir(), "dump.rdb") }

func openFile(t *testing.T, path string, options rdb.OpenOptions) *rdb.File {
	file, err := rdb.Open(t.Context(), path, options)
	require.NoError(t, err)
	t.Cleanup(func() { file.Close(context.Background()) })
	return file
}

func readCounter(db *keyspace.DB) int64 { return must(db.Str("counter").IncrBy(0)) }

func readSavedCounter(t *testing.T, path string) int64 {
	db, _, err := rdb.LoadFile(t.Context(), path, rdb.LoadOptions{})
	require.NoError(t, err)
	return readCounter(db)
}

// advanceTime moves the clock of a synctest bubble, and waits for the saves that are due.
func advanceTime(duration time.Duration) {
	time.Sleep(duration)
	synctest.Wait()
}

// makeSavesFail puts a directory at path, until the returned function is called.
func makeSavesFail(path string) (restore func()) {
	mustSucceed(os.RemoveAll(path))
	mustSucceed(os.Mkdir(path, 0o700))
	return func() { mustSucceed(os.Remove(path)) }
}

func TestOpen_RestartsWarm(t *testing.T) {
	path, options := newDumpPath(t), rdb.OpenOptions{Databases: 16, Keyspace: keyspace.Options{MaxBytes: 16 << 20}}
	for run := range int64(3) {
		file := openFile(t, path, options)
		assert.EqualValues(t, min(run, 1)*2, file.LoadReport().Keys)
		assert.Equal(t, run == 0, file.Stats().LastSave.IsZero())
		assert.Zero(t, file.Stats().UnsavedChanges)
		assert.EqualValues(t, 1<<20, file.DB().MaxBytes())
		assert.Equal(t, run+1, must(file.DB().Str("counter").IncrBy(1)))
		assert.Equal(t, 10*run+10, must(file.Databases()[15].Str("counter").IncrBy(10)))

		require.NoError(t, file.Close(t.Context()))
		require.NoError(t, file.Close(t.Context()))
		require.ErrorIs(t, getError(file.Save(t.Context())), fs.ErrClosed)
	}
	assert.Equal(t, []string{"dump.rdb", "dump.rdb.lock"}, listDirectory(filepath.Dir(path)))
}

func TestOpen_SavesEveryMinuteIfAnythingChanged(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		path := newDumpPath(t)
		ctx, cancel := context.WithCancel(t.Context())
		file := must(rdb.Open(ctx, path, rdb.OpenOptions{}))
		cancel() // which concerns only the load
		advanceTime(time.Hour)
		assert.NoFileExists(t, path)

		must(file.DB().Str("counter").IncrBy(3))
		must(file.DB().Str("counter").IncrBy(4))
		advanceTime(time.Minute - 1)
		assert.Equal(t, rdb.FileStats{UnsavedChanges: 2}, file.Stats())
		advanceTime(1)
		expected := rdb.FileStats{Saves: 1, LastSave: time.Now()}
		assert.EqualValues(t, 7, readSavedCounter(t, path))

		assert.True(t, file.DB().Key("counter").Exists())
		advanceTime(time.Hour)
		assert.Equal(t, expected, file.Stats())
		require.NoError(t, file.Close(t.Context()))
	})
}

func TestOpen_SavesAfterEveryKindOfChange(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		file := openFile(t, newDumpPath(t), rdb.OpenOptions{SaveInterval: time.Second, Databases: 2})
		db := file.Databases()[1]
		for i, change := range []func(){
			func() { must(db.Stream("key").Add("field", "value")) },
			func() { must(db.Stream("key").Group("group").Create(stream.Start{})) },
			func() { must(db.Stream("key").Group("group").Read("consumer", stream.ReadOptions{})) },
			func() { db.Key("key").Pin() },
			func() { db.Key("key").Expire(time.Hour) },
			db.Flush,
		} {
			change()
			advanceTime(time.Second)
			require.EqualValues(t, i+1, file.Stats().Saves)
		}
	})
}

func TestOpen_SavesOnlyOnRequestWithANegativeInterval(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		file := openFile(t, newDumpPath(t), rdb.OpenOptions{SaveInterval: -1, Version: rdb.VersionValkey9})
		must(file.DB().Str("counter").IncrBy(1))
		advanceTime(time.Hour)
		assert.NoFileExists(t, file.Path())
		assert.Equal(t, rdb.VersionValkey9, must(file.Save(t.Context())).Version)
		assert.EqualValues(t, 1, readSavedCounter(t, file.Path()))
	})
}

func TestOpen_ReportsAndRetriesAFailedSave(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var file *rdb.File
		path, reported := newDumpPath(t), make(chan error, 10)
		file = openFile(t, path, rdb.OpenOptions{OnSaveError: func(err error) {
			assert.Equal(t, err, file.Stats().LastError)
			reported <- err
		}})
		must(file.DB().Str("counter").IncrBy(1))
		restore := makeSavesFail(path)
		advanceTime(2 * time.Minute)
		require.ErrorContains(t, <-reported, "is a directory")
		assert.Equal(t, rdb.FileStats{FailedSaves: 2, UnsavedChanges: 1, LastError: <-reported}, file.Stats())

		restore()
		advanceTime(time.Minute)
		assert.Equal(t, rdb.FileStats{Saves: 1, FailedSaves: 2, LastSave: time.Now()}, file.Stats())
		assert.EqualValues(t, 1, readSavedCounter(t, path))

		restore = makeSavesFail(path)
		err := file.Close(t.Context())
		require.ErrorIs(t, err, <-reported)
		assert.Equal(t, err, file.Close(t.Context()))
		restore()
		openFile(t, path, rdb.OpenOptions{}) // the lock was released
	})
}

func TestOpen_LogsAFailedSaveByDefault(t *testing.T) {
	var output bytes.Buffer
	defer log.SetOutput(log.Writer())
	log.SetOutput(&output)
	file := openFile(t, newDumpPath(t), rdb.OpenOptions{})
	makeSavesFail(file.Path())
	require.Error(t, file.Close(t.Context()))
	assert.Contains(t, output.String(), "ERROR minium: the snapshot was not saved")
}

func TestFileClose_LeavesTheFileOpenIfItsContextEnds(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		file := openFile(t, newDumpPath(t), rdb.OpenOptions{OnSaveError: func(error) {}})
		ctx, cancel := context.WithTimeout(t.Context(), time.Second)
		defer cancel()
		mustSucceed(file.DB().Atomic([]string{"counter"}, func(tx *keyspace.Tx) error { // which a save waits for
			assert.ErrorIs(t, file.Close(ctx), context.DeadlineExceeded)
			return tx.Str("counter").Set("7")
		}))
		assert.ErrorIs(t, file.Close(ctx), context.DeadlineExceeded)
		assert.ErrorIs(t, getError(rdb.Open(t.Context(), file.Path(), rdb.OpenOptions{})), rdb.ErrLocked)
		stats := file.Stats()
		assert.Equal(t, time.Second, stats.LastDuration)
		assert.EqualValues(t, 1, stats.FailedSaves)

		require.NoError(t, file.Close(t.Context()))
		assert.EqualValues(t, 7, readSavedCounter(t, file.Path()))
	})
}

func TestFileClose_ReportsTheChangesThatACancelledContextLeavesUnsaved(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	var file *rdb.File
	var reported []error
	file = openFile(t, newDumpPath(t), rdb.OpenOptions{SaveInterval: -1, OnSaveError: func(err error) {
		reported = append(reported, err)
		assert.ErrorIs(t, file.Close(ctx), context.Canceled)
	}})
	require.ErrorIs(t, file.Close(ctx), context.Canceled)
	require.Empty(t, reported)

	must(file.DB().Str("counter").IncrBy(1))
	require.ErrorIs(t, file.Close(ctx), context.Canceled)
	require.Len(t, reported, 1)
	assert.ErrorIs(t, reported[0], context.Canceled)
	assert.ErrorContains(t, reported[0], "1 unsaved changes")

	require.NoError(t, file.Close(t.Context()))
	assert.EqualValues(t, 1, readSavedCounter(t, file.Path()))
}

func TestFileClose_SavesEveryWriteThatPrecedesIt(t *testing.T) {
	file := openFile(t, newDumpPath(t), rdb.OpenOptions{SaveInterval: time.Millisecond})
	var writers sync.WaitGroup
	for range 4 {
		writers.Go(func() {
			for range 5 {
				must(file.Save(t.Context()))
				must(file.DB().Str("counter").IncrBy(1))
				assert.GreaterOrEqual(t, file.Stats().UnsavedChanges, int64(0))
			}
		})
	}
	writers.Wait()
	for range 2 {
		writers.Go(func() { assert.NoError(t, file.Close(t.Context())) })
	}
	writers.Wait()
	assert.EqualValues(t, 20, readSavedCounter(t, file.Path()))
}

func TestOpen_NeverOverwritesAFileThatItCannotLoad(t *testing.T) {
	valid := saveToBytes(t, newStringsDB(5000), 0)
	flipped := bytes.Clone(valid)
	flipped[len(flipped)-1]++
	otherDatabase, _ := saveDatabases(t, newEmptyDB(), newStringsDB(1))
	for _, test := range []struct {
		data     []byte
		maxBytes int64
		expected error
	}{
		{[]byte{}, 0, rdb.ErrNotRDB},
		{valid[:len(valid)/2], 0, rdb.ErrCorrupt},
		{flipped, 0, rdb.ErrChecksum},
		{otherDatabase, 0, rdb.ErrDatabases},
		{valid, keyspace.MinBytes, keyspace.ErrFull},
	} {
		path := newDumpPath(t)
		mustSucceed(os.WriteFile(path, test.data, 0o600))
		for range 2 { // a failed Open holds no lock
			_, err := rdb.Open(t.Context(), path, rdb.OpenOptions{Keyspace: keyspace.Options{MaxBytes: test.maxBytes}})
			require.ErrorIs(t, err, test.expected)
			require.ErrorContains(t, err, path)
		}
		assert.Equal(t, test.data, must(os.ReadFile(path)))
	}
}

func TestOpen_RefusesBadArguments(t *testing.T) {
	ctx, path := t.Context(), newDumpPath(t)
	assert.ErrorIs(t, getError(rdb.Open(ctx, "", rdb.OpenOptions{})), object.ErrArgument)
	assert.ErrorIs(t, getError(rdb.Open(ctx, path, rdb.OpenOptions{Databases: -1})), object.ErrArgument)
	assert.ErrorIs(t, getError(rdb.Open(ctx, path, rdb.OpenOptions{Keyspace: keyspace.Options{Evict: 9}})), object.ErrArgument)
	assert.ErrorIs(t, getError(rdb.Open(ctx, path, rdb.OpenOptions{Version: 3})), rdb.ErrVersion)
	assert.ErrorIs(t, getError(rdb.Open(ctx, filepath.Join(path, "dump.rdb"), rdb.OpenOptions{})), fs.ErrNotExist)
	assert.ErrorContains(t, getError(rdb.Open(ctx, filepath.Dir(path), rdb.OpenOptions{})), "is a directory")
	assert.NoFileExists(t, path)
}

func TestOpen_IdentifiesTheFileByItsResolvedPath(t *testing.T) {
	path := newDumpPath(t)
	t.Chdir(filepath.Dir(path))
	file := openFile(t, "dump.rdb", rdb.OpenOptions{})
	t.Chdir(t.TempDir())
	mustSucceed(os.Symlink(path, "link.rdb"))
	assert.ErrorIs(t, getError(rdb.Open(t.Context(), "link.rdb", rdb.OpenOptions{})), rdb.ErrLocked)
	require.NoError(t, file.Close(t.Context()))
	assert.FileExists(t, path)
}

const killedProcessPath = "MINIUM_TEST_KILLED_PROCESS_PATH"

// writeUntilKilled increments two counters together. It prints each value that was
// written before a periodic save began, once that save has ended.
func writeUntilKilled(path string) {
	file := must(rdb.Open(context.Background(), path, rdb.OpenOptions{SaveInterval: time.Millisecond}))
	for _, key := range generateNames("padding", 20_000) { // so that a save is nearly always running
		mustSucceed(file.DB().Str(key).Set(key))
	}
	for deadline := time.Now().Add(5 * time.Minute); time.Now().Before(deadline); {
		counter, saveCount := readCounter(file.DB()), file.Stats().Saves
		for file.Stats().Saves < saveCount+2 { // the first may have been running already
			mustSucceed(file.DB().Atomic([]string{"counter", "copy"}, func(tx *keyspace.Tx) error {
				return tx.Str("copy").Set(fmt.Sprint(must(tx.Str("counter").IncrBy(1))))
			}))
			runtime.Gosched()
		}
		fmt.Println(counter)
	}
}

func TestOpen_RecoversTheLastIntervalsSaveAfterSIGKILL(t *testing.T) {
	if path := os.Getenv(killedProcessPath); path != "" {
		writeUntilKilled(path)
		return
	}
	path := newDumpPath(t)
	for round := range 3 {
		child := exec.CommandContext(t.Context(), must(os.Executable()), "-test.run=^"+t.Name()+"$")
		child.Env = append(os.Environ(), killedProcessPath+"="+path)
		output := bufio.NewReader(must(child.StdoutPipe()))
		require.NoError(t, child.Start())
		var savedCounter int64
		for range 2 + round {
			require.NoError(t, getError(fmt.Fscanln(output, &savedCounter)))
		}
		require.ErrorIs(t, getError(rdb.Open(t.Context(), path, rdb.OpenOptions{})), rdb.ErrLocked)
		require.NoError(t, child.Process.Kill())
		require.Error(t, child.Wait())
		mustSucceed(os.WriteFile(path+".tmp-1", []byte("REDIS"), 0o600)) // in case it was killed between saves

		file := openFile(t, path, rdb.OpenOptions{})
		assert.Equal(t, []string{"dump.rdb", "dump.rdb.lock"}, listDirectory(filepath.Dir(path)))
		assert.GreaterOrEqual(t, readCounter(file.DB()), max(savedCounter, 1))
		assert.Equal(t, readCounter(file.DB()), must(file.DB().Str("copy").IncrBy(0)))
		require.NoError(t, file.Close(t.Context()))
	}
}
