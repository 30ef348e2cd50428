package compat_test

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/minium/minium/internal/redistest"
	"github.com/minium/minium/keyspace"
)

// None of these servers has deadlines on members, so none may load the members without them.
func TestSave_MemberDeadlinesAreRefusedByServersWithoutThem(t *testing.T) {
	runOnEachSnapshotPeer(t, func(t *testing.T, peer snapshotPeer) {
		server, _ := peer.start(t, "")
		for _, command := range []string{"SADDEX k EX 3600 MEMBERS 1 a", "ZADDEX k EX 3600 MEMBERS 1 7 a"} {
			db, err := keyspace.New(keyspace.Options{})
			require.NoError(t, err)
			source := newEndpoint(t, db)
			source.runScript(command)

			reply, err := server.conn.Do("RESTORE", "k", "0", source.run("DUMP", "k").Text)
			require.NoError(t, err)
			assert.Equal(t, redistest.Error, reply.Kind, command)
			assert.Empty(t, server.listKeys(), command)

			path, _ := saveDump(t, db, 0)
			options := [][]string{nil}
			if peer.binary == redistest.Valkey { // which then tries versions that it does not know
				options = append(options, []string{"--rdb-version-check", "relaxed"})
			}
			for _, extra := range options {
				started, err := redistest.Launch(t.Context(), os.Getenv(string(peer.binary)), append(extra, "--dir", filepath.Dir(path))...)
				if err == nil {
					started.Stop()
				}
				require.ErrorContains(t, err, "exited before it was ready", command)
				assert.Regexp(t, `Can't handle (RDB format version|foreign type)|Wrong signature`, err.Error(), command)
			}
		}
	})
}
