package rdb

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"time"
)

// FileStats describe the saves of a [File] since [Open].
type FileStats struct {
	Saves       int64 // that succeeded
	FailedSaves int64
	// UnsavedChanges counts the changes since the last successful save began.
	UnsavedChanges int64
	// LastSave is when the last successful save ended. Before the first it is the
	// modification time of the loaded file, or zero if there was none.
	LastSave time.Time
	// SavingSince is when the running save began, or zero if there is none.
	SavingSince time.Time
	// LastDuration and LastError are those of the last save, successful or not.
	LastDuration time.Duration
	LastError    error
}

// Stats returns the counters of the saves. It does not wait for one. O(shards).
func (f *File) Stats() FileStats {
	f.mu.Lock()
	stats, savedChanges := f.stats, f.savedChanges
	f.mu.Unlock()
	stats.UnsavedChanges = f.countChanges() - savedChanges
	return stats
}

func (f *File) countChanges() (count int64) {
	for _, db := range f.dbs {
		count += db.Stats().Changes
	}
	return count
}

// Save saves now, after any save that is running, whether or not anything has changed.
// After [File.Close] it returns [fs.ErrClosed]. SAVE, O(n).
func (f *File) Save(ctx context.Context) (report Report, err error) {
	err = f.runExclusively(ctx, func() (err error) {
		report, err = f.save(ctx)
		return err
	})
	return report, err
}

// Close saves for the last time and unlocks the file. It returns the error of that save,
// and so does any later call. The keyspaces stay usable, but are no longer saved.
//
// If ctx ends before the save does, Close returns its error and the File stays open. Unsaved
// changes are then reported to [OpenOptions.OnSaveError] too. So after a signal has cancelled
// ctx, pass [context.WithoutCancel] of it. O(n).
func (f *File) Close(ctx context.Context) error {
	hasStarted := false
	err := f.runExclusively(ctx, func() error {
		hasStarted = true
		_, err := f.save(ctx)
		if ctx.Err() == nil || !errors.Is(err, ctx.Err()) {
			f.closeErr = errors.Join(err, f.lock.Close())
			close(f.closed)
		}
		return err
	})
	if f.isClosed() {
		return f.closeErr
	}
	if !hasStarted {
		f.reportSkippedSave(err)
	}
	return err
}

// reportSkippedSave keeps a deferred Close, whose error is often dropped, from losing
// changes silently.
func (f *File) reportSkippedSave(contextErr error) {
	if count := f.Stats().UnsavedChanges; count > 0 && !f.hasReportedSkippedSave.Swap(true) {
		f.options.OnSaveError(fmt.Errorf("rdb: closing %s with %d unsaved changes: ctx ended before the save began: %w", f.path, count, contextErr))
	}
}

func (f *File) isClosed() bool {
	select {
	case <-f.closed:
		return true
	default:
		return false
	}
}

func (f *File) savePeriodically(ctx context.Context) {
	ticker := time.NewTicker(f.options.SaveInterval)
	defer ticker.Stop()
	for {
		select {
		case <-f.closed:
			return
		case <-ticker.C:
			_ = f.runExclusively(ctx, func() (err error) { // which reports the error
				if stats := f.Stats(); stats.UnsavedChanges > 0 || stats.LastError != nil {
					_, err = f.save(ctx)
				}
				return err
			})
		}
	}
}

// runExclusively runs save while the File is open and no other save runs. It passes save's error
// to OnSaveError after it has released the semaphore, so that the callback may use the File.
func (f *File) runExclusively(ctx context.Context, save func() error) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	select {
	case f.saveSemaphore <- struct{}{}:
	case <-ctx.Done():
		return ctx.Err()
	}
	if f.isClosed() {
		<-f.saveSemaphore
		return fmt.Errorf("rdb: saving %s: %w", f.path, fs.ErrClosed)
	}
	err := func() error {
		defer func() { <-f.saveSemaphore }()
		return save()
	}()
	if err != nil {
		f.options.OnSaveError(err)
	}
	return err
}

// save must be called with saveSemaphore held.
func (f *File) save(ctx context.Context) (Report, error) {
	// A change between this count and the snapshot is saved, and counts as unsaved too.
	changes, start := f.countChanges(), time.Now()
	f.mu.Lock()
	f.stats.SavingSince = start
	f.mu.Unlock()

	report, err := SaveDatabasesFile(ctx, f.path, f.dbs, SaveOptions{Version: f.options.Version})
	if err != nil {
		err = fmt.Errorf("saving %s: %w", f.path, err)
	}

	end := time.Now()
	f.mu.Lock()
	defer f.mu.Unlock()
	f.stats.SavingSince, f.stats.LastDuration, f.stats.LastError = time.Time{}, end.Sub(start), err
	if err != nil {
		f.stats.FailedSaves++
		return report, err
	}
	f.stats.Saves++
	f.stats.LastSave, f.savedChanges = end, changes
	return report, nil
}
