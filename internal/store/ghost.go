package store

import (
	"encoding/binary"

	"github.com/minium/minium/internal/alloc"
	"github.com/minium/minium/internal/simd"
	"github.com/minium/minium/internal/store/seqlock"
)

// A ghost holds 16-bit fingerprints of keys that were evicted from the small queue,
// about as many as the shard has evictable keys. A newer one overwrites an older.
type ghost struct {
	blocks    []ghostBlock
	slotCount int
}

type ghostBlock struct {
	data   []byte
	mapped bool
}

const (
	fingerprintSize = 2
	ghostBlockSlots = 4 << 10
)

var ghostStructBytes, ghostBlockWidth = alloc.Of[ghost](), alloc.SizeOf[ghostBlock]()

func (g *ghost) heapBytes() int {
	if g == nil {
		return 0
	}
	return ghostStructBytes + alloc.PointerSize(len(g.blocks)*ghostBlockWidth)
}

func (g *ghost) slot(hash uint64) *[fingerprintSize]byte {
	i := hash >> 32 * uint64(g.slotCount) >> 32
	return (*[fingerprintSize]byte)(g.blocks[i/ghostBlockSlots].data[i%ghostBlockSlots*fingerprintSize:])
}

func fingerprintOf(hash uint64) uint16 { return max(uint16(hash), 1) }

func (g *ghost) prefetch(hash uint64) { simd.Prefetch(g.slot(hash)) }

// remove reports whether the key was evicted lately.
func (g *ghost) remove(hash uint64) bool {
	slot := g.slot(hash)[:]
	found := binary.LittleEndian.Uint16(slot) == fingerprintOf(hash)
	if found {
		binary.LittleEndian.PutUint16(slot, 0)
	}
	return found
}

func (g *ghost) add(hash uint64) { binary.LittleEndian.PutUint16(g.slot(hash)[:], fingerprintOf(hash)) }

func (g *ghost) isOversized(keyCount int) bool {
	const minSlots = 8 // in the smallest block
	return keyCount == 0 || g.slotCount > 3*keyCount+minSlots
}

// ensureGhost replaces a ghost that is missing or too small.
func (s *shard) ensureGhost() {
	keyCount := s.evictableCount()
	if s.ghost != nil && s.ghost.slotCount > keyCount*2/3 {
		return
	}
	s.dropGhost()
	g := &ghost{blocks: make([]ghostBlock, (keyCount+ghostBlockSlots-1)/ghostBlockSlots)}
	for i := range g.blocks {
		data, mapped := s.AllocBlock(min(keyCount-g.slotCount, ghostBlockSlots) * fingerprintSize)
		g.blocks[i] = ghostBlock{data, mapped}
		g.slotCount += len(data) / fingerprintSize
	}
	seqlock.StoreBarrier() // for shard.prefetch
	s.ghost = g
	s.updateTableBytes()
}

func (s *shard) dropGhost() {
	if s.ghost == nil {
		return
	}
	for _, block := range s.ghost.blocks {
		s.FreeBlock(block.data, block.mapped)
	}
	s.ghost = nil
	s.updateTableBytes()
}
