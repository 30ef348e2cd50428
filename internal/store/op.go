package store

import (
	"math"

	"github.com/minium/minium/object"
)

// An Op describes an operation on one key.
type Op struct {
	Key   string
	Type  object.Type // that the key must hold, unless it is [object.TypeNone]
	Flags Flags
	Cost
}

// Flags qualify an [Op].
type Flags uint16

// The flags.
const (
	// Inspects makes the operation no use of the key, for eviction and the statistics.
	Inspects Flags = 1 << iota
	// NeedsTime has [Entry.Now] set.
	NeedsTime
	// OmitsValue leaves [Entry.Value] nil.
	OmitsValue
	// KeepsValue promises that the callback of an update does not change the value.
	KeepsValue
	// CountsRead counts a write as a hit or a miss too.
	CountsRead
	// NoWait gives [ErrWouldBlock] where the operation would wait for the key's lock.
	NoWait
	// UsesHeadroom admits a write that helps to drain the store up to 3% past the limit.
	UsesHeadroom
	// MayGrow lets [Entry.Require] grant a few bytes without a retry, if they are free.
	MayGrow
	// AccessesFieldsByName promises that the callback only gets, sets, removes or counts the
	// fields of a hash, and has an event if it changes any. A hash with a template is then not decoded.
	AccessesFieldsByName
)

// A Cost bounds the work of an operation. It decides whether the operation may run
// under its shard's lock, and how many bytes it must reserve.
type Cost struct {
	Command  string // for the slow log
	Elements int    // that it may read, move or remove
	Bytes    int64  // that it may add
}

const (
	// AllElements is the [Cost.Elements] of an operation on the whole value.
	AllElements = math.MaxInt
	// ElementOverhead is about what an element takes beyond its text.
	ElementOverhead = 8
	// MaxShardLockBytes is how much an operation may touch under its shard's lock: some
	// microseconds' worth, or tens of them if all of it misses the cache.
	MaxShardLockBytes = 16 << 10
	// MaxShardLockElements is the same limit for the smallest elements.
	MaxShardLockElements = MaxShardLockBytes / ElementOverhead
)

// ArgsExceedShardLimit reports whether the arguments alone make the operation long.
func (c *Cost) ArgsExceedShardLimit() bool {
	return c.Bytes > MaxShardLockBytes || MaxShardLockElements < c.Elements && c.Elements < AllElements
}

// valueExceedsShardLimit reports whether the elements that the operation visits in the
// heap value of p make it long.
func (c *Cost) valueExceedsShardLimit(p *page) bool {
	return p.valueBytes > MaxShardLockBytes && c.Elements > 0 &&
		(c.Elements > MaxShardLockElements || p.valueBytes*int64(c.Elements) > MaxShardLockBytes*int64(p.value.Len()))
}

// An Entry is a key as a callback sees it. It is valid until the callback returns.
type Entry struct {
	Metadata
	// Value is an empty value of [Op.Type] if the key is missing, or nil without a type.
	Value object.Value
	// IsObserved is false in an update if no watch, waiter or listener would learn of a change.
	IsObserved bool

	elements int
	bytes    int64
}

// Require returns an error unless the operation's cost covers elements and bytes. The
// callback must then return it, having changed nothing, and [Scope.Update] runs the
// callback again under the larger cost.
func (e *Entry) Require(elements int, bytes int64) error {
	if elements <= e.elements && bytes <= e.bytes {
		return nil
	}
	return &costError{max(elements, e.elements), max(bytes, e.bytes)}
}

type costError struct {
	elements int
	bytes    int64
}

func (*costError) Error() string { return "the operation costs more than was estimated" }

// A Result says what the callback of [Scope.Update] has done. It has at most four words
// and fields, so that the compiler keeps it in registers.
type Result struct {
	// Event is empty if nothing has changed. A missing key then stays missing.
	Event Event
	// Deadline is the new deadline if Effects has SetsDeadline. One that has passed
	// deletes the key.
	Deadline object.Instant
	Audience Audience
	Effects  Effects
}

// Effects are what an update does besides editing the value.
type Effects uint8

// The effects. The lowest bits toggle the [Marks] that have the same values.
const (
	SetsDeadline Effects = 4 << iota
	RemovesKey
	// ChangesSeriesIndex says that the labels or the links of a time series may have changed in place.
	ChangesSeriesIndex

	togglesMarks = Effects(Evictable | Pinned)
)
