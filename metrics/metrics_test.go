package metrics_test

import (
	"context"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/minium/minium/cache"
	"github.com/minium/minium/keyspace"
	"github.com/minium/minium/metrics"
	"github.com/minium/minium/rdb"
)

func newSources(t *testing.T) (metrics.Sources, *cache.Cache[string]) {
	file, err := rdb.Open(t.Context(), filepath.Join(t.TempDir(), "dump.rdb"), rdb.OpenOptions{Keyspace: keyspace.Options{MaxBytes: 1 << 20}})
	require.NoError(t, err)
	t.Cleanup(func() { assert.NoError(t, file.Close(context.Background())) })
	c, err := cache.New(file.DB(), func(_ context.Context, key string) (string, bool, error) {
		time.Sleep(2 * time.Millisecond)
		return key, true, nil
	}, cache.Options[string]{})
	require.NoError(t, err)
	return metrics.Sources{File: file, Caches: map[string]metrics.Cache{"users": c, "a\"\\\n": c, "\xff": c, "nil": nil}}, c
}

func TestServeHTTP_WritesTheTextFormat(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		sources, c := newSources(t)
		for range 3 {
			_, _, err := c.Get(t.Context(), "k")
			require.NoError(t, err)
		}
		require.ErrorIs(t, c.Set("large", strings.Repeat("x", 2<<20)), keyspace.ErrFull)
		_, err := sources.File.Save(t.Context())
		require.NoError(t, err)

		response := httptest.NewRecorder()
		sources.ServeHTTP(response, httptest.NewRequest(http.MethodGet, "/metrics", nil))
		assert.Subset(t, strings.Split(response.Body.String(), "\n"), []string{
			`# TYPE minium_keyspace_max_bytes gauge`,
			`minium_keyspace_max_bytes 1048576`,
			`minium_keyspace_keys{type="string"} 1`,
			`minium_keyspace_keys{type="hash"} 0`,
			`minium_keyspace_refused_writes_total 1`,
			`# TYPE minium_cache_hits_total counter`,
			`minium_cache_hits_total{cache="users"} 2`,
			`minium_cache_hits_total{cache="a\"\\\n"} 2`,
			`minium_cache_hits_total{cache="\"\\xff\""} 2`,
			`minium_cache_refused_writes_total{cache="users"} 1`,
			`minium_cache_load_duration_seconds_bucket{cache="users",le="0.001"} 0`,
			`minium_cache_load_duration_seconds_bucket{cache="users",le="0.0025"} 1`,
			`minium_cache_load_duration_seconds_bucket{cache="users",le="+Inf"} 1`,
			`minium_cache_load_duration_seconds_sum{cache="users"} 0.002`,
			`minium_snapshot_saves_total 1`,
			`minium_snapshot_last_success_timestamp_seconds 946684800.002`,
		})
	})
}

func TestGather_ReturnsWhatTheManualLists(t *testing.T) {
	assert.Empty(t, metrics.Sources{}.Gather())
	page, err := os.ReadFile("../docs/metrics.md")
	require.NoError(t, err)
	sources, _ := newSources(t)
	families := sources.Gather()
	for _, family := range families {
		assert.Contains(t, string(page), "| `"+family.Name+"` | "+strings.TrimSuffix(family.Help, ".")+" |")
	}
	assert.Equal(t, len(families), strings.Count(string(page), "| `minium_"))
}
