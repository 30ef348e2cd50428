package resp

import (
	"bufio"
	"io"
	"net"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/minium/minium/keyspace"
	"github.com/minium/minium/resp/internal/wire"
)

func newServer(tb testing.TB, options keyspace.Options) *Server {
	db, err := keyspace.New(options)
	require.NoError(tb, err)
	return NewServer(db)
}

// A testClient sends commands as a person types them, and shows replies as text.
type testClient struct {
	t testing.TB
	net.Conn
	replies *bufio.Reader
}

func newClient(tb testing.TB, s *Server) *testClient {
	conn, err := s.Dial(tb.Context(), "", "")
	require.NoError(tb, err)
	return newClientOnConn(tb, conn)
}

func newClientOnConn(tb testing.TB, conn net.Conn) *testClient {
	tb.Cleanup(func() { conn.Close() })
	return &testClient{tb, conn, bufio.NewReader(conn)}
}

// send overwrites its buffer afterwards, to catch a server that keeps a view of it.
func (c *testClient) send(line string) {
	var r wire.Reader
	r.Feed([]byte(line + "\n"))
	argv, err := r.Next()
	require.NoError(c.t, err)
	buf := encodeCommand(argv...)
	_, err = c.Write(buf)
	require.NoError(c.t, err)
	clear(buf)
}

func encodeCommand(argv ...string) []byte {
	var w wire.Writer
	w.Array(len(argv))
	for _, word := range argv {
		w.String(word)
	}
	encoded := make([]byte, w.Len())
	w.Drain(encoded)
	return encoded
}

// readReply reads a reply: "text", 7, null, [a, b], {key, value} or error: TEXT.
func (c *testClient) readReply() string {
	line, err := c.replies.ReadString('\n')
	require.NoError(c.t, err)
	kind, text := line[0], strings.TrimSuffix(line[1:], "\r\n")
	n, _ := strconv.Atoi(text)
	switch {
	case kind == '+':
		return strconv.Quote(text)
	case kind == '-':
		return "error: " + text
	case kind == ':' || kind == ',':
		return text
	case kind == '_' || n < 0:
		return "null"
	case kind == '$' || kind == '=':
		body := make([]byte, n+2)
		_, err := io.ReadFull(c.replies, body)
		require.NoError(c.t, err)
		return strconv.Quote(string(body[:n]))
	case kind == '%':
		return "{" + c.readElements(2*n) + "}"
	}
	return "[" + c.readElements(n) + "]"
}

func (c *testClient) readElements(n int) string {
	elements := make([]string, n)
	for i := range elements {
		elements[i] = c.readReply()
	}
	return strings.Join(elements, ", ")
}

func (c *testClient) do(line string) string {
	c.send(line)
	return c.readReply()
}

// expect runs lines of the form "COMMAND => reply". A reply that ends in "..."
// need only start so, and a line with no reply is only sent.
func (c *testClient) expect(script string) {
	c.t.Helper()
	for line := range strings.Lines(strings.TrimSpace(script)) {
		command, expected, answered := strings.Cut(strings.TrimSpace(line), " => ")
		if c.send(command); answered {
			got := c.readReply()
			if start, open := strings.CutSuffix(expected, "..."); open && strings.HasPrefix(got, start) {
				continue
			}
			require.Equal(c.t, expected, got, command)
		}
	}
}
