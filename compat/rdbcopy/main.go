// Rdbcopy copies a snapshot into a running Redis or Valkey server, or into a cluster.
//
//	go run ./rdbcopy -to URL [flags] FILE
//
// The URL is redis://HOST:PORT, rediss://HOST:PORT or unix:///PATH. For a cluster, name any
// node. A password may be in the URL or in REDISCLI_AUTH.
//
// It reads the file three times. The first pass writes nothing: it checks the file, and that
// the target can hold every key with all of its TTLs. The second copies. The third reads each
// key back and compares it. A key that exists on the target stays, unless -replace is given,
// so an interrupted copy can be run again.
package main

import (
	"context"
	"flag"
	"fmt"
	"os"
	"os/signal"
	"strconv"
	"syscall"

	"github.com/minium/minium/object"
	"github.com/minium/minium/rdb"
)

type options struct {
	path, url, password string
	read                rdb.ReadOptions

	replace, skipUnsupported, verifyOnly, quiet bool
}

func main() {
	o := options{password: os.Getenv("REDISCLI_AUTH")}
	flag.StringVar(&o.url, "to", "", "`URL` of the target (required): "+urlForms)
	flag.BoolVar(&o.replace, "replace", false, "overwrite keys that exist on the target")
	flag.BoolVar(&o.verifyOnly, "verify-only", false, "compare the target with the file, and write nothing")
	flag.Func("database", "copy only this `number`ed database of the file, into the URL's database", func(text string) error {
		number, err := strconv.ParseUint(text, 10, 31)
		o.read.Database = object.Some(int(number))
		return err
	})
	flag.BoolVar(&o.skipUnsupported, "skip-unsupported", false, "leave out keys that the target cannot hold, Valkey's path hashes, and Roaring bitmaps of more than 512 MiB")
	flag.Int64Var(&o.read.MaxExpansion, "max-expansion", rdb.DefaultMaxExpansion, "how many `bytes` the file may expand to, beyond 256 times its size")
	flag.BoolVar(&o.read.SkipModules, "skip-modules", false, "leave out the data of Redis modules")
	flag.BoolVar(&o.read.SkipFunctions, "skip-functions", false, "leave out libraries of Lua functions")
	flag.BoolVar(&o.quiet, "quiet", false, "show no progress bar")
	flag.Usage = func() {
		fmt.Fprintln(os.Stderr, "Usage: rdbcopy -to URL [flags] FILE")
		flag.PrintDefaults()
	}
	flag.Parse()
	if o.url == "" || flag.NArg() != 1 {
		flag.Usage()
		os.Exit(2)
	}
	o.path = flag.Arg(0)

	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	context.AfterFunc(ctx, stop) // a second interrupt does not wait for a reply
	if err := run(ctx, o, os.Stdout, os.Stderr); err != nil {
		fmt.Fprintln(os.Stderr, "rdbcopy:", err)
		os.Exit(1)
	}
}
