package quicklist

import (
	"math"

	"github.com/minium/minium/internal/alloc"
	"github.com/minium/minium/listpack"
)

// A Limit bounds a node, as Redis's list-max-listpack-size does. A positive
// limit is a number of elements, within 8 KiB. The limits -1 to -5 mean 4, 8,
// 16, 32 and 64 KiB, and lower ones mean 64 KiB too. Zero means [DefaultLimit].
type Limit int32

// DefaultLimit is 8 KiB.
const DefaultLimit Limit = -2

// fits reports whether a listpack of size bytes and count elements is within
// the limit.
func (l Limit) fits(size, count int) bool { return size <= l.bytes() && count <= l.count() }

// fitsHalf reports whether a listpack is within half of the limit. As in Redis,
// the 8 KiB that go with a number of elements are not halved.
func (l Limit) fitsHalf(size, count int) bool {
	if l > 0 {
		return size <= l.bytes() && count <= int(l)/2
	}
	return size <= l.bytes()/2
}

func (l Limit) bytes() int {
	if l >= 0 {
		l = DefaultLimit
	}
	return 2 << 10 << uint(-max(l, -5))
}

func (l Limit) count() int {
	if l > 0 {
		return int(l)
	}
	return math.MaxInt
}

// hasCapacity reports whether pack may take one more element of the given size.
func (l Limit) hasCapacity(pack *listpack.Pack, size int) bool {
	return pack.Size()+size <= l.bytes() && (l <= 0 || pack.Len() < int(l))
}

// entryOverhead is the most that a head and a back-length add to a value that
// fits a node. Redis counts it for every value, and so nodes fill as Redis's do.
const entryOverhead = 8

// accepts reports whether a node may take one more value.
func (l Limit) accepts(node *listpack.Pack, value string) bool {
	return l.hasCapacity(node, len(value)+entryOverhead)
}

// shouldMerge reports whether two neighbours should be one node. The quarter
// that it leaves free keeps the next insertion from splitting them again.
func (l Limit) shouldMerge(a, b *node) bool {
	return a.size()+b.size()-listpack.EmptySize <= l.bytes()-l.bytes()/4 &&
		a.len()+b.len() <= l.count()-l.count()/4
}

// fullSize returns the size to which a node should be filled with entries of the
// given size. Small entries fill any size class. Large ones may not: seven of 1
// KiB waste an eighth of 8 KiB, where five almost fill 5376 bytes.
func (l Limit) fullSize(entry int) int {
	const manyEntries = 32
	maxCount := (l.bytes() - listpack.EmptySize) / entry
	if maxCount > manyEntries || maxCount >= l.count() {
		return l.bytes()
	}
	best, lowestCost := listpack.EmptySize+entry, math.MaxInt
	for n := maxCount; n > maxCount/2; n-- {
		size := alloc.Size(listpack.EmptySize + n*entry)
		if cost := (size + nodeOverhead) / n; cost < lowestCost {
			best, lowestCost = size, cost
		}
	}
	return best
}
