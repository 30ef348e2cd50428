package object

import "github.com/minium/minium/internal/hyperloglog"

// Errors about a String that is used as a HyperLogLog, for use with [errors.Is].
// ErrCorruptHyperLogLog is also ErrNotHyperLogLog: only the header is right.
var (
	ErrNotHyperLogLog     = hyperloglog.ErrInvalid
	ErrCorruptHyperLogLog = hyperloglog.ErrCorrupt
)

// A HyperLogLog is a [String] viewed as a cardinality estimator. It takes at most 12 KiB and
// has a standard error of 0.81%. Its bytes and its counts are those of Redis. An empty
// string has counted nothing.
type HyperLogLog struct{ s *String }

// HyperLogLog returns a view that reads and changes s.
func (s *String) HyperLogLog() HyperLogLog { return HyperLogLog{s} }

// openForWrite returns the sketch, which it creates if the string is empty.
func (h HyperLogLog) openForWrite() (_ hyperloglog.Sketch, created bool, err error) {
	created = h.s.Len() == 0
	if created {
		if err := h.s.Set(hyperloglog.Empty); err != nil {
			return nil, false, err
		}
	}
	sketch, err := editAs(h.s, hyperloglog.Open)
	return sketch, created, err
}

// Add counts elements, and reports whether the string changed. PFADD, O(1) for each.
func (h HyperLogLog) Add(elements ...string) (changed bool, err error) {
	sketch, changed, err := h.openForWrite()
	if err != nil {
		return false, err
	}
	for _, element := range elements {
		changed = sketch.Add(element) || changed
	}
	h.s.finishEdit(sketch)
	return changed, nil
}

// Count estimates the number of distinct elements that were added to h or to any
// of the others. PFCOUNT, O(1) for each HyperLogLog.
func (h HyperLogLog) Count(others ...HyperLogLog) (int64, error) {
	if len(others) > 0 {
		return h.countUnion(others)
	}
	if h.s.Len() == 0 {
		return 0, nil
	}
	sketch, err := hyperloglog.Open(h.s.data)
	if err != nil {
		return 0, err
	}
	return sketch.Count(), nil
}

func (h HyperLogLog) countUnion(others []HyperLogLog) (int64, error) {
	sketches, err := appendSketches(make([]hyperloglog.Sketch, 0, maxStackSketches), h)
	if err == nil {
		sketches, err = appendSketches(sketches, others...)
	}
	if err != nil {
		return 0, err
	}
	return hyperloglog.Count(sketches...), nil
}

// maxStackSketches is the number of sketches that one call handles without allocating.
const maxStackSketches = 8

// appendSketches skips empty strings.
func appendSketches(dst []hyperloglog.Sketch, all ...HyperLogLog) ([]hyperloglog.Sketch, error) {
	for _, h := range all {
		if h.s.Len() == 0 {
			continue
		}
		sketch, err := hyperloglog.Open(h.s.data)
		if err != nil {
			return nil, err
		}
		dst = append(dst, sketch)
	}
	return dst, nil
}

// isStale reports whether [HyperLogLog.Refresh] would write. O(1).
func (h HyperLogLog) isStale() bool { return hyperloglog.IsCountStale(h.s.data) }

// Refresh is [HyperLogLog.Count] that also writes the count into the string, as
// Redis does. Counting is then immediate until the next change. PFCOUNT, O(1).
func (h HyperLogLog) Refresh() (int64, error) {
	count, err := h.Count()
	if err == nil && h.isStale() {
		hyperloglog.Sketch(h.s.editBytes(0)).CacheCount(count)
	}
	return count, err
}

// Merge adds all that the sources have counted. PFMERGE, O(1) for each.
func (h HyperLogLog) Merge(sources ...HyperLogLog) error {
	sketches, err := appendSketches(make([]hyperloglog.Sketch, 0, maxStackSketches), sources...)
	if err != nil {
		return err
	}
	sketch, _, err := h.openForWrite()
	if err == nil {
		sketch.Merge(sketches...)
		h.s.finishEdit(sketch)
	}
	return err
}

// Validate returns [ErrNotHyperLogLog] if the string holds something else. O(1).
func (h HyperLogLog) Validate() (err error) {
	if h.s.Len() > 0 {
		_, err = hyperloglog.Open(h.s.data)
	}
	return err
}
