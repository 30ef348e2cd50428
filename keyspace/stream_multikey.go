package keyspace

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"
	"time"

	"github.com/minium/minium/internal/store"
	"github.com/minium/minium/internal/streamops"
	"github.com/minium/minium/object"
	"github.com/minium/minium/stream"
)

// A StreamRead says where to read one stream.
type StreamRead struct {
	Key   string
	From  Origin
	After stream.ID // if From is FromID
}

// An Origin is where a [StreamRead] starts.
type Origin uint8

// The origins.
const (
	FromID   Origin = iota // after an ID, or with the zero ID at the beginning
	FromEnd                // with the next entry to be added: Redis's "$"
	FromLast               // with the newest entry: Redis's "+"
)

// A GroupRead says what a consumer reads of one stream: what is new to the group,
// as [Group.Read] does, or with Again what [Group.Reread] does.
type GroupRead struct {
	Key     string
	Again   bool
	After   stream.ID // if Again
	NoClaim bool      // exempts this stream from the options' Claim
}

// A Batch is what was read from one of several streams.
type Batch[T any] struct {
	Key   string
	Index int // of the read that it answers
	Items []T
}

var errNoReads = fmt.Errorf("keyspace: %w: reads must not be empty", object.ErrArgument)

func collectKeys[R any](reads []R, key func(R) string) []string {
	keys := make([]string, len(reads))
	for i, r := range reads {
		keys[i] = key(r)
	}
	return keys
}

func (r StreamRead) key() string { return r.Key }
func (r GroupRead) key() string  { return r.Key }

// resolveOrigin turns the read's origin into an ID, so that it stays fixed during a wait.
func (r *StreamRead) resolveOrigin(o *object.Stream) error {
	switch r.From {
	case FromID:
	case FromEnd:
		r.After = o.LastID()
	case FromLast:
		r.After = stream.ID{}
		if newest := o.Range(stream.Range{}.Reverse().Limit(1)); len(newest) > 0 {
			r.After, _ = newest[0].ID.Prev()
		}
	default:
		return fmt.Errorf("%w: unknown Origin %d", object.ErrArgument, r.From)
	}
	r.From = FromID
	return nil
}

// readStreams resolves the origins of the reads as it goes.
func readStreams(tx Scope, limit ReadLimit, count int, reads []StreamRead) (batches []Batch[stream.Entry], _ error) {
	budget := newReadBudget(limit)
	if err := checkRepeatedStreamReads(tx, budget.limitCount(count), reads); err != nil {
		return nil, err
	}
	for i := range reads {
		r := &reads[i]
		if !tx.engine.Holds(r.Key) { // in the retry of a blocked caller
			continue
		}
		err := tx.Stream(r.Key).read(elementsCost("XREAD", budget.limitCount(count)), func(o *object.Stream) error {
			if err := r.resolveOrigin(o); err != nil {
				return err
			}
			maxCount, hasCapacity := budget.startBatch(i, r.Key, count)
			if entries := streamops.Ops.RangeWhile(&o.Stream, stream.After(r.After).Limit(maxCount), hasCapacity); len(entries) > 0 {
				budget.endBatch(len(entries))
				batches = append(batches, Batch[stream.Entry]{r.Key, i, entries})
			}
			return nil
		})
		if err != nil {
			return nil, err
		}
	}
	return batches, nil
}

// ReadStreams returns up to count entries of each stream that has any, or all of
// them if count is zero or less. XREAD, O(streams × log n + result).
func (s Scope) ReadStreams(count int, reads ...StreamRead) ([]Batch[stream.Entry], error) {
	return s.ReadStreamsWithin(ReadLimit{}, count, reads...)
}

// ReadStreamsWithin is [Scope.ReadStreams] with a limit on the whole result. XREAD with
// MAXCOUNT or MAXSIZE, O(streams × log n + result).
func (s Scope) ReadStreamsWithin(limit ReadLimit, count int, reads ...StreamRead) (batches []Batch[stream.Entry], err error) {
	err = s.withKeys("XREAD", store.Shared, collectKeys(reads, StreamRead.key), func(tx Scope) (err error) {
		batches, err = readStreams(tx, limit, count, slices.Clone(reads))
		return err
	})
	return batches, err
}

// WaitReadStreams is [Scope.ReadStreams], and waits for an entry until ctx is done.
// A stream need not exist yet. XREAD BLOCK.
func (s Scope) WaitReadStreams(ctx context.Context, count int, reads ...StreamRead) ([]Batch[stream.Entry], error) {
	return s.WaitReadStreamsWithin(ctx, ReadLimit{}, count, reads...)
}

// WaitReadStreamsWithin is [Scope.WaitReadStreams] with a limit on the whole result.
// XREAD BLOCK with MAXCOUNT or MAXSIZE.
func (s Scope) WaitReadStreamsWithin(ctx context.Context, limit ReadLimit, count int, reads ...StreamRead) (batches []Batch[stream.Entry], err error) {
	if len(reads) == 0 {
		return nil, errNoReads
	}
	reads = slices.Clone(reads)
	err = s.engine.Wait(ctx, &store.Waiter{
		Keys: collectKeys(reads, StreamRead.key), Type: object.TypeStream,
		Attempt: func(tx store.Scope, _ bool) (_ bool, err error) {
			batches, err = readStreams(Scope{tx}, limit, count, reads)
			return len(batches) > 0, err
		},
	})
	return batches, err
}

// WaitRead returns up to count entries after an ID, or all if count is zero or
// less, and waits for one until ctx is done. To follow a stream, pass the last
// ID of each result to the next call. XREAD BLOCK, O(log n + result).
func (s Stream) WaitRead(ctx context.Context, after stream.ID, count int) ([]stream.Entry, error) {
	return getFirstBatch(s.scope.WaitReadStreams(ctx, count, StreamRead{Key: s.key, After: after}))
}

func getFirstBatch[T any](batches []Batch[T], err error) ([]T, error) {
	if err != nil {
		return nil, err
	}
	return batches[0].Items, nil
}

// A groupReader is one consumer's read of several streams.
type groupReader struct {
	group, consumer string
	options         stream.ReadOptions
	limit           ReadLimit
	reads           []GroupRead
}

func (r *groupReader) read(tx Scope) (batches []Batch[stream.Message], err error) {
	if len(r.reads) > 1 { // an error in a later stream must not follow a delivery
		if err := cmp.Or(r.checkDuplicateReads(tx), r.checkCapacity(tx)); err != nil {
			return nil, err
		}
	}
	budget := newReadBudget(r.limit)
	for i, read := range r.reads {
		maxCount, hasCapacity := budget.startBatch(i, read.Key, r.options.Count)
		if maxCount == 0 || !tx.engine.Holds(read.Key) { // the retry of a blocked caller may lack a key
			continue
		}
		var messages []stream.Message
		if g := tx.Stream(read.Key).Group(r.group); read.Again {
			messages, err = g.reread(r.consumer, stream.After(read.After).Limit(maxCount), hasCapacity)
		} else {
			options := r.options
			options.Count, options.Claim = maxCount, options.Claim && !read.NoClaim
			messages, err = g.read(r.consumer, options, 0, hasCapacity)
		}
		if err != nil {
			return nil, err
		}
		if len(messages) > 0 || read.Again {
			budget.endBatch(len(messages))
			batches = append(batches, Batch[stream.Message]{read.Key, i, messages})
		}
	}
	return batches, nil
}

// checkCapacity checks that each group exists, and that there is capacity for a delivery from each.
func (r *groupReader) checkCapacity(tx Scope) error {
	demand := store.Demand{UsesHeadroom: true}
	for _, read := range r.reads {
		if !tx.engine.Holds(read.Key) {
			continue
		}
		bytes, err := readGroup(tx.Stream(read.Key).Group(r.group), pointCost, func(h stream.Group, _ time.Time) (int64, error) {
			newIDCount := 0
			if !read.Again {
				newIDCount = min(streamops.Ops.CountNewPending(h, r.options), 1) // each read takes only what fits
			}
			_, err := h.Info()
			return deliveryBytes(r.consumer, !h.HasConsumer(r.consumer), newIDCount), err
		})
		if err != nil {
			return err
		}
		demand.Bytes += bytes
	}
	return tx.engine.Admit(r.reads[0].Key, demand)
}

// resetTimer has timer fire when the first pending entry goes stale.
func (r *groupReader) resetTimer(tx Scope, timer *time.Timer) error {
	delay := maxDuration
	for _, read := range r.reads {
		if read.NoClaim || !tx.engine.Holds(read.Key) {
			continue
		}
		o, err := borrow[*object.Stream](tx, object.TypeStream, read.Key)
		if err != nil {
			return err
		}
		due, ok, err := o.Group(r.group).NextClaimTime(r.options.MinIdle)
		if err != nil {
			return err
		}
		if ok {
			delay = min(delay, due.Sub(tx.Now()))
		}
	}
	timer.Reset(delay)
	return nil
}

const maxDuration = time.Duration(math.MaxInt64)

// getWaiterClass names the readers of one stream who compete for the same messages, so
// that a change retries only as many of them as it can serve.
func (r *groupReader) getWaiterClass() string {
	if len(r.reads) > 1 {
		return ""
	}
	if !r.options.Claim || r.reads[0].NoClaim {
		return ":" + r.group
	}
	return strconv.FormatInt(int64(r.options.MinIdle), 10) + ":" + r.group
}

// ReadGroups reads several streams for one consumer of the group that has this
// name in each. The count applies to each stream. A stream with nothing new has no
// batch, but a read Again always has. XREADGROUP, O(log n) for each message.
func (s Scope) ReadGroups(group, consumer string, options stream.ReadOptions, reads ...GroupRead) ([]Batch[stream.Message], error) {
	return s.ReadGroupsWithin(ReadLimit{}, group, consumer, options, reads...)
}

// ReadGroupsWithin is [Scope.ReadGroups] with a limit on the whole result. XREADGROUP with
// MAXCOUNT or MAXSIZE, O(log n) for each message.
func (s Scope) ReadGroupsWithin(limit ReadLimit, group, consumer string, options stream.ReadOptions, reads ...GroupRead) (batches []Batch[stream.Message], err error) {
	r := groupReader{group, consumer, options, limit, reads}
	err = s.withKeys("XREADGROUP", store.Exclusive, collectKeys(reads, GroupRead.key), func(tx Scope) (err error) {
		batches, err = r.read(tx)
		return err
	})
	return batches, err
}

// WaitReadGroups is [Scope.ReadGroups], and waits for a batch as [Group.WaitRead]
// does. XREADGROUP BLOCK.
func (s Scope) WaitReadGroups(ctx context.Context, group, consumer string, options stream.ReadOptions, reads ...GroupRead) ([]Batch[stream.Message], error) {
	return s.WaitReadGroupsWithin(ctx, ReadLimit{}, group, consumer, options, reads...)
}

// WaitReadGroupsWithin is [Scope.WaitReadGroups] with a limit on the whole result.
// XREADGROUP BLOCK with MAXCOUNT or MAXSIZE.
func (s Scope) WaitReadGroupsWithin(ctx context.Context, limit ReadLimit, group, consumer string, options stream.ReadOptions,
	reads ...GroupRead,
) (batches []Batch[stream.Message], err error) {
	if len(reads) == 0 {
		return nil, errNoReads
	}
	r := groupReader{group, consumer, options, limit, reads}
	w := &store.Waiter{Keys: collectKeys(reads, GroupRead.key), Type: object.TypeNone, Class: r.getWaiterClass()}
	if options.Claim {
		w.RetryTimer = time.NewTimer(maxDuration)
		defer w.RetryTimer.Stop()
	}
	w.Attempt = func(tx store.Scope, _ bool) (_ bool, err error) {
		if batches, err = r.read(Scope{tx}); err == nil && len(batches) == 0 && options.Claim {
			err = r.resetTimer(Scope{tx}, w.RetryTimer)
		}
		return len(batches) > 0, err
	}
	err = s.engine.Wait(ctx, w)
	return batches, err
}

// WaitRead is [Group.Read], and waits until ctx is done for a new entry or, with Claim, for
// a pending one to go stale. Consumers are served in arrival order, and one that is
// cancelled is given nothing. If the group or its stream is removed, the wait ends with
// [stream.ErrNoGroup] or [ErrWrongType]. XREADGROUP BLOCK, O(log n) for each message.
func (g Group) WaitRead(ctx context.Context, consumer string, options stream.ReadOptions) ([]stream.Message, error) {
	if ctx.Err() == nil { // a busy stream needs no waiter
		if messages, err := g.read(consumer, options, store.NoWait, nil); len(messages) > 0 || err != nil && !errors.Is(err, ErrWouldBlock) {
			return messages, err
		}
	}
	return getFirstBatch(g.stream.scope.WaitReadGroups(ctx, g.name, consumer, options, GroupRead{Key: g.stream.key}))
}
