package main

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"time"
)

var demoMetrics = regexp.MustCompile(`(?m)^minium_(cache_(hits|misses|loads)_total|keyspace_memory_bytes)\b.*\n`)

func runDemo(ctx context.Context, out io.Writer) error {
	directory, err := os.MkdirTemp("", "community")
	if err != nil {
		return err
	}
	defer os.RemoveAll(directory)
	path := filepath.Join(directory, "community.rdb")

	err = withSite(ctx, path, func(s *site) error {
		c := demoClient{handler: newHandler(s), out: out}
		fmt.Fprintln(out, "== 3 articles, 1,000 readers")
		c.sendTraffic()
		if err := waitForDelivery(ctx, s); err != nil {
			return err
		}
		c.printReplies("/articles/1", "/hot", "/users/bob/notifications")
		return c.err
	})
	if err != nil {
		return err
	}
	return withSite(ctx, path, func(s *site) error {
		c := demoClient{handler: newHandler(s), out: out}
		fmt.Fprintln(out, "\n== After a restart, the page needs no load")
		c.printReplies("/hot")
		fmt.Fprintf(out, "\n== GET /keys\n%s", c.send(http.MethodGet, "/keys", ""))
		return c.err
	})
}

func waitForDelivery(ctx context.Context, s *site) error {
	for ctx.Err() == nil {
		if length, err := s.db.Stream(notificationsKey).Len(); length == 0 {
			return err
		}
		time.Sleep(time.Millisecond)
	}
	return ctx.Err()
}

// A demoClient calls the handler with no socket, and keeps the first error.
type demoClient struct {
	handler http.Handler
	out     io.Writer
	err     error
}

func (c *demoClient) send(method, path, body string) string {
	w := httptest.NewRecorder()
	c.handler.ServeHTTP(w, httptest.NewRequest(method, path, strings.NewReader(body)))
	if w.Code != http.StatusOK && c.err == nil {
		c.err = fmt.Errorf("%s %s: status %d: %s", method, path, w.Code, w.Body)
	}
	return w.Body.String()
}

func (c *demoClient) sendTraffic() {
	c.send(http.MethodPost, "/articles", `{"author": "ann", "title": "Green tea", "body": "Steep it for two minutes."}`)
	c.send(http.MethodPost, "/articles", `{"author": "bob", "title": "Rice", "body": "Rinse it first."}`)
	c.send(http.MethodPost, "/articles", `{"author": "ann", "title": "Salt", "body": "Add it last."}`)
	for reader := 1; reader <= 1000; reader++ {
		for index, divisor := range []int{25, 400, 1} {
			if reader%divisor == 0 {
				c.send(http.MethodPut, fmt.Sprintf("/articles/%d/likes/%d", index+1, reader), "")
			}
		}
	}
	for i := range 60 {
		c.send(http.MethodGet, fmt.Sprintf("/articles/%d?user=bob", i%3+1), "")
	}
}

func (c *demoClient) printReplies(paths ...string) {
	for _, path := range paths {
		fmt.Fprintf(c.out, "GET %s: %s", path, c.send(http.MethodGet, path, ""))
	}
	fmt.Fprintf(c.out, "GET /metrics, in part:\n%s", strings.Join(demoMetrics.FindAllString(c.send(http.MethodGet, "/metrics", ""), -1), ""))
}
