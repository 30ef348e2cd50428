package heaptest_test

import (
	"runtime"
	"runtime/debug"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/minium/minium/internal/heaptest"
	"github.com/minium/minium/internal/pagealloc"
)

func TestLive_CountsOffHeapBlocks(t *testing.T) {
	if !pagealloc.Supported {
		t.Skip("pagealloc is not supported in this build")
	}
	const size = 8 << 20
	before := heaptest.Live()
	allocator := pagealloc.New()
	for range size / pagealloc.MaxBlock {
		_, err := allocator.Alloc(pagealloc.MaxBlock)
		require.NoError(t, err)
	}
	require.InDelta(t, size, heaptest.Live()-before, 64<<10)
	runtime.KeepAlive(allocator)
	require.InDelta(t, 0, heaptest.Live()-before, 64<<10)
}

func TestLive_ExcludesWhatOnlyCleanupsReferTo(t *testing.T) {
	const size = 8 << 20
	before := heaptest.Live()
	// Each object is the argument of the next one's cleanup, so a collection frees only one.
	object := new([size]byte)
	for range 4 {
		owner := new([size]byte)
		runtime.AddCleanup(owner, func(*[size]byte) {}, object)
		object = owner
	}
	require.InDelta(t, 0, heaptest.Live()-before, size/2)
}

func TestResident_ReportsPeakUntilReset(t *testing.T) {
	before, _, ok := heaptest.Resident()
	require.Equal(t, runtime.GOOS == "linux", ok)
	if !ok || !heaptest.ResetPeakResident() {
		t.Skip("the peak resident size cannot be reset")
	}
	const size = 32 << 20
	buffer := make([]byte, size)
	for i := 0; i < size; i += 4096 {
		buffer[i] = 1
	}
	current, _, _ := heaptest.Resident()
	require.Greater(t, current, before+size/2)
	runtime.KeepAlive(buffer)

	debug.FreeOSMemory()
	current, peak, _ := heaptest.Resident()
	require.Greater(t, peak, current+size/2)

	require.True(t, heaptest.ResetPeakResident())
	current, peak, _ = heaptest.Resident()
	require.Less(t, peak, current+size/2)
}
