package object

import (
	"cmp"
	"math"
	"math/bits"

	"github.com/minium/minium/dict"
	"github.com/minium/minium/internal/inline"
	"github.com/minium/minium/listpack"
	"github.com/minium/minium/quicklist"
)

// Thresholds say how large a value may be in its compact encoding, inclusively.
// A zero field means the default, which is Redis 8.8's, and a negative one means
// that the encoding is never used. Higher thresholds save memory and cost time.
type Thresholds struct {
	// StringValue is the length up to which a string's encoding is embstr. The
	// default is 256, and the most that takes effect is 500.
	StringValue int

	HashEntries int // hash-max-listpack-entries, 512
	HashValue   int // hash-max-listpack-value, 64 bytes

	IntsetEntries int // set-max-intset-entries, 512
	SetEntries    int // set-max-listpack-entries, 128
	SetValue      int // set-max-listpack-value, 64 bytes

	ZSetEntries int // zset-max-listpack-entries, 128
	ZSetValue   int // zset-max-listpack-value, 64 bytes

	// ListBytes bounds a list's listpack and each node of its quicklist. It is
	// rounded down to 4, 8, 16, 32 or 64 KiB, and the default is 8. ListEntries,
	// if set, bounds them by elements instead, within 8 KiB. Together they are
	// list-max-listpack-size.
	ListBytes   int
	ListEntries int

	// StreamEntries and StreamBytes bound a stream's blocks. Here a negative
	// number means no bound of that kind.
	StreamEntries int // stream-node-max-entries, 100
	StreamBytes   int // stream-node-max-bytes, 4096

	// The fields below tune the layouts, which Redis does not have. A negative number
	// turns a layout off. None changes a result or the name of an encoding.

	// TemplateFields is the most fields in a hash that shares its names with the other
	// hashes of a keyspace. The default is 64.
	TemplateFields int

	// InlineBytes is the stored size of the largest entry, name and value together, that
	// a hashtable keeps in a slot of its index. The default is 32. A hashtable keeps the
	// InlineBytes and PackedLength that it was created with.
	InlineBytes int

	// PackedLength is the length of the shortest canonical integer or lower-case UUID
	// that is stored in binary. The default is 4.
	PackedLength int

	// IntBlockEntries is the most members in one block of a large set of integers. The
	// default is 128, and the most that takes effect is 255. A set keeps the value that
	// was in force when its encoding became hashtable.
	IntBlockEntries int

	// ScoreBits is the width of the largest difference between scores that a leaf of a
	// skiplist packs, not counting low bits that they all share. The default is 48.
	ScoreBits int

	// ListCompressDepth is the number of nodes at each end of a quicklist that stay
	// uncompressed as it grows: list-compress-depth. The default is 1. A long list keeps
	// its depth when the thresholds change.
	ListCompressDepth int

	// StreamCompressDepth is the number of a stream's newest blocks that stay
	// uncompressed as it grows. The default is 2.
	StreamCompressDepth int
}

// NeverCompact puts every value in its large encoding from the first element,
// so that a test sees production's element order with little data.
var NeverCompact = Thresholds{
	StringValue: -1, HashEntries: -1, IntsetEntries: -1, SetEntries: -1, ZSetEntries: -1, ListEntries: -1,
}

var defaultThresholds = Thresholds{}.withDefaults()

func (t Thresholds) withDefaults() Thresholds {
	return Thresholds{
		StringValue:   min(cmp.Or(t.StringValue, 256), inline.MaxEmbstrSize),
		HashEntries:   cmp.Or(t.HashEntries, 512),
		HashValue:     cmp.Or(t.HashValue, 64),
		IntsetEntries: cmp.Or(t.IntsetEntries, 512),
		SetEntries:    cmp.Or(t.SetEntries, 128),
		SetValue:      cmp.Or(t.SetValue, 64),
		ZSetEntries:   cmp.Or(t.ZSetEntries, 128),
		ZSetValue:     cmp.Or(t.ZSetValue, 64),
		ListBytes:     cmp.Or(t.ListBytes, 8<<10),
		ListEntries:   t.ListEntries,
		StreamEntries: cmp.Or(t.StreamEntries, 100),
		StreamBytes:   cmp.Or(t.StreamBytes, 4096),

		TemplateFields: cmp.Or(t.TemplateFields, 64),

		InlineBytes: cmp.Or(t.InlineBytes, dict.DefaultInlineBytes),

		PackedLength: cmp.Or(t.PackedLength, dict.DefaultPackedLength),

		IntBlockEntries: cmp.Or(t.IntBlockEntries, 128),

		ScoreBits: cmp.Or(t.ScoreBits, 48),

		ListCompressDepth: cmp.Or(t.ListCompressDepth, 1),

		StreamCompressDepth: cmp.Or(t.StreamCompressDepth, 2),
	}
}

// listLimit returns the bound on a node, and whether a list may be one listpack.
func (t *Thresholds) listLimit() (limit quicklist.Limit, compact bool) {
	compact = t.ListEntries >= 0 && t.ListBytes >= 0
	switch {
	case t.ListEntries > 0:
		return quicklist.Limit(min(t.ListEntries, math.MaxInt32)), compact
	case t.ListBytes < 0:
		return quicklist.DefaultLimit, compact
	}
	return quicklist.Limit(-max(bits.Len(uint(t.ListBytes>>12)), 1)), compact
}

// maxPackBytes keeps a listpack far from its format's limit, whatever the thresholds.
const maxPackBytes = 1 << 30

// fitsInPack reports whether a pack may hold these strings, each within maxLen.
func fitsInPack(pack *listpack.Pack, maxLen int, a, b string) bool {
	return max(len(a), len(b)) <= maxLen && len(a)+len(b) <= maxPackBytes-pack.Size()
}
