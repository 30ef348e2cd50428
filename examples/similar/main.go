// Similar suggests corrections for misspelled search terms. It turns each word into a
// vector of its letter pairs, and finds the nearest words in a vector set.
//
//	go run ./examples/similar fruit bananna strawbrry
package main

import (
	"encoding/json"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"log"
	"os"
	"strings"

	"github.com/minium/minium/keyspace"
	"github.com/minium/minium/object"
)

var wordsByCategory = map[string]string{
	"fruit":     "apple apricot banana blackberry blueberry cherry grape grapefruit melon peach pear pineapple strawberry",
	"vegetable": "asparagus bean broccoli cabbage carrot celery cucumber onion pea pepper potato spinach tomato",
}

func main() {
	args := os.Args[1:]
	if len(args) == 0 {
		args = []string{"fruit", "bananna", "strawbrry", "peas"}
	}
	if err := run(os.Stdout, args[0], args[1:]); err != nil {
		log.Fatal(err)
	}
}

// embedWord counts the pairs of adjacent letters. A real program would call an embedding model.
func embedWord(word string) []float32 {
	const dimensions = 256
	vector, padded := make([]float32, dimensions), []byte(" "+strings.ToLower(word)+" ")
	for i := range len(padded) - 1 {
		vector[crc32.ChecksumIEEE(padded[i:i+2])%dimensions]++
	}
	return vector
}

func addWords(words keyspace.VectorSet) error {
	for category, list := range wordsByCategory {
		attribute, err := json.Marshal(map[string]string{"category": category})
		if err != nil {
			return err
		}
		options := object.VectorAddOptions{Attribute: object.Some(string(attribute))}
		for word := range strings.FieldsSeq(list) {
			if _, err := words.AddWith(word, embedWord(word), options); err != nil {
				return err
			}
		}
	}
	return nil
}

func run(out io.Writer, category string, terms []string) error {
	if len(terms) == 0 {
		return errors.New("usage: similar CATEGORY TERM [TERM ...]")
	}
	db, err := keyspace.New(keyspace.Options{})
	if err != nil {
		return err
	}
	words := db.VectorSet("words")
	if err := addWords(words); err != nil {
		return err
	}
	search := object.VectorSearch{Count: 1, MinScore: 0.7, Filter: ".category == " + object.QuoteFilterString(category)}
	for _, term := range terms {
		matches, err := words.Search(embedWord(term), search)
		if err != nil {
			return err
		}
		if len(matches) == 0 {
			fmt.Fprintf(out, "%s: no match\n", term)
		} else {
			fmt.Fprintf(out, "%s: %s (%.2f)\n", term, matches[0].Element, matches[0].Score)
		}
	}
	return nil
}
