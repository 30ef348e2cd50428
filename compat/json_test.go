package compat_test

import (
	"testing"

	"github.com/redis/go-redis/v9"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestGoRedis_ParsesJSONReplies(t *testing.T) {
	runWithEachProtocol(t, func(t *testing.T, protocol int) {
		ctx, client := t.Context(), newEmbeddedServer(t).newGoRedisClient(t, redis.Options{Protocol: protocol})
		expect := func(expected any) func(any, error) {
			return func(actual any, err error) {
				t.Helper()
				require.NoError(t, err)
				assert.EqualValues(t, expected, actual)
			}
		}
		expect("OK")(client.JSONSet(ctx, "k", "$", map[string]any{"a": []int{1}, "b": true, "n": 1, "s": "x"}).Result())
		require.ErrorIs(t, client.JSONSetMode(ctx, "k", "$.n", 2, "NX").Err(), redis.Nil)
		expect("OK")(client.JSONMSet(ctx, "k", "$.n", 2, "other", "$", "[1]").Result())
		expect("OK")(client.JSONMerge(ctx, "k", "$", `{"o":{"x":1}}`).Result())
		expect([]int64{3})(client.JSONArrAppend(ctx, "k", "$.a", 2, 3).Result())
		expect([]int64{4})(client.JSONArrInsert(ctx, "k", "$.a", 0, `"first"`).Result())
		expect([]int64{2})(client.JSONArrIndex(ctx, "k", "$.a", 2).Result())
		expect([]int64{-1})(client.JSONArrIndexWithArgs(ctx, "k", "$.a", &redis.JSONArrIndexArgs{Start: 3}, 2).Result())
		expect([]string{"3"})(client.JSONArrPop(ctx, "k", "$.a", -1).Result())
		expect([]int64{3})(client.JSONArrTrim(ctx, "k", "$.a").Result())
		expect([]int64{2})(client.JSONArrTrimWithArgs(ctx, "k", "$.a", &redis.JSONArrTrimArgs{Start: 1, Stop: new(2)}).Result())
		expect([]int64{2})(client.JSONArrLen(ctx, "k", "$.a").Result())
		expect("[3.5]")(client.JSONNumIncrBy(ctx, "k", "$.n", 1.5).Result())
		expect([]*int64{new(int64(0))})(client.JSONToggle(ctx, "k", "$.b").Result())
		expect([]*int64{new(int64(2))})(client.JSONStrAppend(ctx, "k", "$.s", `"y"`).Result())
		expect([]*int64{new(int64(2)), nil})(client.JSONStrLen(ctx, "k", `$["s","n"]`).Result())
		expect([]*int64{new(int64(5))})(client.JSONObjLen(ctx, "k", "$").Result())
		expect([]any{[]any{"x"}})(client.JSONObjKeys(ctx, "k", "$.o").Result())
		expect(map[int][]any{2: {"array"}, 3: {[]any{"array"}}}[protocol])(client.JSONType(ctx, "k", "$.a").Result())
		expect(1)(client.JSONClear(ctx, "k", "$.o").Result())
		expect(`{"a":[1,2],"b":false,"n":3.5,"s":"xy","o":{}}`)(client.JSONGet(ctx, "k").Result())
		expect("[\n 3.5\n]")(client.JSONGetWithArgs(ctx, "k", &redis.JSONGetArgs{Indent: " ", Newline: "\n"}, "$.n").Result())
		expect([]any{"[]", "[1]", nil})(client.JSONMGet(ctx, "$[0]", "k", "other", "missing").Result())
		assert.Positive(t, client.JSONDebugMemory(ctx, "k", "").Val())
		expect(1)(client.JSONDel(ctx, "k", "$.a").Result())
		expect(1)(client.JSONForget(ctx, "k", "$").Result())
	})
}
