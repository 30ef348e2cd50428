package compat_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/minium/minium/keyspace"
	"github.com/minium/minium/resp"
)

const longPipelineLength = 100_000

// An embeddedServer is a keyspace with the server that its clients dial.
type embeddedServer struct {
	*resp.Server
	db *keyspace.DB
}

func newEmbeddedServer(t *testing.T) embeddedServer {
	db, err := keyspace.New(keyspace.Options{})
	require.NoError(t, err)
	return embeddedServer{resp.NewServer(db), db}
}

// waitUntilBlocked returns once exactly n callers are waiting for a key.
func (e embeddedServer) waitUntilBlocked(t *testing.T, n int64) {
	t.Helper()
	require.Eventually(t, func() bool { return e.db.Stats().Blocked == n }, 20*time.Second, time.Millisecond)
}
