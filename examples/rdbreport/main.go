// Rdbreport reports the contents of a Redis or Valkey dump and how much memory it
// takes in minium, and can rewrite it at the lowest version that holds its data.
//
//	go run ./examples/rdbreport dump.rdb
//	go run ./examples/rdbreport -o portable.rdb dump.rdb
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"io"
	"os"
	"os/signal"
	"strconv"
	"strings"

	"github.com/minium/minium/object"
	"github.com/minium/minium/rdb"
)

func main() {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	bar := progressBar{io.Discard}
	if info, err := os.Stderr.Stat(); err == nil && info.Mode()&os.ModeCharDevice != 0 {
		bar.terminal = os.Stderr
	}
	err := run(ctx, os.Args[1:], os.Stdout, os.Stderr, bar)
	stop()
	switch {
	case errors.Is(err, errUsage):
		os.Exit(2)
	case err != nil && !errors.Is(err, flag.ErrHelp):
		fmt.Fprintln(os.Stderr, "rdbreport:", err)
		os.Exit(1)
	}
}

var errUsage = errors.New("bad usage")

type options struct {
	input, output string
	top           int
	load          rdb.LoadOptions
	save          rdb.SaveOptions
}

func parseFlags(args []string, stderr io.Writer) (o options, err error) {
	flags := flag.NewFlagSet("rdbreport", flag.ContinueOnError)
	flags.SetOutput(stderr)
	flags.Usage = func() {
		fmt.Fprintln(stderr, "Usage: rdbreport [flags] FILE")
		flags.PrintDefaults()
	}
	flags.StringVar(&o.output, "o", "", "rewrite the dump to this `file`")
	flags.IntVar((*int)(&o.save.Version), "version", 0, "the RDB version for -o (default: the lowest that holds the data)")
	flags.IntVar(&o.top, "top", 10, "how many of the biggest keys to list")
	flags.BoolVar(&o.load.SkipModules, "skip-modules", false, "leave out the data of Redis modules")
	flags.BoolVar(&o.load.SkipUnsupported, "skip-unsupported", false, "leave out Valkey's path hashes, and Roaring bitmaps of more than 512 MiB")
	flags.Int64Var(&o.load.MaxExpansion, "max-expansion", rdb.DefaultMaxExpansion, "how many `bytes` the dump may expand to, beyond 256 times its size")
	flags.BoolVar(&o.load.SkipFunctions, "skip-functions", false, "leave out Lua function libraries")
	flags.Func("db", "read only the database with this `number`", func(text string) error {
		n, err := strconv.ParseUint(text, 10, 31)
		o.load.Database = object.Some(int(n))
		return err
	})

	var files []string
	for { // flags may follow the file too
		if err := flags.Parse(args); errors.Is(err, flag.ErrHelp) {
			return o, err
		} else if err != nil {
			return o, errUsage
		}
		if flags.NArg() == 0 {
			break
		}
		files, args = append(files, flags.Arg(0)), flags.Args()[1:]
	}
	if len(files) != 1 || o.top < 0 || o.save.Version != 0 && o.output == "" {
		flags.Usage()
		return o, errUsage
	}
	o.input = files[0]
	return o, nil
}

func run(ctx context.Context, args []string, stdout, stderr io.Writer, bar progressBar) error {
	o, err := parseFlags(args, stderr)
	if err != nil {
		return err
	}
	info, err := os.Stat(o.input)
	if err != nil {
		return err
	}
	o.load.Progress = func(p rdb.Progress) { bar.draw("Reading", p.Bytes, info.Size()) }
	db, loaded, err := rdb.LoadFile(ctx, o.input, o.load)
	bar.erase()
	if err != nil {
		return fmt.Errorf("%s: %w%s", o.input, err, flagHint(err))
	}
	s, err := summarizeKeys(ctx, db, o.top, bar)
	bar.erase()
	if err != nil {
		return err
	}
	if err := s.print(stdout, loaded, db.Stats().Bytes); err != nil || o.output == "" {
		return err
	}

	o.save.Progress = func(p rdb.Progress) { bar.draw("Writing", int64(p.Keys), int64(p.ExpectedKeys)) }
	saved, err := rdb.SaveFile(ctx, o.output, db, o.save)
	bar.erase()
	if err != nil {
		return fmt.Errorf("%s: %w", o.output, err)
	}
	_, err = fmt.Fprintf(stdout, "\nWrote %s: RDB version %d, %s, %s.\n", o.output, saved.Version, formatCount(saved.Keys, "key"), formatSize(saved.Bytes))
	return err
}

// flagHint names the flag that corresponds to the option in an error.
func flagHint(err error) string {
	for cause, name := range map[error]string{
		rdb.ErrDatabases: "-db NUMBER", rdb.ErrModule: "-skip-modules", rdb.ErrFunctions: "-skip-functions", rdb.ErrExpansion: "-max-expansion BYTES",
	} {
		if errors.Is(err, cause) {
			return " (here: " + name + ")"
		}
	}
	if strings.Contains(err.Error(), "SkipUnsupported") { // not every ErrUnsupported can be skipped
		return " (here: -skip-unsupported)"
	}
	return ""
}
