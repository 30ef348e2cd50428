package resp

import (
	"fmt"
	"io"
	"os"
	"slices"
	"strings"
	"testing"
	"testing/synctest"

	"github.com/stretchr/testify/require"

	"github.com/minium/minium/internal/redistest"
	"github.com/minium/minium/internal/testenv"
	"github.com/minium/minium/keyspace"
)

// These are the commands of Redis 8.10 and 8.12, which testdata cannot have: Redis 8.8 checks it.

func TestTranscripts_OfRedis812(t *testing.T) {
	const directory = "../../shared/transcripts"
	if _, err := os.Stat(directory); err != nil {
		t.Skip("the transcripts are not at " + directory)
	}
	sectionCount := 0
	for _, transcript := range redistest.ReadTranscripts(t, directory) {
		switch section, isOfRedis := strings.CutPrefix(transcript.Name, "redis-8.12-commands/"); {
		case !isOfRedis || section == "Roaring bitmaps":
			continue
		case section == "replies that differ from Redis 8.8": // of which only XSETID's are ours
			transcript.Exchanges = slices.DeleteFunc(transcript.Exchanges, func(e redistest.Exchange) bool { return e.Args[0][0] != 'X' })
		}
		sectionCount++
		t.Run(transcript.Name, func(t *testing.T) { replayPlainAndInMulti(t, transcript, 2) })
	}
	require.Positive(t, sectionCount)
}

func TestMoves_Replies(t *testing.T) {
	newClient(t, newServer(t, keyspace.Options{})).expect(`
		RPUSH l 1 2 3 4 5 => 5
		LMOVEM l m RIGHT LEFT => ["5"]
		LMOVEM l m LEFT LEFT COUNT 2 BULK => ["1", "2"]
		LMOVEM l m LEFT LEFT EXACTLY 4294967298 OBO => null
		LMOVEM l m LEFT LEFT COUNT 4294967297 OBO => ["4", "3"]
		LMOVEM m l LEFT LEFT COUNT 1 OBO OBO => error: ERR syntax error
		ZADD z 1 a 2 b 3 c 4 d => 4
		ZMOVE z y MAX => [["d", "4"]]
		ZMOVE z y BYSCORE (1 +inf COUNT 1 => [["b", "2"]]
		ZMOVE z y MIN COUNT => error: ERR syntax error
		ZMOVEMEMBER z y NX NX MEMBERS 2 c c => [["c", "3"]]
		ZMOVEMEMBER z y GT MEMBERS 1 a => error: ERR syntax error
		ZMOVEMEMBER z y NX NX MEMBERS => error: ERR syntax error
		BZMOVE z z MIN 0 => null`)
}

func TestMoves_Block(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		server := newServer(t, keyspace.Options{})
		listMover, zsetMover, reader, writer := newClient(t, server), newClient(t, server), newClient(t, server), newClient(t, server)
		listMover.send("BLMOVEM l m LEFT RIGHT 0 EXACTLY 2 OBO")
		zsetMover.send("BZMOVE z y MAX 0 COUNT 5")
		reader.send("XREAD BLOCK 0 MAXCOUNT 1 STREAMS s $")
		writer.expect(`
			RPUSH l a => 1
			RPUSH l b c => 3
			ZADD z 1 a 2 b => 2
			MULTI => "OK"
			XADD s 1 f v => "QUEUED"
			XADD s 2 f v => "QUEUED"
			EXEC => ["1-0", "2-0"]`)
		require.Equal(t, `["a", "b"]`, listMover.readReply())
		require.Equal(t, `[["b", "2"], ["a", "1"]]`, zsetMover.readReply())
		require.Equal(t, `[["s", [["1-0", ["f", "v"]]]]]`, reader.readReply())
	})
}

func TestCounts_Replies(t *testing.T) {
	newClient(t, newServer(t, keyspace.Options{})).expect(`
		SADD a 1 2 x => 3
		SADD b 2 y => 2
		SUNIONCARD 2 a b LIMIT 1 APPROX LIMIT 3 APPROX => 3
		SUNIONCARD 2 a b LIMIT 4294967297 => 4
		SDIFFCARD 2 a b => 2
		SINTERCARD 2 a b APPROX => error: ERR syntax error
		SET bits "\x41\x03" => "OK"
		BITRANGEINTARRAY bits 0 -1 LIMIT 3 => [1, 7, 14, 15]
		BITRANGEINTARRAY bits 5 -1 ZEROS LIMIT 3 BIT => [5, 6, 8]
		BITRANGEINTARRAY bits 0 -1 LIMIT => error: ERR syntax error
		SETBIT bits 70000000 0 => 0
		BITRANGEINTARRAY bits 0 -1 ZEROS => error: ERR value is out of range: the reply would pass 512 MiB`)
}

func TestBless_Replies(t *testing.T) {
	c := newClient(t, newServer(t, keyspace.Options{}))
	c.expect(`
		MSET a 1 b 2 d 3 => "OK"
		BLESS SET a NO-EVICT => 1
		BLESS SET a NO-EVICT => 0
		BLESS SCAN 0 NO-EVICT => ["0", ["a"]]
		BLESS SCAN 0 NO-EVICT COUNT => error: ERR syntax error
		BLESS CLEAR a NO-EVICT => 1
		BLESS GET a => []
		BLESS GET c => error: ERR no such key
		BLESS SET b NO-EVICT => 1
		BLESS SET d NO-EVICT => 1
		SET b 4 => "OK"
		DEL d => 1`)
	require.Contains(t, c.do("INFO stats"), `blessed_keys:1\r`)
}

func TestBless_NotifiesAsAGenericEvent(t *testing.T) {
	server := newServer(t, keyspace.Options{})
	require.NoError(t, server.SetKeyspaceEvents("Kg"))
	subscriber := newClient(t, server)
	subscriber.do("SUBSCRIBE __keyspace@0__:k")
	newClient(t, server).expect(`
		SET k v => "OK"
		BLESS SET k NO-EVICT => 1
		BLESS CLEAR k NO-EVICT => 1`)
	require.Equal(t, `["message", "__keyspace@0__:k", "bless"], ["message", "__keyspace@0__:k", "unbless"]`, subscriber.readElements(2))
}

func TestHImport_KeepsTheOrderOfItsTemplate(t *testing.T) {
	newClient(t, newServer(t, keyspace.Options{})).expect(`
		CONFIG SET hash-max-listpack-entries 4 => "OK"
		HIMPORT PREPARE f zz 10 9 => "OK"
		HIMPORT SET h f 1 2 3 => "OK"
		HSET h a 4 => 1
		HGETALL h => ["9", "3", "a", "4", "10", "2", "zz", "1"]
		HSET h "" 5 => 1
		COPY h c => 1
		OBJECT ENCODING c => "template-array"
		HVALS c => ["5", "3", "4", "2", "1"]
		HEXPIRE c 100 FIELDS 1 a => [1]
		OBJECT ENCODING c => "hashtable"`)
}

func TestHImport_BoundsAConnectionsFieldsets(t *testing.T) {
	testenv.SkipUnderRace(t)
	socket, err := newServer(t, keyspace.Options{}).Dial(t.Context(), "", "")
	require.NoError(t, err)
	conn := redistest.NewConn(socket)
	defer conn.Close()
	run := func(argv ...string) string {
		reply, err := conn.Do(append([]string{"HIMPORT"}, argv...)...)
		require.NoError(t, err)
		return reply.String()
	}
	half := strings.Repeat("f", maxFieldsetBytes/2)
	require.Equal(t, `"OK"`, run("PREPARE", "a", half))
	require.Equal(t, `"OK"`, run("PREPARE", "a", half))
	require.Contains(t, run("PREPARE", half, "f"), "use HIMPORT DISCARD")
	for i := 1; i < maxFieldsets; i++ {
		require.Equal(t, `"OK"`, run("PREPARE", fmt.Sprint(i), "f"))
	}
	require.Contains(t, run("PREPARE", "b", "f"), "use HIMPORT DISCARD")
	require.Equal(t, fmt.Sprint(maxFieldsets), run("DISCARDALL"))
}

// readRawReply returns the bytes of a command's reply.
func (c *testClient) readRawReply(line string) string {
	c.send(line)
	c.send("ECHO end")
	var reply string
	for !strings.HasSuffix(reply, "$3\r\nend\r\n") {
		text, err := c.replies.ReadString('\n')
		require.NotErrorIs(c.t, err, io.EOF)
		reply += text
	}
	return strings.TrimSuffix(reply, "$3\r\nend\r\n")
}

func TestMaxSize_CountsTheBytesOfTheReply(t *testing.T) {
	for _, protocol := range []string{"2", "3"} {
		for _, read := range []string{"XREAD %s STREAMS a b 0 0", "XREADGROUP GROUP g c %s STREAMS a b 0 0", "XREADGROUP GROUP g c CLAIM 0 %s STREAMS a b > >"} {
			synctest.Test(t, func(t *testing.T) {
				c := newClient(t, newServer(t, keyspace.Options{}))
				c.do("HELLO " + protocol)
				for _, line := range []string{
					"XADD a 1-1 f v", "XADD a 10-20 field value 1 2", "XADD b 5 f v", "XADD b 7-18446744073709551615 f v", "XADD b 99 last v",
					"XGROUP CREATE a g 0", "XGROUP CREATE b g 0", "XREADGROUP GROUP g c STREAMS a b > >", "XDEL a 1-1",
				} {
					c.do(line)
				}
				whole := c.readRawReply(fmt.Sprintf(read, ""))
				// Redis has written all before the last entry, but for the headers of two arrays.
				size := strings.Index(whole, "\r\n$4\r\n99-0") - len("*2") - 2*len("*2\r\n")
				require.NotContains(t, c.readRawReply(fmt.Sprintf(read, fmt.Sprint("MAXSIZE ", size))), "last", read)
				require.Contains(t, c.readRawReply(fmt.Sprintf(read, fmt.Sprint("MAXSIZE ", size+1))), "last", read)
			})
		}
	}
}

func TestMaxCount_IsComparedIn64Bits(t *testing.T) {
	newClient(t, newServer(t, keyspace.Options{})).expect(`
		XREAD COUNT 4294967297 MAXCOUNT 4294967296 STREAMS s 0 => error: ERR MAXCOUNT must be greater than or equal to COUNT
		XREAD COUNT 4294967296 MAXCOUNT 4294967296 STREAMS s 0 => null
		COMMAND GETKEYS XREAD MAXCOUNT streams MAXSIZE streams STREAMS s 0 => ["s"]`)
}
