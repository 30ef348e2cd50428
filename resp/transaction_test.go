package resp

import (
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/minium/minium/keyspace"
)

func TestTransactions(t *testing.T) {
	newClient(t, newServer(t, keyspace.Options{})).expect(`
		EXEC => error: ERR EXEC without MULTI
		DISCARD => error: ERR DISCARD without MULTI
		MULTI => "OK"
		MULTI => error: ERR MULTI calls can not be nested
		WATCH k => error: ERR WATCH inside MULTI is not allowed
		SET k v => "QUEUED"
		INCR k => "QUEUED"
		KEYS * => "QUEUED"
		INCR k => "QUEUED"
		EXEC => ["OK", error: ERR value is not an integer or out of range, ["k"], error: ERR value is not an integer or out of range]
		MULTI => "OK"
		DEL k => "QUEUED"
		GET => error: ERR wrong number of arguments for 'get' command
		DEL k => "QUEUED"
		EXEC => error: EXECABORT Transaction discarded because of previous errors.
		MULTI => "OK"
		DEL k => "QUEUED"
		EXEC now => error: EXECABORT Transaction discarded because of: wrong number of arguments for 'exec' command
		MULTI => "OK"
		DEL k => "QUEUED"
		DISCARD => "OK"
		GET k => "v"`)
}

func TestExec_BoundsItsReplies(t *testing.T) {
	s := newServer(t, keyspace.Options{})
	s.MaxBuffered = 1000
	newClient(t, s).expect(`
		SETRANGE k 2000 x => 2001
		MULTI => "OK"
		GET k => "QUEUED"
		INCR n => "QUEUED"
		EXEC => error: ERR the transaction ran in full...
		GET n => "1"`)
}

func TestWatch(t *testing.T) {
	for _, c := range []struct{ own, others, reply string }{
		{"PING", "GET k", `["PONG"]`},
		{"PING", "SET k v", "null"},
		{"DEL k", "PING", "null"},
		{"PING", "FLUSHALL", "null"},
		{"BLPOP pause 20", "PING", "null"}, // the key expires
		{"UNWATCH", "SET k v", `["PONG"]`},
		{"RESET", "SET k v", `["PONG"]`},
	} {
		synctest.Test(t, func(t *testing.T) {
			s := newServer(t, keyspace.Options{})
			assert.NoError(t, s.db.Str("k").SetEx("v", 10*time.Second))
			watcher := newClient(t, s)
			watcher.expect(`WATCH x k => "OK"`)
			watcher.do(c.own)
			newClient(t, s).do(c.others)
			for _, expected := range []string{c.reply, `["PONG"]`} { // EXEC ends the watch
				watcher.expect("MULTI => \"OK\"\nPING => \"QUEUED\"\nEXEC => " + expected)
			}
		})
	}
}

func TestExec_IsIsolated(t *testing.T) {
	s := newServer(t, keyspace.Options{})
	var clients sync.WaitGroup
	for range 4 {
		c := newClient(t, s)
		clients.Go(func() {
			for range 200 {
				c.expect("MULTI\nSADD a m\nSREM a m\nINCR n\nEXEC")
				c.readElements(5)
				assert.Equal(t, "0", c.do("SCARD a"))
			}
		})
	}
	clients.Wait()
	newClient(t, s).expect(`GET n => "800"`)
}
