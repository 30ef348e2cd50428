package stream

import (
	"fmt"
	"slices"

	"github.com/minium/minium/internal/alloc"
	"github.com/minium/minium/internal/compress"
)

// MaxRepeatedBytes is the most that one call may return for IDs or streams that it
// names more than once. A short call could otherwise copy one entry without bound.
const MaxRepeatedBytes = 1 << 30

var (
	messageBytes      = int64(alloc.SizeOf[Message]())
	stringHeaderBytes = int64(alloc.SizeOf[string]())
)

// copyBytes returns the heap that a copy of the entry takes in a result.
func (v View) copyBytes() int64 {
	return messageBytes + 2*int64(v.count)*stringHeaderBytes + int64(v.payload())
}

// checkRepeatedIDs returns [ErrResultTooLarge] if the entries of the IDs that ids
// has more than once, counted each time, exceed [MaxRepeatedBytes].
func (s *Stream) checkRepeatedIDs(ids []ID) error {
	if !slices.IsSortedFunc(ids, ID.Compare) {
		ids = slices.Clone(ids)
		slices.SortFunc(ids, ID.Compare)
	}
	var scratch compress.Scratch
	defer scratch.Release()
	var total int64
	for len(ids) > 0 {
		id, count := ids[0], 1
		for count < len(ids) && ids[count] == id {
			count++
		}
		ids = ids[count:]
		if count == 1 {
			continue
		}
		if v, ok := s.view(id, &scratch); ok {
			total += int64(count) * v.copyBytes()
			if total > MaxRepeatedBytes {
				return fmt.Errorf("%w: ids has %v %d times", ErrResultTooLarge, id, count)
			}
		}
	}
	return nil
}
