package intblock

import (
	"github.com/minium/minium/internal/alloc"
)

// Limits on the number of blocks in a page. The only page of a set may have fewer.
const (
	maxPageBlocks = 128
	minPageBlocks = maxPageBlocks / 4
)

// A page stores consecutive blocks in one allocation, each followed by its free bytes.
type page struct {
	blocks    directory[block, uint8]
	data      []byte // the last wordSize bytes are padding for loadWord
	usedBytes int32  // the total size of the blocks
	lastGrown int32  // index of the block that last ran out of free bytes
}

var (
	pageBytes       = alloc.Of[page]()
	blockEntryBytes = alloc.SizeOf[entry[block]]()
)

// getDataSize returns the size of the data for blocks of minBytes in all.
//
// It prefers the size classes with the fewest objects in a span. A growing page leaves free
// objects behind, and a span returns to the system only when all of its objects are free.
func getDataSize(minBytes int) int {
	const maxSmallSize, granularity = 1536, 4 << 10
	size := minBytes + wordSize
	if size <= maxSmallSize {
		return alloc.Size(max(size, 2*wordSize))
	}
	for _, class := range [...]int{2048, 2688, 4096, 5376} {
		if size <= class {
			return class
		}
	}
	return alloc.Size((size + granularity - 1) &^ (granularity - 1))
}

// allocateData returns data for usedBytes and some growth.
func allocateData(usedBytes int) []byte {
	return make([]byte, getDataSize(alloc.WithHeadroom(usedBytes)))
}

// A blockRef is a block with the data that it is stored in.
type blockRef struct {
	header entry[block]
	data   []byte
}

// newPage returns a page that holds copies of blocks.
func newPage(blocks []blockRef) entry[*page] {
	p := new(page)
	headers := make([]entry[block], 0, maxPageBlocks)
	for _, source := range blocks {
		headers = append(headers, source.header)
		p.usedBytes += int32(source.header.item.getSize())
	}
	p.data = make([]byte, getDataSize(int(p.usedBytes))) // a page filled by sequential inserts never grows
	start, gap := 0, p.getFreeBytes()/len(blocks)
	for i, source := range blocks {
		b := &headers[i].item
		copy(p.data[start:], source.data[b.start:][:b.getSize()])
		b.start = uint32(start)
		start += b.getSize() + gap
	}
	p.blocks.replace(0, 0, headers...)
	p.blocks.updateSlots()
	return entry[*page]{headers[0].base, p}
}

func (p *page) appendBlockRefs(blocks []blockRef) []blockRef {
	for _, header := range p.blocks.entries {
		blocks = append(blocks, blockRef{header, p.data})
	}
	return blocks
}

func (p *page) getHeapBytes() int {
	return pageBytes + alloc.Size(cap(p.blocks.entries)*blockEntryBytes) + cap(p.blocks.slots) + cap(p.data)
}

func (p *page) getFreeBytes() int { return len(p.data) - wordSize - int(p.usedBytes) }

// getCapacity returns the size up to which the block at index can grow without moving.
func (p *page) getCapacity(index int) int {
	blocks, end := p.blocks.entries, len(p.data)-wordSize
	if index+1 < len(blocks) {
		end = int(blocks[index+1].item.start)
	}
	return end - int(blocks[index].item.start)
}

// reserve makes the capacity of the block at index extraBytes more than its size.
func (p *page) reserve(index, extraBytes int) {
	// With fewer free bytes than this share, blocks would move on almost every insert.
	const minFreeDivisor = 32
	data := p.data
	if p.getFreeBytes()-extraBytes < int(p.usedBytes)/minFreeDivisor {
		data = allocateData(int(p.usedBytes) + extraBytes)
	}
	// A block that runs out twice in a row is probably receiving a sequence.
	if int(p.lastGrown) == index {
		extraBytes += (len(data) - wordSize - int(p.usedBytes) - extraBytes) * 3 / 4
	}
	p.lastGrown = int32(index)
	p.moveBlocks(data, index, extraBytes)
}

// isOversized reports whether so much of the data is free that it should be reallocated.
func (p *page) isOversized() bool {
	usedBytes := int(p.usedBytes)
	return alloc.ShouldShrink(usedBytes+wordSize, len(p.data)) && getDataSize(usedBytes+usedBytes/8) < len(p.data)
}

func (p *page) shrink() { p.moveBlocks(allocateData(int(p.usedBytes)), 0, 0) }

// moveBlocks moves the blocks into data, which may be p.data. The block at index gets
// extraBytes free bytes, and all get an equal share of the rest.
func (p *page) moveBlocks(data []byte, index, extraBytes int) {
	blocks, source := p.blocks.entries, p.data
	p.data = data
	move := func(b *block, start uint32) {
		copy(data[start:], source[b.start:][:b.getSize()])
		b.start = start
	}
	// Blocks that move down go first and in ascending order, so that none is overwritten.
	var starts [maxPageBlocks]uint32
	start, gap := 0, (p.getFreeBytes()-extraBytes)/len(blocks)
	for i := range blocks {
		b := &blocks[i].item
		starts[i] = uint32(start)
		if starts[i] <= b.start {
			move(b, starts[i])
		}
		start += b.getSize() + gap + extraBytes*toInt(i == index)
	}
	for i := len(blocks) - 1; i >= 0; i-- {
		if b := &blocks[i].item; starts[i] > b.start {
			move(b, starts[i])
		}
	}
}

// appendMembers appends the members of the block at index.
func (p *page) appendMembers(values []int64, index int) []int64 {
	b, length := &p.blocks.entries[index], len(values)
	values = values[:length+int(b.item.count)]
	b.item.decode(p.data, b.base, int(b.item.start), values[length:])
	return values
}

// replaceBlocks replaces the blocks in [from, to) by one for values[:cut], whose base is
// base, and one for values[cut:] unless that is empty.
func (p *page) replaceBlocks(from, to int, base int64, values []int64, cut int) {
	headers := append(make([]entry[block], 0, 2), newBlock(base, values[:cut]))
	size := headers[0].item.getSize()
	if cut < len(values) {
		headers = append(headers, newBlock(values[cut], values[cut:]))
		size += headers[1].item.getSize()
	}

	// The old blocks become one empty block, whose capacity the new ones divide.
	for i := from; i < to; i++ {
		p.usedBytes -= int32(p.blocks.entries[i].item.getSize())
	}
	p.blocks.entries[from].item.count = 0
	p.blocks.replace(from+1, to)
	if p.getCapacity(from) < size {
		p.reserve(from, size)
	}
	start, gap := int(p.blocks.entries[from].item.start), (p.getCapacity(from)-size)/2
	for i := range headers {
		b := &headers[i].item
		b.start = uint32(start)
		b.encode(p.data, headers[i].base, values[:b.count])
		start, values = start+b.getSize()+gap, values[b.count:]
	}
	p.usedBytes += int32(size)
	p.blocks.replace(from, from+1, headers...)
	p.blocks.updateSlots()
}
