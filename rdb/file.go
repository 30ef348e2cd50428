package rdb

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"sync"
	"sync/atomic"

	"github.com/minium/minium/keyspace"
	"github.com/minium/minium/rdb/internal/tempfile"
)

// LoadFile is [Load] for a path. If there is no such file, the error matches
// [fs.ErrNotExist].
func LoadFile(ctx context.Context, path string, options LoadOptions) (*keyspace.DB, Report, error) {
	file, err := openForReading(path)
	if err != nil {
		return nil, Report{}, err
	}
	defer file.Close()
	return Load(ctx, file, options)
}

func openForReading(path string) (*os.File, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, fmt.Errorf("rdb: %w", err)
	}
	if info, err := file.Stat(); err == nil && info.IsDir() {
		file.Close()
		return nil, &Error{Err: fmt.Errorf("%w: it is a directory; name the dump in it", ErrNotRDB)}
	}
	return file, nil
}

// SaveFile is [Save] for a path. It writes a temporary file of mode 0600 in the
// same directory, syncs it and renames it, so whatever fails the path holds a whole
// snapshot, old or new. A symbolic link stays, and its target is replaced.
//
// The temporary file's name is the path's with ".tmp-" and a number. Where the
// system has file locks, SaveFile first removes those that killed processes left.
func SaveFile(ctx context.Context, path string, db *keyspace.DB, options SaveOptions) (Report, error) {
	return SaveDatabasesFile(ctx, path, []*keyspace.DB{db}, options)
}

// SaveDatabasesFile is [SaveFile] for several keyspaces: see [SaveDatabases].
func SaveDatabasesFile(ctx context.Context, path string, dbs []*keyspace.DB, options SaveOptions) (Report, error) {
	path, err := resolveSavePath(path)
	if err != nil {
		return Report{}, fmt.Errorf("rdb: %w", err)
	}
	tempfile.RemoveOrphans(path)
	temp, err := tempfile.Create(path)
	if err != nil {
		return Report{}, fmt.Errorf("rdb: %w", err)
	}
	defer temp.Discard()
	file := syncingFile{file: temp.File}
	defer file.syncing.Wait()
	return saveAndCommit(ctx, &file, dbs, options, func() error {
		if err := file.commit(path); err != nil {
			return fmt.Errorf("rdb: %w", err)
		}
		return nil
	})
}

// resolveSavePath follows links, and returns an error unless path is missing or a regular file.
func resolveSavePath(path string) (string, error) {
	info, err := os.Stat(path)
	switch {
	case errors.Is(err, fs.ErrNotExist) && path != "":
		// filepath.Dir would resolve ".." without regard to links.
		directory, name := filepath.Split(resolveDanglingLink(path))
		directory, err = filepath.EvalSymlinks(cmp.Or(directory, "."))
		return filepath.Join(directory, name), err
	case err != nil:
		return "", err
	case !info.Mode().IsRegular():
		return "", fmt.Errorf("%s is a directory or a device, which a snapshot may not replace", path)
	}
	return filepath.EvalSymlinks(path)
}

// resolveDanglingLink returns the missing file that path names, through any links.
func resolveDanglingLink(path string) string {
	target, err := os.Readlink(path)
	if err != nil {
		return path
	}
	if directory, _ := filepath.Split(path); !filepath.IsAbs(target) {
		target = directory + target // Join would resolve ".." without regard to links
	}
	return resolveDanglingLink(target)
}

// A syncingFile keeps the disk busy while the rest is still being encoded, so
// that little is left for the last sync.
type syncingFile struct {
	file      *os.File
	unsynced  int
	syncing   sync.WaitGroup
	isSyncing atomic.Bool
	err       error // of a sync, which reports a failed write only once
}

func (f *syncingFile) Write(b []byte) (int, error) {
	const syncEvery = 2 << 20
	n, err := f.file.Write(b)
	f.unsynced += n
	if f.unsynced >= syncEvery && f.isSyncing.CompareAndSwap(false, true) {
		f.unsynced = 0
		f.syncing.Go(func() {
			defer f.isSyncing.Store(false)
			f.err = cmp.Or(f.err, f.file.Sync())
		})
	}
	return n, err
}

// commit syncs the file, renames it to path and syncs the directory.
func (f *syncingFile) commit(path string) error {
	f.syncing.Wait()
	if err := cmp.Or(f.err, f.file.Sync(), f.file.Close()); err != nil {
		return err
	}
	if err := os.Rename(f.file.Name(), path); err != nil {
		return err
	}
	return tempfile.SyncDirectory(filepath.Dir(path))
}
