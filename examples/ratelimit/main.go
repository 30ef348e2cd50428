// Ratelimit sends the same requests to three rate limiters, on a simulated
// clock, and shows which each allows: a fixed window, a sliding window and GCRA.
package main

import (
	"fmt"
	"io"
	"log"
	"os"
	"sync/atomic"
	"time"

	"github.com/minium/minium/keyspace"
)

func main() {
	if err := run(os.Stdout); err != nil {
		log.Fatal(err)
	}
}

var limiters = []struct {
	name  string
	allow limiter
}{{"fixed window", fixedWindow}, {"sliding window", slidingWindow}, {"GCRA", gcra}}

func run(out io.Writer) error {
	var second atomic.Int64
	db, err := keyspace.New(keyspace.Options{Now: func() time.Time { return time.Unix(1e9+second.Load(), 0) }})
	if err != nil {
		return err
	}
	q := quota{requests: 4, period: 8 * time.Second}
	fmt.Fprintf(out, "%d requests in %v; a refused one shows how long to wait\n%-14s", q.requests, q.period, "second")
	arrivals := []int64{0, 7, 7, 7, 7, 8, 8, 8, 9, 11, 15}
	for _, at := range arrivals {
		fmt.Fprintf(out, "%4d", at)
	}
	for _, l := range limiters {
		fmt.Fprintf(out, "\n%-14s", l.name)
		second.Add(60)
		start := second.Load()
		for _, at := range arrivals {
			second.Store(start + at)
			switch wait, err := l.allow(db, l.name+":ann", q); {
			case err != nil:
				return err
			case wait > 0:
				fmt.Fprintf(out, "%4v", wait)
			default:
				fmt.Fprintf(out, "%4s", "ok")
			}
		}
	}
	_, err = fmt.Fprintln(out)
	return err
}
