package quicklist_test

import (
	"fmt"
	"math"
	"slices"

	"github.com/minium/minium/quicklist"
)

func Example() {
	var queue quicklist.List
	queue.PushBack("wash")
	queue.PushBack("dry")
	queue.PushFront("sort")
	for queue.Len() > 0 {
		job, _ := queue.PopFront()
		fmt.Println(job)
	}
	// Output:
	// sort
	// wash
	// dry
}

func ExampleList_Packed() {
	l := quicklist.New(4)
	for range 5 {
		l.PushBack("x")
		fmt.Print(l.Packed(), " ")
	}
	l.RemoveBack(3)
	fmt.Println(l.Packed())
	// Output: true true true true false true
}

func ExampleList_SetCompressDepth() {
	var compressed, plain quicklist.List
	plain.SetCompressDepth(-1)
	for i := range 10_000 {
		line := fmt.Sprintf("INFO request %d served from the cache", i)
		compressed.PushBack(line)
		plain.PushBack(line)
	}
	fmt.Println(compressed.At(5000))
	fmt.Println(compressed.HeapBytes() < plain.HeapBytes()/3)
	// Output:
	// INFO request 5000 served from the cache true
	// true
}

func ExampleList_Indexes() {
	var l quicklist.List
	for _, letter := range "banana" {
		l.PushBack(string(letter))
	}
	fmt.Println(slices.Collect(l.Indexes("a", math.MaxInt)))
	l.RemoveBackward("a", 2)
	fmt.Println(slices.Collect(l.All()))
	// Output:
	// [1 3 5]
	// [b a n n]
}
