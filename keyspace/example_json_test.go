package keyspace_test

import (
	"fmt"
	"log"

	"github.com/minium/minium/keyspace"
)

func ExampleJSON() {
	db, err := keyspace.New(keyspace.Options{})
	if err != nil {
		log.Fatal(err)
	}
	order := db.JSON("order:7")
	if err := order.SetRaw("$", `{"status":"new","items":[{"sku":"pen","quantity":2}]}`); err != nil {
		log.Fatal(err)
	}
	if _, err := order.IncrBy(`$.items[?@.sku == "pen"].quantity`, 3); err != nil {
		log.Fatal(err)
	}
	var item struct {
		SKU      string
		Quantity int
	}
	found, err := order.Get("$.items[0]", &item)
	fmt.Println(item, found, err)
	// Output: {pen 5} true <nil>
}
