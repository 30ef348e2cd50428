package intset_test

import (
	"fmt"
	"slices"

	"github.com/minium/minium/intset"
)

func Example() {
	var s intset.Set
	for _, n := range []int64{300, -1, 7} {
		s.Add(n)
	}
	fmt.Println(slices.Collect(s.All()), s.Has(7))
	fmt.Printf("% x\n", s.Bytes())
	// Output:
	// [-1 7 300] true
	// 02 00 00 00 03 00 00 00 ff ff 07 00 2c 01
}

func ExampleSet_Add() {
	var s intset.Set
	fmt.Println(s.Add(7), s.Add(7), s.Len())
	// Output: true false 1
}
