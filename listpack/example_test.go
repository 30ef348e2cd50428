package listpack_test

import (
	"fmt"

	"github.com/minium/minium/listpack"
)

func Example() {
	var p listpack.Pack
	p.Append("hi", "7")
	fmt.Printf("% x\n", p.Bytes())
	for elem := range p.All() {
		_, isInt := elem.Int()
		fmt.Println(elem, isInt)
	}
	// Output:
	// 0d 00 00 00 02 00 82 68 69 03 07 01 ff
	// hi false
	// 7 true
}

// A small hash is a pack of alternating fields and values.
func ExamplePack_Find() {
	var hash listpack.Pack
	hash.Append("name", "age", "age", "41")
	if field, ok := hash.Find(hash.First(), "age", 1); ok {
		hash.Replace(hash.Next(field), "42")
		fmt.Println(hash.At(hash.Next(field)))
	}
	// Output: 42
}

func ExampleBorrow() {
	scratch := make([]byte, 0, 64)
	p := listpack.Borrow(scratch)
	p.Append("a")
	fmt.Printf("%t % x\n", p.Borrowed(), scratch[:p.Size()])
	// Output: true 0a 00 00 00 01 00 81 61 02 ff
}

func ExampleDecode() {
	_, err := listpack.Decode([]byte{10, 0, 0, 0, 1, 0, 0x85, 'a', 2, 0xff})
	fmt.Println(err)
	// Output: corrupt listpack: entry overruns the end at byte 6
}
