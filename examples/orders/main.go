// Orders runs a small shop on a stream. Two producers add orders, and two
// consumer groups each see all of them: one bills, and one counts what was sold.
//
// It injects failures. A producer sends every order twice, a billing worker
// crashes with an order pending, one payment fails once, and another always
// fails and ends in a dead-letter stream. No order is lost or billed twice.
package main

import (
	"context"
	"fmt"
	"io"
	"log"
	"maps"
	"os"
	"slices"
	"sync"

	"github.com/minium/minium/keyspace"
	"github.com/minium/minium/stream"
)

func main() {
	if err := run(context.Background(), os.Stdout); err != nil {
		log.Fatal(err)
	}
}

type order struct{ number, item, card string }

var ordersByProducer = map[string][]order{
	"north": {{"N1", "tea", "good"}, {"N2", "jam", "busy"}, {"N3", "tea", "good"}},
	"south": {{"S1", "bread", "good"}, {"S2", "tea", "stolen"}},
}

func run(ctx context.Context, out io.Writer) error {
	db, err := keyspace.New(keyspace.Options{})
	if err != nil {
		return err
	}
	shop := &shop{db}
	// Both groups exist before any worker trims, so that each gets every order.
	for _, group := range []string{billing, stock} {
		if _, err := db.Stream(orders).Group(group).Create(stream.Start{}); err != nil {
			return err
		}
	}

	// The first order goes to a worker that crashes before it acknowledges.
	if err := shop.addOrder("north", ordersByProducer["north"][0]); err != nil {
		return err
	}
	if _, err := db.Stream(orders).Group(billing).WaitRead(ctx, "crashed", stream.ReadOptions{Count: 1}); err != nil {
		return err
	}

	ctx, stop := context.WithCancelCause(ctx)
	var running sync.WaitGroup
	defer running.Wait()
	defer stop(nil)
	start := func(task func() error) {
		running.Go(func() {
			if err := task(); err != nil {
				stop(err)
			}
		})
	}
	start(func() error { return shop.runWorker(ctx, billing, "ann", billOrder) })
	start(func() error { return shop.runWorker(ctx, billing, "bob", billOrder) })
	start(func() error { return shop.runWorker(ctx, stock, "cy", countSale) })
	for producer, list := range ordersByProducer {
		if err := shop.addOrdersTwice(producer, list); err != nil {
			return err
		}
	}
	if err := shop.waitUntilDrained(ctx); err != nil {
		return err
	}
	return printReport(out, db)
}

func printReport(out io.Writer, db *keyspace.DB) error {
	for _, key := range []string{billed, sold} {
		counts, err := db.Hash(key).GetAll()
		if err != nil {
			return err
		}
		for _, name := range slices.Sorted(maps.Keys(counts)) {
			fmt.Fprintf(out, "%s %s: %s\n", key, name, counts[name])
		}
	}
	for entry, err := range db.Stream(deadLetters).All() {
		if err != nil {
			return err
		}
		number, _ := entry.Fields.Get("number")
		reason, _ := entry.Fields.Get("error")
		fmt.Fprintf(out, "dead letter %s: %s\n", number, reason)
	}
	left, err := db.Stream(orders).Len()
	fmt.Fprintln(out, "orders left:", left)
	return err
}
