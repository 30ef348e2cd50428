// Server serves 16 databases on a Unix socket until it is interrupted, for
// redis-cli and for test suites in any language.
//
//	go run ./examples/server -socket /tmp/minium.sock
//	redis-cli -s /tmp/minium.sock
//
// With -rdb FILE it loads that snapshot if there is one, and saves to it every minute
// in which something has changed, on SAVE and BGSAVE, and when it is interrupted.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"io"
	"net"
	"os"
	"os/signal"
	"syscall"
	"time"

	"github.com/minium/minium/keyspace"
	"github.com/minium/minium/rdb"
	"github.com/minium/minium/resp"
)

// databaseCount is Redis's default.
const databaseCount = 16

type options struct {
	socket, snapshot string
	saveInterval     time.Duration
}

func main() {
	var o options
	flag.StringVar(&o.socket, "socket", "", "`path` of the Unix socket to serve on (required)")
	flag.StringVar(&o.snapshot, "rdb", "", "snapshot `file` to load if it exists, and to save to")
	flag.DurationVar(&o.saveInterval, "save-interval", rdb.DefaultSaveInterval, "how often to save changes; if negative, only on request and on interrupt")
	flag.Parse()
	if o.socket == "" || flag.NArg() > 0 {
		flag.Usage()
		os.Exit(2)
	}
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	context.AfterFunc(ctx, stop) // a second interrupt aborts the last save
	if err := run(ctx, o, os.Stderr); err != nil {
		fmt.Fprintln(os.Stderr, "server:", err)
		os.Exit(1)
	}
}

// run serves until ctx is done.
func run(ctx context.Context, o options, log io.Writer) (err error) {
	listener, err := net.Listen("unix", o.socket)
	if errors.Is(err, syscall.EADDRINUSE) {
		return fmt.Errorf("%s exists: remove it if no server is using it", o.socket)
	} else if err != nil {
		return err
	}
	defer listener.Close()
	context.AfterFunc(ctx, func() { listener.Close() })

	dbs, file, err := openDatabases(ctx, o, log)
	if err != nil {
		return err
	}
	if file != nil {
		defer func() {
			fmt.Fprintf(log, "Saving %s\n", o.snapshot)
			err = errors.Join(err, file.Close(context.WithoutCancel(ctx)))
		}()
	}
	server := resp.NewServer(dbs[0], dbs[1:]...)
	server.SnapshotFile = file
	fmt.Fprintf(log, "Serving until interrupted. Try: redis-cli -s %s\n", o.socket)
	return server.Serve(listener)
}

// openDatabases returns no file if o names none.
func openDatabases(ctx context.Context, o options, log io.Writer) (dbs []*keyspace.DB, file *rdb.File, err error) {
	if o.snapshot == "" {
		dbs = make([]*keyspace.DB, databaseCount)
		for i := range dbs {
			if dbs[i], err = keyspace.New(keyspace.Options{}); err != nil {
				return nil, nil, err
			}
		}
		return dbs, nil, nil
	}
	fmt.Fprintf(log, "Opening %s\n", o.snapshot)
	file, err = rdb.Open(ctx, o.snapshot, rdb.OpenOptions{Databases: databaseCount, SaveInterval: o.saveInterval})
	if err != nil {
		return nil, nil, err
	}
	report := file.LoadReport()
	fmt.Fprintf(log, "Loaded %d keys, and left out %d that had expired\n", report.Keys, report.ExpiredKeys)
	return file.Databases(), file, nil
}
