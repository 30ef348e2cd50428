package stream

import (
	"cmp"
	"math"

	"github.com/minium/minium/internal/packentry"
	"github.com/minium/minium/listpack"
)

// MaxEntryBytes is the most that the names and values of one entry may add up to.
const MaxEntryBytes = 1 << 30

// The defaults for [Limits]. The first two are Redis's.
const (
	DefaultBlockEntries  = 100
	DefaultBlockBytes    = 4096
	DefaultCompressDepth = 2
)

// Limits determine when a block is full, and when it is compressed. A zero field
// means the default.
type Limits struct {
	// BlockEntries and BlockBytes mean what Redis's stream-node-max-entries and
	// stream-node-max-bytes do: deleted entries count, and bytes are those of Redis's
	// larger format. Approximate trimming thus removes the same entries in both. A
	// negative number means the most that takes effect.
	BlockEntries int // at most 65,535 take effect
	BlockBytes   int // at most 1 GiB take effect

	// CompressDepth is the number of newest blocks that stay uncompressed as the stream
	// grows. A negative number turns compression off.
	CompressDepth int
}

var defaultLimits = Limits{DefaultBlockEntries, DefaultBlockBytes, DefaultCompressDepth}

// SetLimits sets the limits for entries that are added from now on.
func (s *Stream) SetLimits(l Limits) {
	if l == s.Limits() {
		return
	}
	l.BlockEntries = cmp.Or(clampLimit(l.BlockEntries, math.MaxUint16), DefaultBlockEntries)
	l.BlockBytes = cmp.Or(clampLimit(l.BlockBytes, MaxEntryBytes), DefaultBlockBytes)
	l.CompressDepth = cmp.Or(l.CompressDepth, DefaultCompressDepth)
	if l != s.Limits() {
		s.ensureLayout().limits = l
	}
}

func clampLimit(limit, maxCount int) int {
	if limit < 0 {
		return maxCount
	}
	return min(limit, maxCount)
}

// Limits returns the limits in effect.
func (s *Stream) Limits() Limits {
	if s.layout == nil {
		return defaultLimits
	}
	return s.layout.limits
}

// tailHasCapacity reports whether the tail can take an entry with this payload.
func (s *Stream) tailHasCapacity(payload int) bool {
	b, l := s.blocks.tail, s.Limits()
	return b != nil && int(b.added) < l.BlockEntries && int(b.redisNodeBytes) < l.BlockBytes-payload
}

// discountDeleted stops counting the block's deleted entries towards the limits.
func (b *block) discountDeleted() {
	if b.len == b.added {
		return
	}
	if _, node, err := (blockView{b}).Node(nil); err == nil {
		b.added, b.redisNodeBytes, b.newest = b.len, addNodeBytes(0, len(node)), b.last
	}
}

// The functions below compute the size of the node that Redis would store a block in.

// nodeOverheadBytes is the size of a node's empty listpack, its two counts and
// the zero after its names.
const nodeOverheadBytes = listpack.EmptySize + 3*2

// nodeEntryBytes returns what an entry adds, besides its names and values, to a
// node whose first ID was origin.
func nodeEntryBytes(origin, id ID, pairs int, shared bool) int {
	const flags = 2
	nodeBytes := flags + nodeIntBytes(id.Ms-origin.Ms) + nodeIntBytes(id.Seq-origin.Seq) + nodeIntBytes(uint64(nodeElements(pairs, shared)))
	if !shared {
		nodeBytes += nodeIntBytes(uint64(pairs))
	}
	return nodeBytes
}

// nodeIntBytes returns the size of n in a node, as a signed integer.
func nodeIntBytes(n uint64) int {
	if n <= math.MaxInt8 {
		return 2
	}
	return packentry.IntSize(int64(n))
}

// addNodeBytes saturates at a size that every limit counts as full.
func addNodeBytes(nodeBytes uint32, more int) uint32 {
	return uint32(min(uint64(nodeBytes)+uint64(more), MaxEntryBytes))
}
