package rdb_test

import (
	"context"
	"os"
	"path/filepath"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/minium/minium/keyspace"
	"github.com/minium/minium/rdb"
	"github.com/minium/minium/rdb/internal/tempfile"
)

func saveEmptyKeyspace(ctx context.Context, path string) error {
	db, err := keyspace.New(keyspace.Options{})
	if err == nil {
		_, err = rdb.SaveFile(ctx, path, db, rdb.SaveOptions{})
	}
	return err
}

func TestSaveFile_CreatesTheTargetOfARelativeLinkInALinkedDirectory(t *testing.T) {
	t.Chdir(t.TempDir())
	require.NoError(t, os.MkdirAll("app/releases/1", 0o755))
	require.NoError(t, os.Mkdir("app/shared", 0o755))
	require.NoError(t, os.Symlink("releases/1", "app/current"))
	require.NoError(t, os.Symlink("../../shared/dump.rdb", "app/releases/1/dump.rdb"))
	for path, target := range map[string]string{
		"app/current/dump.rdb":               "app/shared/dump.rdb",
		"app/current/../../shared/other.rdb": "app/shared/other.rdb",
		"plain.rdb":                          "plain.rdb",
	} {
		require.NoError(t, saveEmptyKeyspace(t.Context(), path))
		assert.FileExists(t, target)
	}
}

func TestSaveFile_RemovesOnlyOrphanedTempFiles(t *testing.T) {
	path := filepath.Join(t.TempDir(), "dump.rdb")
	active, err := tempfile.Create(path)
	require.NoError(t, err)
	defer active.Discard()
	unrelated := []string{path + ".tmp-", path + ".tmp-backup", path + "2.tmp-7"}
	for _, name := range append(unrelated, path+".tmp-7") {
		require.NoError(t, os.WriteFile(name, []byte("REDIS"), 0o600))
	}

	require.NoError(t, saveEmptyKeyspace(t.Context(), path))
	remaining, err := filepath.Glob(path + "*")
	require.NoError(t, err)
	assert.ElementsMatch(t, append(unrelated, path, active.Name()), remaining)
}

func TestSaveFile_ConcurrentSavesToOnePathSucceed(t *testing.T) {
	path := filepath.Join(t.TempDir(), "dump.rdb")
	var savers sync.WaitGroup
	for range 4 {
		savers.Go(func() {
			for range 20 {
				assert.NoError(t, saveEmptyKeyspace(t.Context(), path))
			}
		})
	}
	savers.Wait()
}
