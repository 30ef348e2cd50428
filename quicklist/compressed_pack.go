package quicklist

import (
	"slices"

	"github.com/zeebo/xxh3"

	"github.com/minium/minium/internal/alloc"
	"github.com/minium/minium/internal/compress"
	"github.com/minium/minium/internal/packentry"
	"github.com/minium/minium/listpack"
)

// A compressedPack is a listpack that is compressed in two halves. It keeps the sizes of
// the listpack, so that only a read of the elements has to decode it. Its fields fill one
// size class.
type compressedPack struct {
	data                    []byte
	filter                  elementFilter
	size, payload, capacity int32
	count                   uint16 // a listpack of [compress.MaxBlockSize] has fewer
	editTime                uint16 // by [nodeList.editClock], or zero
}

var compressedPackBytes = alloc.Of[compressedPack]()

// compressPack returns nil if the result misses goal. It only reads pack.
func compressPack(pack *listpack.Pack, goal compress.Goal) *compressedPack {
	tailOffset := packOps.GetOffset(pack.Seek(countHead(pack.Size(), pack.Len())))
	data := compress.EncodeSplit(pack.Bytes(), packentry.HeaderSize, tailOffset, goal)
	if data == nil {
		return nil
	}
	return &compressedPack{
		data: data, filter: newElementFilter(pack), count: uint16(pack.Len()),
		size: int32(pack.Size()), payload: int32(pack.Payload()), capacity: int32(pack.HeapBytes()),
	}
}

// countHead returns the number of elements in the first half of a compressed listpack.
func countHead(size, count int) int {
	const maxUnsplitSize = 4 << 10
	if size <= maxUnsplitSize {
		return count
	}
	return count / 2
}

// locate returns the half that holds an element, and the index within it.
func (c *compressedPack) locate(index int) (compress.Part, int) {
	if headCount := countHead(int(c.size), int(c.count)); index >= headCount {
		return compress.Tail, index - headCount
	}
	return compress.Head, index
}

// viewAt returns an element, which is valid until the next use of scratch.
func (c *compressedPack) viewAt(index int, scratch *compress.Scratch) listpack.Elem {
	part, index := c.locate(index)
	return packOps.ReadNth(scratch.Decode(compress.Codec{}, compress.GetPart(c.data, part)), 0, index)
}

// replace overwrites an element, and encodes only its half again. It does nothing and
// reports false if the listpack would exceed maxSize, need another capacity, or compress
// too little.
func (c *compressedPack) replace(index int, value string, maxSize int) bool {
	var scratch compress.Scratch
	defer scratch.Release()
	part, index := c.locate(index)
	entries := scratch.DecodeMutable(compress.Codec{}, compress.GetPart(c.data, part))
	start, end := packOps.LocateNth(entries, index)
	count, entrySize := int(c.count), listpack.EncodedSize(value)
	growth, payloadGrowth := entrySize-(end-start), len(value)-packOps.ReadNth(entries, start, 0).Len()
	size := int(c.size) + growth
	if size > min(maxSize, int(c.capacity)) || alloc.ShouldShrink(size, int(c.capacity)) || countHead(size, count) != countHead(int(c.size), count) {
		return false
	}

	tail := entries[end:]
	entries = slices.Grow(entries, max(growth, 0))[:len(entries)+growth]
	copy(entries[start+entrySize:], tail)
	packentry.Put(entries[start:], value)
	var header packentry.Header
	header.Set(size, count)
	data := compress.ReplacePart(c.data, header[:], part, entries, size, compress.SaveQuarter)
	if data == nil {
		return false
	}
	c.data, c.size, c.payload = data, int32(size), c.payload+int32(payloadGrowth)
	c.filter |= selectBits(xxh3.HashString(value), count)
	return true
}

// An elementFilter is a Bloom filter of a listpack's elements, so that a search decodes few
// of the listpacks that hold large ones.
type elementFilter uint64

func newElementFilter(pack *listpack.Pack) (filter elementFilter) {
	const maxCount = 64 // more would set most of the bits
	count := pack.Len()
	if count > maxCount {
		return ^elementFilter(0)
	}
	var digits [listpack.MaxIntLen]byte
	for elem := range pack.All() {
		filter |= selectBits(xxh3.Hash(elem.View(&digits)), count)
	}
	return filter
}

// selectBits returns the bits that an element with this hash sets in a filter of count elements.
func selectBits(hash uint64, count int) elementFilter {
	const maxCountForTwoBits = 32
	bits := elementFilter(1) << (hash % 64)
	if count <= maxCountForTwoBits {
		bits |= 1 << (hash / 64 % 64)
	}
	return bits
}

// A searchedValue is a value with its hash, which is computed when it is first needed.
type searchedValue struct {
	text string
	hash uint64
}

// mayBeIn reports false only if n does not hold the value. It decodes nothing.
func (v *searchedValue) mayBeIn(n node) bool {
	c := n.compressed
	if c == nil {
		return true
	}
	if v.hash == 0 {
		v.hash = xxh3.HashString(v.text)
	}
	return selectBits(v.hash, int(c.count))&^c.filter == 0
}
