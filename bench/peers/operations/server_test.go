package operations

import (
	"testing"

	"github.com/redis/go-redis/v9"

	"github.com/minium/minium/keyspace"
	"github.com/minium/minium/object"
)

const (
	readScript = `return redis.call('GET', KEYS[1])`
	// limiterScript is a fixed-window rate limiter.
	limiterScript = `local count = redis.call('INCR', KEYS[1])
		if count == 1 then redis.call('PEXPIRE', KEYS[1], 60000) end
		return count <= 100 and 1 or 0`
)

var readScriptDigest, limiterScriptDigest = redis.NewScript(readScript).Hash(), redis.NewScript(limiterScript).Hash()

func BenchmarkServer(b *testing.B) { newServerSuite().run(b) }

// newServerSuite has scripts and pub/sub, on a keyspace of strings. Only package resp has them, so the
// rows compare the times through go-redis.
func newServerSuite() *typeSuite[*object.String, keyspace.Str] {
	newCommandRow := func(command string) row[*object.String, keyspace.Str] { return newRow(stringOp{command: command}) }
	suite := newStringSuite()
	suite.plan, suite.prepareClient = plan{1000: {uuids}}, loadScriptsAndSubscribe
	suite.rows = []row[*object.String, keyspace.Str]{
		newCommandRow("EVAL script 1 key"),
		newCommandRow("EVAL_RO script 1 key"),
		newCommandRow("EVALSHA digest 1 key"),
		newCommandRow("EVALSHA_RO digest 1 key"),
		newCommandRow("EVALSHA limiter 1 dest").withTeardown(deleteDest[*object.String, keyspace.Str]()),
		newCommandRow("SCRIPT LOAD script"),
		newCommandRow("SCRIPT EXISTS digest"),
		newCommandRow("PUBSUB CHANNELS"),
		newCommandRow("PUBSUB NUMPAT"),
		newCommandRow("PUBSUB NUMSUB subscribed"),
		newCommandRow("PUBSUB SHARDCHANNELS"),
		newCommandRow("PUBSUB SHARDNUMSUB subscribed"),
		newCommandRow("PUBLISH unsubscribed value"),
		newCommandRow("PUBLISH subscribed value"),
		newCommandRow("SPUBLISH subscribed value"),
	}
	return suite
}

// loadScriptsAndSubscribe gives the channel and the shard channel "subscribed" one subscriber. A goroutine
// discards its messages.
func loadScriptsAndSubscribe(b *testing.B, c client) {
	ctx := b.Context()
	must(c.ScriptLoad(ctx, readScript).Err())
	must(c.ScriptLoad(ctx, limiterScript).Err())
	for _, subscription := range []*redis.PubSub{c.Subscribe(ctx, "subscribed"), c.SSubscribe(ctx, "subscribed")} {
		must2(subscription.Receive(ctx))
		b.Cleanup(func() { subscription.Close() })
		go func() {
			for err := error(nil); err == nil; {
				_, err = subscription.Receive(ctx)
			}
		}()
	}
}
