package object

import (
	"fmt"
	"iter"
	"math"
	"slices"
	"strings"

	"github.com/minium/minium/internal/alloc"
	"github.com/minium/minium/internal/timeseries"
	"github.com/minium/minium/internal/unsafeconv"
)

// TimeSeriesOptions configure a [TimeSeries]. The zero value keeps every sample, and refuses
// a second one at a timestamp.
type TimeSeriesOptions struct {
	// RetentionMillis, unless zero, is how far before the newest timestamp samples are kept. The
	// clock plays no part.
	RetentionMillis int64
	Duplicates      DuplicatePolicy
	// Under [DuplicateLast], a sample is dropped if it follows the newest by at most
	// IgnoreMillis, and differs from it by at most IgnoreDifference.
	IgnoreMillis     int64
	IgnoreDifference float64
	Labels           []Label

	// ChunkSize and Uncompressed choose the layout in a snapshot, and so in a Redis server that
	// loads it. They do not affect memory here. ChunkSize is zero for [DefaultChunkSize], or
	// else a multiple of 8 from [MinChunkSize] to [MaxChunkSize].
	ChunkSize    int
	Uncompressed bool
}

// The values of [TimeSeriesOptions.ChunkSize].
const (
	DefaultChunkSize = 4096
	MinChunkSize     = 48
	MaxChunkSize     = 1 << 20
)

// A Label describes a series, for queries. Its name and value are not empty, and its value has
// no comma or parenthesis.
type Label struct{ Name, Value string }

// A DuplicatePolicy says what happens to a sample whose timestamp is in use.
type DuplicatePolicy uint8

// The policies. Under DuplicateLast and DuplicateFirst, a number takes precedence over NaN. The
// three after them refuse to combine a number with NaN. Stored formats have these numbers.
const (
	DuplicateDefault DuplicatePolicy = iota // the series' policy, or else DuplicateBlock
	DuplicateBlock                          // return [ErrDuplicateSample]
	DuplicateLast                           // keep the new value
	DuplicateFirst                          // keep the stored value
	DuplicateMin
	DuplicateMax
	DuplicateSum
)

var duplicatePolicyNames = [...]string{"block", "block", "last", "first", "min", "max", "sum"}

// String returns Redis's name for the policy.
func (p DuplicatePolicy) String() string {
	if p > DuplicateSum {
		return "unknown"
	}
	return duplicatePolicyNames[p]
}

func (p DuplicatePolicy) check() error {
	if p > DuplicateSum {
		return fmt.Errorf("%w: DuplicatePolicy %d is unknown", ErrArgument, uint8(p))
	}
	return nil
}

// resolve returns the value that replaces stored.
func (p DuplicatePolicy) resolve(stored float64, sample Sample) (float64, error) {
	isStoredNaN, isNewNaN := math.IsNaN(stored), math.IsNaN(sample.Value)
	switch {
	case p <= DuplicateBlock, p >= DuplicateMin && isStoredNaN != isNewNaN:
		return 0, fmt.Errorf("%w: timestamp %d has the value %v, the new value is %v, and the policy is %v",
			ErrDuplicateSample, sample.Timestamp, stored, sample.Value, p)
	case isNewNaN, p == DuplicateFirst && !isStoredNaN:
		return stored, nil
	case p == DuplicateMin:
		return min(stored, sample.Value), nil
	case p == DuplicateMax:
		return max(stored, sample.Value), nil
	case p != DuplicateSum:
		return sample.Value, nil
	case math.IsInf(stored+sample.Value, 0):
		return 0, fmt.Errorf("%w: the stored value is %v, and the new value is %v", ErrOverflow, stored, sample.Value)
	}
	return stored + sample.Value, nil
}

func (o TimeSeriesOptions) check() error {
	switch {
	case o.RetentionMillis < 0:
		return fmt.Errorf("%w: RetentionMillis %d is negative", ErrArgument, o.RetentionMillis)
	case o.IgnoreMillis < 0:
		return fmt.Errorf("%w: IgnoreMillis %d is negative", ErrArgument, o.IgnoreMillis)
	case o.IgnoreDifference < 0 || math.IsNaN(o.IgnoreDifference):
		return fmt.Errorf("%w: IgnoreDifference %v is negative or NaN", ErrArgument, o.IgnoreDifference)
	case o.ChunkSize != 0 && (o.ChunkSize < MinChunkSize || o.ChunkSize > MaxChunkSize || o.ChunkSize%8 != 0):
		return fmt.Errorf("%w: ChunkSize %d is not a multiple of 8 from %d to %d", ErrArgument, o.ChunkSize, MinChunkSize, MaxChunkSize)
	}
	var labelBytes int64
	for _, label := range o.Labels {
		if label.Name == "" || label.Value == "" || strings.ContainsAny(label.Value, "(),") {
			return fmt.Errorf("%w: label %.64q=%.64q has an empty name or value, or a comma or parenthesis in its value", ErrArgument, label.Name, label.Value)
		}
		labelBytes += int64(len(label.Name) + len(label.Value))
	}
	if labelBytes > MaxLen {
		return fmt.Errorf("labels of %d bytes are %w", labelBytes, ErrTooLarge)
	}
	return o.Duplicates.check()
}

// A seriesConfig is all of a series but its samples.
type seriesConfig struct {
	retention        int64
	ignoreMillis     int64
	ignoreDifference float64
	labels           string // each name and value after its length
	links            timeseries.Links
	linkBytes        int
	chunkSize        int32
	duplicates       DuplicatePolicy
	uncompressed     bool
}

var (
	seriesConfigBytes   = alloc.Of[seriesConfig]()
	defaultSeriesConfig seriesConfig
)

// getConfig returns a configuration that must not be changed.
func (s *TimeSeries) getConfig() *seriesConfig {
	if s.config == nil {
		return &defaultSeriesConfig
	}
	return s.config
}

func (s *TimeSeries) setConfig(config seriesConfig) {
	if config.retention == 0 && config.ignoreMillis == 0 && config.ignoreDifference == 0 && config.labels == "" &&
		config.links.Len() == 0 && config.chunkSize == 0 && config.duplicates == DuplicateDefault && !config.uncompressed {
		s.config = nil
		return
	}
	s.config = new(config)
}

func (c *seriesConfig) heapBytes() int {
	if c == nil {
		return 0
	}
	return seriesConfigBytes + alloc.CloneSize(len(c.labels)) + c.linkBytes
}

// copyToHeap returns a copy that takes [alloc.CloneSize] bytes.
func copyToHeap[Text string | []byte](text Text) string { return unsafeconv.String(alloc.Clone(text)) }

// Options returns the series' options, with zero for a default. TS.INFO, O(labels).
func (s *TimeSeries) Options() TimeSeriesOptions {
	c := s.getConfig()
	return TimeSeriesOptions{
		RetentionMillis: c.retention, Duplicates: c.duplicates, IgnoreMillis: c.ignoreMillis, IgnoreDifference: c.ignoreDifference,
		Labels: slices.Collect(s.viewLabels()), ChunkSize: int(c.chunkSize), Uncompressed: c.uncompressed,
	}
}

// SetOptions replaces all options. A longer retention period does not bring samples back,
// except those kept for the bucket of a compaction rule. TS.ALTER, O(labels + blocks freed).
func (s *TimeSeries) SetOptions(options TimeSeriesOptions) error {
	if err := options.check(); err != nil {
		return err
	}
	var labels []byte
	for _, label := range options.Labels {
		labels = appendText(appendText(labels, label.Name), label.Value)
	}
	c, oldestVisible, oldestRetained := *s.getConfig(), s.getOldestVisible(), s.getOldestRetained()
	c.retention, c.ignoreMillis, c.ignoreDifference = options.RetentionMillis, options.IgnoreMillis, options.IgnoreDifference
	c.labels, c.chunkSize, c.duplicates, c.uncompressed = copyToHeap(labels), int32(options.ChunkSize), options.Duplicates, options.Uncompressed
	if c.chunkSize == DefaultChunkSize {
		c.chunkSize = 0
	}
	if c.duplicates == DuplicateBlock {
		c.duplicates = DuplicateDefault
	}
	s.setConfig(c)
	s.removeExpired(oldestVisible, oldestRetained)
	s.samples.TrimBlocks(s.getOldestRetained())
	return nil
}

// viewLabels yields strings that never change.
func (s *TimeSeries) viewLabels() iter.Seq[Label] {
	return func(yield func(Label) bool) {
		r := binaryReader{data: unsafeconv.Bytes(s.getConfig().labels)}
		for r.offset < len(r.data) {
			if !yield(Label{r.readText(), r.readText()}) {
				return
			}
		}
	}
}

// A LabelFilter selects the series in which a label has one of Values, or with Negated none of
// them. A label that is absent counts as the empty string.
type LabelFilter struct {
	Name    string
	Values  []string
	Negated bool
}

// LabelIs returns the filter name=(values).
func LabelIs(name string, values ...string) LabelFilter { return LabelFilter{name, values, false} }

// LabelIsNot returns the filter name!=(values).
func LabelIsNot(name string, values ...string) LabelFilter { return LabelFilter{name, values, true} }

// Matches reports whether the series passes every filter. O(labels × values).
func (s *TimeSeries) Matches(filters ...LabelFilter) bool {
	for _, filter := range filters {
		isPresent, hasValue := false, false
		for label := range s.viewLabels() {
			if label.Name == filter.Name {
				isPresent, hasValue = true, hasValue || slices.Contains(filter.Values, label.Value)
			}
		}
		if !isPresent {
			hasValue = slices.Contains(filter.Values, "")
		}
		if hasValue == filter.Negated {
			return false
		}
	}
	return true
}
