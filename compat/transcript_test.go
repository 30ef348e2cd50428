package compat_test

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/minium/minium/internal/redistest"
)

// The transcripts that package resp replays must match a live Redis.
func TestTranscripts_MatchRedis(t *testing.T) {
	for _, transcript := range redistest.ReadTranscripts(t, "../resp/testdata") {
		t.Run(transcript.Name, func(t *testing.T) {
			conn, err := redistest.Start(t, redistest.Redis, "--locale-collate", "C").Dial()
			require.NoError(t, err)
			defer conn.Close()
			for _, e := range transcript.Exchanges {
				actual, err := conn.Do(e.Args...)
				e.Check(t, e.Redis, actual, err)
			}
		})
	}
}
