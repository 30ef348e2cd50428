package resp

import (
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/minium/minium/internal/redistest"
	"github.com/minium/minium/keyspace"
)

func TestTranscripts_OfRedisTimeSeries(t *testing.T) {
	const directory = "../../shared/transcripts"
	if _, err := os.Stat(directory); err != nil {
		t.Skip("the transcripts are not at " + directory)
	}
	sectionCount := 0
	for _, transcript := range redistest.ReadTranscripts(t, directory) {
		if strings.HasPrefix(transcript.Name, "timeseries/") {
			sectionCount++
			t.Run(transcript.Name, func(t *testing.T) { replayPlainAndInMulti(t, transcript, 1) })
		}
	}
	require.Positive(t, sectionCount)
}

func TestTimeSeries_Replies(t *testing.T) {
	newClient(t, newServer(t, keyspace.Options{})).expect(`
		TS.CREATE a DUPLICATE_POLICY LAST LABELS retention long IGNORE 5 0.5 => "OK"
		TS.MADD a 10 1 a 11 1.25 a 20 -0.25 a 21 1e21 b 1 1 a x 1 => [10, 10, 20, 21, error: ERR TSDB: the key is not a TSDB key, error: ERR TSDB: invalid timestamp]
		TS.REVRANGE a - + AGGREGATION first,last 20 => [[20, "-2.5E-1", "1E21"], [0, "1", "1"]]
		TS.RANGE a - + FILTER_BY_VALUE -inf 0 => [[20, "-2.5E-1"]]
		TS.MGET SELECTED_LABELS retention none FILTER retention=(long,short) => [["a", [["retention", "long"], ["none", null]], [21, "1E21"]]]
		TS.MRANGE - 10 FILTER retention=long GROUPBY retention REDUCE count => [["retention=long", [], [[10, "1"]]]]
		TS.ADD a 9223372036854775807 1 => 9223372036854775807
		TS.RANGE a - + AGGREGATION sum 1 EMPTY => error: ERR keyspace: key "a": too many empty buckets: with BucketMillis 1 they exceed the limit of 4194304 samples
		TS.REVRANGE a - + COUNT 2 AGGREGATION sum 1 EMPTY => [[9223372036854775807, "1"], [9223372036854775806, "0"]]
		COMMAND GETKEYS TS.MADD a 1 1 b 2 2 => ["a", "b"]`)
}

func TestTimeSeries_CompactsIntoUndeclaredKeysInScriptsAndTransactions(t *testing.T) {
	newClient(t, newServer(t, keyspace.Options{})).expect(`
		TS.CREATE raw => "OK"
		TS.CREATE total => "OK"
		TS.CREATERULE raw total AGGREGATION sum 10 => "OK"
		TS.ADD raw 1 5 => 1
		EVAL "return redis.call('TS.ADD', KEYS[1], 11, 6)" 1 raw => 11
		MULTI => "OK"
		RENAME raw renamed => "QUEUED"
		TS.ADD renamed 21 7 => "QUEUED"
		EXEC => ["OK", 21]
		EVAL "return redis.call('TS.RANGE', KEYS[1], '-', '+', 'LATEST')" 1 total => [[0, "5"], [10, "6"], [20, "7"]]`)
}

func TestTimeSeries_NotifiesAsModuleEvents(t *testing.T) {
	server := newServer(t, keyspace.Options{})
	require.NoError(t, server.SetKeyspaceEvents("Kd"))
	subscriber := newClient(t, server)
	subscriber.do("SUBSCRIBE __keyspace@0__:b")
	newClient(t, server).expect(`
		TS.CREATE a => "OK"
		TS.DECRBY b 1 TIMESTAMP 0 => 0
		TS.CREATERULE a b AGGREGATION sum 10 => "OK"
		TS.MADD a 1 1 a 11 1 => [1, 11]`)
	for _, event := range []string{"ts.decrby", "ts.createrule:dest", "ts.add:dest"} {
		require.Equal(t, `["message", "__keyspace@0__:b", "`+event+`"]`, subscriber.readElements(1))
	}
}
