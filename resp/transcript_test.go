package resp

import (
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/minium/minium/internal/redistest"
	"github.com/minium/minium/keyspace"
)

// TestTranscripts replays replies that Redis gave; module compat checks that it
// still does. A command must answer the same alone and inside a transaction.
func TestTranscripts(t *testing.T) {
	for _, transcript := range redistest.ReadTranscripts(t, "testdata") {
		t.Run(transcript.Name, func(t *testing.T) { replayPlainAndInMulti(t, transcript, 1) })
	}
}

func replayPlainAndInMulti(t *testing.T, transcript redistest.Transcript, databaseCount int) {
	replay(t, transcript, databaseCount, (*redistest.Conn).Do)
	if !slices.ContainsFunc(transcript.Exchanges, func(e redistest.Exchange) bool { return e.Args[0] == "MULTI" || e.Args[0] == "RESET" }) {
		t.Run("in MULTI", func(t *testing.T) { replay(t, transcript, databaseCount, doInMulti) })
	}
}

func replay(t *testing.T, transcript redistest.Transcript, databaseCount int, do func(*redistest.Conn, ...string) (redistest.Reply, error)) {
	socket, err := newServerWithOptions(t, slices.Repeat([]keyspace.Options{{Seed: 1}}, databaseCount)...).Dial(t.Context(), "", "")
	require.NoError(t, err)
	defer socket.Close()
	conn := redistest.NewConn(socket)
	for _, e := range transcript.Exchanges {
		got, err := do(conn, e.Args...)
		e.Check(t, e.Minium, got, err)
	}
}

func doInMulti(conn *redistest.Conn, argv ...string) (redistest.Reply, error) {
	var replies []redistest.Reply
	for _, command := range [][]string{{"MULTI"}, argv, {"EXEC"}} {
		reply, err := conn.Do(command...)
		if err != nil {
			return reply, err
		}
		replies = append(replies, reply)
	}
	if results := replies[2].Items; len(results) == 1 {
		return results[0], nil
	}
	return replies[1], nil // it was not queued
}
