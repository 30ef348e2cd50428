// Command lab shows what each type costs in memory, beside Redis: with a million
// elements, and on both sides of the size at which it changes its encoding. It
// then shows what each layout saves on data that suits it.
//
//	go run ./examples/lab
package main

import (
	"fmt"
	"io"
	"log"
	"math/rand/v2"
	"os"
	"strconv"
	"text/tabwriter"

	"github.com/minium/minium/internal/heaptest"
	"github.com/minium/minium/keyspace"
	"github.com/minium/minium/object"
)

// A workload fills a key of one type. Redis's figures are bytes per element: the
// growth of used_memory in Redis 8.8.0 on x86-64, for the same commands.
type workload struct {
	name string
	add  func(db *keyspace.DB, key string, n int) error

	compactUpTo            int     // elements
	redisBelow, redisAbove float64 // at that size, and with one more
	redisAtMillion         float64 // 0 if it is not shown
}

func formatMember(n int) string { return fmt.Sprintf("m%07d", n) }

func errorOf[T any](_ T, err error) error { return err }

var workloads = []workload{
	{"set", func(db *keyspace.DB, key string, n int) error {
		return errorOf(db.Set(key).Add(formatMember(n)))
	}, 128, 12.4, 36.8, 30.1},
	{"set of integers", func(db *keyspace.DB, key string, n int) error {
		return errorOf(db.Set(key).Add(strconv.Itoa(n)))
	}, 512, 2.6, 27.7, 0},
	{"hash", func(db *keyspace.DB, key string, n int) error {
		return errorOf(db.Hash(key).Set(formatMember(n), "1"))
	}, 512, 14.3, 35.5, 30.1},
	{"sorted set", func(db *keyspace.DB, key string, n int) error {
		return errorOf(db.ZSet(key).Add(formatMember(n), float64(n)))
	}, 128, 14.4, 79.4, 67.4},
	{"list", func(db *keyspace.DB, key string, n int) error {
		return errorOf(db.List(key).PushBack(formatMember(n)))
	}, 818, 10.1, 10.3, 10.1},
}

func main() {
	log.SetFlags(0)
	if len(os.Args) > 1 {
		log.Fatal("usage: lab (it takes no arguments)")
	}
	fmt.Println("Memory is the live heap plus the bytes mapped outside it. The first two tables give\n" +
		"bytes per element; their members are 8 bytes and arrive in random order.")
	printThresholds := func(out io.Writer) error { return printThresholdTable(out, 500) }
	printLayouts := func(out io.Writer) error { return printLayoutTable(out, 1) }
	for _, table := range []func(io.Writer) error{printMillionTable, printThresholds, printLayouts} {
		if err := table(os.Stdout); err != nil {
			log.Fatal("lab: ", err)
		}
	}
}

// A measurement is the cost of keys of one size, in bytes per element.
type measurement struct {
	encoding           object.Encoding
	layout             object.Layout
	measured, reported float64
}

func measureWorkload(k workload, keys, elements int) (measurement, error) {
	db, err := keyspace.New(keyspace.Options{})
	if err != nil {
		return measurement{}, err
	}
	name := func(i int) string { return fmt.Sprintf("session:%08d", i) }
	order := rand.New(rand.NewPCG(1, 2)).Perm(elements)
	err, bytes := heaptest.Measure(func() error {
		for i := range keys {
			key := name(i)
			for _, n := range order {
				if err := k.add(db, key, n+1); err != nil {
					return err
				}
			}
		}
		return nil
	})
	var usage object.Usage
	var reported float64
	for i := range keys { // keys that share a shard share its free space
		usage, _ = db.Key(name(i)).Memory()
		reported += usage.PerElement() / float64(keys)
	}
	return measurement{usage.Encoding, usage.Layout, float64(bytes) / float64(keys*elements), reported}, err
}

func newTable(out io.Writer, title, header string) *tabwriter.Writer {
	fmt.Fprintf(out, "\n%s\n", title)
	table := tabwriter.NewWriter(out, 0, 0, 3, ' ', tabwriter.AlignRight)
	fmt.Fprintln(table, header)
	return table
}

func printMillionTable(out io.Writer) error {
	table := newTable(out, "One key of 1,000,000 elements", "type\tencoding\tlayout\tminium\tas Memory() reports\tRedis 8.8\t")
	for _, k := range workloads {
		if k.redisAtMillion == 0 {
			continue
		}
		r, err := measureWorkload(k, 1, 1_000_000)
		if err != nil {
			return err
		}
		fmt.Fprintf(table, "%s\t%s\t%s\t%.1f\t%.1f\t%.1f\t\n", k.name, r.encoding, r.layout, r.measured, r.reported, k.redisAtMillion)
	}
	return table.Flush()
}

func printThresholdTable(out io.Writer, keys int) error {
	table := newTable(out, fmt.Sprintf("%d keys on each side of a threshold", keys),
		"type\telements\tencoding\tminium\tgrowth\tRedis 8.8\tgrowth\t")
	for _, k := range workloads {
		below, err := measureWorkload(k, keys, k.compactUpTo)
		if err != nil {
			return err
		}
		above, err := measureWorkload(k, keys, k.compactUpTo+1)
		if err != nil {
			return err
		}
		fmt.Fprintf(table, "%s\t%d\t%s\t%.1f\t\t%.1f\t\t\n", k.name, k.compactUpTo, below.encoding, below.measured, k.redisBelow)
		fmt.Fprintf(table, "\t%d\t%s\t%.1f\t%.1fx\t%.1f\t%.1fx\t\n", k.compactUpTo+1, above.encoding,
			above.measured, above.measured/below.measured, k.redisAbove, k.redisAbove/k.redisBelow)
	}
	return table.Flush()
}
