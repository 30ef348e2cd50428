package resp

import (
	"os"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/minium/minium/keyspace"
)

func TestBlockingCommands(t *testing.T) {
	for _, c := range []struct{ command, wake, reply string }{
		{"BLPOP x k 1.5", "RPUSH k a b", `["k", "a"]`},
		{"BRPOP k 1.5", "RPUSH k a b", `["k", "b"]`},
		{"BLMPOP 1.5 2 x k RIGHT COUNT 5", "RPUSH k a b", `["k", ["b", "a"]]`},
		{"BLMOVE k to LEFT RIGHT 1.5", "RPUSH k a b", `"a"`},
		{"BRPOPLPUSH k to 1.5", "RPUSH k a b", `"b"`},
		{"BZPOPMIN x k 1.5", "ZADD k 1 a 2 b", `["k", "a", "1"]`},
		{"BZPOPMAX k 1.5", "ZADD k 1 a 2 b", `["k", "b", "2"]`},
		{"BZMPOP 1.5 1 k MAX COUNT 5", "ZADD k 1 a 2 b", `["k", [["b", "2"], ["a", "1"]]]`},
	} {
		synctest.Test(t, func(t *testing.T) {
			s, start := newServer(t, keyspace.Options{}), time.Now()
			waiter, other := newClient(t, s), newClient(t, s)
			waiter.expect(c.command + " => null")
			assert.Equal(t, 1500*time.Millisecond, time.Since(start), c.command)
			waiter.expect("MULTI => \"OK\"\n" + c.command + " => \"QUEUED\"\nEXEC => [null]")

			waiter.send(c.command)
			assert.Contains(t, other.do("INFO clients"), `blocked_clients:1\r`)
			other.do(c.wake)
			assert.Equal(t, c.reply, waiter.readReply())

			other.do("FLUSHALL")
			other.do(c.wake)
			waiter.expect(c.command + " => " + c.reply)
			assert.Equal(t, 1500*time.Millisecond, time.Since(start), c.command)
		})
	}
}

func TestBlockingCommands_ServeClientsInArrivalOrder(t *testing.T) {
	for range 100 {
		s := newServer(t, keyspace.Options{})
		first, disconnecting, second := newClient(t, s), newClient(t, s), newClient(t, s)
		first.expect("BLPOP k 0\nECHO behind")
		disconnecting.expect("BLPOP k 0\nDEL k")
		second.send("BLPOP k 0")
		disconnecting.Close()
		newClient(t, s).expect(`
			RPUSH k a b c => 3
			LRANGE k 0 -1 => ["c"]`)
		assert.Equal(t, `["k", "a"], "behind"`, first.readElements(2))
		assert.Equal(t, `["k", "b"]`, second.readReply())
	}
}

func TestBlockingCommands_ParseTheTimeout(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		c, start := newClient(t, newServer(t, keyspace.Options{})), time.Now()
		c.expect(`
			BLPOP k x => error: ERR timeout is not a float or out of range
			BLPOP k -1 => error: ERR timeout is negative
			BLPOP k -inf => error: ERR timeout is negative
			BLPOP k inf => error: ERR timeout is out of range
			BLPOP k 9223372036854774 => error: ERR timeout is out of range
			BLPOP k 0.00001 => null`)
		assert.Equal(t, time.Millisecond, time.Since(start))

		c.send("BLPOP k 1e12") // longer than a Duration
		time.Sleep(1000 * time.Hour)
		assert.NoError(t, c.SetReadDeadline(time.Now().Add(time.Hour)))
		_, err := c.replies.ReadByte()
		assert.ErrorIs(t, err, os.ErrDeadlineExceeded)
	})
}

func TestBlockingPop_SkipsAKeyThatChangedType(t *testing.T) {
	s := newServer(t, keyspace.Options{})
	waiter := newClient(t, s)
	waiter.send("BZPOPMIN k z 0")
	newClient(t, s).expect(`
		SET k x => "OK"
		ZADD z 1 m => 1`)
	assert.Equal(t, `["z", "m", "1"]`, waiter.readReply())
}
