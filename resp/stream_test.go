package resp

import (
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/minium/minium/internal/testenv"
	"github.com/minium/minium/keyspace"
	"github.com/minium/minium/stream"
)

// The replies in these scripts were recorded from Redis 8.8.0.
func TestStreamReplies(t *testing.T) {
	for name, script := range map[string]string{
		"Entries": `
			XADD s NOMKSTREAM 1 f v => null
			XADD s 0-0 f v => error: ERR The ID specified in XADD must be greater than 0-0
			XADD s 0-* f v => "0-1"
			XADD s 7-3 f v => "7-3"
			XADD s 7-9 g w => "7-9"
			XADD s 7-* f v => "7-10"
			XADD s 7-10 f v => error: ERR The ID specified in XADD is equal or smaller than the target stream top item
			XADD s MAXLEN 1 8 f => error: ERR wrong number of arguments for 'xadd' command
			XRANGE s (7-3 7 => [["7-9", ["g", "w"]], ["7-10", ["f", "v"]]]
			XREVRANGE s + " +07" COUNT 1 => [["7-10", ["f", "v"]]]
			XRANGE s - + COUNT 0 => null
			XRANGE s - (0-0 => error: ERR invalid end ID for the interval
			XRANGE s 1-x + => error: ERR Invalid stream ID specified as stream command argument
			XREAD COUNT 1 STREAMS none s s 0 7-3 + => [["s", [["7-9", ["g", "w"]]]], ["s", [["7-10", ["f", "v"]]]]]
			XREAD STREAMS s $ => null
			XREAD STREAMS s s 0 => error: ERR Unbalanced 'xread' list of streams: for each stream key an ID, '+', or '$' must be specified.
			XTRIM s MINID ~ 7-10 => 0
			XTRIM s MAXLEN 1 LIMIT 5 => error: ERR syntax error, LIMIT cannot be used without the special ~ option
			XTRIM s MINID 7-10 => 3
			XDEL none x => 0
			XSETID s 7 => error: ERR The ID specified in XSETID is smaller than the target stream top item
			XSETID s 9 ENTRIESADDED 0 => error: ERR The entries_added specified in XSETID is smaller than the target stream length
			XDEL s 7-10 7-10 => 1
			XSETID s 7 => error: ERR The ID specified in XSETID is smaller than current max_deleted_entry_id
			XSETID s 18446744073709551615-18446744073709551615 => "OK"
			XADD s * f v => error: ERR The stream has exhausted the last possible ID, unable to add more items
			XLEN s => 0
			TYPE s => "stream"
		`,
		"Lag": `
			XADD s 1 f v => "1-0"
			XADD s 2 f v => "2-0"
			XADD s 3 f v => "3-0"
			XGROUP CREATE s g 0 => "OK"
			XGROUP CREATE s g 0 => error: BUSYGROUP Consumer Group name already exists
			XREADGROUP GROUP g c COUNT 1 STREAMS s > => [["s", [["1-0", ["f", "v"]]]]]
			XDEL s 2 => 1
			XINFO GROUPS s => [["name", "g", "consumers", 1, "pending", 1, "last-delivered-id", "1-0", "entries-read", 1, "lag", null]]
			XREADGROUP GROUP g c STREAMS s > => [["s", [["3-0", ["f", "v"]]]]]
			XINFO GROUPS s => [["name", "g", "consumers", 1, "pending", 2, "last-delivered-id", "3-0", "entries-read", 3, "lag", 0]]
			XGROUP SETID s g - ENTRIESREAD 9 => "OK"
			XINFO GROUPS s => [["name", "g", "consumers", 1, "pending", 2, "last-delivered-id", "0-0", "entries-read", 3, "lag", null]]
			XGROUP CREATE s $ ENTRIESREAD 5 => error: ERR unknown subcommand or wrong number of arguments for 'CREATE'. Try XGROUP HELP.
			XGROUP SETID s none $ => error: NOGROUP No such consumer group 'none' for key name 's'
			XGROUP CREATECONSUMER s g d => 1
			XGROUP DELCONSUMER s g c => 2
			XGROUP DESTROY s g => 1
			XINFO CONSUMERS none g => error: ERR no such key
		`,
		"DeletedWhilePending": `
			XADD s 1 f v => "1-0"
			XADD s 2 f v => "2-0"
			XGROUP CREATE s g 0 => "OK"
			XREADGROUP GROUP g a STREAMS s > => [["s", [["1-0", ["f", "v"]], ["2-0", ["f", "v"]]]]]
			XTRIM s MAXLEN 1 => 1
			XPENDING s g => [2, "1-0", "2-0", [["a", "2"]]]
			XREADGROUP GROUP g a STREAMS s 0 => [["s", [["1-0", null], ["2-0", ["f", "v"]]]]]
			XAUTOCLAIM s g b 0 0 => ["0-0", [["2-0", ["f", "v"]]], ["1-0"]]
			XPENDING s g => [1, "2-0", "2-0", [["b", "1"]]]
			XCLAIM s g a 0 2 JUSTID => ["2-0"]
			XCLAIM s g a 0 2 IDLE => error: ERR Unrecognized XCLAIM option 'IDLE'
			XCLAIM s none a 0 2 => error: NOGROUP No such key 's' or consumer group 'none'
			XACK s none x => 0
			XACK s g 2 x => error: ERR Invalid stream ID specified as stream command argument
			XACK s g 2 2 => 1
			XPENDING s g => [0, null, null, null]
		`,
		"Policies": `
			XADD s 1 f v => "1-0"
			XADD s 2 f v => "2-0"
			XADD s 3 f v => "3-0"
			XADD s 4 f v => "4-0"
			XGROUP CREATE s g 0 => "OK"
			XREADGROUP GROUP g c COUNT 3 STREAMS s > => [["s", [["1-0", ["f", "v"]], ["2-0", ["f", "v"]], ["3-0", ["f", "v"]]]]]
			XACK s g 1 => 1
			XTRIM s MAXLEN 0 ACKED => 1
			XACK s g 2 => 1
			XTRIM s MAXLEN ~ 0 ACKED => 1
			XDELEX s ACKED IDS 3 1 3 9 => [-1, 2, 2]
			XDELEX none IDS 1 x => [-1]
			XACKDEL s none IDS 2 3 x => [-1, -1]
			XACKDEL s g DELREF IDS 2 3 4 => [1, -1]
			XLEN s => 1
			XNACK s g FATAL IDS 1 4 => 0
			XNACK s g SILENT IDS 1 4 FORCE RETRYCOUNT 5 => 1
			XPENDING s g IDLE 99999 - + 5 => [["4-0", "", -1, 5]]
			XREADGROUP GROUP g c CLAIM 9223372036854775807 STREAMS s > => [["s", [["4-0", ["f", "v"], 0, 0]]]]
			XREADGROUP GROUP g c CLAIM 0 STREAMS s s 0 > => [["s", [["4-0", ["f", "v"]]]]]
		`,
	} {
		t.Run(name, func(t *testing.T) { newClient(t, newServer(t, keyspace.Options{})).expect(script) })
	}
}

func TestStreamTimes(t *testing.T) {
	now := time.UnixMilli(5000)
	c := newClient(t, newServer(t, keyspace.Options{Now: func() time.Time { return now }}))
	c.do("HELLO 3")
	c.expect(`
		XADD s IDMP p a * f v => "5000-0"
		XADD s IDMP p a * f w => "5000-0"
		XADD s IDMPAUTO p * f v => "5000-1"
		XCFGSET s IDMP-MAXSIZE 0 => error: ERR IDMP-MAXSIZE must be between 1 and 10000 entries
		XCFGSET s IDMP-DURATION 100 => "OK"
		XGROUP CREATE s g 0 => "OK"
		XCLAIM s g a 0 5000-1 FORCE TIME 4000 => [["5000-1", ["f", "v"]]]
		XPENDING s g - + 9 a => [["5000-1", "a", 1000, 2]]
		XREADGROUP GROUP g a CLAIM 1000 COUNT 2 STREAMS s > => {"s", [["5000-1", ["f", "v"], 1000, 2], ["5000-0", ["f", "v"], 0, 0]]}
		XGROUP CREATECONSUMER s g b => 1
		XINFO CONSUMERS s g => [{"name", "a", "pending", 2, "idle", 0, "inactive", 0}, {"name", "b", "pending", 0, "idle", 0, "inactive", -1}]
	`)
	const summary = `{"length", 2, "radix-tree-keys", 1, "radix-tree-nodes", 2, "last-generated-id", "5000-1", ` +
		`"max-deleted-entry-id", "0-0", "entries-added", 2, "recorded-first-entry-id", "5000-0", "idmp-duration", 100, ` +
		`"idmp-maxsize", 100, "pids-tracked", 1, "iids-tracked", 2, "iids-added", 2, "iids-duplicates", 1, `
	assert.Equal(t, summary+`"groups", 1, "first-entry", ["5000-0", ["f", "v"]], "last-entry", ["5000-1", ["f", "v"]]}`,
		c.do("XINFO STREAM s"))
	assert.Equal(t, summary+`"entries", [["5000-0", ["f", "v"]]], "groups", [{"name", "g", "last-delivered-id", "5000-0", `+
		`"entries-read", 1, "lag", 1, "pel-count", 2, "nacked-count", 0, "pending", [["5000-0", "a", 5000, 1]], "consumers", [`+
		`{"name", "a", "seen-time", 5000, "active-time", 5000, "pel-count", 2, "pending", [["5000-0", 5000, 1]]}, `+
		`{"name", "b", "seen-time", 5000, "active-time", -1, "pel-count", 0, "pending", []}]}]}`,
		c.do("XINFO STREAM s FULL COUNT 1"))
}

func TestBlockingStreamReads(t *testing.T) {
	const entry, groupRead = `[["s", [["1-0", ["f", "v"]]]]]`, "XREADGROUP GROUP streams c BLOCK 1500 STREAMS s >"
	for _, c := range []struct{ command, wake, reply string }{
		{"XREAD BLOCK 1500 STREAMS x s 0 $", "XADD s 1 f v", entry},
		{groupRead, "XADD s 1 f v", entry},
		{groupRead, "SET s v", "error: WRONGTYPE Operation against a key holding the wrong kind of value"},
		{groupRead, "DEL s", "error: NOGROUP No such key 's' or consumer group 'streams' in XREADGROUP with GROUP option"},
	} {
		synctest.Test(t, func(t *testing.T) {
			s, start := newServer(t, keyspace.Options{}), time.Now()
			waiter, other := newClient(t, s), newClient(t, s)
			other.do("XGROUP CREATE s streams $ MKSTREAM")
			waiter.expect(c.command + " => null")
			waiter.expect("MULTI => \"OK\"\n" + c.command + " => \"QUEUED\"\nEXEC => [null]")

			waiter.send(c.command)
			synctest.Wait()
			other.do(c.wake)
			assert.Equal(t, c.reply, waiter.readReply())
			assert.Equal(t, 1500*time.Millisecond, time.Since(start), c.command)
		})
	}
}

func TestWatch_DetectsChangesToEntriesAndNotToGroups(t *testing.T) {
	for command, reply := range map[string]string{
		"XADD s 2 f v": "null", "XACKDEL s g IDS 1 1": "null", "XTRIM s MAXLEN 0": "null",
		"XACK s g 1": "[]", "XTRIM s MAXLEN 1": "[]", "XSETID s 9": "[]", "XGROUP DESTROY s g": "[]",
		"XGROUP CREATE s h 0 MKSTREAM": "[]", "XNACK s g FAIL IDS 1 1": "[]",
	} {
		c := newClient(t, newServer(t, keyspace.Options{}))
		for _, step := range []string{"XADD s 1 f v", "XGROUP CREATE s g 0", "XREADGROUP GROUP g c STREAMS s >", "WATCH s", command, "MULTI"} {
			c.do(step)
		}
		assert.Equal(t, reply, c.do("EXEC"), command)
	}
}

func TestXReadGroupAndXAutoClaim_ZeroIdleClaimsImmediately(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		newClient(t, newServer(t, keyspace.Options{})).expect(`
			XADD s 1 f v => "1-0"
			XGROUP CREATE s g 0 => "OK"
			XREADGROUP GROUP g a STREAMS s > => [["s", [["1-0", ["f", "v"]]]]]
			XREADGROUP GROUP g b CLAIM 0 STREAMS s > => [["s", [["1-0", ["f", "v"], 0, 1]]]]
			XAUTOCLAIM s g c 0 0 JUSTID => ["0-0", ["1-0"], []]`)
	})
}

func TestStreamReplies_RepeatedEntriesAreLimited(t *testing.T) {
	testenv.SkipUnderRace(t)
	db, err := keyspace.New(keyspace.Options{})
	require.NoError(t, err)
	_, err = db.Stream("s").AddWith(stream.AddOptions{ID: stream.Exactly(stream.ID{Ms: 1})}, "f", strings.Repeat("x", 1<<20))
	require.NoError(t, err)
	c := newClient(t, NewServer(db))
	c.do("XGROUP CREATE s g 0")
	c.do("XREADGROUP GROUP g a STREAMS s >")
	repeat := func(word string) string { return strings.Repeat(" "+word, 1100) }
	for _, command := range []string{
		"XCLAIM s g b 0" + repeat("1"),
		"XREAD STREAMS" + repeat("s") + repeat("0"),
		"XREAD BLOCK 0 STREAMS" + repeat("s") + repeat("+"),
		"XREADGROUP GROUP g a STREAMS" + repeat("s") + repeat("0"),
		"XREADGROUP GROUP g b COUNT 1 CLAIM 0 STREAMS" + repeat("s") + repeat(">"),
	} {
		assert.Equal(t, "error: ERR the reply would pass 1 GiB", c.do(command), command[:40])
	}
	c.expect(`XPENDING s g => [1, "1-0", "1-0", [["a", "1"]]]`)
	c.expect("XREADGROUP GROUP g a STREAMS" + repeat("s") + repeat(">") + " => null")
}
