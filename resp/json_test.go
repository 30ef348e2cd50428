package resp

import (
	"testing"

	"github.com/minium/minium/internal/redistest"
)

// The servers that tests run have no JSON module, so module compat does not replay this directory.
func TestJSON_RepliesAsItsTranscriptSays(t *testing.T) {
	for _, transcript := range redistest.ReadTranscripts(t, "testdata/json") {
		t.Run(transcript.Name, func(t *testing.T) { replayPlainAndInMulti(t, transcript, 1) })
	}
}
