package compat_test

import (
	"context"
	"fmt"
	"path/filepath"
	"slices"
	"strconv"
	"testing"

	"github.com/redis/go-redis/v9"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/minium/minium/internal/dataset"
	"github.com/minium/minium/internal/redistest"
	"github.com/minium/minium/rdb"
)

func formatVector(vector []float32) []string {
	args := []string{"VALUES", strconv.Itoa(len(vector))}
	for _, component := range vector {
		args = append(args, fmt.Sprint(component))
	}
	return args
}

// storeVectorSets stores each quantization, with a projection and with attributes.
func (e endpoint) storeVectorSets() {
	for i, vector := range dataset.ClusteredVectors(12, 70, 2) {
		args := append(formatVector(vector), "e"+strconv.Itoa(i))
		e.run(slices.Concat([]string{"VADD", "vectors:q8"}, args, []string{"M", "8"})...)
		e.run(slices.Concat([]string{"VADD", "vectors:bin"}, args, []string{"BIN"})...)
		e.run(slices.Concat([]string{"VADD", "vectors:reduced", "REDUCE", "5"}, args, []string{"NOQUANT"})...)
	}
	e.run("VSETATTR", "vectors:q8", "e1", `{"n":1}`)
}

// dumpVectorSet omits the graph, because a load may drop links past the limit.
func (e endpoint) dumpVectorSet(key string) (state []string) {
	info := e.run("VINFO", key)
	for _, field := range []string{"quant-type", "hnsw-m", "vector-dim", "projection-input-dim", "size", "max-level", "attributes-count"} {
		state = append(state, info.Field(field).Text)
	}
	for _, element := range e.run("VRANGE", key, "-", "+").Texts() {
		state = append(state, element, e.run("VEMB", key, element, "RAW").String(), e.run("VGETATTR", key, element).String())
	}
	return state
}

// Each side must be able to search and edit the graph that the other built.
func TestVectorSet_GraphMovesBothWays(t *testing.T) {
	const count = 300
	vectors := dataset.ClusteredVectors(3*count, 12, 4)
	replaceVectors := func(e endpoint, round int) {
		for i, vector := range vectors[round*count:][:count] {
			if round == 0 || i%2 == round%2 {
				e.run("VREM", "v", strconv.Itoa(i))
				e.run(slices.Concat([]string{"VADD", "v", "REDUCE", "8"}, formatVector(vector), []string{strconv.Itoa(i), "M", "8", "EF", "40"})...)
			}
		}
	}
	requireRecall := func(e, other endpoint) {
		foundCount := 0
		for _, vector := range vectors[:20] {
			search := slices.Concat([]string{"VSIM", "v"}, formatVector(vector), []string{"EF", "60"})
			expected := other.run(append(search, "TRUTH")...).Texts()
			for _, element := range e.run(search...).Texts() {
				if slices.Contains(expected, element) {
					foundCount++
				}
			}
		}
		require.Greater(t, foundCount, 170, "of 200")
	}

	peer := snapshotPeers["Redis 8.8"]
	remote, server := peer.start(t, "")
	replaceVectors(remote, 0)
	remote.run("SAVE")
	db := loadDump(t, filepath.Join(server.Dir, "dump.rdb"), rdb.LoadOptions{})
	local := newEndpoint(t, db)
	requireRecall(local, remote)

	replaceVectors(local, 1)
	require.NoError(t, db.Validate())
	path, _ := saveDump(t, db, 0)
	remote, _ = peer.start(t, path)
	requireSameKeys(remote, local)
	requireRecall(remote, local)

	replaceVectors(remote, 2)
	replaceVectors(local, 2)
	requireRecall(remote, local)
}

func runVectorSetCommands(ctx context.Context, c *redis.Client) []redis.Cmder {
	east, north, west := &redis.VectorValues{Val: []float64{2, 0}}, &redis.VectorValues{Val: []float64{0, 1}}, &redis.VectorFP32{Val: []byte{0, 0, 0x80, 0xbf, 0, 0, 0, 0}}
	options, search := &redis.VAddArgs{NoQuant: true, M: 8, EF: 50, SetAttr: `{"n":1}`}, &redis.VSimArgs{Count: 2, EF: 20, Filter: ".n > 0", FilterEF: 50, Epsilon: 0.9}
	return []redis.Cmder{
		c.VAdd(ctx, "one", "a", east), c.VRandMember(ctx, "one"), c.VRandMemberCount(ctx, "one", -2), c.VEmb(ctx, "one", "a", true),
		c.VAddWithArgs(ctx, "v", "east", east, options), c.VAddWithArgs(ctx, "v", "north", north, options), c.VAddWithArgs(ctx, "v", "west", west, options),
		c.VCard(ctx, "v"), c.VDim(ctx, "v"), c.VEmb(ctx, "v", "east", false), c.VIsMember(ctx, "v", "west"), c.VRange(ctx, "v", "(east", "+", 5),
		c.VSetAttr(ctx, "v", "north", map[string]int{"n": 2}), c.VGetAttr(ctx, "v", "north"), c.VClearAttributes(ctx, "v", "west"),
		c.VSim(ctx, "v", east), c.VSimWithScores(ctx, "v", &redis.VectorRef{Name: "east"}), c.VSimWithArgs(ctx, "v", east, search),
		c.VSimWithArgsWithScores(ctx, "v", east, search), c.VSimWithArgsWithAttribs(ctx, "v", east, search),
		c.VSimWithArgsWithScoresWithAttribs(ctx, "v", east, search), c.VRem(ctx, "v", "west"),
	}
}

func TestGoRedis_ParsesVectorSetReplies(t *testing.T) {
	runWithEachProtocol(t, func(t *testing.T, protocol int) {
		ctx, client := t.Context(), newEmbeddedServer(t).newGoRedisClient(t, redis.Options{Protocol: protocol})
		local := runVectorSetCommands(ctx, client)
		for _, call := range local {
			assert.NoError(t, call.Err(), call.Name())
		}
		assert.EqualValues(t, 2, client.VInfo(ctx, "v").Val()["size"])
		assert.Contains(t, client.VLinks(ctx, "v", "east").Val(), []string{"north"})
		assert.Contains(t, client.VLinksWithScores(ctx, "v", "east").Val(), []redis.VectorScore{{Name: "north", Score: 0.5}})
		t.Run("as from Redis", func(t *testing.T) {
			client := openGoRedis(t, redis.Options{Network: "unix", Addr: redistest.Start(t, redistest.Redis).Socket, Protocol: protocol})
			for i, call := range runVectorSetCommands(ctx, client) {
				assert.Equal(t, call, local[i])
			}
		})
	})
}
