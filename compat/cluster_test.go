package compat_test

import (
	"context"
	"fmt"
	"testing"
	"time"

	"github.com/redis/go-redis/v9"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/minium/minium/internal/redistest"
)

// serveUser runs a service's commands for one user, whose keys share a hash tag, and
// returns each command with its reply.
func serveUser(ctx context.Context, client redis.UniversalClient, userID int) (transcript []string) {
	formatKey := func(name string) string { return fmt.Sprintf("{user:%d}:%s", userID, name) }
	profile, balance, cart, orders := formatKey("profile"), formatKey("balance"), formatKey("cart"), formatKey("orders")
	likes, follows, inbox := formatKey("likes"), formatKey("follows"), formatKey("inbox")
	deadline := time.Date(2100, 1, 1, 0, 0, 0, 0, time.UTC)
	record := func(commands ...redis.Cmder) {
		for _, command := range commands {
			transcript = append(transcript, command.String())
		}
	}
	record(
		client.HSet(ctx, profile, "name", "Ann", "token", userID),
		client.HExpireAt(ctx, profile, deadline, "token"),
		client.HExpireTime(ctx, profile, "name", "token"),
		client.SetNX(ctx, balance, 100, time.Hour),
		client.ExpireAt(ctx, balance, deadline),
		client.RPush(ctx, cart, "book", "pen"),
		client.SAdd(ctx, likes, 1, 2, userID),
		client.SAdd(ctx, follows, 2, 3),
		client.SInter(ctx, likes, follows),
		client.ZIncrBy(ctx, "ranking", float64(userID), profile),
		client.PFAdd(ctx, "visitors", userID),
		client.XGroupCreateMkStream(ctx, inbox, "readers", "0"),
		client.XAdd(ctx, &redis.XAddArgs{Stream: inbox, ID: "1-1", Values: []string{"text", "hello"}}),
		client.XReadGroup(ctx, &redis.XReadGroupArgs{Group: "readers", Consumer: "web", Streams: []string{inbox, ">"}, Block: -1}),
		client.XAck(ctx, inbox, "readers", "1-1"),
	)
	err := client.Watch(ctx, func(tx *redis.Tx) error {
		record(tx.Get(ctx, balance))
		commands, err := tx.TxPipelined(ctx, func(pipeline redis.Pipeliner) error {
			pipeline.DecrBy(ctx, balance, 30)
			pipeline.LMove(ctx, cart, orders, "LEFT", "RIGHT")
			return nil
		})
		record(commands...)
		return err
	}, balance, cart)
	record(redis.NewStatusResult("transaction", err), client.BLPop(ctx, time.Minute, orders, cart))

	commands, err := client.Pipelined(ctx, func(pipeline redis.Pipeliner) error { // a pipeline may span slots
		pipeline.ExpireTime(ctx, balance)
		pipeline.ZRevRangeWithScores(ctx, "ranking", 0, 2)
		pipeline.PFCount(ctx, "visitors")
		return nil
	})
	record(append(commands, redis.NewStatusResult("pipeline", err))...)
	return transcript
}

func TestValkeyCluster_RunsTheSameClientCode(t *testing.T) {
	ctx, nodes := t.Context(), redistest.StartCluster(t, redistest.Valkey, 3)
	local := redis.NewUniversalClient(&redis.UniversalOptions{Dialer: newEmbeddedServer(t).Dial})
	defer local.Close()
	cluster := redis.NewUniversalClient(&redis.UniversalOptions{Addrs: []string{nodes[0].Address}, IsClusterMode: true})
	defer cluster.Close()

	for userID := range 20 {
		transcript := serveUser(ctx, local, userID)
		require.Equal(t, transcript, serveUser(ctx, cluster, userID))
		require.Contains(t, transcript, fmt.Sprintf("blpop {user:%d}:orders {user:%[1]d}:cart 60: [{user:%[1]d}:orders book]", userID))
	}

	t.Run("KEYS concerns one node", func(t *testing.T) {
		var clusterKeys []string
		for _, node := range nodes {
			keys := openGoRedis(t, redis.Options{Addr: node.Address}).Keys(ctx, "*").Val()
			assert.NotEmpty(t, keys)
			clusterKeys = append(clusterKeys, keys...)
		}
		assert.ElementsMatch(t, local.Keys(ctx, "*").Val(), clusterKeys)
	})
	t.Run("only the cluster refuses keys in different slots", func(t *testing.T) {
		keys := []string{"{user:1}:likes", "{user:2}:likes"}
		assert.NoError(t, local.SInter(ctx, keys...).Err())
		assert.ErrorContains(t, cluster.SInter(ctx, keys...).Err(), "CROSSSLOT")
	})
}
