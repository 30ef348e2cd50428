package resp

import (
	"testing"

	"github.com/minium/minium/internal/redistest"
)

// No server has these commands, so module compat does not replay this directory.
func TestZEXPIRE_RepliesAsItsTranscriptSays(t *testing.T) {
	for _, transcript := range redistest.ReadTranscripts(t, "testdata/member_expiry") {
		t.Run(transcript.Name, func(t *testing.T) { replayPlainAndInMulti(t, transcript, 1) })
	}
}
