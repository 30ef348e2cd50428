package keyspace_test

import (
	"cmp"
	"maps"
	"math/rand/v2"
	"slices"
	"strconv"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/minium/minium/internal/heaptest"
	"github.com/minium/minium/internal/testenv"
	"github.com/minium/minium/keyspace"
	"github.com/minium/minium/object"
)

// arrayModel is an array of few and low indexes, implemented naively.
type arrayModel struct {
	values map[uint64]string
	cursor uint64
}

func (m *arrayModel) extent() (extent uint64) {
	for index := range m.values {
		extent = max(extent, index+1)
	}
	return extent
}

// listSlotsBefore returns the slots before an index, newest first.
func (m *arrayModel) listSlotsBefore(index, count uint64) (slots []object.Optional[string]) {
	for range count {
		index = cmp.Or(index, m.extent()) - 1
		value, ok := m.values[index]
		slots = append(slots, object.Optional[string]{Value: value, OK: ok})
	}
	return slots
}

func (m *arrayModel) writeRing(size uint64, value string) {
	if extent := m.extent(); size < extent || size > extent && 0 < m.cursor && m.cursor < extent {
		newest := m.listSlotsBefore(m.cursor%extent, min(size, extent))
		if hole := slices.Index(newest, object.Optional[string]{}); hole >= 0 {
			newest = newest[:hole]
		}
		m.values, m.cursor = map[uint64]string{}, uint64(len(newest))
		for i, slot := range newest {
			m.values[m.cursor-1-uint64(i)] = slot.Value
		}
	}
	m.values[m.cursor%size], m.cursor = value, m.cursor%size+1
}

func TestArray_MatchesModel(t *testing.T) {
	db, rng := openDB(t, keyspace.Options{}), rand.New(rand.NewPCG(1, 2))
	array, m := db.Array("a"), arrayModel{values: map[uint64]string{}}
	for step := range 5000 {
		i, j, value := rng.Uint64N(12), rng.Uint64N(12), strconv.Itoa(step)
		var err error
		switch rng.IntN(6) {
		case 0:
			_, err = array.Set(i, value, value)
			m.values[i], m.values[i+1] = value, value
		case 1:
			_, err = array.Insert(value)
			m.values[m.cursor], m.cursor = value, m.cursor+1
		case 2:
			_, err = array.RemoveRanges(object.IndexRange{Start: i, Stop: j})
			maps.DeleteFunc(m.values, func(index uint64, _ string) bool { return min(i, j) <= index && index <= max(i, j) })
		case 3:
			_, err = array.SetCursor(i)
			m.cursor = i
		default:
			_, err = array.Ring(i+1, value)
			m.writeRing(i+1, value)
		}
		require.NoError(t, err)
		if len(m.values) == 0 {
			m.cursor = 0
		}

		got := arrayModel{values: map[uint64]string{}}
		for element, err := range array.All() {
			require.NoError(t, err)
			got.values[element.Index] = element.Value
		}
		got.cursor, _ = array.Cursor()
		require.Equal(t, m, got)
		require.Equal(t, len(m.values) > 0, db.Key("a").Exists())
		last, _ := array.Last(int(j))
		slices.Reverse(last)
		require.True(t, slices.Equal(m.listSlotsBefore(m.cursor, min(j, uint64(len(m.values)))), last))
	}
	require.NoError(t, db.Validate())
}

func TestArrayAll_ReachesBothEndsWhileTheLoopWrites(t *testing.T) {
	const n = 512 // whole pages
	for start, backward := range map[uint64]bool{0: true, object.MaxIndex - n + 1: false} {
		array := openDB(t, keyspace.Options{}).Array("a")
		require.NoError(t, getError(array.Set(start, make([]string, n)...)))
		loop, seen := array.All(), map[uint64]bool{}
		if backward {
			loop = array.Backward()
		}
		for element, err := range loop {
			require.NoError(t, err)
			require.False(t, seen[element.Index])
			seen[element.Index] = true
			require.NoError(t, getError(array.Set(element.Index, "changed")))
		}
		require.Len(t, seen, n)
	}
}

func TestArrayMemory_Is13BytesPerElement(t *testing.T) {
	testenv.SkipUnderRace(t)
	n := testenv.Choose(100_000, 1_000_000)
	db := openDB(t, keyspace.Options{})
	array, held := heaptest.Measure(func() keyspace.Array {
		for range n {
			if _, err := db.Array("a").Insert("m0000001"); err != nil {
				t.Fatal(err)
			}
		}
		return db.Array("a")
	})
	t.Logf("%.1f bytes for each element", float64(held)/float64(n))
	require.LessOrEqual(t, held, int64(13*n))
	usage, _ := db.Key("a").Memory()
	require.InEpsilon(t, held, usage.Bytes, 0.03)
	require.Equal(t, int64(8*n), usage.Payload)
	require.NoError(t, getError(array.RemoveRanges(object.IndexRange{Start: 10, Stop: object.MaxIndex})))
	usage, _ = db.Key("a").Memory()
	require.Less(t, usage.Bytes, int64(500))
}
