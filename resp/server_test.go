package resp

import (
	"bytes"
	"context"
	"io"
	"net"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/minium/minium/internal/testenv"
	"github.com/minium/minium/keyspace"
)

// serveOnSocket returns a function that connects to s over a socket.
func serveOnSocket(t *testing.T, s *Server, network, address string) (connect func() *testClient) {
	listener, err := net.Listen(network, address)
	require.NoError(t, err)
	served := make(chan error)
	go func() { served <- s.Serve(listener) }()
	t.Cleanup(func() {
		listener.Close()
		assert.NoError(t, <-served)
		assert.Zero(t, countSocketClients(s))
	})
	return func() *testClient {
		conn, err := net.Dial(network, listener.Addr().String())
		require.NoError(t, err)
		return newClientOnConn(t, conn)
	}
}

func countSocketClients(s *Server) (count int) {
	for _, c := range s.clients.list() {
		if c.client.localAddress != "memory:0" {
			count++
		}
	}
	return count
}

func waitUntilBlocked(t *testing.T, s *Server, n int) {
	require.Eventually(t, func() bool { return int(s.db.Stats().Blocked) == n }, time.Minute, time.Millisecond)
}

func TestServe_AcceptsLocalSockets(t *testing.T) {
	for network, address := range map[string]string{"unix": filepath.Join(t.TempDir(), "s"), "tcp": "127.0.0.1:0"} {
		s := newServer(t, keyspace.Options{})
		connect := serveOnSocket(t, s, network, address)

		disconnecting := connect()
		disconnecting.send("BLPOP l 0")
		waitUntilBlocked(t, s, 1)
		disconnecting.Close()
		waitUntilBlocked(t, s, 0)

		browser := connect()
		_, err := io.WriteString(browser, "POST / HTTP/1.1\r\nHost: localhost\r\n\r\nRPUSH l smuggled\r\n")
		require.NoError(t, err)
		answer, _ := io.ReadAll(browser)
		assert.Empty(t, answer)

		connect().expect(`
			RPUSH l a => 1
			LRANGE l 0 -1 => ["a"]`)
	}
}

func TestServe_HalfClosedClientGetsEveryReply(t *testing.T) {
	s := newServer(t, keyspace.Options{})
	s.SnapshotPath = filepath.Join(t.TempDir(), "dump.rdb")
	connect := serveOnSocket(t, s, "unix", filepath.Join(t.TempDir(), "s"))
	c := connect()
	_, err := io.WriteString(c, "SAVE\r\nRPUSH l a\r\nSAVE\r\nBLPOP l 0\r\nBLPOP l 0\r\nRPUSH l never\r\n")
	require.NoError(t, err)
	require.NoError(t, c.Conn.(*net.UnixConn).CloseWrite())
	replies, err := io.ReadAll(c)
	require.NoError(t, err)
	assert.Equal(t, "+OK\r\n:1\r\n+OK\r\n*2\r\n$1\r\nl\r\n$1\r\na\r\n", string(replies))
	connect().expect(`LLEN l => 0`)
}

func TestServe_ClientThatNeverReadsLosesNoWrite(t *testing.T) {
	const n = 50_000
	s := newServer(t, keyspace.Options{})
	c := serveOnSocket(t, s, "unix", filepath.Join(t.TempDir(), "s"))()
	require.NoError(t, c.Conn.(*net.UnixConn).CloseRead())
	_, err := c.Write(bytes.Repeat(encodeCommand("RPUSH", "l", "a"), n))
	require.NoError(t, err)
	c.Close()
	require.Eventually(t, func() bool { return len(s.clients.list()) == 0 }, time.Minute, time.Millisecond)
	newClient(t, s).expect(`LLEN l => ` + strconv.Itoa(n))
}

func TestServe_ClosingTheListenerDisconnectsItsClients(t *testing.T) {
	s := newServer(t, keyspace.Options{})
	listener, err := net.Listen("unix", filepath.Join(t.TempDir(), "s"))
	require.NoError(t, err)
	conn, err := net.Dial("unix", listener.Addr().String())
	require.NoError(t, err)
	newClientOnConn(t, conn).send("BLPOP l 0")

	served := make(chan error)
	go func() { served <- s.Serve(listener) }()
	waitUntilBlocked(t, s, 1)
	listener.Close()
	require.NoError(t, <-served)
	assert.Zero(t, s.db.Stats().Blocked)
}

// A fakeAddressListener reports an address at which it does not listen.
type fakeAddressListener struct {
	net.Listener
	address net.Addr
}

func (l fakeAddressListener) Addr() net.Addr { return l.address }

func TestServe_RejectsANonLocalListener(t *testing.T) {
	for _, address := range []net.Addr{
		&net.TCPAddr{}, &net.TCPAddr{IP: net.IPv4zero}, &net.TCPAddr{IP: net.IPv6unspecified},
		&net.TCPAddr{IP: net.IPv4(192, 0, 2, 1)}, &net.IPAddr{}, nil,
	} {
		assert.ErrorIs(t, newServer(t, keyspace.Options{}).Serve(fakeAddressListener{address: address}), ErrNotLocal)
	}
}

func TestDial_FailsIfItsContextIsDone(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	_, err := newServer(t, keyspace.Options{}).Dial(ctx, "", "")
	assert.ErrorIs(t, err, context.Canceled)
}

func TestDial_RunsAPipelineOf100000Commands(t *testing.T) {
	const n = 100_000
	c := newClient(t, newServer(t, keyspace.Options{}))
	_, err := c.Write(bytes.Repeat(encodeCommand("INCR", "n"), n))
	require.NoError(t, err)
	for i := range n {
		if got := c.readReply(); got != strconv.Itoa(i+1) {
			t.Fatalf("reply %d is %s", i, got)
		}
	}
}

func TestMaxBuffered_DisconnectsAClientThatNeverReads(t *testing.T) {
	s := newServer(t, keyspace.Options{})
	s.MaxBuffered = 1 << 20
	require.NoError(t, s.db.Str("k").Set(strings.Repeat("x", 100_000)))
	_, err := newClient(t, s).Write(bytes.Repeat(encodeCommand("GET", "k"), 1000))
	assert.ErrorIs(t, err, ErrOverflow)
	assert.Less(t, s.db.Stats().Hits, int64(20))
	assert.Empty(t, s.clients.list())
}

func TestConnectionCommands(t *testing.T) {
	c := newClient(t, newServer(t, keyspace.Options{}))
	c.expect(`
		ping => "PONG"
		PiNg hi => "hi"
		PING a b => error: ERR wrong number of arguments for 'ping' command
		SELECT 0 => "OK"
		SELECT 1 => error: ERR DB index is out of range
		HELLO 4 => error: NOPROTO unsupported protocol version
		HELLO 3 SETNAME "a b" => error: ERR Client names cannot contain spaces, newlines or special characters.
		HELLO 3 AUTH ann secret => error: WRONGPASS...
		HELLO => ["server", "redis", "version", "8.8.0", "proto", 2, "id", 1, ...
		HELLO 3 SETNAME ann => {"server", "redis", "version", "8.8.0", "proto", 3, "id", 1, ...
		CLIENT GETNAME => "ann"
		CLIENT SETNAME bob => "OK"
		CLIENT SETINFO LIB-NAME go-redis => "OK"
		CLIENT SETINFO colour red => error: ERR Unrecognized option 'colour'
		CLIENT INFO => "txt:id=1 addr=memory:1 laddr=memory:0 name=bob ...
		HGETALL h => {}
		RESET => "RESET"
		HGETALL h => []
		CLIENT GETNAME => null`)
	assert.Contains(t, c.do("CLIENT INFO"), ` cmd=client|info user=default redir=-1 resp=2 lib-name=go-redis lib-ver=\n`)
	c.expect(`QUIT => "OK"`)
	_, err := c.replies.ReadByte()
	assert.ErrorIs(t, err, io.EOF)
}

func TestServer_ExplainsUnsupportedCommands(t *testing.T) {
	s := newServer(t, keyspace.Options{})
	c := newClient(t, s)
	c.expect(`
		FCALL f 0 => error: ERR unknown command 'FCALL': minium has no functions; use EVAL, or Atomic in Go
		CLUSTER SLOTS => error: ERR This instance has cluster support disabled
		OBJECT FREQ k => error: ERR unknown subcommand 'FREQ': minium keeps no access statistics for a key
		OBJECT "what\x00ever" => error: ERR unknown subcommand 'what'. Try OBJECT HELP.
		"x\r\n+OK" a => error: ERR unknown command 'x  +OK', with args beginning with: 'a' ...`)
	for name, reason := range unsupportedCommands {
		assert.Contains(t, c.do(strings.ReplaceAll(name, "|", " ")), reason)
	}
}

func TestServer_PointCommandsDoNotAllocate(t *testing.T) {
	testenv.SkipIfBuildAllocates(t)
	c, replies := newClient(t, newServer(t, keyspace.Options{})), make([]byte, 1024)
	for _, line := range []string{"SET k v", "SET k v EX 10", "GET k", "INCR n", "HSET h f v", "HGET h f", "SISMEMBER s a"} {
		command := encodeCommand(strings.Fields(line)...)
		assert.Zero(t, testenv.CountAllocs(100, func() {
			_, _ = c.Write(command)
			_, _ = c.Read(replies)
		}), line)
	}
}
