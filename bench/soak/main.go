// Soak runs concurrent writers of mixed types, with TTLs, against a keyspace with a
// memory limit. From time to time it stops them and prints the live memory (heap and
// mapped) beside the keyspace's own count, its mapped bytes and resident memory. It
// fails if the first two drift apart, if live memory passes the limit, if resident
// memory trends upward after warm-up, or if at the end the keyspace is not valid or
// holds memory when emptied.
package main

import (
	"cmp"
	"errors"
	"flag"
	"fmt"
	"io"
	"log"
	"os"
	"sync"
	"time"

	"github.com/minium/minium/internal/heaptest"
	"github.com/minium/minium/keyspace"
)

type config struct {
	duration                         time.Duration
	samples, limitMiB, writers, rate int
}

func main() {
	log.SetFlags(0)
	var c config
	flag.DurationVar(&c.duration, "duration", 10*time.Minute, "how long to write")
	flag.IntVar(&c.samples, "samples", 20, "how many times to measure")
	flag.IntVar(&c.limitMiB, "limit", 64, "the keyspace's limit in MiB")
	flag.IntVar(&c.writers, "writers", 4, "how many goroutines write")
	flag.IntVar(&c.rate, "rate", 0, "the most operations in a second, of all writers together (default no limit)")
	flag.Parse()
	if err := run(os.Stdout, c); err != nil {
		log.Fatal("soak: ", err)
	}
}

func run(out io.Writer, c config) error {
	if c.duration <= 0 || min(c.samples, c.limitMiB, c.writers) < 1 || c.rate < 0 {
		return errors.New("-duration, -samples, -limit and -writers must be positive, and -rate not negative")
	}
	limit, baseline := int64(c.limitMiB)<<20, heaptest.Live()
	db, err := keyspace.New(keyspace.Options{MaxBytes: limit, Evict: keyspace.EvictAny})
	if err != nil {
		return err
	}
	writers := make([]*writer, c.writers)
	for i := range writers {
		writers[i] = newWriter(db, uint64(i))
	}

	fmt.Fprintf(out, "%7s %11s %8s %10s %10s %9s %9s %11s %9s %10s %12s\n",
		"seconds", "operations", "keys", "evicted", "expired", "live MiB", "Stats MiB", "live/Stats", "live/max", "mapped MiB", "resident MiB")
	var operations int64
	var checkErr error
	var residentReadings []int64
	period := c.duration / time.Duration(c.samples)
	for i := range c.samples {
		done, err := writeFor(writers, period, float64(c.rate)/float64(c.writers))
		if err != nil {
			return err
		}
		operations += done
		s, resident := takeSample(db, baseline), readResident()
		// Warm-up is the first quarter of the run, and lasts until the keyspace is full.
		if i >= c.samples/4 && s.Evictions > 0 && resident > 0 {
			residentReadings = append(residentReadings, resident)
		}
		fmt.Fprintf(out, "%7.0f %11d %8d %10d %10d %9.2f %9.2f %11.4f %9.4f %10.2f %12.2f\n",
			(period * time.Duration(i+1)).Seconds(), operations, s.Keys, s.Evictions, s.Expirations,
			float64(s.live)/(1<<20), float64(s.Bytes)/(1<<20), float64(s.live)/float64(s.Bytes), float64(s.live)/float64(limit),
			float64(s.MappedBytes)/(1<<20), float64(resident)/(1<<20))
		checkErr = cmp.Or(checkErr, s.check())
	}
	if len(residentReadings) >= minTrendSamples {
		checkErr = errors.Join(checkErr, checkResidentTrend(residentReadings, limit))
	} else {
		fmt.Fprintf(out, "resident trend not checked: %d readings after warm-up, %d needed\n", len(residentReadings), minTrendSamples)
	}
	if err := errors.Join(checkErr, db.Validate()); err != nil {
		return err
	}

	// Flush would reset the counts, and hide what they have gained or lost.
	for key := range db.All(keyspace.KeyFilter{}) {
		db.Key(key).Delete()
	}
	if remainingCount := db.Len(); remainingCount != 0 { // which also frees the keys that had expired
		return fmt.Errorf("%d keys are left after deleting all", remainingCount)
	}
	s := takeSample(db, baseline)
	fmt.Fprintf(out, "valid; with every key deleted, live %d KiB and Stats %d KiB\n", s.live>>10, s.Bytes>>10)
	return errors.Join(s.checkEmpty(), db.Validate())
}

// writeFor runs the writers, and returns when all have stopped.
func writeFor(writers []*writer, period time.Duration, rate float64) (operations int64, err error) {
	counts, errs := make([]int64, len(writers)), make([]error, len(writers))
	var running sync.WaitGroup
	for i, w := range writers {
		running.Go(func() { counts[i], errs[i] = w.run(period, rate) })
	}
	running.Wait()
	for _, n := range counts {
		operations += n
	}
	return operations, errors.Join(errs...)
}
