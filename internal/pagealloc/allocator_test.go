package pagealloc

import (
	"encoding/binary"
	"errors"
	"math/rand/v2"
	"runtime"
	"slices"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func allocBlocks(tb testing.TB, a *Allocator, count, size int) [][]byte {
	blocks := make([][]byte, count)
	for i := range blocks {
		var err error
		if blocks[i], err = a.Alloc(size); err != nil {
			require.NoError(tb, err)
		}
	}
	return blocks
}

func freeBlocks(a *Allocator, blocks [][]byte) {
	for _, block := range blocks {
		a.Free(block)
	}
}

func writeStamp(block []byte, stamp uint64) {
	for offset := 0; offset < len(block); offset += Unit {
		binary.LittleEndian.PutUint64(block[offset:], stamp)
	}
}

func hasStamp(block []byte, stamp uint64) bool {
	for offset := 0; offset < len(block); offset += Unit {
		if binary.LittleEndian.Uint64(block[offset:]) != stamp {
			return false
		}
	}
	return true
}

func pickSize(random *rand.Rand) int { return (1 + random.IntN(maxBlockUnits)) * Unit }

func runOnEverySystem(t *testing.T, test func(*testing.T, *Allocator)) {
	t.Run("OS", func(t *testing.T) {
		skipIfUnsupported(t)
		a := New()
		test(t, a)
		runtime.KeepAlive(a)
	})
	for name, pageSize := range map[string]int{"4KiB": 4 << 10, "16KiB": 16 << 10, "64KiB": 64 << 10} {
		t.Run(name, func(t *testing.T) {
			a, _ := newFakeAllocator(pageSize)
			test(t, a)
		})
	}
}

func TestAlloc_MatchesModel(t *testing.T) {
	runOnEverySystem(t, func(t *testing.T, a *Allocator) {
		random := rand.New(rand.NewPCG(1, 2))
		var blocks [][]byte
		var expectedBytes int64
		allocatedUnits := map[uintptr]bool{}
		for step := range 24_000 {
			// Alternating phases grow the Allocator to about 40 MiB and empty it.
			allocPercent := []int{70, 28}[step/3000%2]
			if len(blocks) == 0 || random.IntN(100) < allocPercent {
				size := pickSize(random)
				block := allocBlocks(t, a, 1, size)[0]
				require.Equal(t, [2]int{size, size}, [2]int{len(block), cap(block)})
				for unit := range slices.Chunk(block, Unit) {
					if allocatedUnits[getAddress(unit)] {
						t.Fatalf("step %d: blocks overlap", step)
					}
					allocatedUnits[getAddress(unit)] = true
				}
				writeStamp(block, uint64(getAddress(block)))
				blocks = append(blocks, block)
				expectedBytes += int64(size)
			} else {
				index := random.IntN(len(blocks))
				block := blocks[index]
				blocks = slices.Delete(blocks, index, index+1)
				require.True(t, hasStamp(block, uint64(getAddress(block))), "allocated block was released")
				for unit := range slices.Chunk(block, Unit) {
					delete(allocatedUnits, getAddress(unit))
				}
				a.Free(block)
				expectedBytes -= int64(len(block))
				require.LessOrEqual(t, int64(a.releasableUnits)*Unit, residentBase+expectedBytes/residentDivisor)
			}
			require.Equal(t, expectedBytes, a.Bytes())
			if step%500 == 0 {
				requireInvariants(t, a)
			}
		}
	})
}

func TestAlloc_IsSafeForConcurrentUse(t *testing.T) {
	runOnEverySystem(t, func(t *testing.T, a *Allocator) {
		var group sync.WaitGroup
		for worker := range uint64(8) {
			group.Go(func() {
				random := rand.New(rand.NewPCG(worker, 3))
				for range 10 {
					var blocks [][]byte
					for range 100 {
						block, err := a.Alloc(pickSize(random))
						if !assert.NoError(t, errors.Join(err, a.Err())) {
							return
						}
						writeStamp(block, worker+1)
						blocks = append(blocks, block)
					}
					assert.GreaterOrEqual(t, TotalBytes(), int64(len(blocks)*Unit))
					for _, block := range blocks {
						assert.True(t, hasStamp(block, worker+1))
						a.Free(block)
					}
				}
			})
		}
		group.Wait()
		require.Zero(t, a.Bytes())
		requireInvariants(t, a)
	})
}

func TestAlloc_ReusesFreedBlocks(t *testing.T) {
	a, _ := newFakeAllocator(Unit)
	blocks := allocBlocks(t, a, 200, 5*Unit)
	// blocks[12] crosses a word of the bitmap, and blocks[150] is in the second chunk.
	freeBlocks(a, [][]byte{blocks[150], blocks[12], blocks[40]})
	for _, index := range []int{12, 40, 150} {
		require.Equal(t, getAddress(blocks[index]), getAddress(allocBlocks(t, a, 1, 5*Unit)[0]))
	}
}

func TestAlloc_PrefersResidentToReleased(t *testing.T) {
	a, _ := newFakeAllocator(Unit)
	blocks := allocBlocks(t, a, 128, MaxBlock)
	freeBlocks(a, blocks[:32])
	freeBlocks(a, blocks[32:44])
	require.True(t, a.chunks[0].released.isFull())
	require.Equal(t, getAddress(blocks[32]), getAddress(allocBlocks(t, a, 1, MaxBlock)[0]))
}

func TestAlloc_MakesNoSystemCallInSteadyState(t *testing.T) {
	a, fake := newFakeAllocator(Unit)
	random := rand.New(rand.NewPCG(4, 5))
	blocks := allocBlocks(t, a, 2000, 4*Unit)
	callCount := fake.callCount
	for range 1000 {
		batch := blocks[random.IntN(len(blocks)-16):][:16]
		freeBlocks(a, batch)
		copy(batch, allocBlocks(t, a, len(batch), 4*Unit))
	}
	require.Equal(t, callCount, fake.callCount)
}

func TestAlloc_UsesHugePagesOnlyWhenLarge(t *testing.T) {
	a, _ := newFakeAllocator(Unit)
	blocks := allocBlocks(t, a, 63, MaxBlock)
	require.False(t, a.chunks[0].huge || a.chunks[1].huge)

	blocks = append(blocks, allocBlocks(t, a, 2, MaxBlock)...)
	require.True(t, a.chunks[0].huge && a.chunks[1].huge && a.chunks[2].huge)
	require.Equal(t, chunkUnits-maxBlockUnits, a.chunks[2].resident.countBits())

	freeBlocks(a, blocks[:12])
	require.False(t, a.chunks[2].huge, "partly released")

	allocBlocks(t, a, 12+31, MaxBlock)
	require.True(t, a.chunks[2].huge, "no released Unit")
}

func TestAlloc_RejectsInvalidSizes(t *testing.T) {
	for _, size := range []int{-Unit, 0, 1, Unit + 1, MaxBlock + Unit} {
		_, err := New().Alloc(size)
		require.ErrorContains(t, err, "is not a multiple of 4096 from 4096 to 65536")
	}
}

func TestAlloc_FailsWhenUnsupported(t *testing.T) {
	if Supported {
		t.Skip("mapping is supported in this build")
	}
	a := New()
	_, err := a.Alloc(Unit)
	require.ErrorIs(t, err, errors.ErrUnsupported)
	require.ErrorIs(t, a.Err(), errors.ErrUnsupported)
}

func TestFree_PanicsOnInvalidBlocks(t *testing.T) {
	a, _ := newFakeAllocator(Unit)
	require.Panics(t, func() { a.Free(make([]byte, Unit)) })
	block := allocBlocks(t, a, 1, 2*Unit)[0]
	for _, invalid := range [][]byte{nil, make([]byte, Unit), block[:100], block[1:][:Unit]} {
		require.Panics(t, func() { a.Free(invalid) })
	}
	a.Free(block)
	require.Panics(t, func() { a.Free(block) })
	requireInvariants(t, a)
}

func TestFree_CoalescesReleases(t *testing.T) {
	a, fake := newFakeAllocator(Unit)
	freeBlocks(a, allocBlocks(t, a, 8192, Unit))
	require.Positive(t, fake.releaseCount)
	require.LessOrEqual(t, fake.releaseCount, 2*len(a.chunks))
}

func TestReleaseBatch_MergesOnlyWithinRegion(t *testing.T) {
	fake := &fakeSystem{pageSize: Unit}
	mapped, err := fake.mapRegion(chunkSize)
	require.NoError(t, err)
	batch := releaseBatch{system: fake}
	batch.addRange(mapped.data[2*Unit : 3*Unit])
	batch.addRange(mapped.data[Unit : 2*Unit])
	require.Len(t, batch.pending, 2*Unit)
	require.Zero(t, fake.releaseCount)
	batch.addRange(mapped.data[:Unit:Unit])
	require.Equal(t, 1, fake.releaseCount)
}

func TestErr_ReportsWhetherMaxBlockFits(t *testing.T) {
	a, fake := newFakeAllocator(Unit)
	// After 8 MiB, only a region of less than the doubled size fits.
	fake.availableBytes = guardSize + chunkSize + 14<<20
	blocks := allocBlocks(t, a, 14<<20/MaxBlock, MaxBlock)
	require.NoError(t, a.Err())

	_, err := a.Alloc(Unit)
	require.ErrorIs(t, err, errRefused)
	require.EqualError(t, a.Err(), "pagealloc: cannot map 2097152 bytes with 14680064 bytes already mapped: mapping refused")

	a.Free(blocks[0])
	require.NoError(t, a.Err())
	allocBlocks(t, a, 1, Unit)
	require.ErrorIs(t, a.Err(), errRefused)

	fake.availableBytes += chunkSize
	require.NoError(t, a.Err())
	allocBlocks(t, a, 1, MaxBlock)
	requireInvariants(t, a)
}

func TestHeapBytes_StaysSmall(t *testing.T) {
	skipIfUnsupported(t)
	a := New()
	require.LessOrEqual(t, a.HeapBytes(), int64(400))
	allocBlocks(t, a, 1, Unit)
	require.LessOrEqual(t, a.HeapBytes(), int64(1024))
	for range 128 {
		allocBlocks(t, a, chunkSize/MaxBlock, MaxBlock)
		require.Less(t, a.HeapBytes(), a.Bytes()/1000)
	}
}

func BenchmarkFreeAlloc(b *testing.B) {
	skipIfUnsupported(b)
	for name, getSize := range map[string]func(*rand.Rand) int{
		"16KiB": func(*rand.Rand) int { return 4 * Unit },
		"mixed": pickSize,
	} {
		b.Run(name, func(b *testing.B) {
			a, random := New(), rand.New(rand.NewPCG(6, 7))
			blocks := make([][]byte, 16<<10)
			for i := range blocks {
				blocks[i] = allocBlocks(b, a, 1, getSize(random))[0]
			}
			for b.Loop() {
				index := random.IntN(len(blocks))
				a.Free(blocks[index])
				var err error
				if blocks[index], err = a.Alloc(getSize(random)); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}
