package keyspace_test

import (
	"context"
	"fmt"
	"log"
	"sync/atomic"
	"time"

	"github.com/minium/minium/keyspace"
	"github.com/minium/minium/object"
)

func Example() {
	db, err := keyspace.New(keyspace.Options{})
	if err != nil {
		log.Fatal(err)
	}
	board := db.ZSet("board")
	for _, player := range []string{"ann", "bob", "ann"} {
		if _, err := board.IncrBy(player, 5); err != nil {
			log.Fatal(err)
		}
	}
	fmt.Println(board.Range(object.ByRank(0, 9).Reverse()))
	fmt.Println(db.Key("board").Encoding())
	fmt.Println(db.List("board").PushBack("x"))
	// Output:
	// [{ann 10} {bob 5}] <nil>
	// listpack true
	// 0 keyspace: key "board": the key holds another type: zset, not list
}

func ExampleDB_Atomic() {
	db, _ := keyspace.New(keyspace.Options{})
	_ = db.SetEach("ann", "100", "bob", "0")

	err := db.Atomic([]string{"ann", "bob"}, func(tx *keyspace.Tx) error {
		if _, err := tx.Str("ann").IncrBy(-30); err != nil {
			return err
		}
		_, err := tx.Str("bob").IncrBy(30)
		return err
	})
	fmt.Println(err)
	fmt.Println(db.GetEach("ann", "bob"))
	// Output:
	// <nil>
	// [{70 true} {30 true}] <nil>
}

func ExampleDB_Watch() {
	db, _ := keyspace.New(keyspace.Options{})
	watch := db.Watch("stock")
	defer watch.Close()

	_ = db.Str("stock").Set("0") // someone else gets there first
	fmt.Println(watch.Atomic(nil, func(tx *keyspace.Tx) error { return tx.Str("stock").Set("9") }))
	// Output: a watched key has changed
}

func ExampleStr_IncrWithin() {
	db, _ := keyspace.New(keyspace.Options{})
	twoPerMinute := keyspace.IncrOptions[int64]{
		Bounds:     object.Bounds[int64]{Max: object.Some[int64](2)},
		Expiry:     object.After(time.Minute),
		ExpireWhen: object.IfAbsent,
	}
	for range 3 {
		step, _ := db.Str("requests:ann").IncrWithin(1, twoPerMinute)
		fmt.Println(step.Value, step.Stored)
	}
	// Output:
	// 1 true
	// 2 true
	// 2 false
}

func ExampleList_WaitPop() {
	db, _ := keyspace.New(keyspace.Options{})
	go func() { _, _ = db.List("jobs").PushBack("resize") }()
	fmt.Println(db.List("jobs").WaitPop(context.Background(), object.Front))
	// Output: resize <nil>
}

func ExampleHash_Expire() {
	var seconds atomic.Int64 // the keyspace reads its clock from other goroutines too
	db, _ := keyspace.New(keyspace.Options{Now: func() time.Time { return time.Unix(1e9+seconds.Load(), 0) }})
	session := db.Hash("session")
	_, _ = session.SetEach("user", "ann", "code", "481516")
	_, _ = session.Expire(object.After(time.Minute), object.Always, "code")

	seconds.Add(60)
	fmt.Println(session.GetAll())
	// Output: map[user:ann] <nil>
}

func ExampleSet_All() {
	db, _ := keyspace.New(keyspace.Options{})
	_, _ = db.Set("todo").Add("1", "2", "3")
	for member, err := range db.Set("todo").All() {
		if err != nil {
			log.Fatal(err)
		}
		fmt.Println(db.Set("todo").Move("done", member)) // the loop may write
	}
	fmt.Println(db.Keys(keyspace.KeyFilter{}))
	// Output:
	// true <nil>
	// true <nil>
	// true <nil>
	// [done]
}
