package promcollector_test

import (
	"context"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"testing"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/testutil"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/minium/minium/cache"
	"github.com/minium/minium/metrics"
	"github.com/minium/minium/metrics/promcollector"
	"github.com/minium/minium/rdb"
)

func newSources(t *testing.T) metrics.Sources {
	file, err := rdb.Open(t.Context(), filepath.Join(t.TempDir(), "dump.rdb"), rdb.OpenOptions{SaveInterval: -1})
	require.NoError(t, err)
	t.Cleanup(func() { assert.NoError(t, file.Close(context.Background())) })
	c, err := cache.New(file.DB(), func(_ context.Context, key string) (string, bool, error) { return key, true, nil }, cache.Options[string]{})
	require.NoError(t, err)
	_, err = c.GetEach(t.Context(), []string{"a", "b"})
	require.NoError(t, err)
	_, err = file.Save(t.Context())
	require.NoError(t, err)
	return metrics.Sources{File: file, Caches: map[string]metrics.Cache{"users": c, "a\"\\\n\xff": c, "": c}}
}

func TestNew_PassesTheLinter(t *testing.T) {
	sources := newSources(t)
	collector := promcollector.New(sources)
	problems, err := testutil.CollectAndLint(collector)
	require.NoError(t, err)
	assert.Empty(t, problems)
	assert.Equal(t, 3, testutil.CollectAndCount(collector, "minium_cache_load_duration_seconds"))
}

func TestNew_CollectsWhatServeHTTPWrites(t *testing.T) {
	sources, response := newSources(t), httptest.NewRecorder()
	sources.ServeHTTP(response, httptest.NewRequest(http.MethodGet, "/metrics", nil))
	require.Contains(t, response.Body.String(), `minium_cache_loads_total{cache="users"} 2`)
	assert.NoError(t, testutil.CollectAndCompare(promcollector.New(sources), response.Body))
}

func TestNew_RegistersForSeveralKeyspaces(t *testing.T) {
	registry := prometheus.NewPedanticRegistry()
	for _, name := range []string{"0", "1"} {
		require.NoError(t, prometheus.WrapRegistererWith(prometheus.Labels{"db": name}, registry).Register(promcollector.New(newSources(t))))
	}
	count, err := testutil.GatherAndCount(registry, "minium_keyspace_memory_bytes")
	require.NoError(t, err)
	assert.Equal(t, 2, count)
}
