// Sizing measures the resident memory of a process that uses a keyspace: at its byte
// limit, after most keys are deleted, and after many keyspaces are dropped. It prints
// Markdown tables. Each measurement runs in a process of its own, on Linux only.
package main

import (
	"context"
	"flag"
	"fmt"
	"io"
	"log"
	"os"
	"time"

	"github.com/minium/minium/bench/internal/subprocess"
)

type config struct {
	table                             string
	limitMiB, deleteMiB, droppedCount int
}

func main() {
	log.SetFlags(0)
	subprocess.ServeJob(runJob)
	var c config
	flag.StringVar(&c.table, "table", "", "print only this table: limit, delete or drop")
	flag.IntVar(&c.limitMiB, "limit", 192, "MaxBytes in MiB, for the limit table")
	flag.IntVar(&c.deleteMiB, "delete", 1024, "MiB of keys to store, for the delete table")
	flag.IntVar(&c.droppedCount, "drop", 1000, "how many keyspaces of 64 MiB to make, for the drop table")
	flag.Parse()
	if err := run(context.Background(), os.Stdout, c); err != nil {
		log.Fatal("sizing: ", err)
	}
}

func run(ctx context.Context, out io.Writer, c config) error {
	if min(c.limitMiB, c.deleteMiB, c.droppedCount) < 1 {
		return fmt.Errorf("-limit, -delete and -drop must be positive, got %d, %d and %d", c.limitMiB, c.deleteMiB, c.droppedCount)
	}
	tables := map[string]func(context.Context, io.Writer, config) error{"limit": printLimitTable, "delete": printDeleteTable, "drop": printDropTable}
	if c.table != "" {
		if tables[c.table] == nil {
			return fmt.Errorf("-table must be limit, delete or drop, got %q", c.table)
		}
		return tables[c.table](ctx, out, c)
	}
	for _, name := range []string{"limit", "delete", "drop"} {
		if err := tables[name](ctx, out, c); err != nil {
			return err
		}
		fmt.Fprintln(out)
	}
	return nil
}

func toMiB(bytes int64) float64 { return float64(bytes) / (1 << 20) }

func printLimitTable(ctx context.Context, out io.Writer, c config) error {
	fmt.Fprintln(out, "| Values | `GOMEMLIMIT` | Peak resident growth, MiB | Peak / `MaxBytes` | `Bytes` / `MaxBytes` | `MappedBytes` / `MaxBytes` |")
	fmt.Fprintln(out, "|---|--:|--:|--:|--:|--:|")
	limit := float64(c.limitMiB)
	for _, j := range []job{
		{Kind: pagedValuesJob},
		{Kind: heapValuesJob},
		{Kind: heapValuesJob, MemoryLimitMiB: c.limitMiB * 3 / 2},
		{Kind: heapValuesJob, MemoryLimitMiB: c.limitMiB * 5 / 4},
	} {
		j.Bytes = int64(c.limitMiB) << 20
		results, err := runInSubprocess[[]phaseResult](ctx, j)
		if err != nil {
			return err
		}
		for _, r := range results {
			fmt.Fprintf(out, "| %s | %s | %.0f | %.2f | %.2f | %.2f |\n", r.Name, j.formatMemoryLimit(),
				toMiB(r.PeakGrowth), toMiB(r.PeakGrowth)/limit, toMiB(r.Bytes)/limit, toMiB(r.MappedBytes)/limit)
		}
	}
	return nil
}

func printDeleteTable(ctx context.Context, out io.Writer, c config) error {
	r, err := runInSubprocess[deleteResult](ctx, job{Kind: deleteJob, Bytes: int64(c.deleteMiB) << 20, Timeout: 10 * time.Second})
	if err != nil {
		return err
	}
	fmt.Fprintln(out, "| Keys, MiB | Peak resident growth, MiB | After deleting 99%, MiB | After / peak | Seconds after the last delete |")
	fmt.Fprintln(out, "|--:|--:|--:|--:|--:|")
	fmt.Fprintf(out, "| %d | %.0f | %.0f | %.3f | %.1f |\n",
		c.deleteMiB, toMiB(r.PeakGrowth), toMiB(r.FinalGrowth), float64(r.FinalGrowth)/float64(r.PeakGrowth), r.Elapsed.Seconds())
	return nil
}

const droppedKeyspaceBytes = 64 << 20

func printDropTable(ctx context.Context, out io.Writer, c config) error {
	peakGrowth, err := runInSubprocess[int64](ctx, job{Kind: dropJob, Bytes: droppedKeyspaceBytes, Count: c.droppedCount})
	if err != nil {
		return err
	}
	fmt.Fprintln(out, "| Keyspaces dropped | Each, MiB | Peak resident growth, MiB | Peak / one keyspace |")
	fmt.Fprintln(out, "|--:|--:|--:|--:|")
	fmt.Fprintf(out, "| %d | %.0f | %.0f | %.1f |\n",
		c.droppedCount, toMiB(droppedKeyspaceBytes), toMiB(peakGrowth), float64(peakGrowth)/droppedKeyspaceBytes)
	return nil
}
