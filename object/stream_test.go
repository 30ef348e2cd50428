package object_test

import (
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/minium/minium/object"
	"github.com/minium/minium/stream"
)

func newTenEntryStream(t *testing.T, thresholds *object.Thresholds) *object.Stream {
	s := object.NewStream(thresholds)
	for ms := range int64(10) {
		_, err := s.Add(time.UnixMilli(ms+1), "field", "value")
		require.NoError(t, err)
	}
	return s
}

func TestStream_AppliesThresholds(t *testing.T) {
	for thresholds, blocks := range map[*object.Thresholds]int{
		nil: 1, {StreamEntries: 3}: 4, {StreamBytes: 1}: 10, {StreamEntries: -1, StreamBytes: -1}: 1,
	} {
		assert.Equal(t, blocks, newTenEntryStream(t, thresholds).Info(time.Time{}).Blocks, thresholds)
	}
}

func TestStream_FollowsSetThresholds(t *testing.T) {
	factory := object.NewFactory(object.Thresholds{}, 0)
	s := factory.New(object.TypeStream).(*object.Stream)
	for ms := range int64(4) {
		_, err := s.Add(time.UnixMilli(ms+1), "f", "v")
		require.NoError(t, err)
		factory.SetThresholds(object.Thresholds{StreamEntries: 2})
	}
	removed, err := s.Trim(stream.MaxLen(2).Approx())
	require.NoError(t, err)
	assert.Equal(t, 2, removed)
}

func TestStream_CloneAndMemory(t *testing.T) {
	s := newTenEntryStream(t, nil)
	clone := object.Clone(s)
	s.Remove(stream.ID{Ms: 1})
	require.NoError(t, clone.Validate())
	expected := object.Usage{Encoding: object.EncodingStream, Elements: 10, Bytes: int64(clone.HeapBytes()), Payload: 100}
	assert.Equal(t, expected, clone.Memory())
}

func TestStreamSetLastID_KeepsUnsetCounters(t *testing.T) {
	s := newTenEntryStream(t, nil)
	s.Remove(stream.ID{Ms: 2})
	require.NoError(t, s.SetLastID(stream.ID{Ms: 20}, object.StreamHistory{}))
	assert.Equal(t, stream.Counters{LastID: stream.ID{Ms: 20}, MaxDeletedID: stream.ID{Ms: 2}, EntriesAdded: 10}, s.Counters())

	history := object.StreamHistory{EntriesAdded: object.Some[int64](9), MaxDeletedID: stream.ID{Ms: 1}}
	require.NoError(t, s.SetLastID(stream.ID{Ms: 10}, history))
	assert.Equal(t, stream.Counters{LastID: stream.ID{Ms: 10}, MaxDeletedID: stream.ID{Ms: 1}, EntriesAdded: 9}, s.Counters())
}

func ExampleStream() {
	s := object.NewStream(nil)
	id, _ := s.Add(time.UnixMilli(1000), "temp", "20")
	fmt.Println(id, s.Encoding(), s.Memory().Payload)
	// Output: 1000-0 stream 6
}
