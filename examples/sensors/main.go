// Sensors records a day of temperatures in three rooms. It keeps the last hour of
// readings, has compaction rules keep the average of every six hours, and queries
// both by their labels.
package main

import (
	"errors"
	"fmt"
	"io"
	"log"
	"os"
	"time"

	"github.com/minium/minium/keyspace"
	"github.com/minium/minium/object"
)

func main() {
	if err := run(os.Stdout); err != nil {
		log.Fatal(err)
	}
}

type sensor struct {
	room, floor string
	temperature float64 // at midnight
}

var sensors = []sensor{{"kitchen", "ground", 19}, {"hall", "ground", 17.5}, {"attic", "top", 14}}

func run(out io.Writer) error {
	db, err := keyspace.New(keyspace.Options{})
	if err != nil {
		return err
	}
	for _, s := range sensors {
		if err := errors.Join(createSeries(db, s), recordDay(db, s)); err != nil {
			return err
		}
	}

	readings, err := db.RangeSeries(object.SampleQuery{}, object.LabelIs("resolution", "raw"))
	if err != nil {
		return err
	}
	for _, r := range readings {
		fmt.Fprintf(out, "%s: %d readings since %s\n", r.Key, len(r.Samples), formatTime(r.Samples[0]))
	}

	floors, err := db.GroupSeries(object.SampleQuery{Latest: true}, "floor", object.AggregatorMax, object.LabelIs("resolution", "6h"))
	if err != nil {
		return err
	}
	for _, floor := range floors {
		for _, sample := range floor.Samples {
			fmt.Fprintf(out, "warmest room on the %s floor from %s: %.1f\n", floor.Value, formatTime(sample), sample.Value)
		}
	}
	return nil
}

func formatTime(sample object.Sample) string { return sample.Time().UTC().Format("15:04") }

func createSeries(db *keyspace.DB, s sensor) error {
	newLabels := func(resolution string) []object.Label {
		return []object.Label{{Name: "floor", Value: s.floor}, {Name: "resolution", Value: resolution}}
	}
	raw, averageKey := db.TimeSeries(s.room), s.room+":6h"
	return errors.Join(
		raw.Create(object.TimeSeriesOptions{RetentionMillis: time.Hour.Milliseconds(), Labels: newLabels("raw")}),
		db.TimeSeries(averageKey).Create(object.TimeSeriesOptions{Labels: newLabels("6h")}),
		raw.CreateRule(object.CompactionRule{Destination: averageKey, Aggregator: object.AggregatorAverage, BucketMillis: 6 * time.Hour.Milliseconds()}))
}

// recordDay adds a reading for each minute, which is highest at noon.
func recordDay(db *keyspace.DB, s sensor) error {
	midnight := time.Date(2030, time.May, 1, 0, 0, 0, 0, time.UTC)
	for elapsed := time.Duration(0); elapsed < 24*time.Hour; elapsed += time.Minute {
		hour := int(elapsed.Hours())
		if _, err := db.TimeSeries(s.room).Add(midnight.Add(elapsed).UnixMilli(), s.temperature+float64(min(hour, 24-hour))/5); err != nil {
			return err
		}
	}
	return nil
}
