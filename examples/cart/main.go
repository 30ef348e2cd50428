// Cart keeps a shopping cart as a JSON document, and edits it by path.
package main

import (
	"fmt"
	"io"
	"log"
	"os"

	"github.com/minium/minium/keyspace"
	"github.com/minium/minium/object"
)

func main() {
	if err := run(os.Stdout); err != nil {
		log.Fatal(err)
	}
}

type item struct {
	ProductID int `json:"product_id"`
	Quantity  int `json:"quantity"`
}

// addItem raises the quantity of a product, or appends it. The transaction keeps two callers
// from both appending.
func addItem(db *keyspace.DB, key string, added item) error {
	return db.Atomic([]string{key}, func(tx *keyspace.Tx) error {
		cart := tx.JSON(key)
		quantities, err := cart.IncrBy(fmt.Sprintf("$.items[?@.product_id == %d].quantity", added.ProductID), added.Quantity)
		if err == nil && len(quantities) == 0 {
			_, err = cart.Append("$.items", added)
		}
		return err
	})
}

func run(out io.Writer) error {
	db, err := keyspace.New(keyspace.Options{})
	if err != nil {
		return err
	}
	cart := db.JSON("cart:ann")
	if err := cart.SetRaw("$", `{"coupon":"WELCOME","items":[]}`); err != nil {
		return err
	}
	for _, added := range []item{{17, 1}, {42, 2}, {17, 3}} {
		if err := addItem(db, "cart:ann", added); err != nil {
			return err
		}
	}
	if err := cart.Merge("$", map[string]any{"coupon": nil, "status": "paid"}); err != nil {
		return err
	}
	text, _, err := cart.Format(object.JSONStyle{Space: " "})
	if err != nil {
		return err
	}
	_, err = fmt.Fprintln(out, text)
	return err
}
