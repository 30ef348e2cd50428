package skiplist_test

import (
	"fmt"

	"github.com/minium/minium/skiplist"
)

func Example() {
	var deadlines skiplist.List
	deadlines.Insert("backup", 30)
	deadlines.Insert("report", 10)
	deadlines.Insert("backup", 60)
	deadlines.Insert("email", 30)

	for range deadlines.CountBelow(30, true) {
		job, deadline, _ := deadlines.PopMin()
		fmt.Println(job, "at", deadline)
	}
	fmt.Println(deadlines.Len(), "left")
	// Output:
	// report at 10
	// backup at 30
	// email at 30
	// 1 left
}

func ExampleList_At() {
	var latencies skiplist.List
	for i, milliseconds := range []float64{12, 250, 9, 31, 14} {
		latencies.Insert(fmt.Sprint("request", i), milliseconds)
	}
	request, median, _ := latencies.At(latencies.Len() / 2)
	fmt.Println(request, median)
	// Output: request4 14
}

func ExampleList_ViewAscend() {
	var prices skiplist.List
	prices.Insert("fig", 5)
	prices.Insert("lime", 10)
	prices.Insert("pear", 15)

	for fruit, price := range prices.ViewAscend(prices.CountBelow(10, false)) {
		fmt.Printf("%s %v\n", fruit, price) // fruit is valid until the next iteration
	}
	// Output:
	// lime 10
	// pear 15
}
