// Contentsite measures the memory that the data of a content site takes in minium and in
// Redis, and prints Markdown tables. A second table has other data, suited to the layouts
// or not, with the layouts on and off.
//
//	MINIUM_REDIS=/path/to/redis-server go run ./bench/contentsite
//
// Each measurement runs in a process of its own. Without MINIUM_REDIS, Redis's figures
// are left out.
package main

import (
	"context"
	"flag"
	"fmt"
	"io"
	"log"
	"os"
	"os/signal"
	"regexp"
	"slices"

	"github.com/minium/minium/bench/internal/subprocess"
	"github.com/minium/minium/internal/dataset"
	"github.com/minium/minium/internal/redistest"
)

type config struct {
	table, rowPattern, redisPath string
	scale                        float64
}

func main() {
	log.SetFlags(0)
	log.SetPrefix("contentsite: ")
	subprocess.ServeJob(measureKeyspace)
	c := config{redisPath: os.Getenv(string(redistest.Redis))}
	flag.StringVar(&c.table, "table", "", "print only this table: site or variants")
	flag.StringVar(&c.rowPattern, "rows", "", "measure only the rows whose whole name matches this `pattern`, such as 'hashes|log'")
	flag.Float64Var(&c.scale, "scale", 1, "multiply the number of keys or elements by this `factor`")
	flag.Parse()
	if flag.NArg() > 0 {
		log.Fatalf("unexpected argument %q; see -help", flag.Arg(0))
	}
	if c.redisPath == "" {
		log.Printf("set %s to the path of redis-server 8.8 to measure it too", redistest.Redis)
	}
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	err := run(ctx, os.Stdout, c)
	stop()
	if err != nil {
		log.Fatal(err)
	}
}

const maxScale = 10

func run(ctx context.Context, out io.Writer, c config) error {
	if !(c.scale > 0 && c.scale <= maxScale) {
		return fmt.Errorf("-scale must be above 0 and at most %d, got %v", maxScale, c.scale)
	}
	pattern, err := regexp.Compile("^(?:" + c.rowPattern + ")$")
	if err != nil {
		return fmt.Errorf("-rows: %w", err)
	}
	selected := slices.DeleteFunc(listTables(nil), func(t table) bool { return c.table != "" && t.name != c.table })
	if len(selected) == 0 {
		return fmt.Errorf("-table must be site or variants, got %q", c.table)
	}
	var rowNames []string
	separator := ""
	for _, t := range selected {
		for _, row := range t.rows {
			rowNames = append(rowNames, row.Name)
		}
		t.rows = slices.DeleteFunc(t.rows, func(row dataset.Row) bool { return c.rowPattern != "" && !pattern.MatchString(row.Name) })
		if len(t.rows) == 0 {
			continue
		}
		fmt.Fprint(out, separator)
		separator = "\n"
		if err := t.print(ctx, out, c); err != nil {
			return err
		}
	}
	if separator == "" {
		return fmt.Errorf("-rows %q matches none of %v", c.rowPattern, rowNames)
	}
	return nil
}
