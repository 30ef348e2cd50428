package sortedset_test

import (
	"fmt"
	"maps"

	"github.com/minium/minium/sortedset"
)

func Example() {
	var board sortedset.Set
	board.Add("ann", 9)
	board.Add("bob", 12)
	board.Add("cy", 7)

	for member, score := range board.Backward() {
		fmt.Println(member, score)
	}
	fmt.Println(board.Rank("ann"))
	// Output:
	// bob 12
	// ann 9
	// cy 7
	// 1 9 true
}

func ExampleSet_Update() {
	var best sortedset.Set
	for _, score := range []float64{40, 70, 55} {
		best.Update("ann", func(old float64, found bool) (float64, bool) {
			return score, !found || score > old
		})
	}
	fmt.Println(best.Score("ann"))
	// Output: 70 true
}

func ExampleSet_CountBelow() {
	var prices sortedset.Set
	prices.AddAll(maps.All(map[string]float64{"fig": 5, "lime": 10, "pear": 15, "plum": 20}))

	// From 10, up to but not including 20.
	from, to := prices.CountBelow(10, false), prices.CountBelow(20, false)
	fmt.Println(to-from, "in range")
	prices.RemoveRanks(from, to)
	for member := range prices.All() {
		fmt.Println(member)
	}
	// Output:
	// 2 in range
	// fig
	// plum
}

func ExampleSet_Scan() {
	var s sortedset.Set
	for i := range 100 {
		s.Add(fmt.Sprint("m", i), float64(i))
	}
	total := 0.0
	for cursor, more := uint64(0), true; more; more = cursor != 0 {
		cursor = s.Scan(cursor, 10, func(_ string, score float64) { total += score })
	}
	fmt.Println(total)
	// Output: 4950
}

func ExampleSet_PopMin() {
	var jobs sortedset.Set
	jobs.Add("report", 20)
	jobs.Add("backup", 10)
	jobs.Add("report", 5) // a member is unique, so this reschedules it

	for job, deadline, ok := jobs.PopMin(); ok; job, deadline, ok = jobs.PopMin() {
		fmt.Println(job, deadline)
	}
	// Output:
	// report 5
	// backup 10
}

func ExampleSet_SetPacking() {
	var s sortedset.Set
	s.SetPacking(sortedset.Packing{MemberLength: -1}) // members stay text
	for i := range 1000 {
		s.Add(fmt.Sprint(5000+i), float64(i))
	}
	fmt.Println(s.CountPacked())
	// Output: 1000 0
}
