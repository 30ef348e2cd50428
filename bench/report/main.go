// Command report runs minium's benchmarks, and writes their figures into README.md,
// docs/performance.md, its two CSV files and the charts in docs/charts.
//
//	MINIUM_REDIS=/path/to/redis-server go -C bench/report run .
//
// The benchmarks run in sections, each in a separate process, whose output is kept in
// a work directory. -resume continues an interrupted run. -only measures some sections
// again, and takes the others from the work directory, or else from the docs.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"log"
	"os"
	"os/signal"
	"path/filepath"
	"regexp"
	"slices"
	"time"
)

type options struct {
	root, workDirectory string
	only                *regexp.Regexp
	resume, quick       bool
	timeLimit           time.Duration
}

func main() {
	log.SetFlags(0)
	var o options
	flag.StringVar(&o.root, "root", filepath.Join("..", ".."), "the repository's `directory`")
	flag.StringVar(&o.workDirectory, "work", "", "the `directory` for each section's output (default bench/report/work)")
	flag.Func("only", "run only the sections that match this `pattern`", func(text string) (err error) {
		o.only, err = regexp.Compile(text)
		return err
	})
	flag.BoolVar(&o.resume, "resume", false, "skip the sections that have output already")
	flag.BoolVar(&o.quick, "quick", false, "check that everything works, on small data, and write to the work directory and not to docs")
	flag.DurationVar(&o.timeLimit, "for", 0, "start no section after this `time`")
	flag.Parse()
	if flag.NArg() > 0 {
		log.Fatalf("report: unexpected argument %q; see -help", flag.Arg(0))
	}
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	err := run(ctx, o)
	stop()
	if err != nil {
		log.Fatal("report: ", err)
	}
}

func run(ctx context.Context, o options) error {
	if os.Getenv("MINIUM_REDIS") == "" {
		return errors.New("set MINIUM_REDIS to the path of redis-server 8.8, which is measured beside minium")
	}
	docs := filepath.Join(o.root, "docs")
	page, err := os.ReadFile(filepath.Join(docs, pageName))
	if err != nil {
		return fmt.Errorf("run this in bench/report, or give -root: %w", err)
	}
	published, err := readPublishedRows(docs)
	if err != nil {
		return err
	}
	if o.workDirectory == "" {
		o.workDirectory = filepath.Join(o.root, "bench", "report", "work")
	}
	if o.workDirectory, err = filepath.Abs(o.workDirectory); err != nil {
		return err
	}
	readmeDirectory := o.root
	if o.quick {
		o.workDirectory = filepath.Join(o.workDirectory, "quick")
		docs, readmeDirectory = o.workDirectory, o.workDirectory
	}
	sections, err := listSections(ctx, o)
	if err != nil {
		return err
	}
	if !slices.ContainsFunc(sections, func(s section) bool { return matchesPattern(o.only, s.name) }) {
		return fmt.Errorf("-only %q matches no section; names have the form contentsite-site, peers-Otter or operations-String-1M", o.only)
	}
	if err := runSections(ctx, o, sections); err != nil {
		return err
	}
	all, missing, err := readResults(sections, o.only, published)
	if err != nil {
		return err
	}
	if missing > 0 {
		log.Printf("%d sections have yet to run: continue with -resume", missing)
		return nil
	}
	if all.keepFootprint {
		log.Print("the footprint table and chart are unchanged: they need every Footprint section")
	}
	if err := errors.Join(writeDocs(docs, string(page), all), writeReadme(o.root, readmeDirectory, all)); err != nil {
		return err
	}
	log.Printf("wrote %s, its CSV files, its charts, and the README's tables", filepath.Join(docs, pageName))
	return nil
}

const (
	pageName     = "performance.md"
	csvName      = "performance.csv"
	peersCSVName = "performance-peers.csv"
)

func writeDocs(docs, page string, all results) error {
	page, err := fillTables(page, all)
	if err != nil {
		return err
	}
	return errors.Join(
		os.WriteFile(filepath.Join(docs, pageName), []byte(page), 0o644),
		writeOperationsCSV(filepath.Join(docs, csvName), all),
		writePeersCSV(filepath.Join(docs, peersCSVName), all),
		drawCharts(filepath.Join(docs, "charts"), all))
}
