package peers

import (
	"encoding/binary"
	"errors"
	"io/fs"
	"slices"
	"strconv"
	"testing"
	"time"

	"github.com/redis/go-redis/v9"

	"github.com/minium/minium/bench/internal/abtest"
	"github.com/minium/minium/internal/dataset"
	"github.com/minium/minium/internal/heaptest"
	"github.com/minium/minium/keyspace"
	"github.com/minium/minium/object"
)

// A vectorData is the input of a benchmark. With -short it is cut to shortVectorCount.
type vectorData struct {
	name string
	load func(b *testing.B) [][]float32
}

const shortVectorCount = 400

var siftVectors = vectorData{"sift_5k", func(b *testing.B) [][]float32 {
	vectors, err := dataset.ReadSIFT("../../../shared/data/sift/sift-dataset-5k.tsv")
	if errors.Is(err, fs.ErrNotExist) {
		b.Skip(err)
	}
	return abtest.Must(vectors, err)[:limitVectorCount(len(vectors))]
}}

func limitVectorCount(count int) int {
	if testing.Short() {
		return shortVectorCount
	}
	return count
}

func newClusteredData(count, dimensions int) vectorData {
	const clusterSize = 500
	return vectorData{"clustered_" + strconv.Itoa(count/1000) + "k_of_" + strconv.Itoa(dimensions), func(*testing.B) [][]float32 {
		return dataset.ClusteredVectors(limitVectorCount(count), dimensions, count/clusterSize)
	}}
}

// A vectorSetPair gets the same vectors in a keyspace and in Redis, each named by its index.
type vectorSetPair struct {
	set      keyspace.VectorSet
	baseline redisBaseline
	vectors  [][]float32
	ef       int
}

func encodeVector(vector []float32) []byte {
	return abtest.Must(binary.Append(nil, binary.LittleEndian, vector))
}

func (p vectorSetPair) addLocal(start, end int) time.Duration {
	return abtest.Time(func() {
		for i := start; i < end; i++ {
			abtest.Must(p.set.AddWith(strconv.Itoa(i), p.vectors[i], object.VectorAddOptions{EF: p.ef}))
		}
	})
}

func (p vectorSetPair) addRemote(start, end int) time.Duration {
	return p.baseline.measureServerTimeEach(end-start, func(i int) []any {
		return []any{"VADD", "v", "FP32", encodeVector(p.vectors[start+i]), start + i, "EF", p.ef}
	})
}

func (p vectorSetPair) remove(start, end int) {
	p.baseline.sendPipelined(end-start, func(i int) []any {
		abtest.Must(p.set.Remove(strconv.Itoa(start + i)))
		return []any{"VREM", "v", start + i}
	})
}

// reportRecall reports each side's recall@10 against the exact neighbors among the first
// length vectors, so it counts the error of quantization too.
func (p vectorSetPair) reportRecall(b *testing.B, length int, queries [][]float32) {
	var localCount, remoteCount float64
	for _, query := range queries {
		local := abtest.Must(p.set.Search(query, object.VectorSearch{}))
		remote := abtest.Must(p.baseline.VSim(b.Context(), "v", &redis.VectorFP32{Val: encodeVector(query)}).Result())
		for _, index := range dataset.FindNearest(p.vectors[:length], query, object.DefaultVectorCount) {
			if slices.ContainsFunc(local, func(match object.VectorMatch) bool { return match.Element == strconv.Itoa(index) }) {
				localCount++
			}
			if slices.Contains(remote, strconv.Itoa(index)) {
				remoteCount++
			}
		}
	}
	b.ReportMetric(localCount/float64(object.DefaultVectorCount*len(queries)), "recall")
	b.ReportMetric(remoteCount/float64(object.DefaultVectorCount*len(queries)), "peer-recall")
}

// BenchmarkVectorSet has Redis's own time for the command as the peer, with the default
// options on both sides. The last vectors of the data are the queries, and those that VADD adds.
func BenchmarkVectorSet(b *testing.B) {
	for _, data := range []vectorData{siftVectors, newClusteredData(5000, 128), newClusteredData(5000, 768)} {
		b.Run(data.name, func(b *testing.B) {
			db, baseline := startKeyspaceAndRedis(b)
			p := vectorSetPair{db.VectorSet("v"), baseline, data.load(b), object.DefaultVectorAddEF}
			length := len(p.vectors) - shortCommandCallCount
			queries := p.vectors[length:]
			p.addLocal(0, length)
			p.addRemote(0, length)
			b.Run("VSIM", func(b *testing.B) {
				abtest.RunTimed(b, len(queries),
					func() time.Duration {
						return abtest.Time(func() {
							for _, query := range queries {
								abtest.Must(p.set.Search(query, object.VectorSearch{}))
							}
						})
					},
					func() time.Duration { // without NOTHREAD, the statistics would omit the search
						return baseline.measureServerTimeEach(len(queries), func(i int) []any { return []any{"VSIM", "v", "FP32", encodeVector(queries[i]), "NOTHREAD"} })
					})
				p.reportRecall(b, length, queries)
			})
			b.Run("VADD", func(b *testing.B) {
				abtest.RunTimed(b, len(queries),
					func() time.Duration { return p.addLocal(length, len(p.vectors)) },
					func() time.Duration {
						defer p.remove(length, len(p.vectors))
						return p.addRemote(length, len(p.vectors))
					})
			})
			b.Run("recall_after_replacing_half", func(b *testing.B) {
				p.remove(0, length/2)
				p.addLocal(0, length/2)
				p.addRemote(0, length/2)
				abtest.Once(b)
				p.reportRecall(b, length, queries)
			})
		})
	}
}

// BenchmarkVectorSetMemory reports the bytes for each vector of 128 dimensions. EF is low on
// both sides to save time: both allocate every link slot, used or not.
func BenchmarkVectorSetMemory(b *testing.B) {
	const ef = 10
	for _, data := range []vectorData{siftVectors, newClusteredData(100_000, 128)} {
		b.Run(data.name, func(b *testing.B) {
			abtest.Once(b)
			db, baseline := startKeyspaceAndRedis(b)
			p := vectorSetPair{db.VectorSet("v"), baseline, data.load(b), ef}
			readUsedMemory := func() int {
				return abtest.Must(strconv.Atoi(abtest.Must(baseline.InfoMap(b.Context(), "memory").Result())["Memory"]["used_memory_dataset"]))
			}
			_, localBytes := heaptest.Measure(func() time.Duration { return p.addLocal(0, len(p.vectors)) })
			before := readUsedMemory()
			p.addRemote(0, len(p.vectors))
			remoteBytes := readUsedMemory() - before
			b.ReportMetric(float64(localBytes)/float64(len(p.vectors)), "B/vector")
			b.ReportMetric(float64(remoteBytes)/float64(len(p.vectors)), "peer-B/vector")
		})
	}
}
