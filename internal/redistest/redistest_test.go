package redistest

import (
	"io"
	"net"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func receiveReply(wire string) (Reply, error) {
	client, server := net.Pipe()
	defer client.Close()
	go func() {
		defer server.Close()
		_, _ = io.WriteString(server, wire) // fails if the client closes first
	}()
	return NewConn(client).Receive()
}

func TestReply_EqualDistinguishesKinds(t *testing.T) {
	wires := []string{"$1\r\n1\r\n", "+1\r\n", ":1\r\n", ",1\r\n", "$-1\r\n", "*-1\r\n", "_\r\n", "*0\r\n", "~0\r\n", "%0\r\n", "*1\r\n:1\r\n", "*1\r\n:2\r\n"}
	for _, a := range wires {
		for _, b := range wires {
			first, err := receiveReply(a)
			require.NoError(t, err)
			second, err := receiveReply(b)
			require.NoError(t, err)
			assert.Equal(t, a == b, first.Equal(second), "%q and %q", a, b)
		}
	}
}

func TestReceive_ParsesNestedReplies(t *testing.T) {
	r, err := receiveReply("%2\r\n+a\r\n*2\r\n$4\r\nx\r\ny\r\n_\r\n+b\r\n-ERR no\r\n")
	require.NoError(t, err)
	assert.Equal(t, `["a", ["x\r\ny", null], "b", error: ERR no]`, r.String())
	assert.Equal(t, "ERR no", r.Field("b").Text)

	for _, malformed := range []string{"?\r\n", "*2\r\n:1\r\n", "$5\r\nab", "$x\r\n"} {
		_, err := receiveReply(malformed)
		assert.Error(t, err, "%q", malformed)
	}
}

func TestParseTranscript_RoundTripsFormatArgs(t *testing.T) {
	args := []string{"SET", "", "a b", `"`, "'a'", `\m?`, "#", "\xff\r\n", strings.Repeat("x", 65)}
	actual := parseTranscript("# name\n# more\n" + FormatArgs(args) + "  =>  0  <>  -0\nPING\nLLEN l  =>  0\n")
	expected := []Exchange{{args, "0", "-0"}, {[]string{"PING"}, "", ""}, {[]string{"LLEN", "l"}, "0", "0"}}
	assert.Equal(t, Transcript{"name", expected}, actual)
}
