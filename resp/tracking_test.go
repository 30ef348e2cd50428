package resp

import (
	"fmt"
	"runtime"
	"strconv"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"
	"weak"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/minium/minium/keyspace"
)

func newTrackingClient(t *testing.T, s *Server, options string) *testClient {
	c := newRESP3Client(t, s)
	c.expect("CLIENT TRACKING ON " + options + ` => "OK"`)
	return c
}

func setKeys(t *testing.T, db *keyspace.DB, keys ...string) {
	for _, key := range keys {
		require.NoError(t, db.Str(key).Set("v"))
	}
}

func formatInvalidation(key string) string { return fmt.Sprintf(`["invalidate", [%q]]`, key) }

func TestClientTracking_InvalidatesEachReadOnce(t *testing.T) {
	s := newServerWithDatabases(t, 2)
	c := newTrackingClient(t, s, "")
	c.do("MGET a b")
	setKeys(t, s.db, "a", "a", "unread")
	assert.Equal(t, formatInvalidation("a"), c.readReply(), "a Go caller's write is pushed with no command")
	setKeys(t, s.databases[1], "b")
	assert.Equal(t, formatInvalidation("b"), c.takePushes())

	c.expect("GET a => \"v\"\nSET a own => \"OK\"")
	assert.Equal(t, formatInvalidation("a"), c.takePushes())
	newClient(t, s).do("FLUSHALL")
	assert.Equal(t, `["invalidate", null]`, c.takePushes())
	s.databases[1].Flush()
	assert.Equal(t, `["invalidate", null]`, c.takePushes())

	c.expect("GET a => null\nCLIENT TRACKING OFF => \"OK\"")
	setKeys(t, s.db, "a")
	assert.Empty(t, c.takePushes())
}

func TestClientTracking_InvalidatesOnExpiry(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		c := newTrackingClient(t, newServer(t, keyspace.Options{}), "")
		c.expect(`
			SET k v EX 5 => "OK"
			HSET h kept v f v => 2
			HEXPIRE h 10 FIELDS 1 f => [1]
			GET k => "v"
			HLEN h => 2`)
		assert.Equal(t, formatInvalidation("k")+", "+formatInvalidation("h"), c.readElements(2))
	})
}

func TestClientTracking_CoversReadsInsideMulti(t *testing.T) {
	s := newServer(t, keyspace.Options{})
	c := newTrackingClient(t, s, "")
	c.expect("MULTI\nGET a\nSET a 1\nSET b 1\nGET b")
	c.readElements(5)
	c.expect(`EXEC => [null, "OK", "OK", "1"]`)
	assert.Equal(t, formatInvalidation("a"), c.takePushes())
	setKeys(t, s.db, "b")
	assert.Equal(t, formatInvalidation("b"), c.takePushes())
}

func TestClientTracking_InvalidatesRepliesThatItCannotTrack(t *testing.T) {
	s := newServer(t, keyspace.Options{})
	c := newTrackingClient(t, s, "")
	c.expect(`SORT_RO l BY weight_* => []`)
	assert.Equal(t, formatInvalidation("l"), c.takePushes())

	c.send("XREAD BLOCK 0 STREAMS x 0")
	newClient(t, s).do("XADD x 1-1 f v")
	for reply := c.readReply(); !strings.Contains(reply, "1-1"); reply = c.readReply() {
		require.Equal(t, formatInvalidation("x"), reply)
	}
	assert.Contains(t, c.takePushes(), formatInvalidation("x"))
}

func TestClientTracking_Bcast(t *testing.T) {
	s := newServer(t, keyspace.Options{})
	c := newTrackingClient(t, s, "BCAST PREFIX user: PREFIX b")
	c.expect(`
		CLIENT TRACKING ON BCAST PREFIX us => error: ERR Prefix 'us' overlaps with an existing prefix 'user:'...
		CLIENT TRACKING ON BCAST PREFIX xy PREFIX x => error: ERR Prefix 'xy' overlaps with another provided prefix 'x'...
		CLIENT TRACKING ON => error: ERR You can't switch BCAST mode...
		CLIENT TRACKING ON BCAST PREFIX z => "OK"
		CLIENT TRACKINGINFO => {"flags", ["on", "bcast"], "redirect", 0, "prefixes", ["b", "user:", "z"]}`)
	for key, isCovered := range map[string]bool{"a": false, "b": true, "bb": true, "c": false, "user": false, "user:7": true, "zz": true} {
		setKeys(t, s.db, key)
		assert.Equal(t, isCovered, c.takePushes() == formatInvalidation(key), key)
	}
}

func TestClientCaching_SelectsTheNextCommandOrTransaction(t *testing.T) {
	for mode, test := range map[string]struct{ override, expected string }{
		"OPTIN":  {"YES", formatInvalidation("next") + " " + formatInvalidation("queued")},
		"OPTOUT": {"NO", formatInvalidation("before") + " " + formatInvalidation("after")},
	} {
		s := newServer(t, keyspace.Options{})
		c := newTrackingClient(t, s, mode)
		c.expect(strings.ReplaceAll(`GET before
			CLIENT CACHING OVERRIDE
			GET next
			CLIENT CACHING OVERRIDE
			MULTI
			PING
			GET queued
			EXEC
			CLIENT CACHING OVERRIDE
			NOSUCHCOMMAND
			GET after`, "OVERRIDE", test.override))
		c.readElements(11)
		setKeys(t, s.db, "before", "next", "queued", "after")
		assert.Equal(t, test.expected, c.takePushes(), mode)
	}
}

func TestClientTracking_NoLoopSkipsOnlyTheClientsOwnWrites(t *testing.T) {
	for _, options := range []string{"NOLOOP", "NOLOOP BCAST"} {
		s := newServer(t, keyspace.Options{})
		c := newTrackingClient(t, s, options)
		c.expect(`
			MGET a l => [null, null]
			SET a 1 => "OK"
			RPUSH l x => 1
			BLPOP l 0 => ["l", "x"]
			MULTI => "OK"
			INCR a => "QUEUED"
			EXEC => [2]`)
		assert.Empty(t, c.takePushes(), options)
		setKeys(t, s.db, "a")
		assert.Equal(t, formatInvalidation("a"), c.takePushes(), options)

		c.send("BLPOP other 0")
		assert.EqualValues(t, 1, s.db.Stats().Blocked, options)
	}
}

func TestClientTracking_NoLoopInAFullKeyspace(t *testing.T) {
	newTrackingClient(t, newServer(t, keyspace.Options{MaxBytes: 1 << 20}), "NOLOOP").expect(`
		SETRANGE a 2000000 x => error: OOM...
		SET a v => "OK"`)
}

func TestClientTracking_Redirect(t *testing.T) {
	s := newServer(t, keyspace.Options{})
	target, c := newClient(t, s), newRESP3Client(t, s)
	c.expect(`
		CLIENT GETREDIR => -1
		CLIENT TRACKING ON REDIRECT 99 => error: ERR The client ID you want redirect to does not exist
		CLIENT TRACKING ON REDIRECT 1 => "OK"
		CLIENT GETREDIR => 1
		MGET a b c => [null, null, null]`)
	setKeys(t, s.db, "a")
	assert.Empty(t, target.takePushes(), "a RESP2 client that is not subscribed gets no push")
	target.do("SUBSCRIBE __redis__:invalidate")
	setKeys(t, s.db, "b")
	assert.Equal(t, `["message", "__redis__:invalidate", ["b"]]`, target.takePushes())
	target.Close()
	setKeys(t, s.db, "c")
	assert.Equal(t, `["tracking-redir-broken", 1]`, c.takePushes())
	c.expect(`CLIENT TRACKINGINFO => {"flags", ["on", "broken_redirect"], "redirect", 1, "prefixes", []}`)
}

func TestClientTracking_InvalidatesEverythingAfterMissedEvents(t *testing.T) {
	s := newServer(t, keyspace.Options{})
	s.MaxBuffered = 64 << 10
	c := newTrackingClient(t, s, "")
	c.do("GET k")
	overflowEventFeed(t, s)
	assert.Equal(t, `["invalidate", null]`, c.takePushes())
}

func TestClientTracking_TableIsBounded(t *testing.T) {
	s := newServer(t, keyspace.Options{})
	c := newTrackingClient(t, s, "")
	c.expect(`CONFIG SET tracking-table-max-keys 10 => "OK"`)
	invalidationCount := 0
	for i := range 100 {
		c.do("GET " + strconv.Itoa(i))
		invalidationCount += strings.Count(c.takePushes(), "invalidate")
	}
	assert.Equal(t, 90, invalidationCount)
	assert.Contains(t, c.do("INFO stats"), `tracking_total_keys:10\r`)

	c.do("GET " + strings.Repeat("k", 4096))
	assert.Contains(t, c.takePushes(), "kkk", "a long key counts by its length")

	for range 100 {
		disconnecting := newTrackingClient(t, s, "")
		disconnecting.do("GET hot")
		disconnecting.Close()
	}
	assert.LessOrEqual(t, len(s.feed.tracking.readers["hot"]), 1, "closed clients do not accumulate")
}

// A client that caches each reply until its invalidation must end with the last value.
func TestClientTracking_NeverLeavesAStaleValueUnderConcurrentWrites(t *testing.T) {
	for _, options := range []string{"", "NOLOOP", "BCAST"} {
		s := newServer(t, keyspace.Options{})
		c := newTrackingClient(t, s, options)
		for round := range 1000 {
			var writer sync.WaitGroup
			value := strconv.Itoa(round)
			writer.Go(func() { assert.NoError(t, s.db.Str("k").Set(value)) })
			if round%2 == 0 {
				runtime.Gosched()
			}
			cached := c.do("GET k")
			for cached == formatInvalidation("k") {
				cached = c.readReply()
			}
			writer.Wait()
			if c.takePushes() == "" {
				require.Equal(t, strconv.Quote(value), cached, options)
			}
		}
	}
}

func TestClientTracking_InvalidationFollowsAReplyThatIsStillBuffered(t *testing.T) {
	var s *Server
	var onClockRead func()
	s = newServer(t, keyspace.Options{Now: func() time.Time {
		if onClockRead != nil {
			onClockRead()
		}
		return time.Now()
	}})
	c := newTrackingClient(t, s, "")
	onClockRead = func() { // within TIME, after GET has run and before its reply is readable
		onClockRead = nil
		setKeys(t, s.db, "k")
		s.drainEvents()
	}
	_, err := c.Write([]byte("GET k\r\nTIME\r\n"))
	require.NoError(t, err)
	assert.Equal(t, "null", c.readReply())
	c.readReply()
	assert.Equal(t, formatInvalidation("k"), c.readReply())
}

func TestServer_SubscribesToEventsOnlyWhileNeeded(t *testing.T) {
	synctest.Test(t, func(t *testing.T) { // which fails if a goroutine is left
		s := newServerWithDatabases(t, 2)
		require.NoError(t, s.SetKeyspaceEvents("KEA"))
		c := newRESP3Client(t, s)
		for _, step := range []struct {
			command  string
			isActive bool
		}{
			{"PSUBSCRIBE news*", false}, {"PSUBSCRIBE __k*", true}, {`CONFIG SET notify-keyspace-events ""`, false},
			{"CLIENT TRACKING ON", true}, {"CLIENT TRACKING OFF", false},
			{"CONFIG SET notify-keyspace-events KEA", true}, {"PUNSUBSCRIBE __k*", false}, {"CLIENT TRACKING ON", true}, {"RESET", false},
		} {
			c.do(step.command)
			assert.Equal(t, step.isActive, s.feed.isActive.Load(), step.command)
		}
		c.do("CLIENT TRACKING ON")
		c.Close()
		assert.False(t, s.feed.isActive.Load())
	})
}

func TestServer_IsCollectedWithAnUnclosedTrackingClient(t *testing.T) {
	db := newServer(t, keyspace.Options{}).db
	pointer := func() weak.Pointer[Server] {
		s := NewServer(db)
		_, err := s.connect(nil).Write([]byte("CLIENT TRACKING ON\r\nGET k\r\n"))
		require.NoError(t, err)
		setKeys(t, db, "k")
		return weak.Make(s)
	}()
	require.Eventually(t, func() bool {
		runtime.GC()
		stacks := make([]byte, 1<<20)
		return pointer.Value() == nil && !strings.Contains(string(stacks[:runtime.Stack(stacks, true)]), "forwardEvents")
	}, time.Minute, time.Millisecond)
	runtime.KeepAlive(db)
}
