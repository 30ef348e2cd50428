package stream

import (
	"slices"

	"github.com/minium/minium/internal/alloc"
	"github.com/minium/minium/internal/compress"
)

// compressedMark starts the data of a compressed block, where any other has its count of
// names, which is never zero. An explicit step to the first entry's ID follows, so that
// finding that ID decodes nothing, and then the compressed bytes.
const compressedMark = 0

func (b *block) isCompressed() bool { return b.data[0] == compressedMark }

// splitCompressed returns the first ID and the compressed bytes of a compressed block.
func (b *block) splitCompressed() (first ID, compressed []byte) {
	first, pos := applyExplicitStep(b.base, b.data, 1)
	return first, b.data[pos:]
}

// A layout is the state of a stream's blocks as a whole. A short stream with the default
// limits has none.
type layout struct {
	limits          Limits
	compressedCount int
	edited          compress.EditSet[*block]
	backoff         compress.Backoff
}

var layoutBytes = alloc.Of[layout]()

func (l *layout) heapBytes() int {
	if l == nil {
		return 0
	}
	return layoutBytes + l.edited.HeapBytes()
}

func (s *Stream) ensureLayout() *layout {
	if s.layout == nil {
		s.layout = &layout{limits: defaultLimits}
	}
	return s.layout
}

// CompressedBlocks returns the number of blocks that are compressed. O(1).
func (s *Stream) CompressedBlocks() int {
	if s.layout == nil {
		return 0
	}
	return s.layout.compressedCount
}

// Compress gives up the memory that the stream keeps for speed. It frees unused capacity at
// the ends and, unless the stream is short or compression is off, compresses the newest
// blocks and those edited last. It suits a stream that will be idle, or a caller that is out
// of memory. O(log n + [Limits].CompressDepth).
func (s *Stream) Compress() {
	s.compressRecent()
	if s.len > 0 {
		s.clipBlock(getFirstBlock(&s.blocks))
		s.clipBlock(s.blocks.tail)
	}
}

func (s *Stream) compressRecent() {
	depth := s.Limits().CompressDepth
	if depth < 0 || s.Blocks() <= 1 && s.layout == nil {
		return
	}
	l := s.ensureLayout()
	for _, b := range l.edited {
		s.compressBlock(b, compress.SaveAny)
	}
	l.edited = nil
	for b := range iterateBlocksDown(&s.blocks, MaxID()) {
		depth--
		if depth < 0 {
			break
		}
		s.compressBlock(b, compress.SaveAny)
	}
}

// findColdBlock returns the block that a new tail moves past the depth, or nil if there is
// none to compress. It must follow [Stream.sealTail].
func (s *Stream) findColdBlock() *block {
	depth := s.Limits().CompressDepth
	if depth < 0 || s.Blocks() <= depth {
		return nil
	}
	l, b := s.ensureLayout(), getBlockFromLast(&s.blocks, depth)
	if b.isCompressed() || slices.Contains(l.edited, b) {
		return nil
	}
	return b
}

// compressColdBlock compresses the result of [Stream.findColdBlock], and returns the buffer
// that this frees, if any.
func (s *Stream) compressColdBlock() (freed []byte) {
	b := s.findColdBlock()
	if b == nil {
		return nil
	}
	freed = b.data
	if !s.layout.backoff.Try(func() bool { return s.compressBlock(b, compress.SaveQuarter) }) {
		s.clipBlock(b)
		return nil
	}
	return freed
}

// compressBlock reports whether b is compressed afterwards.
func (s *Stream) compressBlock(b *block, goal compress.Goal) bool {
	if b.isCompressed() {
		return true
	}
	data := b.encode(goal)
	if data != nil {
		s.setCompressed(b, data)
	}
	return data != nil
}

// encode returns the compressed form of an uncompressed block, or nil if that misses goal.
func (b *block) encode(goal compress.Goal) []byte {
	header := [1 + maxExplicitStepLen]byte{compressedMark}
	return blockCodec.Encode(appendExplicitStep(header[:1], b.base, b.firstID()), b.data, goal)
}

func (s *Stream) setCompressed(b *block, data []byte) {
	s.setBlockData(b, data)
	s.layout.compressedCount++
}

func (s *Stream) decompressBlock(b *block) {
	var scratch compress.Scratch
	defer scratch.Release()
	s.setDecompressed(b, b.cursor(&scratch).data)
}

// setDecompressed gives compressed block b a copy of decoded. It defers compressing b
// again until several other blocks have been edited.
func (s *Stream) setDecompressed(b *block, decoded []byte) {
	s.setBlockData(b, alloc.Clone(decoded))
	l := s.layout
	l.compressedCount--
	if oldest, ok := l.edited.Add(b); ok && oldest != s.blocks.tail && l.limits.CompressDepth > 0 {
		s.compressBlock(oldest, compress.SaveQuarter)
	}
}

// removeBlock removes a block whose entries are already subtracted from the totals.
func (s *Stream) removeBlock(slot slot[ID, block]) {
	b := slot.block
	s.blocksHeap -= b.heapBytes()
	unindexBlock(&s.blocks, slot)
	l := s.layout
	if l == nil {
		return
	}
	if b.isCompressed() {
		l.compressedCount--
	}
	l.edited.Remove(b)
	if s.Blocks() == 0 && l.limits == defaultLimits {
		s.layout = nil
	}
}
