package pagealloc

import (
	"errors"
	"fmt"
	"testing"

	"github.com/stretchr/testify/require"
)

var errRefused = errors.New("mapping refused")

// fakeSystem maps from the Go heap, so that tests also run with -race and purego.
type fakeSystem struct {
	pageSize       int
	availableBytes int64
	callCount      int
	releaseCount   int
}

func newFakeAllocator(pageSize int) (*Allocator, *fakeSystem) {
	fake := &fakeSystem{pageSize: pageSize, availableBytes: 1 << 40}
	return newAllocator(fake), fake
}

func (s *fakeSystem) getPageSize() int             { return s.pageSize }
func (s *fakeSystem) hasHugePages() bool           { return s.pageSize == Unit }
func (s *fakeSystem) unmapRegion(region)           {}
func (s *fakeSystem) reusePages([]byte)            { s.callCount++ }
func (s *fakeSystem) adviseHugePages([]byte, bool) { s.callCount++ }

func (s *fakeSystem) probeAddressSpace(size int) error {
	s.callCount++
	if int64(size) > s.availableBytes {
		return errRefused
	}
	return nil
}

func (s *fakeSystem) mapRegion(size int) (region, error) {
	s.callCount++
	s.availableBytes -= int64(size)
	padded := make([]byte, size+chunkSize)
	return region{data: padded[getAlignmentOffset(getAddress(padded)):][:size:size]}, nil
}

func (s *fakeSystem) releasePages(data []byte) {
	s.callCount++
	s.releaseCount++
	if getAddress(data)%uintptr(s.pageSize) != 0 || len(data)%s.pageSize != 0 {
		panic(fmt.Sprintf("release of %d bytes at %#x is not aligned to %d", len(data), getAddress(data), s.pageSize))
	}
	for offset := 0; offset < len(data); offset += Unit {
		clear(data[offset:][:8]) // the bytes that writeStamp writes
	}
}

func skipIfUnsupported(tb testing.TB) {
	if !Supported {
		tb.Skip("mapping is not supported in this build")
	}
}

// requireInvariants recomputes every summary of a from its bitmaps, bit by bit.
func requireInvariants(t *testing.T, a *Allocator) {
	t.Helper()
	allocatedUnits, releasableUnits := 0, 0
	for index := range a.chunks {
		c := &a.chunks[index]
		free := c.getFreeUnits()
		require.Zero(t, getAddress(c.data)%chunkSize)
		require.Equal(t, c.resident.countBits()+c.released.countBits(), free.countBits(), "bitmaps overlap")
		allocatedUnits += chunkUnits - free.countBits()
		if c.huge {
			require.Contains(t, []int{0, chunkUnits}, c.released.countBits(), "huge chunk is partly released")
		}
		require.EqualValues(t, scanLongestRun(&c.resident), a.residentRuns[len(a.residentRuns)/2+index])
		require.EqualValues(t, scanLongestRun(&free), a.freeRuns[len(a.freeRuns)/2+index])
		for first := 0; first < chunkUnits; first += a.pageUnits {
			if count := scanBitCount(&c.released, first, a.pageUnits); count%a.pageUnits != 0 {
				require.Failf(t, "OS page is partly released", "chunk %d, Unit %d", index, first)
			}
			if scanBitCount(&c.resident, first, a.pageUnits) == a.pageUnits {
				releasableUnits += a.pageUnits
			}
		}
	}
	require.EqualValues(t, allocatedUnits*Unit, a.Bytes())
	require.Equal(t, releasableUnits, a.releasableUnits)
}

func scanBitCount(b *bitmap, first, length int) int {
	count := 0
	for bit := first; bit < first+length; bit++ {
		count += int(b[bit/64] >> (bit % 64) & 1)
	}
	return count
}

func scanLongestRun(b *bitmap) int {
	longest, length := 0, 0
	for bit := range chunkUnits {
		length = (length + 1) * scanBitCount(b, bit, 1)
		longest = max(longest, length)
	}
	return min(longest, maxBlockUnits)
}
