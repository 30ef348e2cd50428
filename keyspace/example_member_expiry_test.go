package keyspace_test

import (
	"fmt"
	"time"

	"github.com/minium/minium/keyspace"
	"github.com/minium/minium/object"
)

func ExampleSet_AddEx() {
	now := time.Unix(1_800_000_000, 0)
	db, _ := keyspace.New(keyspace.Options{Now: func() time.Time { return now }})
	online := db.Set("online")
	_, _ = online.AddEx(object.After(time.Minute), object.Always, "ann", "bob")
	fmt.Println(online.TTL("ann"))

	fmt.Println(online.Persist("ann", "cy"))
	fmt.Println(online.TTL("ann"))
	fmt.Println(online.Len())
	// Output:
	// 1m0s true <nil>
	// [1 -2] <nil>
	// 0s false <nil>
	// 2 <nil>
}

func ExampleZSet_Expire() {
	db, _ := keyspace.New(keyspace.Options{})
	bids := db.ZSet("bids")
	_, _, _ = bids.AddEach(object.Always, object.Scored{Member: "ann", Score: 90}, object.Scored{Member: "bob", Score: 120})
	_, _ = bids.Expire(object.After(time.Millisecond), object.Always, "bob")

	time.Sleep(5 * time.Millisecond)
	fmt.Println(bids.Range(object.ByRank(0, 0).Reverse()))
	// Output: [{ann 90}] <nil>
}
