package resp

import (
	"bytes"
	"fmt"
	"io"
	"strconv"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/minium/minium/keyspace"
)

func (c *testClient) expectDisconnect() {
	c.t.Helper()
	_, err := c.replies.ReadByte()
	assert.ErrorIs(c.t, err, io.EOF)
}

func newServerWithPassword(t *testing.T) *Server {
	s := newServer(t, keyspace.Options{})
	s.Password = "example"
	return s
}

func TestAuth(t *testing.T) {
	c := newClient(t, newServerWithPassword(t))
	c.expect(`
		GET k => error: NOAUTH Authentication required.
		MULTI => error: NOAUTH...
		SUBSCRIBE a => error: NOAUTH...
		HELLO 3 => error: NOAUTH HELLO must be called...
		AUTH exampl => error: WRONGPASS invalid username-password pair or user is disabled.
		AUTH "" => error: WRONGPASS...
		AUTH ann example => error: WRONGPASS...
		AUTH default example extra => error: ERR syntax error
		HELLO 3 AUTH default wrong => error: WRONGPASS...
		HELLO 3 AUTH default example bogus => error: ERR Syntax error...
		PING => error: NOAUTH...
		AUTH example => "OK"
		AUTH wrong => error: WRONGPASS...
		SET k v => "OK"
		RESET => "RESET"
		GET k => error: NOAUTH...
		HELLO 3 AUTH default example => {"server", ...
		GET k => "v"`)
	newClient(t, newServer(t, keyspace.Options{})).expect(`
		AUTH any => error: ERR AUTH <password> called without any password configured...
		AUTH default any => "OK"`)
}

func TestAuth_LimitsApplyUntilItSucceeds(t *testing.T) {
	s := newServerWithPassword(t)
	for input, expected := range map[string]string{
		"*11\r\n":          "unauthenticated multibulk length",
		"*2\r\n$16385\r\n": "unauthenticated bulk length",
	} {
		c := newClient(t, s)
		_, err := io.WriteString(c, input)
		require.NoError(t, err)
		assert.Equal(t, "error: ERR Protocol error: "+expected, c.readReply())
		c.expectDisconnect()
	}
	_, err := newClient(t, s).Write(bytes.Repeat([]byte("PING\r\n"), 10_000))
	assert.ErrorIs(t, err, ErrOverflow)

	c := newClient(t, s)
	_, err = c.Write(append(encodeCommand("AUTH", "example"), encodeCommand("APPEND", "k", strings.Repeat("x", 100_000))...))
	require.NoError(t, err)
	assert.Equal(t, `"OK", 100000`, c.readElements(2))
}

func TestClientList(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := newServerWithDatabases(t, 2)
		c, blocked, subscriber, queuing := newClient(t, s), newClient(t, s), newClient(t, s), newClient(t, s)
		blocked.expect("CLIENT SETNAME worker => \"OK\"\nSELECT 1 => \"OK\"\nCLIENT NO-EVICT ON => \"OK\"\nBLPOP l 0")
		subscriber.do("SUBSCRIBE a")
		time.Sleep(5 * time.Second)
		queuing.expect("CLIENT TRACKING ON BCAST => \"OK\"\nMULTI => \"OK\"\nGET k => \"QUEUED\"")
		time.Sleep(2 * time.Second)
		lines := []string{
			"id=1 addr=memory:1 laddr=memory:0 name= age=7 idle=0 flags=N db=0 sub=0 psub=0 ssub=0 multi=-1 omem=0 cmd=client|list user=default redir=-1",
			"id=2 addr=memory:2 laddr=memory:0 name=worker age=7 idle=7 flags=be db=1 sub=0 psub=0 ssub=0 multi=-1 omem=0 cmd=blpop user=default redir=-1",
			"id=3 addr=memory:3 laddr=memory:0 name= age=7 idle=7 flags=P db=0 sub=1 psub=0 ssub=0 multi=-1 omem=0 cmd=subscribe user=default redir=-1",
			"id=4 addr=memory:4 laddr=memory:0 name= age=7 idle=2 flags=xtB db=0 sub=0 psub=0 ssub=0 multi=1 omem=0 cmd=get user=default redir=0",
		}
		for i := range lines {
			lines[i] += " resp=2 lib-name= lib-ver=\n"
		}
		c.expect(fmt.Sprintf(`
			CLIENT LIST => %q
			CLIENT LIST TYPE pubsub => %q
			CLIENT LIST ID 4 9 2 => %q
			CLIENT LIST TYPE replica => ""
			CLIENT LIST TYPE x => error: ERR Unknown client type 'x'
			CLIENT LIST ID x => error: ERR Invalid client ID
			CLIENT LIST x => error: ERR syntax error
			INFO clients => "# Clients\r\nconnected_clients:4\r\nblocked_clients:1\r\ntracking_clients:1\r\npubsub_clients:1\r\ntotal_blocking_keys:1\r\n"`,
			strings.Join(lines, ""), lines[2], lines[3]+lines[1]))
	})
}

func TestClientKill(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := newServer(t, keyspace.Options{})
		c, blocked, subscriber, old := newClient(t, s), newClient(t, s), newClient(t, s), newClient(t, s)
		blocked.expect("BLPOP l 0\nDEL l")
		subscriber.do("SUBSCRIBE a")
		time.Sleep(time.Minute)
		newer := newClient(t, s)
		c.expect(`
			CLIENT KILL ID 2 TYPE pubsub => 0
			CLIENT KILL ID 2 bogus x => error: ERR syntax error
			CLIENT KILL ID 2 => 1
			RPUSH l kept => 1
			CLIENT KILL TYPE pubsub => 1
			PUBLISH a x => 0
			CLIENT KILL MAXAGE 30 USER default => 1
			CLIENT KILL memory:9 => error: ERR No such client
			CLIENT KILL memory:5 => "OK"`)
		synctest.Wait()
		c.expect(`
			LLEN l => 1
			CLIENT KILL LADDR memory:0 SKIPME no => 1`)
		for _, killed := range []*testClient{c, blocked, subscriber, old, newer} {
			killed.expectDisconnect()
		}
		assert.Empty(t, s.clients.list())
	})
}

func TestClientKill_DropsTheRestOfAPipeline(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := newServer(t, keyspace.Options{})
		killed, c := newClient(t, s), newClient(t, s)
		require.NoError(t, s.db.Atomic([]string{"locked"}, func(*keyspace.Tx) error {
			go func() {
				_, err := killed.Write([]byte("EVAL \"return 1\" 1 locked\r\nSET later v\r\n"))
				assert.ErrorIs(t, err, io.EOF)
			}()
			synctest.Wait()
			c.expect("CLIENT KILL ID 1 => 1")
			return nil
		}))
		synctest.Wait()
		c.expect("EXISTS later => 0")
	})
}

func TestClientKill_ByTheAddressOfASocket(t *testing.T) {
	s := newServer(t, keyspace.Options{})
	victim := serveOnSocket(t, s, "tcp", "127.0.0.1:0")()
	victim.do("PING")
	newClient(t, s).expect("CLIENT KILL ADDR " + victim.LocalAddr().String() + " => 1")
	victim.expectDisconnect()
}

func TestClientUnblock(t *testing.T) {
	s := newServer(t, keyspace.Options{})
	blocked, c := newClient(t, s), newClient(t, s)
	c.expect(`
		CLIENT UNBLOCK 1 => 0
		CLIENT UNBLOCK 9 => 0
		CLIENT UNBLOCK 1 later => error: ERR CLIENT UNBLOCK reason should be TIMEOUT or ERROR`)
	blocked.send("BLPOP l 0")
	c.expect("CLIENT UNBLOCK 1 => 1")
	assert.Equal(t, "null", blocked.readReply())

	blocked.send("XREAD BLOCK 100000 STREAMS x $")
	c.expect("MULTI => \"OK\"\nCLIENT UNBLOCK 1 ERROR => \"QUEUED\"\nEXEC => [1]")
	assert.Equal(t, "error: UNBLOCKED client unblocked via CLIENT UNBLOCK", blocked.readReply())
	blocked.expect("RPUSH l a => 1")
}

func TestClientNoTouch_ReadsDoNotProtectAKeyFromEviction(t *testing.T) {
	for _, test := range []struct {
		mode, read string
		survives   bool
	}{{"OFF", "GET", true}, {"ON", "GET", false}, {"ON", "TOUCH", true}} {
		s := newServer(t, keyspace.Options{MaxBytes: 1 << 20, Evict: keyspace.EvictAny, Seed: 1})
		c := newClient(t, s)
		c.expect("CLIENT NO-TOUCH " + test.mode + ` => "OK"`)
		setKeys(t, s.db, "k")
		for i := range 4000 {
			if require.NoError(t, s.db.Str(strconv.Itoa(i)).Set(strings.Repeat("x", 1000))); i%50 == 0 {
				c.do(test.read + " k")
			}
		}
		assert.Equal(t, test.survives, s.db.Key("k").Exists(), test)
	}
}
