package peers

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/alicebob/miniredis/v2"
	"github.com/redis/go-redis/v9"

	"github.com/minium/minium/bench/internal/abtest"
	"github.com/minium/minium/internal/heaptest"
	"github.com/minium/minium/internal/redistest"
	"github.com/minium/minium/keyspace"
	"github.com/minium/minium/resp"
)

// BenchmarkGoRedis times go-redis over Dial beside go-redis to Redis on a Unix socket.
func BenchmarkGoRedis(b *testing.B) {
	compareClients(b, &redis.Options{Network: "unix", Addr: redistest.Start(b, redistest.Redis).Socket})
}

// BenchmarkGoRedisBesideMiniredis has miniredis, on loopback TCP, as the peer.
func BenchmarkGoRedisBesideMiniredis(b *testing.B) {
	compareClients(b, &redis.Options{Addr: miniredis.RunT(b).Addr()})
}

func compareClients(b *testing.B, baselineOptions *redis.Options) {
	const commands, pipelineLen = 2000, 100
	ctx, value := b.Context(), strings.Repeat("v", 32)
	candidate := redis.NewClient(&redis.Options{Dialer: resp.NewServer(abtest.Must(keyspace.New(keyspace.Options{}))).Dial})
	defer candidate.Close()
	baseline := redis.NewClient(baselineOptions)
	defer baseline.Close()

	keys := heaptest.Members(10_000)
	for _, client := range []*redis.Client{candidate, baseline} {
		abtest.Must(client.Pipelined(ctx, func(p redis.Pipeliner) error {
			for _, key := range keys {
				p.Set(ctx, key, value, 0)
			}
			return nil
		}))
	}

	for _, work := range []struct {
		name string
		send func(to redis.Cmdable, key string) redis.Cmder
	}{
		{"GET", func(to redis.Cmdable, key string) redis.Cmder { return to.Get(ctx, key) }},
		{"SET", func(to redis.Cmdable, key string) redis.Cmder { return to.Set(ctx, key, value, 0) }},
		{"HSET", func(to redis.Cmdable, key string) redis.Cmder { return to.HSet(ctx, "hash", key, value) }},
		{"ZINCRBY", func(to redis.Cmdable, key string) redis.Cmder { return to.ZIncrBy(ctx, "board", 1, key) }},
	} {
		b.Run(work.name+"/single", func(b *testing.B) {
			queries := abtest.Queries(keys, commands)
			round := func(client *redis.Client) func() {
				return func() {
					for _, key := range queries {
						abtest.Must(key, work.send(client, key).Err())
					}
				}
			}
			abtest.Run(b, len(queries), round(candidate), round(baseline))
		})
		b.Run(fmt.Sprint(work.name, "/pipeline_of_", pipelineLen), func(b *testing.B) {
			queries := abtest.Queries(keys, 5*commands)
			round := func(client *redis.Client) func() {
				return func() {
					for batch := range slices.Chunk(queries, pipelineLen) {
						pipeline := client.Pipeline()
						for _, key := range batch {
							work.send(pipeline, key)
						}
						abtest.Must(pipeline.Exec(ctx))
					}
				}
			}
			abtest.Run(b, len(queries), round(candidate), round(baseline))
		})
	}
}
