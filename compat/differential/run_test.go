package differential

import (
	"fmt"
	"runtime/debug"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/minium/minium/internal/redistest"
	"github.com/minium/minium/keyspace"
	"github.com/minium/minium/resp"
)

// thresholds has each setting's default, then a tiny value.
var thresholds = [][3]string{
	{"hash-max-listpack-entries", "512", "4"}, {"hash-max-listpack-value", "64", "8"},
	{"set-max-listpack-entries", "128", "4"}, {"set-max-listpack-value", "64", "8"}, {"set-max-intset-entries", "512", "6"},
	{"zset-max-listpack-entries", "128", "4"}, {"zset-max-listpack-value", "64", "8"},
	{"list-max-listpack-size", "-2", "4"}, {"stream-node-max-entries", "100", "3"},
}

// buildPreamble prepares a connection for a scenario.
func (sc scenario) buildPreamble() [][]string {
	protocol, config := "2", argv{"CONFIG", "SET"}
	if sc.resp3 {
		protocol = "3"
	}
	for _, t := range thresholds {
		if config = append(config, t[0], t[1]); sc.hasTinyThresholds {
			config[len(config)-1] = t[2]
		}
	}
	return [][]string{{"UNWATCH"}, {"FLUSHALL"}, {"HELLO", protocol}, config}
}

// A differ runs scenarios on both servers.
type differ struct {
	t           *testing.T
	redis       *redistest.Conn
	grammar     grammar
	payloads    []string
	injectFault func(argv) argv // changes what minium is sent, to test the differ
}

func newDiffer(t *testing.T) *differ {
	// A high hz ends a blocked command's timeout promptly.
	server := redistest.Start(t, redistest.Redis, "--databases", "1", "--hz", "500", "--locale-collate", "C")
	conn, err := server.Dial()
	require.NoError(t, err)
	t.Cleanup(func() { conn.Close() })

	d := &differ{t: t, redis: conn, injectFault: func(args argv) argv { return args }}
	miniumConn, _ := d.newMinium(keyspace.Options{})
	defer miniumConn.Close()
	served := indexCommandInfo(d.do(miniumConn, "COMMAND"))
	d.grammar = newGrammar(d.do(conn, "COMMAND", "DOCS"), indexCommandInfo(d.do(conn, "COMMAND")), func(name string) bool { return served[name].Items != nil })
	for _, fill := range []string{"SET k 7", "SET k text", "RPUSH k a 1 b", "SADD k 1 2", "SADD k a b", "HSET k m1 1", "ZADD k 1.5 m1", "XADD k 1-1 f v"} {
		d.do(conn, "DEL", "k")
		d.do(conn, strings.Fields(fill)...)
		d.payloads = append(d.payloads, d.do(conn, "DUMP", "k").Text)
	}
	return d
}

func (d *differ) newMinium(options keyspace.Options) (*redistest.Conn, *keyspace.DB) {
	db, err := keyspace.New(options)
	require.NoError(d.t, err)
	conn, err := resp.NewServer(db).Dial(d.t.Context(), "", "")
	require.NoError(d.t, err)
	return redistest.NewConn(conn), db
}

// runPipeline runs a pipeline of commands whose arguments are valid.
func (d *differ) runPipeline(conn *redistest.Conn, commands [][]string) (replies []reply) {
	require.NoError(d.t, conn.Send(commands...))
	for _, args := range commands {
		r, err := conn.Receive()
		if err != nil || r.Kind == redistest.Error && !isKeyError(r) {
			d.t.Fatalf("%q: %v, %v", args, r, err)
		}
		replies = append(replies, r)
	}
	return replies
}

func (d *differ) do(conn *redistest.Conn, args ...string) reply {
	return d.runPipeline(conn, [][]string{args})[0]
}

// A trace has one server's replies to a script.
type trace struct {
	replies []reply
	times   []time.Time // by Redis's clock, just before each command
}

// runOnRedis sends lines as one pipeline, and adds the replies to tr.
func (d *differ) runOnRedis(tr *trace, lines []line) {
	pipeline, timeCommand := make([][]string, 0, 2*len(lines)), argv{"TIME"}
	for _, l := range lines {
		if !l.queued {
			pipeline = append(pipeline, timeCommand)
		}
		pipeline = append(pipeline, l.argv)
	}
	require.NoError(d.t, d.redis.Send(pipeline...))
	tr.replies, tr.times = slices.Grow(tr.replies, len(lines)), slices.Grow(tr.times, len(lines))
	var now time.Time
	for _, l := range lines {
		r, err := d.redis.Receive()
		if err == nil && !l.queued {
			if len(r.Items) != 2 {
				d.t.Fatalf("the reply to TIME before %q is %v", l.argv, r)
			}
			now = time.Unix(r.Items[0].Int(), r.Items[1].Int()*1000).Truncate(time.Millisecond)
			r, err = d.redis.Receive()
		}
		if err != nil {
			d.t.Fatalf("Redis, at or after %q: %v", l.argv, err)
		}
		tr.replies, tr.times = append(tr.replies, r), append(tr.times, now)
	}
}

// listFinalReads returns lines that show all that Redis now holds.
func (d *differ) listFinalReads() []line {
	lines := []line{{argv: argv{"KEYS", "*"}}, {argv: argv{"DBSIZE"}}}
	keys := slices.Sorted(slices.Values(d.do(d.redis, "KEYS", "*").Texts()))
	var queries [][]string
	for _, key := range keys {
		queries = append(queries, argv{"TYPE", key}, argv{"HKEYS", key})
	}
	replies := d.runPipeline(d.redis, queries)
	for i, key := range keys {
		kind, fields := replies[2*i], replies[2*i+1]
		for _, read := range listReads(key, kind.Text, slices.Sorted(slices.Values(fields.Texts()))) {
			lines = append(lines, line{argv: read})
		}
	}
	return lines
}

// runOnMinium runs lines at the given times. After a panic, a timeout or a failed Validate, an error
// replaces the remaining replies, or the last.
func (d *differ) runOnMinium(sc scenario, lines []line, times []time.Time) (replies []reply) {
	var now atomic.Pointer[time.Time]
	now.Store(&times[0])
	conn, db := d.newMinium(keyspace.Options{Thresholds: sc.layouts, Seed: sc.seed | 1, Now: func() time.Time { return *now.Load() }})
	d.runPipeline(conn, sc.buildPreamble())
	replies = make([]reply, 0, len(lines))
	failRemaining := func(cause string) {
		replies = replies[:min(len(replies), len(lines)-1)]
		for len(replies) < len(lines) {
			replies = append(replies, reply{Kind: redistest.Error, Text: "INVALID " + cause})
		}
	}
	defer func() {
		if cause := recover(); cause != nil {
			failRemaining(fmt.Sprintf("panic: %v\n%s", cause, debug.Stack()))
		}
	}()
	for i, l := range lines {
		now.Store(&times[i])
		r, err := conn.Do(d.injectFault(l.argv)...)
		if err != nil {
			failRemaining(err.Error())
			return replies
		}
		replies = append(replies, r)
	}
	conn.Close()
	if err := db.Validate(); err != nil {
		failRemaining(err.Error())
	}
	return replies
}

// An outcome is one run of a scenario on both servers.
type outcome struct {
	scenario
	lines       []line // as far as they were compared
	redis       []reply
	knownCounts map[string]int
	difference  *difference // the first, if there is any
}

// A difference is a pair of canonical replies that no knownDifference matches.
type difference struct {
	mismatch
	line int
}

// maxAttempts is how many consecutive runs must show a difference. Redis's clock may advance between
// TIME and the command, which on a busy machine invalidates many runs of a long scenario. One run with
// no difference proves that the others were invalid.
const maxAttempts = 64

func (d *differ) run(sc scenario, known map[string]bool) (o outcome) {
	for range maxAttempts {
		if o = d.runOnce(sc); o.difference == nil || known[o.difference.signature()] {
			break
		}
	}
	return o
}

func (d *differ) runOnce(sc scenario) outcome {
	d.runPipeline(d.redis, sc.buildPreamble())
	var redis trace
	lines := sc.buildScript()
	d.runOnRedis(&redis, lines)
	reads := d.listFinalReads()
	d.runOnRedis(&redis, reads)
	lines = append(lines, reads...)
	minium := d.runOnMinium(sc, lines, redis.times)
	distributeExecReplies(lines, redis.replies)
	distributeExecReplies(lines, minium)

	o := outcome{scenario: sc, lines: lines, redis: redis.replies, knownCounts: map[string]int{}}
	d.compare(&o, minium)
	return o
}

// replayAt runs commands instead of line i, and returns the replies to the
// last. They run inside MULTI, where they cannot block.
func (d *differ) replayAt(o outcome, i int, commands ...argv) (redis, minium reply) {
	lines := slices.Clone(o.lines[:i])
	if o.lines[i].queued {
		lines = append(lines, line{argv: argv{"EXEC"}, queued: true})
	}
	lines = append(lines, line{argv: argv{"UNWATCH"}}, line{argv: argv{"MULTI"}})
	for _, args := range slices.Concat(commands, []argv{{"EXEC"}}) {
		lines = append(lines, line{argv: args, queued: true})
	}
	var tr trace
	d.runPipeline(d.redis, o.buildPreamble())
	d.runOnRedis(&tr, lines)
	miniumReplies := d.runOnMinium(o.scenario, lines, tr.times)
	distributeExecReplies(lines, tr.replies)
	distributeExecReplies(lines, miniumReplies)
	return tr.replies[len(lines)-2], miniumReplies[len(lines)-2]
}

func (d *differ) compare(o *outcome, minium []reply) {
	for i, l := range o.lines {
		if o.redis[i].Equal(minium[i]) && l.argv[0] != "SMEMBERS" { // which may depend on what SPOP took
			continue
		}
		m := mismatch{argv: l.argv, history: history{o.lines[:i], o.redis[:i], minium[:i]}, isIncremental: o.isIncremental}
		m.redis, m.minium = canonicalizeReply(o.lines, o.redis, i), canonicalizeReply(o.lines, minium, i)
		if m.redis.Equal(m.minium) {
			continue
		}
		m.fullReplies = [2]reply{m.redis, m.minium}
		m.replayAt = func(line int, commands ...argv) (_, _ reply) { return d.replayAt(*o, line, commands...) }
		m.replay = func(args argv) (_, _ reply) { return m.replayAt(i, args) }
		if originalOffset := slices.IndexFunc(o.lines[i+1:], func(next line) bool { return l.step != nil && next.step == l.step }); originalOffset >= 0 {
			m.unmutatedReply = o.redis[i+1+originalOffset]
		}
		if part := m.findUnknownDifference(o.knownCounts); part != nil {
			if name := part.findMatch(divergingDifferences); name != "" {
				o.knownCounts[name]++
			} else {
				o.difference = &difference{*part, i}
			}
			o.lines = o.lines[:i+1]
			return
		}
	}
}
