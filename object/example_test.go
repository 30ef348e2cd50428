//nolint:errcheck // these writes can fail only past 512 MiB, or on a bad argument
package object_test

import (
	"fmt"
	"slices"
	"time"

	"github.com/minium/minium/object"
)

// A value leaves its compact encoding as it grows, and its answers stay the same.
func Example() {
	set := object.NewSet(&object.Thresholds{SetEntries: 2})
	for _, member := range []string{"7", "pear", "fig"} {
		set.Add(member)
		fmt.Println(set.Encoding(), set.Has("7"))
	}
	// Output:
	// intset true
	// listpack true
	// hashtable true
}

func ExampleString() {
	var price object.String
	price.Set("10")
	fmt.Println(price.Encoding())
	fmt.Println(price.IncrByDecimal("0.5"))
	price.Append(" EUR")
	fmt.Println(price.Range(-3, -1))
	fmt.Println(price.IncrBy(1))
	// Output:
	// int
	// 10.5 <nil>
	// EUR
	// 0 value is not an integer
}

func ExampleHash() {
	var user object.Hash
	user.SetEach("name", "Ann", "visits", "41")
	user.IncrBy("visits", 1)
	fmt.Println(user.Get("visits"))
	fmt.Println(user.Entries())
	// Output:
	// 42 true
	// [{name Ann} {visits 42}]
}

// A Hash has no clock: the caller gives it the time.
func ExampleHash_Purge() {
	now := time.Now()
	var session object.Hash
	session.SetEach("user", "ann", "code", "4711")
	session.Expire(now, object.After(time.Minute), object.Always, "code")
	fmt.Println(session.TTL(now, "code"))
	fmt.Println(session.Purge(now.Add(time.Hour)), session.Fields())
	// Output:
	// 1m0s true
	// 1 [user]
}

func ExampleList() {
	var recent object.List
	for _, page := range []string{"/", "/docs", "/faq", "/about"} {
		recent.PushFront(page)
		recent.Trim(0, 2)
	}
	fmt.Println(recent.Range(0, -1))
	fmt.Println(recent.PopBack())
	// Output:
	// [/about /faq /docs]
	// /docs true
}

func ExampleSet() {
	var ann, bob object.Set
	ann.Add("go", "chess", "tea")
	bob.Add("tea", "go", "rowing")
	shared := ann.Intersect(&bob)
	slices.Sort(shared)
	fmt.Println(shared, ann.Diff(&bob))
	// Output: [go tea] [chess]
}

func ExampleZSet() {
	var board object.ZSet
	board.Add("ann", 10)
	board.Add("bob", 30)
	board.Add("cy", 20)
	board.IncrBy("ann", 15)
	fmt.Println(board.Range(object.ByRank(0, 1).Reverse()))
	fmt.Println(board.Count(object.ByScore(20, 30).ExcludeMin()))
	// Output:
	// [{bob 30} {ann 25}] <nil>
	// 2 <nil>
}

func ExampleUsage() {
	var set object.Set
	set.Add("pear", "fig")
	usage := set.Memory()
	fmt.Println(usage.Encoding, usage.Elements, usage.Payload, usage.Bytes > usage.Payload)
	// Output: listpack 2 7 true
}
