package keyspace_test

import (
	"fmt"
	"log"

	"github.com/minium/minium/keyspace"
	"github.com/minium/minium/object"
)

func ExampleTimeSeries() {
	db, err := keyspace.New(keyspace.Options{})
	if err != nil {
		log.Fatal(err)
	}
	kitchen := db.TimeSeries("temperature:kitchen")
	if err := kitchen.Create(object.TimeSeriesOptions{Labels: []object.Label{{Name: "unit", Value: "celsius"}}}); err != nil {
		log.Fatal(err)
	}
	for i, value := range []float64{20, 21, 23, 22.5} {
		if _, err := kitchen.Add(int64(i)*30_000, value); err != nil {
			log.Fatal(err)
		}
	}
	fmt.Println(kitchen.Range(object.SampleQuery{Aggregators: []object.Aggregator{object.AggregatorAverage}, BucketMillis: 60_000}))
	fmt.Println(db.FindSeries(object.LabelIs("unit", "celsius")))
	// Output:
	// [{0 20.5} {60000 22.75}] <nil>
	// [temperature:kitchen] <nil>
}
