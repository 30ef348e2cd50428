// Community is a small content site whose data and cache are in one keyspace, which a
// snapshot file keeps across restarts.
//
//	POST /articles                     {"author": "ann", "title": "Tea", "body": "..."}
//	GET  /articles/{id}?user=bob       an article, which enters the user's history
//	PUT  /articles/{id}/likes/{user}   ranks it, and notifies its author
//	GET  /hot                          the 50 most liked, through a batch cache
//	GET  /users/{user}/history         the last 50 read, through the same cache
//	GET  /users/{user}/notifications
//	GET  /metrics                      for Prometheus
//	GET  /keys                         each key's encoding and bytes per element
//
// With no arguments it sends itself requests, restarts from a temporary file, prints the
// replies and ends. With -port it serves on 127.0.0.1 until it is interrupted. It has no
// login: any client may act as any user.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"log"
	"net"
	"net/http"
	"os"
	"os/signal"
	"syscall"
	"time"
)

func main() {
	port := flag.Int("port", 0, "serve on this port of 127.0.0.1, instead of the demonstration")
	path := flag.String("file", "community.rdb", "the snapshot file, with -port")
	flag.Parse()
	if err := run(*port, *path); err != nil {
		log.Fatal(err)
	}
}

func run(port int, path string) error {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	if port == 0 {
		return runDemo(ctx, os.Stdout)
	}
	listener, err := net.Listen("tcp", fmt.Sprint("127.0.0.1:", port))
	if err != nil {
		return err
	}
	defer listener.Close()
	log.Printf("try http://%s/hot", listener.Addr())
	return withSite(ctx, path, func(s *site) error { return serve(ctx, listener, s) })
}

func withSite(ctx context.Context, path string, use func(*site) error) error {
	s, err := openSite(ctx, path)
	if err != nil {
		return err
	}
	return errors.Join(use(s), s.close())
}

// serve returns once ctx has ended and the running requests have finished, so that the
// last save has their writes.
func serve(ctx context.Context, listener net.Listener, s *site) error {
	server := &http.Server{Handler: newHandler(s), ReadTimeout: 10 * time.Second, WriteTimeout: 10 * time.Second}
	serveErr := make(chan error, 1)
	go func() { serveErr <- server.Serve(listener) }()
	select {
	case err := <-serveErr:
		return err
	case <-ctx.Done():
		return server.Shutdown(context.WithoutCancel(ctx))
	}
}
