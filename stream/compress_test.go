package stream_test

import (
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/minium/minium/internal/compress"
	"github.com/minium/minium/internal/compress/compresstest"
	"github.com/minium/minium/internal/testenv"
	"github.com/minium/minium/stream"
)

// newEvents returns a stream whose entries have the IDs id(1) to id(length).
func newEvents(depth, length int) *stream.Stream {
	s, source := new(stream.Stream), compresstest.NewSource()
	s.SetLimits(stream.Limits{CompressDepth: depth})
	for i := range length {
		must(s.Add(time.UnixMilli(int64(i+1)), source.NewEvent()...))
	}
	return s
}

func TestCompressDepth_LeavesTheNewestBlocksUncompressed(t *testing.T) {
	for depth, uncompressedCount := range map[int]int{0: 2, 1: 1, 5: 5} {
		s := newEvents(depth, 2000)
		for _, s := range []*stream.Stream{s, s.Clone(), rebuildStream(t, s, epoch)} {
			require.NoError(t, s.Validate())
			assert.Equal(t, uncompressedCount, s.Blocks()-s.CompressedBlocks(), depth)
		}
	}
	assert.Zero(t, newEvents(-1, 2000).CompressedBlocks())
}

func TestHeapBytes_OfCompressedAndIncompressibleStreams(t *testing.T) {
	heapBytes := measureHeap(t, 0.02, func() *stream.Stream { return newEvents(0, 100_000) })
	assert.Less(t, heapBytes/100_000, 19.0)

	var on, off stream.Stream
	off.SetLimits(stream.Limits{CompressDepth: -1})
	source := compresstest.NewSource()
	for range 10_000 {
		value := source.NewRandomBytes()
		must(on.Add(epoch, "f", value))
		must(off.Add(epoch, "f", value))
	}
	assert.Zero(t, on.CompressedBlocks())
	assert.Equal(t, off.HeapBytes(), on.HeapBytes())
}

func TestRemove_KeepsOnlyTheLastEditedBlocksUncompressed(t *testing.T) {
	s := newEvents(0, 10_000)
	compressedCount := s.CompressedBlocks()
	require.Zero(t, s.Remove(stream.ID{Ms: 5000, Seq: 1}))
	assert.Equal(t, compressedCount, s.CompressedBlocks(), "after removing nothing")
	require.Equal(t, 2, s.Remove(id(5000), id(5001)))
	assert.Equal(t, compressedCount-1, s.CompressedBlocks())

	for ms := uint64(1); ms < 9000; ms += 10 {
		s.Remove(id(ms))
	}
	require.NoError(t, s.Validate())
	assert.Equal(t, compressedCount-compress.MaxEdited, s.CompressedBlocks())
	s.Compress()
	assert.Equal(t, s.Blocks(), s.CompressedBlocks())
}

// Two names that alternate between blocks must not be confused when a buffer is reused.
func TestRange_RunsInParallelAndReturnsStableEntries(t *testing.T) {
	var s stream.Stream
	var expected []stream.Entry
	s.SetLimits(stream.Limits{BlockEntries: 10})
	source := compresstest.NewSource()
	for i := range 500 {
		fields := stream.Fields{string(rune('a' + i/10%26)), source.NewLogLine()}
		expected = append(expected, stream.Entry{ID: must(s.Add(epoch, fields...)), Fields: fields})
	}
	require.Equal(t, 48, s.CompressedBlocks())
	var readers sync.WaitGroup
	for range 4 {
		readers.Go(func() {
			views, copies := slices.Collect(s.ViewRange(stream.Range{})), s.Range(stream.Range{})
			assert.Equal(t, expected, slices.Collect(s.All()))
			assert.Equal(t, expected, copies)
			for i, v := range views {
				for name, value := range v.All() {
					assert.Equal(t, expected[i].Fields, stream.Fields{string(name), string(value)})
				}
			}
		})
	}
	readers.Wait()
}

func TestGroup_AnswersTheSameAtEveryDepth(t *testing.T) {
	testenv.SkipUnderRace(t)
	run := func(depth int) (results [][]stream.Message) {
		s, source := newEvents(depth, 4000), compresstest.NewSource()
		g := s.Group("g")
		g.Create(stream.Start{})
		for step := range 300 {
			now, ids := epoch.Add(time.Duration(step)*time.Second), make([]stream.ID, 12)
			for i := range ids {
				ids[i] = id(source.Uint64N(4000))
			}
			results = append(results,
				must(g.Read(now, "a", stream.ReadOptions{Count: 30, Claim: step%2 == 0})),
				must(g.Claim(now, "b", stream.ClaimOptions{Force: true}, ids...)),
				must(g.AutoClaim(now, "c", stream.AutoClaimOptions{Count: 5})).Messages,
				must(g.Reread(now, "b", stream.After(ids[0]).Limit(12))))
			must(g.AckRemove(stream.OnlyAcked, ids[:4]...))
			must(s.AddWith(now, stream.AddOptions{Trim: stream.MaxLen(3900 - 5*step)}, source.NewEvent()...))
		}
		require.NoError(t, s.Validate())
		return results
	}
	expected := run(-1)
	require.Equal(t, expected, run(0))
	require.Equal(t, expected, run(1))
}
