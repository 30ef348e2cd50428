package rdb

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/gofrs/flock"

	"github.com/minium/minium/keyspace"
	"github.com/minium/minium/object"
	"github.com/minium/minium/rdb/internal/tempfile"
)

// ErrLocked reports a file that another [File] has open, in this process or another.
var ErrLocked = errors.New("the file is already open")

// lockSuffix names the lock file. The snapshot cannot carry the lock, because each save
// replaces it. The lock file stays after Close: removing it would let two processes lock
// different files of that name.
const lockSuffix = ".lock"

// A File keeps keyspaces in a snapshot file across restarts. It is safe for concurrent
// use. Make one with [Open], and end it with [File.Close].
type File struct {
	path       string
	options    OpenOptions
	lock       *flock.Flock
	dbs        []*keyspace.DB
	loadReport Report

	saveSemaphore chan struct{} // held while a save or Close runs
	closed        chan struct{}
	closeErr      error // set before closed is closed
	// hasReportedSkippedSave bounds the recursion of an OnSaveError that calls Close.
	hasReportedSkippedSave atomic.Bool

	mu           sync.Mutex // guards the rest
	stats        FileStats
	savedChanges int64 // the sum of [keyspace.Stats.Changes] that the file holds
}

// Open loads the snapshot at path, or starts empty if there is none. Until [File.Close] it
// saves at every interval in which anything has changed, so a crash loses only the changes
// since the last completed save began. Ctx bounds only the load.
//
// It locks path+".lock", or returns [ErrLocked], and removes the temporary files of killed
// saves. A file that cannot be loaded whole is an error, and is left as it is. O(n).
func Open(ctx context.Context, path string, options OpenOptions) (*File, error) {
	options.setDefaults()
	if path == "" {
		return nil, fmt.Errorf("rdb: %w: path is empty", object.ErrArgument)
	}
	if err := errors.Join(ctx.Err(), options.Version.checkWritable()); err != nil {
		return nil, err
	}
	f := &File{options: options, saveSemaphore: make(chan struct{}, 1), closed: make(chan struct{})}
	if err := f.lockAndLoad(ctx, path); err != nil {
		return nil, fmt.Errorf("opening %s: %w", path, err)
	}
	f.savedChanges = f.countChanges()
	if options.SaveInterval > 0 {
		go f.savePeriodically(context.WithoutCancel(ctx))
	}
	return f, nil
}

func (f *File) lockAndLoad(ctx context.Context, path string) (err error) {
	if f.path, err = resolvePath(path); err != nil {
		return fmt.Errorf("rdb: %w", err)
	}
	if f.lock, err = lockFile(f.path + lockSuffix); err != nil {
		return fmt.Errorf("rdb: %w", err)
	}
	defer func() {
		if f.dbs == nil { // after an error, or a panic in a callback
			f.lock.Close()
		}
	}()
	// A directory that cannot be written would otherwise show only once there is data to lose.
	probe, err := tempfile.Create(f.path)
	if err != nil {
		return fmt.Errorf("rdb: %w", err)
	}
	probe.Discard()
	if f.dbs, err = f.load(ctx); err == nil {
		tempfile.RemoveOrphans(f.path)
	}
	return err
}

// resolvePath returns the one name of a file, which later changes of the working directory
// do not affect.
func resolvePath(path string) (string, error) {
	if !filepath.IsAbs(path) && runtime.GOOS != "windows" {
		workingDirectory, err := os.Getwd()
		if err != nil {
			return "", err
		}
		path = workingDirectory + string(filepath.Separator) + path // Abs would resolve ".." without regard to links
	}
	path, err := resolveSavePath(path)
	if err != nil {
		return "", err
	}
	return filepath.Abs(path)
}

func lockFile(path string) (*flock.Flock, error) {
	lock := flock.New(path, flock.SetFlag(os.O_CREATE|os.O_RDWR))
	switch isLocked, err := lock.TryLock(); {
	case isLocked || runtime.GOARCH == "wasm": // which has no locks
		return lock, nil
	case err != nil:
		return nil, fmt.Errorf("locking %s: %w", path, err)
	}
	return nil, fmt.Errorf("%w: a running process holds the lock on %s", ErrLocked, path)
}

func (f *File) load(ctx context.Context) (dbs []*keyspace.DB, err error) {
	options := f.options.buildLoadOptions()
	source, err := openForReading(f.path)
	if errors.Is(err, fs.ErrNotExist) {
		return newDatabases(f.options.Databases, options)
	} else if err != nil {
		return nil, err
	}
	defer source.Close()
	if info, err := source.Stat(); err == nil {
		f.stats.LastSave = info.ModTime()
	}
	dbs, f.loadReport, err = LoadDatabases(ctx, source, f.options.Databases, options)
	return dbs, err
}

func newDatabases(count int, options LoadOptions) ([]*keyspace.DB, error) {
	keyspaces, err := options.configureDatabases(count)
	if err != nil {
		return nil, err
	}
	dbs := make([]*keyspace.DB, count)
	for i := range dbs {
		if dbs[i], err = keyspace.New(keyspaces[i]); err != nil {
			return nil, err
		}
	}
	return dbs, nil
}

// DB returns database 0.
func (f *File) DB() *keyspace.DB { return f.dbs[0] }

// Databases returns every keyspace, by its number.
func (f *File) Databases() []*keyspace.DB { return slices.Clone(f.dbs) }

// Path returns the absolute path of the file, with symbolic links resolved.
func (f *File) Path() string { return f.path }

// LoadReport says what Open loaded. It is zero if there was no file.
func (f *File) LoadReport() Report { return f.loadReport }
