package keyspace

import (
	"iter"
	"time"

	"github.com/minium/minium/internal/store"
	"github.com/minium/minium/internal/streamops"
	"github.com/minium/minium/object"
	"github.com/minium/minium/stream"
)

// A Stream is a handle for a log of entries. Package stream has its types and
// its rules. Unlike other collections, a stream still exists after its last entry is removed.
type Stream struct{ handle }

// Stream returns a handle for the stream at key.
func (s Scope) Stream(key string) Stream { return Stream{handle{s, key}} }

func (s Stream) read(cost store.Cost, fn func(*object.Stream) error) error {
	return read(s.handle, object.TypeStream, cost, fn)
}

func (s Stream) write(event store.Event, cost store.Cost, fn func(*object.Stream) (bool, error)) error {
	return write(s.handle, object.TypeStream, event, cost, fn)
}

// update runs fn on the stream, or gives missingErr if there is none. If that is nil, it
// runs fn on an empty one.
func (s Stream) update(cost store.Cost, flags store.Flags, missingErr error, fn func(*store.Entry, *object.Stream) (store.Result, error)) error {
	return s.scope.engine.Update(s.newOp(object.TypeStream, cost, flags), func(e *store.Entry) (store.Result, error) {
		if !e.Exists() && missingErr != nil {
			return store.Result{}, missingErr
		}
		return fn(e, e.Value.(*object.Stream))
	})
}

// configure runs an edit of a stream's settings, which watchers are not notified of.
func (s Stream) configure(event store.Event, fn func(*object.Stream) error) error {
	return s.update(constantCost, 0, ErrNoKey, func(_ *store.Entry, o *object.Stream) (store.Result, error) {
		return store.Result{Event: event, Audience: store.ListenerOnly}, fn(o)
	})
}

// readStream returns what fn finds in a stream, or missingErr if there is none.
func readStream[T any](s Stream, cost store.Cost, missingErr error, fn func(o *object.Stream, now time.Time) (T, error)) (answer T, err error) {
	err = s.scope.engine.View(s.newOp(object.TypeStream, cost, store.NeedsTime), func(e *store.Entry) (err error) {
		if !e.Exists() {
			return missingErr
		}
		answer, err = fn(e.Value.(*object.Stream), e.Now.Time())
		return err
	})
	return answer, err
}

// Len returns the number of entries. XLEN, O(1).
func (s Stream) Len() (n int, err error) {
	err = s.read(constantCost, func(o *object.Stream) error { n = o.Len(); return nil })
	return n, err
}

// Add appends an entry of names and values in turn. Its ID is the present time,
// or follows the last ID if the clock is behind that. XADD, O(1).
func (s Stream) Add(fields ...string) (stream.ID, error) {
	added, err := s.add(nil, &stream.AddOptions{}, fields)
	return added.ID, err
}

// AddWith is [Stream.Add] with a choice of ID, trimming or idempotence. The entries that
// it trims count against the one that it adds, so a stream that is at its cap keeps
// rotating in a full keyspace, where an approximate trim removes single entries too.
// XADD, O(1 + trimmed).
func (s Stream) AddWith(options stream.AddOptions, fields ...string) (stream.Added, error) {
	return s.add(nil, &options, fields)
}

// AddIfPresent is [Stream.AddWith], but returns [ErrNoKey] if the stream is
// missing. XADD NOMKSTREAM.
func (s Stream) AddIfPresent(options stream.AddOptions, fields ...string) (stream.Added, error) {
	return s.add(ErrNoKey, &options, fields)
}

// add first tries under the shard's lock. A trim on every addition removes little,
// but only the stream can tell whether this is the one that removes millions.
func (s Stream) add(missingErr error, options *stream.AddOptions, fields []string) (added stream.Added, err error) {
	op := s.newOp(object.TypeStream, insertCost("XADD", fields...), store.NeedsTime)
	op.Bytes += int64(len(options.Producer) + len(options.Token))
	addedBytes, hasTrim := op.Bytes, options.Trim != stream.Trim{}
	if hasTrim {
		op.Cost, op.Flags = deferBytes(op.Cost), op.Flags|store.MayGrow
		if !s.scope.engine.FitsLimit(s.key, addedBytes) {
			options.Trim = streamops.Ops.SaveMemory(options.Trim)
		}
	}
	err = s.scope.engine.Update(op, func(e *store.Entry) (_ store.Result, err error) {
		if !e.Exists() && missingErr != nil {
			return store.Result{}, missingErr
		}
		o := e.Value.(*object.Stream)
		if hasTrim {
			err = requireTrimmedAdd(e, op, o, options, addedBytes)
		}
		if err == nil {
			added, err = o.AddWith(e.Now.Time(), *options, fields...)
		}
		if added.Trimmed > 0 {
			return store.Result{Event: "xadd xtrim"}, err
		}
		return resultIf(!added.Duplicate, "xadd"), err
	})
	return added, err
}

// requireTrimmedAdd is [store.Entry.Require] for an addition with a trim.
func requireTrimmedAdd(e *store.Entry, op *store.Op, o *object.Stream, options *stream.AddOptions, addedBytes int64) error {
	const maxShardLockTrim = 500
	if streamops.Ops.TrimMayExceed(&o.Stream, options.Trim, maxShardLockTrim) {
		if err := e.Require(store.AllElements, 0); err != nil {
			return err
		}
	}
	return requireRotation(e, op, addedBytes, func() rotation {
		removedBytes := streamops.Ops.MeasureDisplaced(&o.Stream, options.Trim, store.ElementOverhead, maxShardLockTrim)
		return rotation{removedBytes: removedBytes, keepsLength: removedBytes > 0}
	})
}

// Get returns the entry with an ID. XRANGE, O(log n).
func (s Stream) Get(id stream.ID) (entry stream.Entry, ok bool, err error) {
	err = s.read(pointCost, func(o *object.Stream) error { entry, ok = o.Get(id); return nil })
	return entry, ok, err
}

// Range returns the entries in r. XRANGE and XREVRANGE, O(log n + result).
func (s Stream) Range(r stream.Range) (entries []stream.Entry, err error) {
	err = s.read(elementsCost("XRANGE", r.MaxElements()), func(o *object.Stream) error { entries = o.Range(r); return nil })
	return entries, err
}

// All yields the entries oldest first, or an error. It resumes by ID, and ends at the
// last ID that the stream had when the loop began.
func (s Stream) All() iter.Seq2[stream.Entry, error] {
	return s.iterate(stream.Range{}, stream.Range.After)
}

// Backward is [Stream.All] from the newest entry.
func (s Stream) Backward() iter.Seq2[stream.Entry, error] {
	return s.iterate(stream.Range{}.Reverse(), stream.Range.Before)
}

func (s Stream) iterate(all stream.Range, past func(stream.Range, stream.ID) stream.Range) iter.Seq2[stream.Entry, error] {
	return iteratePages(func() func() ([]stream.Entry, bool, error) {
		r := all.Limit(iterationPageSize)
		return func() (page []stream.Entry, more bool, err error) {
			err = s.read(elementsCost("XRANGE", iterationPageSize), func(o *object.Stream) error {
				r = r.Through(o.LastID()) // a range only ever narrows
				page = o.Range(r)
				return nil
			})
			more = len(page) == iterationPageSize
			if more {
				r = past(r, page[len(page)-1].ID)
			}
			return page, more, err
		}
	})
}

// Remove deletes entries, and returns how many there were. XDEL, O(log n) for each.
func (s Stream) Remove(ids ...stream.ID) (removed int, err error) {
	err = s.write("xdel", idLookupCost("XDEL", len(ids)), func(o *object.Stream) (bool, error) {
		removed = o.Remove(ids...)
		return removed > 0, nil
	})
	return removed, err
}

// RemoveWith deletes entries under a policy for the groups that still need them,
// and returns the outcome for each. XDELEX, O(groups × log n) for each.
func (s Stream) RemoveWith(refs stream.RefPolicy, ids ...stream.ID) (outcomes []stream.Removal, err error) {
	err = s.write("xdel", idLookupCost("XDELEX", len(ids)), func(o *object.Stream) (_ bool, err error) {
		before := o.Len()
		outcomes, err = o.RemoveWith(refs, ids...)
		return o.Len() < before, err
	})
	return outcomes, err
}

// Trim removes old entries, and returns how many. XTRIM, O(removed), and under
// [stream.OnlyAcked] O(groups) for each entry examined.
func (s Stream) Trim(trim stream.Trim) (removed int, err error) {
	err = s.write("xtrim", fullScanCost("XTRIM"), func(o *object.Stream) (_ bool, err error) {
		removed, err = o.Trim(trim)
		return removed > 0, err
	})
	return removed, err
}

// SetLastID sets the ID that the next entry must exceed. It returns [ErrNoKey] if
// the stream is missing. XSETID, O(groups).
func (s Stream) SetLastID(id stream.ID, history object.StreamHistory) error {
	return s.configure("xsetid", func(o *object.Stream) error { return o.SetLastID(id, history) })
}

// SetIdempotence sets how many idempotence tokens the stream keeps, and for how long. It
// returns [ErrNoKey] if the stream is missing. XCFGSET, O(1).
func (s Stream) SetIdempotence(settings stream.Idempotence) error {
	return s.configure("xcfgset", func(o *object.Stream) error { return o.SetIdempotence(settings) })
}

// Info describes the stream, or returns [ErrNoKey]. XINFO STREAM, O(log n).
func (s Stream) Info() (stream.Info, error) {
	return readStream(s, idLookupCost("XINFO", 2), ErrNoKey, func(o *object.Stream, now time.Time) (stream.Info, error) {
		return o.Info(now), nil
	})
}

// Groups describes each group, or returns [ErrNoKey]. XINFO GROUPS, O(groups).
func (s Stream) Groups() ([]stream.GroupInfo, error) {
	return readStream(s, fullScanCost("XINFO"), ErrNoKey, func(o *object.Stream, _ time.Time) ([]stream.GroupInfo, error) {
		return o.Groups(), nil
	})
}

// Report describes the stream with its groups and consumers, and the first limit
// items of each list, or returns [ErrNoKey]. XINFO STREAM FULL, O(result).
func (s Stream) Report(limit int) (stream.Report, error) {
	return readStream(s, fullScanCost("XINFO"), ErrNoKey, func(o *object.Stream, now time.Time) (stream.Report, error) {
		return o.Report(now, limit), nil
	})
}
