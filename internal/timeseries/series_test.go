package timeseries

import (
	"maps"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/minium/minium/internal/heaptest"
	"github.com/minium/minium/internal/testenv"
	"github.com/minium/minium/internal/timeseries/nab"
)

const nabDirectory = "../../../shared/data/nab"

func newSeries(samples []Sample) *Series {
	series := new(Series)
	for _, s := range samples {
		series.Put(s)
	}
	return series
}

func collectRange(series *Series, from, to int64, reverse bool) (samples []Sample) {
	for batch := range (&Selection{Series: series}).Scan(from, to, reverse) {
		samples = append(samples, batch...)
	}
	if reverse {
		slices.Reverse(samples)
	}
	return samples
}

func requireSameBits(t *testing.T, expected, actual []Sample) {
	t.Helper()
	require.Len(t, actual, len(expected))
	for i, s := range expected {
		if s.Timestamp != actual[i].Timestamp || math.Float64bits(s.Value) != math.Float64bits(actual[i].Value) {
			t.Fatalf("sample %d is %v, expected %v", i, actual[i], s)
		}
	}
}

var edgeValues = []float64{
	0, math.Copysign(0, -1), math.NaN(), math.Float64frombits(0xfff8_0000_dead_beef), math.Inf(1), math.Inf(-1), math.MaxFloat64,
	-math.MaxFloat64, math.SmallestNonzeroFloat64, -math.SmallestNonzeroFloat64, 1 << 53, 1<<53 - 1, 1 << 63, -(1 << 63), 1e-18, 0.30000000000000004,
}

var valueGenerators = []func(r *rand.Rand) float64{
	func(*rand.Rand) float64 { return 7.25 },
	func(r *rand.Rand) float64 { return float64(r.Int64() >> r.IntN(64)) },
	func(r *rand.Rand) float64 { return float64(r.IntN(20000)-10000) / 100 },
	func(r *rand.Rand) float64 { return float64(r.IntN(1000))/1000 + float64(r.IntN(1000))/10 },
	func(r *rand.Rand) float64 { return float64(r.Float32()) },
	func(r *rand.Rand) float64 { return r.NormFloat64() },
	func(r *rand.Rand) float64 { return math.Float64frombits(r.Uint64()) },
	func(r *rand.Rand) float64 { return edgeValues[r.IntN(len(edgeValues))] },
}

func TestSeries_IsLossless(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 2))
	for _, common := range valueGenerators {
		for _, rare := range valueGenerators {
			samples, timestamp, intervalBits := []Sample{{0, rare(r)}}, int64(0), r.IntN(53)
			for range 600 {
				generate := common
				if timestamp += 1 + r.Int64N(1<<intervalBits); r.IntN(10) == 0 {
					generate = rare
				}
				samples = append(samples, Sample{timestamp, generate(r)})
			}
			samples = append(samples, Sample{math.MaxInt64 - 1, 1}, Sample{math.MaxInt64, 2})
			requireSameBits(t, samples, collectRange(newSeries(samples), 0, math.MaxInt64, false))
		}
	}
}

func TestSeries_MatchesModel(t *testing.T) {
	testenv.SkipUnderRace(t)
	for seed := range uint64(len(valueGenerators)) {
		r, series, model := rand.New(rand.NewPCG(seed, 3)), new(Series), map[int64]float64{}
		put := func(timestamp int64) {
			model[timestamp] = valueGenerators[seed](r)
			series.Put(Sample{timestamp, model[timestamp]})
		}
		for step := range 400 {
			last, _ := series.Last()
			from := r.Int64N(last.Timestamp + 20)
			to := from + r.Int64N(1<<r.IntN(12))
			switch r.IntN(8) {
			case 0, 1:
				for i := range r.Int64N(100) {
					put(last.Timestamp + 1 + 3*i)
				}
			case 2:
				previousLength := len(model)
				maps.DeleteFunc(model, func(timestamp int64, _ float64) bool { return from <= timestamp && timestamp <= to })
				require.Equal(t, previousLength-len(model), series.Remove(from, to))
			case 3:
				series.TrimBlocks(from / 8)
				require.LessOrEqual(t, series.Count(0, from/8), 256+1)
				series.Remove(0, from/8-1)
				maps.DeleteFunc(model, func(timestamp int64, _ float64) bool { return timestamp < from/8 })
			case 4:
				*series = series.Clone()
			default:
				put(from)
			}
			require.Equal(t, len(model), series.Len())
			_, isExpected := model[to]
			_, isFound := series.Get(to)
			require.Equal(t, isExpected, isFound)
			if step%8 == 0 {
				var expected []Sample
				for _, timestamp := range slices.Sorted(maps.Keys(model)) {
					if from/2 <= timestamp && timestamp <= to {
						expected = append(expected, Sample{timestamp, model[timestamp]})
					}
				}
				requireSameBits(t, expected, collectRange(series, from/2, to, step%16 == 0))
				require.GreaterOrEqual(t, series.EstimateCount(from/2, to), len(expected))
				require.NoError(t, series.Validate())
			}
		}
	}
}

func TestSeries_RemoveMergesSparseBlocks(t *testing.T) {
	series := new(Series)
	for timestamp := range int64(10_000) {
		series.Put(Sample{timestamp, 1})
	}
	for timestamp := int64(0); timestamp < 10_000; timestamp += 100 {
		series.Remove(timestamp+1, timestamp+99)
	}
	require.Equal(t, 100, series.Len())
	require.LessOrEqual(t, series.SegmentCount(), 3)
}

func TestSeries_HeapBytesMatchesTheHeap(t *testing.T) {
	testenv.SkipUnderRace(t)
	r := rand.New(rand.NewPCG(1, 2))
	all, measured := heaptest.Measure(func() []Series {
		all := make([]Series, 1024)
		for i := range all {
			for timestamp := range int64(2 * i) {
				all[i].Put(Sample{timestamp, valueGenerators[i%len(valueGenerators)](r)})
			}
			all[i].TrimBlocks(int64(i / 2))
		}
		return all
	})
	reported := 24 * len(all)
	for i := range all {
		reported += all[i].HeapBytes()
	}
	require.InEpsilon(t, measured, reported, 0.03)
}

func TestSeries_CompressesNAB(t *testing.T) {
	testenv.SkipUnderRace(t)
	sampleCount, heapBytes := 0, 0
	for _, rows := range nab.Read(t, nabDirectory) {
		var samples []Sample
		for _, row := range rows {
			samples = append(samples, Sample(row))
		}
		series := newSeries(samples)
		requireSameBits(t, samples, collectRange(series, 0, math.MaxInt64, false))
		sampleCount, heapBytes = sampleCount+len(samples), heapBytes+series.HeapBytes()
	}
	t.Logf("%.3f bytes for each of %d samples", float64(heapBytes)/float64(sampleCount), sampleCount)
	require.Less(t, float64(heapBytes)/float64(sampleCount), 2.8)
}
