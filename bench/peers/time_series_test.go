package peers

import (
	"runtime"
	"strconv"
	"testing"

	"github.com/prometheus/prometheus/tsdb/chunkenc"

	"github.com/minium/minium/bench/internal/abtest"
	"github.com/minium/minium/internal/heaptest"
	"github.com/minium/minium/internal/timeseries/nab"
	"github.com/minium/minium/keyspace"
	"github.com/minium/minium/object"
)

// xorChunkLength is the number of samples at which Prometheus starts a new chunk.
const xorChunkLength = 120

func buildXORChunks(data [][]nab.Row) (chunks []chunkenc.Chunk) {
	for _, rows := range data {
		var appender chunkenc.Appender
		for i, row := range rows {
			if i%xorChunkLength == 0 {
				chunks = append(chunks, chunkenc.NewXORChunk())
				appender = abtest.Must(chunks[len(chunks)-1].Appender())
			}
			appender.Append(0, row.Timestamp, row.Value)
		}
	}
	return chunks
}

func buildTimeSeries(data [][]nab.Row) []object.TimeSeries {
	all := make([]object.TimeSeries, len(data))
	for i, rows := range data {
		for _, row := range rows {
			abtest.Must(all[i].Add(row.Timestamp, row.Value))
		}
	}
	return all
}

func BenchmarkTimeSeries(b *testing.B) {
	data, sampleCount := nab.Read(b, "../../../shared/data/nab"), 0
	for _, rows := range data {
		sampleCount += len(rows)
	}
	b.Run("Append", func(b *testing.B) {
		abtest.Run(b, sampleCount, func() { buildTimeSeries(data) }, func() { buildXORChunks(data) })
	})
	b.Run("Scan", func(b *testing.B) {
		all, chunks := buildTimeSeries(data), buildXORChunks(data)
		var sum, peerSum float64
		abtest.Run(b, sampleCount, func() {
			for i := range all {
				for timestamp, value := range all[i].All() {
					sum += float64(timestamp&1) + value
				}
			}
		}, func() {
			var iterator chunkenc.Iterator
			for _, chunk := range chunks {
				for iterator = chunk.Iterator(iterator); iterator.Next() == chunkenc.ValFloat; {
					timestamp, value := iterator.At()
					peerSum += float64(timestamp&1) + value
				}
			}
		})
		if sum != peerSum {
			b.Fatalf("the sum is %v, and the peer's %v", sum, peerSum)
		}
	})
	b.Run("Memory", func(b *testing.B) {
		abtest.Once(b)
		_, bytes := heaptest.Measure(func() []object.TimeSeries { return buildTimeSeries(data) })
		_, peerBytes := heaptest.Measure(func() []chunkenc.Chunk {
			chunks := buildXORChunks(data)
			for _, chunk := range chunks {
				chunk.Compact()
			}
			return chunks
		})
		runtime.KeepAlive(data)
		b.ReportMetric(float64(bytes)/float64(sampleCount), "B/sample")
		b.ReportMetric(float64(peerBytes)/float64(sampleCount), "peer-B/sample")
	})
}

func BenchmarkTimeSeriesOfOneSample(b *testing.B) {
	const seriesCount = 100_000
	abtest.Once(b)
	_, bytes := heaptest.Measure(func() *keyspace.DB {
		db := abtest.Must(keyspace.New(keyspace.Options{}))
		for i := range seriesCount {
			abtest.Must(db.TimeSeries("sensor:"+strconv.Itoa(i)).Add(1_700_000_000_000, 20.5))
		}
		return db
	})
	b.ReportMetric(float64(bytes)/seriesCount, "B/key")
}
