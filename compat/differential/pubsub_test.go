package differential

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/minium/minium/internal/redistest"
	"github.com/minium/minium/keyspace"
	"github.com/minium/minium/resp"
)

const (
	sessionDatabaseCount = 3
	sessionClientCount   = 3
	stepsPerSession      = 150
)

// A sessionStep is a pipeline that one of several clients sends.
type sessionStep struct {
	client   int
	pipeline string // commands are separated by semicolons
}

// A sessionGrammar has pipelines in which each <name> stands for one of its sessionPlaceholders.
type sessionGrammar struct{ setups, pipelines []string }

var sessionPlaceholders = map[string][]string{
	"<channel>": {"a", "b", "ab", "news"},
	"<pattern>": {"*", "a*", "?", "[ab]b", "n*s", "a"},
	"<key>":     {"a", "b", "ab", "k"},
	"<db>":      {"0", "1", "2", "0", "1", "2", "3", "-1", "x"},
	"<flags>":   {"AKE", "Exe", "g$lshzxetdaK", "g$lshzxetdE", "adtK", "KEg"},
	"<option>":  {"BCAST", "OPTIN", "OPTOUT", "NOLOOP", "PREFIX a", "PREFIX ab", "PREFIX b", "REDIRECT 0", "REDIRECT x", "REDIRECT", "x"},
}

var sessionGrammars = map[string]sessionGrammar{
	"pubsub": {[]string{"HELLO 2", "HELLO 3"}, []string{
		"SUBSCRIBE <channel>", "SUBSCRIBE <channel> <channel>", "PSUBSCRIBE <pattern>", "PSUBSCRIBE <pattern> <pattern>", "SSUBSCRIBE <channel> <channel>",
		"UNSUBSCRIBE", "UNSUBSCRIBE <channel> <channel>", "PUNSUBSCRIBE", "PUNSUBSCRIBE <pattern>", "SUNSUBSCRIBE", "SUNSUBSCRIBE <channel>",
		"PUBLISH <channel> <key>", "PUBLISH <channel> <key>; PUBLISH <channel> <key>", "SPUBLISH <channel> <key>", "PUBLISH <channel>", "SUBSCRIBE",
		"MULTI; PUBLISH <channel> 1; GET k; SPUBLISH <channel> 2; EXEC", "MULTI; SUBSCRIBE <channel>; EXEC", "MULTI; SSUBSCRIBE <channel>; EXEC",
		"PUBSUB CHANNELS", "PUBSUB CHANNELS <pattern>", "PUBSUB CHANNELS a b", "PUBSUB SHARDCHANNELS <pattern>", "PUBSUB NUMPAT",
		"PUBSUB NUMSUB", "PUBSUB NUMSUB <channel> <channel>", "PUBSUB SHARDNUMSUB <channel>",
		"PING", "PING a b", "GET k", "CLIENT GETNAME", "RESET", "HELLO 2", "HELLO 3", "HELLO 3",
	}},
	"databases": {[]string{"HELLO 3; CONFIG SET notify-keyspace-events KEA; PSUBSCRIBE __key*"}, []string{
		"SELECT <db>", "SET <key> <key>", "RPUSH <key> a", "EXPIRE <key> 10000", "PERSIST <key>", "TYPE <key>", "DBSIZE", "MOVE <key> <db>", "MOVE <key> <db>",
		"COPY <key> <key> DB <db>", "COPY <key> <key> REPLACE DB <db>", "FLUSHDB", "WATCH <key>", "MULTI; SELECT <db>; DBSIZE; SET <key> v; EXEC",
		"MULTI; MOVE <key> <db>; SELECT <db>; COPY <key> <key> DB <db>; EXEC", "MULTI; FLUSHALL; SET <key> v; EXEC",
	}},
	"tracking": {[]string{
		"HELLO 3; CLIENT TRACKING ON", "HELLO 3; CLIENT TRACKING ON OPTIN", "HELLO 3; CLIENT TRACKING ON OPTOUT", "HELLO 3; CLIENT TRACKING ON BCAST",
		"HELLO 3; CLIENT TRACKING ON BCAST NOLOOP PREFIX a PREFIX k", "CLIENT TRACKING ON",
	}, []string{
		"GET <key>", "MGET <key> <key>", "EXISTS <key>", "CLIENT CACHING YES; GET <key>; GET <key>", "CLIENT CACHING NO; GET <key>; GET <key>",
		"CLIENT CACHING YES; MULTI; GET <key>; STRLEN <key>; EXEC", "MULTI; GET <key>; SET <key> v; GET <key>; EXEC", "CLIENT CACHING YES; CLIENT TRACKINGINFO",
		"SET <key> v", "SET <key> v EX 10000", "MSET <key> v <key> w", "DEL <key>", "APPEND <key> v", "GETDEL <key>", "SELECT <db>", "MOVE <key> <db>",
		"FLUSHALL", "FLUSHDB", "CLIENT GETREDIR",
	}},
	"arguments": {[]string{"HELLO 2", "HELLO 3"}, []string{
		"CLIENT TRACKING ON <option>", "CLIENT TRACKING ON <option> <option>", "CLIENT TRACKING ON BCAST <option> <option>", "CLIENT TRACKING <key>",
		"CLIENT TRACKING OFF", "CLIENT TRACKING OFF", "CLIENT TRACKING OFF <option>", "CLIENT TRACKINGINFO", "CLIENT CACHING YES", "CLIENT CACHING NO", "CLIENT CACHING x",
		"CLIENT NO-TOUCH ON", "CLIENT NO-EVICT OFF", "CLIENT NO-EVICT x", "CLIENT UNBLOCK <db>", "CLIENT UNBLOCK <db> ERROR", "CLIENT UNBLOCK <db> x", "CLIENT UNBLOCK 1 ERROR x",
		"CLIENT KILL nobody", "CLIENT KILL ID 999999", "CLIENT KILL ID 0", "CLIENT KILL ID x", "CLIENT KILL TYPE master", "CLIENT KILL TYPE x", "CLIENT KILL USER x",
		"CLIENT KILL MAXAGE 0", "CLIENT KILL MAXAGE x", "CLIENT KILL ADDR x SKIPME x", "CLIENT KILL ADDR x LADDR", "CLIENT LIST ID 999999", "CLIENT LIST ID x", "CLIENT LIST TYPE x",
		"CLIENT LIST TYPE", "AUTH x", "AUTH default x", "AUTH x y", "AUTH x y z", "BGSAVE x", "CONFIG RESETSTAT",
		"CONFIG SET notify-keyspace-events <flags>; CONFIG GET notify-keyspace-events",
	}},
}

func (g sessionGrammar) generateSteps(random *rand.Rand) (steps []sessionStep) {
	pick := func(choices []string) string { return choices[random.IntN(len(choices))] }
	for client := range sessionClientCount {
		steps = append(steps, sessionStep{client, pick(g.setups)})
	}
	for range stepsPerSession {
		fields := strings.Fields(strings.ReplaceAll(pick(g.pipelines), ";", " ;"))
		for i, field := range fields {
			if choices := sessionPlaceholders[field]; choices != nil {
				fields[i] = pick(choices)
			}
		}
		steps = append(steps, sessionStep{random.IntN(sessionClientCount), strings.Join(fields, " ")})
	}
	return steps
}

// receiveUntilMarker sends commands and a PING, and returns all that precedes its reply.
func receiveUntilMarker(t *testing.T, conn *redistest.Conn, commands ...[]string) (replies []reply) {
	const marker = "end-marker"
	require.NoError(t, conn.Send(append(commands, argv{"PING", marker})...))
	for {
		r, err := conn.Receive()
		require.NoError(t, err)
		if r.Text == marker || len(r.Items) == 2 && r.Items[1].Text == marker {
			return replies
		}
		replies = append(replies, r)
	}
}

// runSessionStep returns what each client has received.
func runSessionStep(t *testing.T, conns []*redistest.Conn, s sessionStep) (received [sessionClientCount][]string) {
	var commands [][]string
	for command := range strings.SplitSeq(s.pipeline, ";") {
		commands = append(commands, strings.Fields(command))
	}
	own := receiveUntilMarker(t, conns[s.client], commands...)
	for client, conn := range conns {
		replies := receiveUntilMarker(t, conn) // Redis broadcasts invalidations only after a pipeline
		if client == s.client {
			replies = append(own, replies...)
		}
		received[client] = canonicalizeSession(s.pipeline, replies)
	}
	return received
}

// canonicalizeSession formats replies with their types, and sorts what Redis leaves unspecified.
func canonicalizeSession(pipeline string, replies []reply) (lines []string) {
	var unordered []string
	for _, r := range replies {
		var kind string
		if len(r.Items) > 0 {
			kind = r.Items[0].Text
		}
		switch {
		case kind == "server": // HELLO, which has the client's ID
			r = r.Field("proto")
		case kind == "invalidate" && r.Items[1].Kind == redistest.Array:
			for _, key := range r.Items[1].Texts() {
				if line := "invalidate " + key; !slices.Contains(unordered, line) {
					unordered = append(unordered, line)
				}
			}
			continue
		case kind == "invalidate":
			unordered = append(unordered, formatWithKinds(r))
			continue
		case kind == "pmessage": // several patterns may match
			unordered, r.Items[1].Text = append(unordered, r.Items[1].Text), ""
		case strings.HasSuffix(pipeline, "UNSUBSCRIBE") && len(r.Items) == 3:
			unordered, r.Items[1].Text = append(unordered, r.Items[1].Text), ""
		case strings.Contains(pipeline, "CHANNELS"):
			slices.SortFunc(r.Items, func(a, b reply) int { return strings.Compare(a.Text, b.Text) })
		}
		lines = append(lines, formatWithKinds(r))
	}
	slices.Sort(unordered)
	return append(lines, unordered...)
}

func formatWithKinds(r reply) string {
	text := string(r.Kind) + r.Text
	for _, item := range r.Items {
		text += "(" + formatWithKinds(item) + ")"
	}
	return text
}

// Several clients send in random order, and each must receive the same replies and pushes from both servers.
func TestServer_SessionsMatchRedis(t *testing.T) {
	const sessionCount = 8
	for name, grammar := range sessionGrammars {
		t.Run(name, func(t *testing.T) {
			redis := redistest.Start(t, redistest.Redis, "--databases", strconv.Itoa(sessionDatabaseCount))
			for n := range uint64(sessionCount) {
				compareSession(t, redis, grammar.generateSteps(rand.New(rand.NewPCG(*seedFlag, n))))
			}
		})
	}
}

func compareSession(t *testing.T, redis *redistest.Server, steps []sessionStep) {
	dbs := make([]*keyspace.DB, sessionDatabaseCount)
	for i := range dbs {
		var err error
		dbs[i], err = keyspace.New(keyspace.Options{})
		require.NoError(t, err)
	}
	server := resp.NewServer(dbs[0], dbs[1:]...)
	var redisConns, miniumConns []*redistest.Conn
	for range sessionClientCount {
		conn, err := redis.Dial()
		require.NoError(t, err)
		defer conn.Close()
		defer receiveUntilMarker(t, conn, argv{"RESET"}, argv{"FLUSHALL"}) // which, unlike Close, has finished when it returns
		socket, err := server.Dial(t.Context(), "", "")
		require.NoError(t, err)
		defer socket.Close()
		redisConns, miniumConns = append(redisConns, conn), append(miniumConns, redistest.NewConn(socket))
	}
	var history strings.Builder
	for _, s := range steps {
		fmt.Fprintf(&history, "client %d: %s\n", s.client, s.pipeline)
		require.Equal(t, runSessionStep(t, redisConns, s), runSessionStep(t, miniumConns, s), "%s", &history)
	}
}
