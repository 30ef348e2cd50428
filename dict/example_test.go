package dict_test

import (
	"fmt"
	"strconv"

	"github.com/minium/minium/dict"
)

func Example() {
	var d dict.Dict
	d.Set("ann", "admin")
	d.Set("bob", "guest")
	d.Delete("bob")
	role, ok := d.GetString("ann")
	fmt.Println(role, ok, d.Has("bob"), d.Len())
	for user, role := range d.AllStrings() {
		fmt.Println(user, role)
	}
	// Output:
	// admin true false 1
	// ann admin
}

func ExampleDict_HeapBytes() {
	d := dict.New(1)
	for i := range 100_000 {
		d.Set(fmt.Sprintf("%08x-0000-4000-8000-000000000000", i), "")
	}
	fmt.Println("text:", d.Payload()/d.Len(), "bytes for each key")
	fmt.Println("heap:", d.HeapBytes()/d.Len(), "bytes for each key")
	// Output:
	// text: 36 bytes for each key
	// heap: 19 bytes for each key
}

func ExampleDict_ScanStrings() {
	var d dict.Dict
	for i := range 1000 {
		d.Set(strconv.Itoa(i), "")
	}
	deleted := 0
	for cursor, done := uint64(0), false; !done; done = cursor == 0 {
		var step []string
		cursor = d.ScanStrings(cursor, 100, func(key, _ string) { step = append(step, key) })
		deleted += d.DeleteEach(step) // the table shrinks under the cursor
	}
	fmt.Println(deleted, d.Len())
	// Output: 1000 0
}
