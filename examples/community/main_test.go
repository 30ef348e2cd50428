package main

import (
	"context"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/minium/minium/keyspace"
)

func runWithSite(t *testing.T, path string, test func(*site, *demoClient)) {
	require.NoError(t, withSite(t.Context(), path, func(s *site) error {
		c := demoClient{handler: newHandler(s)}
		test(s, &c)
		return c.err
	}))
}

func TestRunDemo_RestartsWarmAndPrintsEachKey(t *testing.T) {
	var out strings.Builder
	require.NoError(t, runDemo(t.Context(), &out))
	before, after, _ := strings.Cut(out.String(), "After a restart")
	assert.Contains(t, before, `minium_cache_loads_total{cache="cards"} 1`)
	assert.Contains(t, after, `minium_cache_loads_total{cache="cards"} 0`)
	assert.Contains(t, after, `GET /hot: [{"id":3,"author":"ann","title":"Salt","likes":1000},{"id":1,`)
	for _, row := range []string{"article:1 +hash +listpack +3", "likes:1 +set +intset +40", "hot +zset +listpack +3", "history:bob +list +listpack +50", "inbox:ann +zset +listpack +50"} {
		assert.Regexp(t, row+` +\d+ +\d+\.\d\n`, after)
	}
}

func TestLikeArticle_CountsOnceUpdatesThePageAndNotifies(t *testing.T) {
	runWithSite(t, filepath.Join(t.TempDir(), "site.rdb"), func(s *site, c *demoClient) {
		assert.Equal(t, "1\n", c.send(http.MethodPost, "/articles", `{"author": "ann", "title": "<b>"}`))
		assert.JSONEq(t, `[{"id": 1, "author": "ann", "title": "<b>", "likes": 0}]`, c.send(http.MethodGet, "/hot", ""))
		c.send(http.MethodPut, "/articles/1/likes/bob", "")
		c.send(http.MethodPut, "/articles/1/likes/bob", "")
		assert.Contains(t, c.send(http.MethodGet, "/hot", ""), `"likes":1}`)
		require.NoError(t, waitForDelivery(t.Context(), s))
		assert.JSONEq(t, `["bob likes article 1"]`, c.send(http.MethodGet, "/users/ann/notifications", ""))
	})
}

func TestGetHistoryPage_LoadsTheLast50InOneCall(t *testing.T) {
	runWithSite(t, filepath.Join(t.TempDir(), "site.rdb"), func(s *site, c *demoClient) {
		for id := 1; id <= 60; id++ {
			c.send(http.MethodPost, "/articles", `{"author": "ann", "title": "Tea"}`)
			c.send(http.MethodGet, fmt.Sprintf("/articles/%d?user=bob", id), "")
		}
		page, err := s.getHistoryPage(t.Context(), "bob")
		require.NoError(t, err)
		require.Len(t, page, 50)
		assert.Equal(t, []int64{60, 11}, []int64{page[0].ID, page[49].ID})
		assert.EqualValues(t, 1, s.cards.Stats().Loads)
	})
}

func TestNewHandler_RefusesBadRequests(t *testing.T) {
	runWithSite(t, filepath.Join(t.TempDir(), "site.rdb"), func(s *site, c *demoClient) {
		require.NoError(t, s.db.Str("filler").Set(strings.Repeat("x", 1<<20)))
		require.NoError(t, s.db.SetMaxBytes(keyspace.MinBytes))
		for _, test := range []struct {
			method, path, body string
			expected           int
		}{
			{http.MethodPost, "/articles", `{"author": "ann"}`, http.StatusBadRequest},
			{http.MethodPost, "/articles", `{"author": "a:b", "title": "Tea"}`, http.StatusBadRequest},
			{http.MethodPost, "/articles", `{"author": "ann", "title": "` + strings.Repeat("x", maxBodyBytes) + `"}`, http.StatusBadRequest},
			{http.MethodPost, "/articles", `{"author": "ann", "title": "Tea"}`, http.StatusInsufficientStorage},
			{http.MethodGet, "/articles/x", "", http.StatusBadRequest},
			{http.MethodGet, "/articles/7", "", http.StatusNotFound},
			{http.MethodPut, "/articles/7/likes/bob", "", http.StatusNotFound},
			{http.MethodPut, "/articles/7/likes/%0a", "", http.StatusBadRequest},
		} {
			w := httptest.NewRecorder()
			c.handler.ServeHTTP(w, httptest.NewRequest(test.method, test.path, strings.NewReader(test.body)))
			assert.Equal(t, test.expected, w.Code, "%s %s", test.method, test.path)
		}
	})
}

func TestServe_SavesWhenItsContextEnds(t *testing.T) {
	path := filepath.Join(t.TempDir(), "site.rdb")
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	require.NoError(t, err)
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	serveErr := make(chan error, 1)
	go func() { serveErr <- withSite(ctx, path, func(s *site) error { return serve(ctx, listener, s) }) }()

	response, err := http.Post(fmt.Sprintf("http://%s/articles", listener.Addr()), "application/json", strings.NewReader(`{"author": "ann", "title": "Tea"}`))
	require.NoError(t, err)
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	require.NoError(t, err)
	assert.Equal(t, "1\n", string(body))
	cancel()
	require.NoError(t, <-serveErr)

	runWithSite(t, path, func(_ *site, c *demoClient) {
		assert.Contains(t, c.send(http.MethodGet, "/articles/1", ""), `"title":"Tea"`)
	})
}
