package rdb

import (
	"context"
	"errors"
	"fmt"
	"io"

	"github.com/minium/minium/internal/cacheformat"
	"github.com/minium/minium/internal/unsafeconv"
	"github.com/minium/minium/keyspace"
	"github.com/minium/minium/object"
)

// LoadOptions configure [Load] and [LoadDatabases]. With the zero value it omits only what has
// expired, and fails on anything that a keyspace cannot hold.
type LoadOptions struct {
	// Keyspace configures the new keyspace. Its thresholds choose the encodings, and
	// its clock says what has expired.
	Keyspace keyspace.Options
	// Keys that Keyspace.Evict allows to be evicted are always the first to be omitted.
	// SkipOverflow also omits others that do not fit within Keyspace.MaxBytes. Without
	// it such keys are an error, unless the file was saved under that limit or a lower one.
	SkipOverflow bool
	// ConfigureDatabase, which only [LoadDatabases] calls, may change the options of each database.
	ConfigureDatabase func(index int, options *keyspace.Options)

	// The rest are as in [ReadOptions].
	Database        object.Optional[int]
	SkipModules     bool
	SkipFunctions   bool
	SkipUnsupported bool
	MaxExpansion    int64
	Progress        func(Progress)
}

// Load reads src to its end, and returns a new keyspace that holds its keys. After
// an error there is no keyspace, and the report says how far the load got. O(n).
func Load(ctx context.Context, src io.Reader, options LoadOptions) (*keyspace.DB, Report, error) {
	l, err := newLoadJob(src, []keyspace.Options{options.Keyspace}, options)
	if err != nil {
		return nil, Report{}, err
	}
	dbs, report, err := l.run(ctx)
	if err != nil {
		return nil, report, err
	}
	return dbs[0], report, nil
}

type loadJob struct {
	reader       *Reader
	skipOverflow bool
	targets      []loadTarget
	// target receives the keys that are being read. It is nil in a database that has none.
	target *loadTarget
}

// A loadTarget is one keyspace that a load fills.
type loadTarget struct {
	*keyspace.Loader
	maxBytes int64
	now      object.Instant
	keyCount int
	prealloc preallocPlan
}

// newLoadJob returns a load that puts every key in the first of keyspaces.
func newLoadJob(src io.Reader, keyspaces []keyspace.Options, options LoadOptions) (*loadJob, error) {
	l := &loadJob{skipOverflow: options.SkipOverflow}
	for _, keyspaceOptions := range keyspaces {
		loader, err := keyspace.NewLoader(keyspaceOptions)
		if err != nil {
			return nil, err
		}
		l.targets = append(l.targets, loadTarget{Loader: loader, maxBytes: keyspaceOptions.MaxBytes, now: loader.Now()})
	}
	l.reader = NewReader(src, ReadOptions{
		Database:        options.Database,
		SkipModules:     options.SkipModules,
		SkipFunctions:   options.SkipFunctions,
		SkipUnsupported: options.SkipUnsupported,
		MaxExpansion:    options.MaxExpansion,
		Progress:        options.Progress,
	})
	l.reader.canAllocate = l.checkAllocation
	if !options.SkipOverflow {
		l.reader.interrupt = l.checkCapacity
	}
	l.selectTarget(0)
	return l, nil
}

func (l *loadJob) selectTarget(index int) {
	l.target = nil
	if uint(index) < uint(len(l.targets)) {
		l.target = &l.targets[index]
		l.reader.factory, l.reader.now = l.target.Factory(), l.target.now
	}
}

func (l *loadJob) run(ctx context.Context) ([]*keyspace.DB, Report, error) {
	for value, deadline := range l.reader.readValues(ctx) {
		l.add(value, deadline)
	}
	var dbs []*keyspace.DB
	for i := 0; i < len(l.targets) && l.reader.ok(); i++ {
		l.target = &l.targets[i]
		if db := l.finishTarget(); db != nil {
			dbs = append(dbs, db)
		}
	}
	if !l.reader.ok() {
		for _, db := range dbs {
			db.Flush() // or its timer would call OnRemove for keys of a discarded keyspace
		}
		return nil, l.reader.Report(), l.reader.firstError
	}
	return dbs, l.reader.Report(), nil
}

// keySampleSize is the number of keys from which the size of the rest is estimated.
const keySampleSize = 1024

func (l *loadJob) add(value object.Value, deadline object.Instant) {
	r, target := l.reader, l.target
	if target == nil {
		r.fail(fmt.Errorf("%w: it is in database %d, and Databases is %d; raise Databases above %[2]d", ErrDatabases, r.database, len(l.targets)))
		return
	}
	l.allowOverflowIfSavedWithinLimit()
	if r.isFromFirstRelease() && isLease(value) {
		return
	}
	if _, _, flat := objectOps.InlineBytes(value); !flat {
		value = r.detachValue(value)
	}
	if err := target.AddMarked(unsafeconv.String(r.key), value, deadline, r.keyMarks); err != nil {
		l.handleAddError(err)
	} else {
		r.report.Keys++
		target.keyCount++
	}
	if target.prealloc.declaredCount != r.declaredKeyCount {
		target.prealloc = preallocPlan{declaredCount: r.declaredKeyCount, nextStepCount: keySampleSize}
	}
	if target.prealloc.declaredCount > 0 && r.readKeyCount >= target.prealloc.nextStepCount {
		target.Grow(target.prealloc.nextCapacity(r.readKeyCount, target.keyCount))
	}
}

func (l *loadJob) allowOverflowIfSavedWithinLimit() {
	if !l.skipOverflow && l.reader.mayBeSavedWithin(l.target.maxBytes) {
		l.target.AllowOverflow()
	}
}

func isLease(value object.Value) bool {
	text, isString := value.(*object.String)
	return isString && cacheformat.IsLease(text.View())
}

func (l *loadJob) handleAddError(err error) {
	switch keyErr, ok := errors.AsType[*keyspace.KeyError](err); {
	case ok && errors.Is(err, keyspace.ErrKeyExists):
		l.reader.fail(newCorruptError("duplicate key"))
		l.reader.firstError = l.reader.firstError.withKey(keyErr.Key)
	case errors.Is(err, keyspace.ErrFull):
		l.handleOverflow(1)
	default:
		l.reader.fail(err)
	}
}

// checkCapacity stops a collection that exceeds the limit before it is fully read.
func (l *loadJob) checkCapacity() error {
	r := l.reader
	if r.currentValue == nil || l.target == nil || !r.inSelectedDB() || r.keyExpired {
		return nil
	}
	l.allowOverflowIfSavedWithinLimit()
	if !l.target.Fits(int64(r.currentValue.HeapBytes()) / 2) {
		return overflowError(l.target.maxBytes)
	}
	return nil
}

// checkAllocation treats a key as overflow before its value is allocated.
func (l *loadJob) checkAllocation(bytes int64) bool {
	fits := l.target == nil || l.target.Fits(bytes) // without a target, add fails
	if !fits {
		l.handleOverflow(1)
	}
	return fits
}

func (l *loadJob) handleOverflow(keys int) {
	if l.skipOverflow {
		l.reader.report.Skipped.Overflow += keys
	} else {
		l.reader.fail(overflowError(l.target.maxBytes))
	}
}

func (l *loadJob) finishTarget() *keyspace.DB {
	db, dropped, err := l.target.Finish()
	if err != nil {
		l.handleAddError(err)
	}
	l.reader.report.Keys -= l.target.Evicted() + dropped
	l.reader.report.Evicted += l.target.Evicted()
	if dropped > 0 {
		l.handleOverflow(dropped)
	}
	return db
}

// An overflowError holds the limit that was exceeded.
type overflowError int64

func (e overflowError) Error() string {
	return fmt.Sprintf("the data does not fit within MaxBytes (%d); raise it, or set SkipOverflow to load what fits", int64(e))
}

func (overflowError) Unwrap() error { return keyspace.ErrFull }
