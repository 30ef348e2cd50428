package keyspace

import (
	"fmt"

	"github.com/minium/minium/internal/streamops"
	"github.com/minium/minium/object"
	"github.com/minium/minium/stream"
)

// checkRepeatedReads returns [stream.ErrResultTooLarge] if the reads of keys that
// are named more than once could return over [stream.MaxRepeatedBytes]. It runs
// before any of them, so that a refused call copies and delivers nothing.
func checkRepeatedReads[R interface{ key() string }](tx Scope, reads []R, measure func(R, *object.Stream) int64) error {
	if len(reads) < 2 {
		return nil
	}
	readCounts := map[string]int{}
	for _, r := range reads {
		readCounts[r.key()]++
	}
	var total int64
	for _, r := range reads {
		count := readCounts[r.key()]
		if count == 1 || !tx.engine.Holds(r.key()) {
			continue
		}
		err := tx.Stream(r.key()).read(fullScanCost(""), func(o *object.Stream) error {
			total += measure(r, o)
			if total > stream.MaxRepeatedBytes {
				return fmt.Errorf("%w: reads has this key %d times", stream.ErrResultTooLarge, count)
			}
			return nil
		})
		if err != nil {
			return err
		}
	}
	return nil
}

func checkRepeatedStreamReads(tx Scope, count int, reads []StreamRead) error {
	return checkRepeatedReads(tx, reads, func(r StreamRead, o *object.Stream) (bytes int64) {
		if r.resolveOrigin(o) == nil { // the read itself reports the error
			bytes, _ = streamops.Ops.MeasureRange(&o.Stream, stream.After(r.After).Limit(streamops.Ops.LimitFromCount(count)))
		}
		return bytes
	})
}

// checkDuplicateReads assumes that a read which can deliver an entry again returns every
// entry that is pending or unread, up to its count.
func (r *groupReader) checkDuplicateReads(tx Scope) error {
	type rangeSize struct{ totalBytes, largestBytes int64 }
	sizes := map[string]rangeSize{}
	return checkRepeatedReads(tx, r.reads, func(read GroupRead, o *object.Stream) int64 {
		if claimsAgain := r.options.Claim && !read.NoClaim && r.options.MinIdle < 0; !read.Again && !claimsAgain {
			return 0
		}
		size, measured := sizes[read.Key]
		if !measured {
			info, err := o.Group(r.group).Info()
			if err != nil {
				return 0 // the read itself reports it
			}
			first, _ := info.LastDelivered.Next()
			if info.Pending > 0 && info.FirstPending.Less(first) {
				first = info.FirstPending
			}
			size.totalBytes, size.largestBytes = streamops.Ops.MeasureRange(&o.Stream, stream.Range{}.From(first))
			sizes[read.Key] = size
		}
		return min(size.totalBytes, int64(min(newReadBudget(r.limit).limitCount(r.options.Count), o.Len()))*size.largestBytes)
	})
}
