package bloom

import (
	"fmt"
	"math"
	"slices"
	"strconv"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/minium/minium/internal/testenv"
)

func addItems(tb testing.TB, f *Filter, from, to int) (added int64) {
	for i := from; i < to; i++ {
		isNew, err := f.Add("in" + strconv.Itoa(i))
		if err != nil {
			tb.Fatal(err)
		}
		if isNew {
			added++
		}
	}
	return added
}

func falsePositiveRate(f Filter, trials int) float64 {
	falsePositives := 0
	for i := range trials {
		if f.Has("out" + strconv.Itoa(i)) {
			falsePositives++
		}
	}
	return float64(falsePositives) / float64(trials)
}

func TestHas_StaysWithinErrorRate(t *testing.T) {
	for _, params := range []Params{
		{0.1, 10_000, 2}, {0.01, 10_000, 2}, {0.001, 10_000, 2}, {0.0005, 10_000, 0}, {0.01, 10_000, 1}, {0.01, 10_000, 0}, {0.01, 100, 2}, {0.01, 1, 2}, {0.9, 1000, 0},
	} {
		t.Run(fmt.Sprintf("%+v", params), func(t *testing.T) {
			if !testenv.IsFull() && (params.ErrorRate < 0.01 || params.Expansion == 1) {
				t.Skip("it takes too many trials")
			}
			f, n, added := New(params), 0, int64(0)
			for _, times := range []int{1, 10}[:min(1+params.Expansion, 2)] {
				maxSize := len(f.data) + f.BytesToGrow(times*params.Capacity-n)
				added += addItems(t, &f, n, times*params.Capacity)
				n = times * params.Capacity
				require.LessOrEqual(t, len(f.data), maxSize)
				require.Zero(t, addItems(t, &f, 0, n), "an item was lost")

				layers, items, _ := f.Totals()
				rate := falsePositiveRate(f, int(500/params.ErrorRate))
				t.Logf("%dx: rate %.5f, %d layers, %.1f bits for each item", times, rate, layers, 8*float64(len(f.data))/float64(n))
				require.LessOrEqual(t, rate, params.ErrorRate)
				require.Equal(t, added, items)
			}
		})
	}
}

func TestAdd_FullFilterRejectsOnlyNewItems(t *testing.T) {
	for params, capacity := range map[Params]int{{1e-9, 10, 0}: 10, {1e-9, 1, 1}: MaxLayers} {
		f := New(params)
		addItems(t, &f, 0, capacity)
		before := slices.Clone(f.data)
		require.Zero(t, f.BytesToGrow(1))
		_, err := f.Add("one more")
		require.ErrorIs(t, err, ErrFull)
		require.Zero(t, addItems(t, &f, 0, 10))
		require.Equal(t, before, f.data)
	}
}

func TestParams_SizeRejectsHugeCapacity(t *testing.T) {
	for _, capacity := range []int{math.MaxInt, math.MaxInt32, 500_000_000} {
		_, ok := Params{0.01, capacity, 2}.Size()
		require.False(t, ok)
	}
}

// Filters are kept in files, so these bytes may change only with the version.
func TestFilter_FormatIsStable(t *testing.T) {
	f := New(Params{0.25, 1, 2})
	addItems(t, &f, 0, 2)
	require.Equal(t, "424c4f4d"+"01000000"+"02000000"+"02000000"+"000000000000d03f"+
		"01000000"+"01000000"+"01000000"+"08000000"+"0000000000200804"+
		"02000000"+"01000000"+"01000000"+"08000000"+"0011000000000022", fmt.Sprintf("%x", f.data))
}

func TestOpen_RejectsCorruptInput(t *testing.T) {
	f := New(Params{0.01, 5, 2})
	addItems(t, &f, 0, 20)
	for n := range f.data {
		_, err := Open(f.data[:n])
		require.ErrorIs(t, err, ErrInvalid, "cut to %d bytes", n)
	}
	for _, field := range []int{0, versionOffset, expansionOffset, layerCountOffset, errorRateOffset + 4,
		headerSize + capacityOffset, headerSize + itemCountOffset, headerSize + probeCountOffset, headerSize + sizeOffset} {
		corrupted := slices.Clone(f.data)
		littleEndian.PutUint32(corrupted[field:], math.MaxUint32)
		_, err := Open(corrupted)
		require.ErrorIs(t, err, ErrInvalid, "field at %d", field)
	}
}

// Whatever Open accepts must be safe to read and to add to.
func FuzzOpen(f *testing.F) {
	for _, params := range []Params{{0.01, 3, 0}, {0.5, 1, 1}, {1e-10, 1, 3}} {
		filter := New(params)
		addItems(f, &filter, 0, 3)
		f.Add(filter.data, "item")
	}
	f.Fuzz(func(t *testing.T, data []byte, item string) {
		filter, err := Open(slices.Clone(data))
		if err != nil {
			require.ErrorIs(t, err, ErrInvalid)
			return
		}
		had, maxSize := filter.Has(item), len(data)+filter.BytesToGrow(1)
		if maxSize > 1<<20 {
			return
		}
		added, err := filter.Add(item)
		if err != nil {
			require.ErrorIs(t, err, ErrFull)
			require.Equal(t, data, filter.data)
			return
		}
		require.Equal(t, !had, added)
		require.True(t, filter.Has(item))
		require.LessOrEqual(t, len(filter.data), maxSize)
		_, err = Open(filter.data)
		require.NoError(t, err)
	})
}
