//go:build !race && !purego

package pagealloc_test

import (
	"bytes"
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"runtime"
	"testing"

	"github.com/stretchr/testify/require"
	"golang.org/x/sys/unix"

	"github.com/minium/minium/internal/heaptest"
	"github.com/minium/minium/internal/pagealloc"
	"github.com/minium/minium/internal/testenv"
)

// runInSubprocess runs test in a new process, whose limits and resident size no
// other test affects.
func runInSubprocess(t *testing.T, test func()) {
	const variable = "PAGEALLOC_TEST_SUBPROCESS"
	if os.Getenv(variable) != "" {
		test()
		return
	}
	command := exec.CommandContext(t.Context(), os.Args[0], "-test.v", "-test.run=^"+t.Name()+"$")
	command.Env = append(os.Environ(), variable+"=1")
	output, err := command.CombinedOutput()
	t.Logf("%s", output)
	require.NoError(t, err)
}

func TestFree_LowersResidentMemory(t *testing.T) {
	runInSubprocess(t, func() {
		totalBytes := testenv.Choose[int64](128<<20, 1<<30)
		a, random := pagealloc.New(), rand.New(rand.NewPCG(1, 2))
		blocks := make([][]byte, 0, totalBytes/(8*pagealloc.Unit))
		baseline, _, ok := heaptest.Resident()
		require.True(t, ok)
		requireResidentBound := func() {
			current, _, _ := heaptest.Resident()
			t.Logf("allocated %d KiB, resident %d KiB", a.Bytes()>>10, (current-baseline)>>10)
			require.Less(t, current-baseline, a.Bytes()+a.Bytes()/50+6<<20)
		}

		for a.Bytes() < totalBytes {
			// Sizes are multiples of the OS page, because less cannot be released.
			pageSize := os.Getpagesize()
			block, err := a.Alloc((1 + random.IntN(pagealloc.MaxBlock/pageSize)) * pageSize)
			require.NoError(t, err)
			for offset := 0; offset < len(block); offset += pagealloc.Unit {
				block[offset] = 1
			}
			blocks = append(blocks, block)
		}
		requireResidentBound()

		random.Shuffle(len(blocks), func(i, j int) { blocks[i], blocks[j] = blocks[j], blocks[i] })
		keptCount := len(blocks) / 100
		for i, block := range blocks[keptCount:] {
			a.Free(block)
			if i == len(blocks)/2 {
				requireResidentBound()
			}
		}
		// Reading a freed block must neither fault nor make it resident.
		for i, block := range blocks {
			if block[0] != 1 {
				require.GreaterOrEqual(t, i, keptCount, "allocated block was released")
			}
		}
		requireResidentBound()
		runtime.KeepAlive(a)
	})
}

func TestAlloc_FailsAtAddressSpaceLimit(t *testing.T) {
	runInSubprocess(t, func() {
		statm, err := os.ReadFile("/proc/self/statm")
		require.NoError(t, err)
		var pageCount uint64
		_, err = fmt.Sscan(string(statm), &pageCount)
		require.NoError(t, err)
		var original unix.Rlimit
		require.NoError(t, unix.Getrlimit(unix.RLIMIT_AS, &original))
		limited := unix.Rlimit{Cur: pageCount*uint64(os.Getpagesize()) + 768<<20, Max: original.Max}
		require.NoError(t, unix.Setrlimit(unix.RLIMIT_AS, &limited))

		a := pagealloc.New()
		for err == nil {
			_, err = a.Alloc(pagealloc.MaxBlock)
		}
		require.ErrorIs(t, err, unix.ENOMEM)
		require.ErrorIs(t, a.Err(), unix.ENOMEM)
		require.Greater(t, a.Bytes(), int64(128<<20))

		// The guard leaves the runtime address space for new arenas.
		require.Equal(t, 100<<20, bytes.Count(make([]byte, 100<<20), []byte{0}))

		require.NoError(t, unix.Setrlimit(unix.RLIMIT_AS, &original))
		require.NoError(t, a.Err())
		_, err = a.Alloc(pagealloc.MaxBlock)
		require.NoError(t, err)
	})
}
