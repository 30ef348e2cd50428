// Package tempfile manages the file that a save writes before it replaces its target.
package tempfile

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"syscall"

	"github.com/gofrs/flock"
)

const infix = ".tmp-"

// A File is the output of a save until it is renamed. Its lock tells other
// saves, in any process, that it is not orphaned.
type File struct {
	*os.File
	lock *flock.Flock
}

// Create creates a locked file in the directory of path.
func Create(path string) (File, error) {
	for {
		file, err := os.CreateTemp(filepath.Dir(path), filepath.Base(path)+infix+"*")
		if err != nil {
			return File{}, err
		}
		temp := File{file, newLock(file.Name())}
		// Until it is locked, another save may treat it as an orphan. A file system
		// that has no locks gives an error, to this call and to that save alike.
		isLocked, err := tryLock(temp.lock)
		if _, statErr := os.Lstat(file.Name()); (isLocked || err != nil) && !errors.Is(statErr, fs.ErrNotExist) {
			return temp, nil
		}
		temp.Discard()
	}
}

// Discard closes the file, and removes it unless it has been renamed.
func (f File) Discard() {
	f.Close()
	os.Remove(f.Name())
	f.lock.Close()
}

func newLock(path string) *flock.Flock {
	return flock.New(path, flock.SetFlag(os.O_RDWR)) // NFS locks only a writable file
}

// tryLock takes no lock on Windows, where that would block the save's own writes,
// and where a file that is open cannot be removed anyway.
func tryLock(lock *flock.Flock) (isLocked bool, err error) {
	if runtime.GOOS == "windows" {
		return true, nil
	}
	return lock.TryLock()
}

// RemoveOrphans removes what killed saves to path left. It ignores
// errors, because the save does not depend on it.
func RemoveOrphans(path string) {
	directory := filepath.Dir(path)
	entries, _ := os.ReadDir(directory)
	for _, entry := range entries {
		suffix, isTemp := strings.CutPrefix(entry.Name(), filepath.Base(path)+infix)
		if !isTemp || suffix == "" || strings.Trim(suffix, "0123456789") != "" || !entry.Type().IsRegular() {
			continue
		}
		lock := newLock(filepath.Join(directory, entry.Name()))
		if isLocked, _ := tryLock(lock); isLocked {
			os.Remove(lock.Path())
			lock.Close()
		}
	}
}

// SyncDirectory makes a rename in the directory at path durable, where the system can.
func SyncDirectory(path string) error {
	if runtime.GOOS == "windows" { // which cannot sync a directory
		return nil
	}
	directory, err := os.Open(path)
	if errors.Is(err, fs.ErrPermission) { // writable but not readable, so it cannot be synced
		return nil
	} else if err != nil {
		return err
	}
	return errors.Join(syncIfSupported(directory), directory.Close())
}

// syncIfSupported ignores the errors of a file system that cannot sync a directory.
func syncIfSupported(directory *os.File) error {
	err := directory.Sync()
	if errors.Is(err, syscall.EINVAL) || errors.Is(err, errors.ErrUnsupported) {
		return nil
	}
	return err
}
