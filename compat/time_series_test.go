package compat_test

import (
	"testing"

	"github.com/redis/go-redis/v9"
	"github.com/stretchr/testify/require"
)

func getResult[T any](t *testing.T, command interface{ Result() (T, error) }) T {
	t.Helper()
	result, err := command.Result()
	require.NoError(t, err)
	return result
}

func TestGoRedis_TimeSeriesMethods(t *testing.T) {
	runWithEachProtocol(t, func(t *testing.T, protocol int) {
		ctx, c := t.Context(), newEmbeddedServer(t).newGoRedisClient(t, redis.Options{Protocol: protocol})
		labels := map[string]string{"zone": "east"}
		getResult(t, c.TSCreateWithArgs(ctx, "raw", &redis.TSOptions{
			Retention: 1000, ChunkSize: 128, Encoding: "COMPRESSED", DuplicatePolicy: "LAST", IgnoreMaxTimeDiff: 1, IgnoreMaxValDiff: 0.5, Labels: labels,
		}))
		getResult(t, c.TSCreate(ctx, "total"))
		getResult(t, c.TSAlter(ctx, "total", &redis.TSAlterOptions{Labels: labels}))
		getResult(t, c.TSCreateRuleWithArgs(ctx, "raw", "total", redis.Sum, 10, &redis.TSCreateRuleOptions{}))

		require.EqualValues(t, 1, getResult(t, c.TSAdd(ctx, "raw", 1, 0.5)))
		require.Equal(t, []int64{5, 12}, getResult(t, c.TSMAdd(ctx, [][]any{{"raw", 5, 2}, {"raw", 12, 4}})))
		require.EqualValues(t, 15, getResult(t, c.TSIncrByWithArgs(ctx, "raw", 3, &redis.TSIncrDecrOptions{Timestamp: 15})))
		require.Positive(t, getResult(t, c.TSDecrBy(ctx, "counter", 1)))

		type samples = []redis.TSTimestampValue
		require.Equal(t, redis.TSTimestampValue{Timestamp: 10, Value: 11}, getResult(t, c.TSGetWithArgs(ctx, "total", &redis.TSGetOptions{Latest: true})))
		require.Equal(t, samples{{Timestamp: 1, Value: 0.5}, {Timestamp: 5, Value: 2}}, getResult(t, c.TSRange(ctx, "raw", 0, 10)))
		require.Equal(t, samples{{Timestamp: 20, Value: 5.5}}, getResult(t, c.TSRevRangeWithArgs(ctx, "raw", 0, 100, &redis.TSRevRangeOptions{
			FilterByTS: []int{5, 12, 15}, FilterByValue: []int{0, 10}, Count: 1, Align: "start", Aggregators: []redis.Aggregator{redis.Avg}, BucketDuration: 10, BucketTimestamp: "+", Empty: true,
		})))

		filters := []string{"zone=east"}
		require.Equal(t, []string{"raw", "total"}, getResult(t, c.TSQueryIndex(ctx, filters)))
		require.Contains(t, getResult(t, c.TSMGetWithArgs(ctx, filters, &redis.TSMGetOptions{WithLabels: true})), "total")
		require.Len(t, getResult(t, c.TSMRevRange(ctx, 0, 100, filters)), 2)
		require.Contains(t, getResult(t, c.TSMRangeWithArgs(ctx, 0, 100, filters, &redis.TSMRangeOptions{
			SelectedLabels: []any{"zone"}, Aggregators: []redis.Aggregator{redis.Max}, BucketDuration: 10, GroupByLabel: "zone", Reducer: "sum",
		})), "zone=east")

		info := getResult(t, c.TSInfoWithArgs(ctx, "raw", &redis.TSInfoOptions{Debug: true}))
		require.EqualValues(t, 4, info["totalSamples"])
		require.Equal(t, "last", info["duplicatePolicy"])
		require.Len(t, info["rules"], 1)
		require.Len(t, info["Chunks"], 1)
		require.Equal(t, "raw", getResult(t, c.TSInfo(ctx, "total"))["sourceKey"])

		require.EqualValues(t, 1, getResult(t, c.TSDel(ctx, "raw", 0, 1)))
		getResult(t, c.TSDeleteRule(ctx, "raw", "total"))
		require.Equal(t, redis.TSTimestampValue{Value: 2}, getResult(t, c.TSGet(ctx, "total")))
	})
}
