package stream_test

import (
	"fmt"
	"runtime"
	"strconv"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/minium/minium/internal/alloc"
	"github.com/minium/minium/internal/heaptest"
	"github.com/minium/minium/internal/testenv"
	"github.com/minium/minium/stream"
)

func largeEntryCount() int {
	return testenv.Choose(100_000, 1_000_000)
}

// newFilledStream returns a stream of n entries with an 8-byte value, added every interval.
func newFilledStream(n int, interval time.Duration) *stream.Stream {
	s := new(stream.Stream)
	for i := range n {
		must(s.Add(epoch.Add(time.Duration(i)*interval), "field", "m0000001"))
	}
	return s
}

// measureHeap returns the heap that a stream holds, and compares HeapBytes with it.
func measureHeap(t *testing.T, tolerance float64, build func() *stream.Stream) float64 {
	t.Helper()
	s, heapBytes := heaptest.Measure(build)
	reported := alloc.Of[stream.Stream]() + s.HeapBytes()
	t.Logf("%d bytes held, %d reported", heapBytes, reported)
	assert.InEpsilon(t, heapBytes, reported, tolerance)
	return float64(heapBytes)
}

func TestHeapBytes_PerEntry(t *testing.T) {
	n := largeEntryCount()
	for _, interval := range []time.Duration{time.Microsecond, 20 * time.Millisecond} {
		heapBytes := measureHeap(t, 0.01, func() *stream.Stream { return newFilledStream(n, interval) })
		assert.LessOrEqual(t, heapBytes/float64(n), 12.0)
	}
}

func TestHeapBytes_OfTokensAndConsumers(t *testing.T) {
	measureHeap(t, 0.05, func() *stream.Stream {
		s := new(stream.Stream)
		s.Group("g").Create(stream.Start{})
		for i := range 20_000 {
			name := fmt.Sprintf("worker-%016d", i*7919%2000)
			must(s.AddWith(epoch, stream.AddOptions{Producer: name}, "n", strconv.Itoa(i)))
			must(s.Group("g").Read(epoch, name, stream.ReadOptions{}))
		}
		return s
	})
}

func TestHeapBytes_OfSmallStreams(t *testing.T) {
	streams := make([]*stream.Stream, 2000)
	_, heapBytes := heaptest.Measure(func() []*stream.Stream {
		for i := range streams {
			streams[i] = newFilledStream(3, time.Second)
		}
		return streams
	})
	each := float64(heapBytes) / float64(len(streams))
	assert.LessOrEqual(t, each, 256.0)
	assert.InEpsilon(t, each, alloc.Of[stream.Stream]()+streams[0].HeapBytes(), 0.03)
}

func TestAckRemove_ReleasesMemory(t *testing.T) {
	const n = 50_000
	s, heapBytes := heaptest.Measure(func() *stream.Stream {
		s := newFilledStream(n, time.Microsecond)
		s.Group("g").Create(stream.Start{})
		for i, m := range must(s.Group("g").Read(epoch, "c", stream.ReadOptions{})) {
			if i%(n/10) != 0 {
				must(s.Group("g").AckRemove(stream.KeepRefs, m.ID))
			}
		}
		return s
	})
	assert.Equal(t, 10, s.Len())
	assert.Less(t, s.HeapBytes(), 16<<10)
	assert.Less(t, heapBytes, int64(32<<10))
	runtime.KeepAlive(s)
}

func TestAddWith_FreesExpiredTokens(t *testing.T) {
	var s stream.Stream
	for i := range 1000 {
		must(s.AddWith(epoch, stream.AddOptions{Producer: strconv.Itoa(i)}, "f", "v"))
	}
	must(s.AddWith(epoch.Add(stream.DefaultTokenLifetime), stream.AddOptions{Trim: stream.MaxLen(0)}, "f", "v"))
	assert.Less(t, s.HeapBytes(), 200)
}

func TestStream_Allocations(t *testing.T) {
	testenv.SkipIfBuildAllocates(t)
	s := newFilledStream(1000, time.Microsecond)
	perBlock := testenv.CountAllocs(200, func() {
		for range stream.DefaultBlockEntries {
			must(s.Add(epoch, "field", "m0000001"))
		}
	})
	assert.LessOrEqual(t, perBlock, 2.0, "a block and its bytes")

	assert.Zero(t, testenv.CountAllocs(10, func() {
		for v := range s.ViewRange(stream.Range{}.Limit(500)) {
			s.Has(v.ID)
		}
	}))
}
