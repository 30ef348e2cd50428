package resp

import (
	"fmt"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/minium/minium/internal/testenv"
	"github.com/minium/minium/keyspace"
	"github.com/minium/minium/object"
)

func newLimitedClient(t *testing.T) (*testClient, *keyspace.DB) {
	// Without compression, far fewer elements reach MaxBytes.
	thresholds := testenv.Choose(object.Thresholds{ListCompressDepth: -1, StreamCompressDepth: -1}, object.Thresholds{})
	server := newServer(t, keyspace.Options{MaxBytes: 256 << 10, Seed: 1, Thresholds: thresholds})
	return newClient(t, server), server.db
}

// repeatUntilOOM runs the command that format gives for 0, 1, 2 and so on, and returns
// how many succeeded.
func (c *testClient) repeatUntilOOM(format string) (successCount int) {
	for ; ; successCount++ {
		if reply := c.do(fmt.Sprintf(format, successCount)); strings.HasPrefix(reply, "error: ") {
			require.Contains(c.t, reply, "error: OOM ")
			return successCount
		}
	}
}

func TestConfigSet_KeepsEvictCachedUnderNoeviction(t *testing.T) {
	c, db := newLimitedClient(t)
	assert.Contains(t, c.do("CONFIG GET maxmemory-policy"), `"noeviction"`)
	assert.Contains(t, c.do("INFO memory"), `maxmemory_policy:noeviction\r`)
	c.expect(`
		CONFIG SET maxmemory 200kb maxmemory-policy noeviction => "OK"
		SET lock first NX EX 3600 => "OK"
		INCRBY rate 10 => 10
		EXPIRE rate 3600 => 1`)
	for i := range 10_000 {
		_, err := db.Str(strconv.Itoa(i)).SetWith(strings.Repeat("v", 100), keyspace.SetOptions{Evictable: true})
		require.NoError(t, err)
	}
	assert.Positive(t, db.Stats().Evictions)
	c.repeatUntilOOM("SET session:%0100d v EX 3600")
	c.expect(`
		GET lock => "first"
		GET rate => "10"`)
}

func TestExec_DoesAllOrNothingInAFullKeyspace(t *testing.T) {
	c, db := newLimitedClient(t)
	jobCount, committedCount, abortedCount := c.repeatUntilOOM("RPUSH todo %0100d"), 0, 0
	for i := range 100 {
		c.expect(fmt.Sprintf(`
			MULTI => "OK"
			LPOP todo => "QUEUED"
			SET result:%d %02000d => "QUEUED"`, i, 0))
		if reply := c.do("EXEC"); strings.HasPrefix(reply, "error: ") {
			require.Contains(t, reply, "error: EXECABORT Transaction discarded because of: OOM ")
			abortedCount++
		} else {
			require.NotContains(t, reply, "error")
			committedCount++
		}
		c.expect(fmt.Sprintf("LLEN todo => %d\nDBSIZE => %d", jobCount-committedCount, 1+committedCount))
	}
	assert.Positive(t, committedCount)
	assert.Positive(t, abortedCount)
	assert.Less(t, db.Stats().Bytes, db.MaxBytes()*103/100+8000)
}

func TestExec_DrainsAFullKeyspace(t *testing.T) {
	c, _ := newLimitedClient(t)
	jobCount := c.repeatUntilOOM("RPUSH todo %0100d")
	for range jobCount {
		c.expect(`
			MULTI => "OK"
			LPOP todo => "QUEUED"
			INCR done => "QUEUED"`)
		require.NotContains(t, c.do("EXEC"), "error")
	}
	c.expect(fmt.Sprintf("GET done => \"%d\"\nEXISTS todo => 0", jobCount))
}

func TestBLPop_DrainsAFullKeyspace(t *testing.T) {
	c, _ := newLimitedClient(t)
	for i := range c.repeatUntilOOM("RPUSH todo %0100d") {
		require.Contains(t, c.do("BLPOP todo other 0"), fmt.Sprintf(`"%0100d"`, i))
	}
	c.expect("DBSIZE => 0")
}

func TestXReadGroup_DrainsAFullKeyspace(t *testing.T) {
	testenv.SkipUnderRace(t)
	c, _ := newLimitedClient(t)
	entryCount := c.repeatUntilOOM("XADD jobs 1-* n %08d")
	c.expect(`XGROUP CREATE jobs g 0 => "OK"`)
	pendingCount := 0
	for pendingCount < entryCount && !strings.HasPrefix(c.do("XREADGROUP GROUP g c COUNT 1 STREAMS jobs >"), "error: OOM ") {
		pendingCount++
	}
	require.Less(t, pendingCount, entryCount)
	for i := range entryCount {
		id := "1-" + strconv.Itoa(i)
		if i < pendingCount {
			require.Contains(t, c.do("XCLAIM jobs g c 0 "+id), `"`+id+`"`)
		} else {
			require.Contains(t, c.do("XREADGROUP GROUP g c COUNT 1 BLOCK 0 STREAMS jobs >"), `"`+id+`"`)
		}
		c.expect("XACKDEL jobs g IDS 1 " + id + " => [1]")
	}
	c.expect("XLEN jobs => 0\nSET k v => \"OK\"")
}

func TestExpire_ReturnsOOMPastTheHeadroom(t *testing.T) {
	c, _ := newLimitedClient(t)
	c.expect(`
		SETRANGE large 200000 x => 200001
		HSET h f v => 1
		SET k v => "OK"
		SET expiring v EX 100 => "OK"
		CONFIG SET maxmemory 128kb => "OK"
		EXPIRE k 100 => error: OOM ...
		HEXPIRE h 100 FIELDS 1 f => error: OOM ...
		EXPIRE expiring 200 => 1
		EXPIRE k 0 => 1`)
}
