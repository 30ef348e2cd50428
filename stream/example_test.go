package stream_test

import (
	"fmt"
	"time"

	"github.com/minium/minium/stream"
)

func Example() {
	var s stream.Stream
	now := time.UnixMilli(1000)
	_, _ = s.Add(now, "sensor", "hall", "temp", "20")
	_, _ = s.Add(now, "sensor", "roof", "temp", "7")

	for entry := range s.All() {
		temp, _ := entry.Fields.Get("temp")
		fmt.Println(entry.ID, temp)
	}
	// Output:
	// 1000-0 20
	// 1000-1 7
}

func ExampleGroup_Read() {
	var s stream.Stream
	now := time.UnixMilli(1000)
	_, _ = s.Add(now, "job", "resize")
	_, _ = s.Add(now, "job", "upload")
	workers := s.Group("workers")
	workers.Create(stream.Start{})

	// Ann reads a job and never acknowledges it.
	_, _ = workers.Read(now, "ann", stream.ReadOptions{Count: 1})

	// An hour later, Bob's read claims it before the new one.
	messages, _ := workers.Read(now.Add(time.Hour), "bob", stream.ReadOptions{Claim: true, MinIdle: time.Minute})
	for _, m := range messages {
		fmt.Println(m.Fields, "delivery", m.Deliveries)
		_, _ = workers.Ack(m.ID)
	}
	// Output:
	// [job resize] delivery 2
	// [job upload] delivery 1
}

func ExampleStream_AddWith() {
	var s stream.Stream
	opts := stream.AddOptions{Producer: "register-4", Token: "receipt-981", Trim: stream.MaxLen(10_000).Approx()}
	for _, now := range []time.Time{time.UnixMilli(1000), time.UnixMilli(3000)} {
		added, _ := s.AddWith(now, opts, "total", "12.50")
		fmt.Println(added.ID, added.Duplicate)
	}
	// Output:
	// 1000-0 false
	// 1000-0 true
}

func ExampleRange_Reverse() {
	var s stream.Stream
	for ms := range int64(5) {
		_, _ = s.Add(time.UnixMilli(1000+ms), "n", fmt.Sprint(ms))
	}
	fmt.Println(s.Range(stream.Range{}.Reverse().Before(stream.ID{Ms: 1004}).Limit(2)))
	// Output: [{1003-0 [n 3]} {1002-0 [n 2]}]
}
