package object_test

import (
	"fmt"
	"time"

	"github.com/minium/minium/object"
)

func ExampleSet_Purge() {
	now := time.Now()
	online := object.NewSet(nil)
	_, _ = online.AddEx(now, object.After(time.Minute), object.Always, "ann")
	_, _ = online.AddEx(now, object.After(time.Hour), object.Always, "bob")

	// A Set has no clock, so a member stays until a call that takes the time removes it.
	fmt.Println(online.Purge(now.Add(time.Minute)), online.Members())
	// Output: 1 [bob]
}
