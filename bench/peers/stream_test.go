package peers

import (
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/redis/go-redis/v9"

	"github.com/minium/minium/bench/internal/abtest"
	"github.com/minium/minium/internal/redistest"
	"github.com/minium/minium/keyspace"
	"github.com/minium/minium/stream"
)

// BenchmarkStream times the Go API beside go-redis, pipelined to the Redis that
// MINIUM_REDIS names, on a Unix socket. An operation is one entry.
func BenchmarkStream(b *testing.B) {
	const entries, batch, key = 20_000, 100, "events"
	ctx := b.Context()
	candidate := abtest.Must(keyspace.New(keyspace.Options{})).Stream(key)
	baseline := redis.NewClient(&redis.Options{Network: "unix", Addr: redistest.Start(b, redistest.Redis).Socket})
	defer baseline.Close()

	addToCandidate := func() {
		for range entries {
			abtest.Must(candidate.Add("field", "m0000001"))
		}
	}
	addToBaseline := func() {
		args := &redis.XAddArgs{Stream: key, Values: []string{"field", "m0000001"}}
		for range entries / batch {
			abtest.Must(baseline.Pipelined(ctx, func(p redis.Pipeliner) error {
				for range batch {
					p.XAdd(ctx, args)
				}
				return nil
			}))
		}
	}
	addToCandidate()
	addToBaseline()

	b.Run("Range_of_100", func(b *testing.B) {
		const perPipeline = 10
		candidateEntries, baselineEntries := abtest.Must(candidate.Range(stream.Range{})), abtest.Must(baseline.XRange(ctx, key, "-", "+").Result())
		starts := rand.New(rand.NewPCG(1, 2)).Perm(entries - batch)[:entries/batch]
		abtest.Run(b, entries, func() {
			for _, i := range starts {
				abtest.Must(candidate.Range(stream.Range{}.From(candidateEntries[i].ID).Limit(batch)))
			}
		}, func() {
			for pipelineStarts := range slices.Chunk(starts, perPipeline) {
				abtest.Must(baseline.Pipelined(ctx, func(p redis.Pipeliner) error {
					for _, i := range pipelineStarts {
						p.XRangeN(ctx, key, baselineEntries[i].ID, "+", batch)
					}
					return nil
				}))
			}
		})
	})

	b.Run("Read_and_acknowledge_by_100", func(b *testing.B) {
		group := candidate.Group("g")
		abtest.Run(b, entries, func() {
			abtest.Must(group.Create(stream.Start{}))
			var ids []stream.ID
			for range entries / batch {
				ids = ids[:0]
				for _, m := range abtest.Must(group.Read("c", stream.ReadOptions{Count: batch})) {
					ids = append(ids, m.ID)
				}
				abtest.Must(group.Ack(ids...))
			}
			abtest.Must(group.Destroy())
		}, func() {
			abtest.Must(baseline.XGroupCreate(ctx, key, "g", "0").Result())
			args := &redis.XReadGroupArgs{Group: "g", Consumer: "c", Streams: []string{key, ">"}, Count: batch, Block: -1}
			p := baseline.Pipeline() // each acknowledgement travels with the next read
			for range entries / batch {
				read := p.XReadGroup(ctx, args)
				abtest.Must(p.Exec(ctx))
				ids := make([]string, 0, batch)
				for _, m := range read.Val()[0].Messages {
					ids = append(ids, m.ID)
				}
				p.XAck(ctx, key, "g", ids...)
			}
			p.XGroupDestroy(ctx, key, "g")
			abtest.Must(p.Exec(ctx))
		})
	})

	b.Run("Add", func(b *testing.B) { abtest.Run(b, entries, addToCandidate, addToBaseline) })
}
