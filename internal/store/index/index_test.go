package index

import (
	"maps"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/minium/minium/internal/testenv"
)

// A model is an index beside a map of its contents. It is also the index's [Owner].
type model struct {
	t         *testing.T
	index     Index
	random    *rand.Rand
	makeHash  func(*rand.Rand) uint64
	hashes    map[uint32]uint64
	addresses []uint32

	nextAddress uint32
	blocks      map[*byte]bool // whether each live block is mapped
	allocCount  int
	blockBytes  int
}

func newModel(t *testing.T, makeHash func(*rand.Rand) uint64) *model {
	return &model{
		t: t, index: New(), random: rand.New(rand.NewPCG(1, 2)), makeHash: makeHash,
		hashes: map[uint32]uint64{}, blocks: map[*byte]bool{},
	}
}

func (m *model) AllocBlock(size int) (block []byte, mapped bool) {
	size = (size + groupSize - 1) / groupSize * groupSize // a block must be whole groups
	m.allocCount++
	block, mapped = make([]byte, size), m.allocCount%2 == 0
	m.blocks[&block[0]] = mapped
	m.blockBytes += size
	return block, mapped
}

func (m *model) FreeBlock(block []byte, mapped bool) {
	wasMapped, isLive := m.blocks[&block[0]]
	require.True(m.t, isLive, "the block is freed twice")
	require.Equal(m.t, wasMapped, mapped)
	delete(m.blocks, &block[0])
	m.blockBytes -= len(block)
	clear(block) // so that a use after free loses addresses
}

func (m *model) HashBatch(batch *Batch) {
	for i, address := range batch.Addresses[:batch.Len] {
		hash, ok := m.hashes[address]
		if !ok {
			m.t.Fatalf("the index holds the removed address %d", address)
		}
		batch.Hashes[i] = hash
	}
}

func (m *model) allocAddress(hash uint64) uint32 {
	address := m.nextAddress
	m.nextAddress += 0x9e3779b9 // odd, so it uses all 32 bits and does not repeat
	m.hashes[address] = hash
	return address
}

// resizeTo inserts or removes addresses at random, but keeps the first keptCount.
func (m *model) resizeTo(count, keptCount int) {
	for len(m.addresses) != count {
		var resized bool
		heapBytes := m.index.HeapBytes()
		if length := len(m.addresses); length < count {
			hash := m.makeHash(m.random)
			m.addresses = append(m.addresses, m.allocAddress(hash))
			resized = m.index.Insert(m, hash, m.addresses[length])
		} else {
			i := keptCount + m.random.IntN(length-keptCount)
			address := m.addresses[i]
			hash := m.hashes[address]
			delete(m.hashes, address)
			m.addresses[i] = m.addresses[length-1]
			m.addresses = m.addresses[:length-1]
			resized = m.index.Remove(m, hash, address)
		}
		if !resized && m.index.HeapBytes() != heapBytes {
			m.t.Fatal("HeapBytes changed, but resized is false")
		}
	}
}

func (m *model) updateAddress(i int) {
	old := m.addresses[i]
	hash := m.hashes[old]
	delete(m.hashes, old)
	m.addresses[i] = m.allocAddress(hash)
	m.index.Update(hash, old, m.addresses[i])
}

func (m *model) scanAll(count int, betweenSteps func()) map[uint32]bool {
	seen := map[uint32]bool{}
	for cursor, done := uint64(0), false; !done; done = cursor == 0 {
		cursor = m.index.Scan(m, cursor, count, func(address uint32) {
			if seen[address] {
				m.t.Fatalf("Scan visited address %d twice", address)
			}
			seen[address] = true
		})
		require.Less(m.t, cursor, uint64(1)<<CursorBits)
		betweenSteps()
	}
	return seen
}

func (m *model) requireConsistent() {
	for address, hash := range m.hashes {
		for skip := 0; ; skip++ {
			candidate, ok := m.index.Find(hash, skip)
			if !ok {
				m.t.Fatalf("Find(%#x) does not return address %d", hash, address)
			}
			if candidate == address {
				break
			}
		}
	}
	require.Len(m.t, m.scanAll(500, func() {}), len(m.hashes))
	blockCount := 0
	for s := range m.index.directory.All() {
		if s != emptySegment {
			require.Contains(m.t, m.blocks, &s.groups[0])
			blockCount++
		}
	}
	require.Len(m.t, m.blocks, blockCount, "a block has leaked")
	require.Equal(m.t, make([]byte, groupSize), emptySegment.groups)
}

func TestIndex_MatchesModel(t *testing.T) {
	for name, c := range map[string]struct {
		makeHash func(*rand.Rand) uint64
		maxCount int
	}{
		"uniform":        {(*rand.Rand).Uint64, 24_000},
		"skewed":         {func(r *rand.Rand) uint64 { return r.Uint64() >> r.IntN(6) }, 16_000},
		"same prefix":    {func(r *rand.Rand) uint64 { return r.Uint64() >> 13 }, 7000},
		"same tag":       {func(r *rand.Rand) uint64 { return r.Uint64() &^ 0xffff }, 7000},
		"same hash":      {func(*rand.Rand) uint64 { return 1 << 63 }, 400}, // saturates the overflow counters
		"last home slot": {func(r *rand.Rand) uint64 { return ^(r.Uint64() >> 40) }, 1000},
	} {
		t.Run(name, func(t *testing.T) {
			m, maxCount := newModel(t, c.makeHash), testenv.ScaleUnderRace(c.maxCount)
			for _, count := range []int{1, 0, 13, maxCount, maxCount / 20, maxCount / 2, 5} {
				m.resizeTo(count, 0)
				for range count / 4 {
					m.updateAddress(m.random.IntN(count))
				}
				m.requireConsistent()
				m.index.ShrinkToFit(m)
				m.resizeTo(count+count/10, 0)
				m.requireConsistent()
			}
			m.resizeTo(0, 0)
			m.requireConsistent()
			m.index.Clear(m)
			require.Empty(t, m.blocks)
		})
	}
}

func TestRemove_MergesSegmentsAndFreesBlocks(t *testing.T) {
	m := newModel(t, (*rand.Rand).Uint64)
	emptyBytes := m.index.HeapBytes()
	m.resizeTo(30_000, 0)
	require.GreaterOrEqual(t, m.index.directory.Len(), 4)
	require.Less(t, m.blockBytes, 8*30_000)
	m.resizeTo(300, 0)
	require.Equal(t, 1, m.index.directory.Len())
	require.Less(t, m.blockBytes, 14*300)
	m.resizeTo(0, 0)
	require.Empty(t, m.blocks)
	require.Equal(t, emptyBytes, m.index.HeapBytes())
}

func TestReserve_AvoidsLaterResizes(t *testing.T) {
	for _, count := range []int{10, 1000, 30_000} {
		for _, initialCount := range []int{0, count / 3} {
			m := newModel(t, (*rand.Rand).Uint64)
			m.resizeTo(initialCount, 0)
			m.index.Reserve(m, count)
			m.requireConsistent()
			allocCount := m.allocCount
			m.resizeTo(count, 0)
			require.Equal(t, allocCount, m.allocCount, "count %d, initialCount %d", count, initialCount)
			m.requireConsistent()
		}
	}
}

func TestShrinkToFit_FreesUnusedCapacity(t *testing.T) {
	m := newModel(t, (*rand.Rand).Uint64)
	m.index.Reserve(m, 50_000)
	m.resizeTo(5000, 0)
	m.index.ShrinkToFit(m)
	require.Less(t, m.blockBytes, 7*5000)
	m.requireConsistent()
}

func TestScan_ShowsEachAddressOnce(t *testing.T) {
	testenv.SkipUnderRace(t)
	const keptCount = 300
	for _, count := range []int{1, 10, 100} {
		m := newModel(t, (*rand.Rand).Uint64)
		m.resizeTo(keptCount, 0)
		sizes := []int{12_000, keptCount, 7000, 1000, 12_000, keptCount}
		seen := m.scanAll(count, func() {
			if len(sizes) > 0 {
				m.resizeTo(sizes[0], keptCount)
				sizes = sizes[1:]
			}
		})
		require.Empty(t, sizes)
		for _, address := range m.addresses {
			require.True(t, seen[address], "count %d, address %d", count, address)
		}
	}
}

func TestRandom_IsUniformAcrossUnequalSegments(t *testing.T) {
	testenv.SkipUnderRace(t)
	m := newModel(t, func(r *rand.Rand) uint64 { return r.Uint64() >> r.IntN(4) })
	m.index.Reserve(m, 20_000)
	m.resizeTo(200, 0)
	require.Greater(t, m.index.directory.Len(), 1)
	const drawsPerAddress = 200
	drawCounts := map[uint32]int{}
	for range drawsPerAddress * len(m.addresses) {
		drawCounts[m.index.Random(m.random, len(m.addresses))]++
	}
	require.ElementsMatch(t, m.addresses, slices.Collect(maps.Keys(drawCounts)))
	for _, drawCount := range drawCounts {
		require.InDelta(t, drawsPerAddress, drawCount, 60) // about four standard deviations
	}
}
