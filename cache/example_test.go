package cache_test

import (
	"context"
	"fmt"
	"io"
	"log"
	"time"

	"github.com/minium/minium/cache"
	"github.com/minium/minium/keyspace"
)

func Example() {
	type User struct{ Name string }
	table := map[string]User{"42": {"Ann"}}
	load := func(_ context.Context, id string) (User, bool, error) {
		fmt.Println("loading", id)
		user, found := table[id]
		return user, found, nil
	}

	db, err := keyspace.New(keyspace.Options{MaxBytes: 64 << 20})
	if err != nil {
		log.Fatal(err)
	}
	users, err := cache.New(db, load, cache.Options[User]{Prefix: "user:", TTL: time.Hour, MissTTL: time.Minute})
	if err != nil {
		log.Fatal(err)
	}
	for _, id := range []string{"42", "42", "7", "7"} {
		fmt.Println(users.Get(context.Background(), id))
	}

	table["42"] = User{"Anne"}
	// Delete after the change, so that a load in progress cannot cache the old value.
	if err := users.Delete("42"); err != nil {
		log.Fatal(err)
	}
	fmt.Println(users.Get(context.Background(), "42"))
	fmt.Printf("%+v\n", users.Stats())
	// Output:
	// loading 42
	// {Ann} true <nil>
	// {Ann} true <nil>
	// loading 7
	// {} false <nil>
	// {} false <nil>
	// loading 42
	// {Anne} true <nil>
	// {Hits:2 Misses:3 Loads:3 Failures:0 Refreshes:0 RefreshFailures:0 Superseded:0 Refused:0 DecodeFailures:0}
}

// A page of IDs costs one query, for those that are not cached.
func ExampleKeyed_GetEach() {
	type Article struct{ Title, Author string }
	table := map[int64]Article{1: {"Tea", "ann"}, 2: {"Rice", "bob"}, 3: {"Salt", "ann"}}

	db, err := keyspace.New(keyspace.Options{MaxBytes: 64 << 20})
	if err != nil {
		log.Fatal(err)
	}
	articles, err := cache.NewKeyed(db, cache.KeyedOptions[int64, Article]{
		Prefix: "article:",
		Codec:  cache.CBOR[Article]{},
		Tags:   func(_ int64, a Article) []string { return []string{"author:" + a.Author} },
		LoadBatch: func(_ context.Context, ids []int64) (map[int64]Article, error) {
			fmt.Println("loading", ids)
			rows := map[int64]Article{}
			for _, id := range ids {
				if row, found := table[id]; found {
					rows[id] = row
				}
			}
			return rows, nil
		},
	})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(articles.GetEach(context.Background(), []int64{1, 2}))
	fmt.Println(articles.GetEach(context.Background(), []int64{2, 3, 4}))
	if err := articles.DeleteTag("author:ann"); err != nil {
		log.Fatal(err)
	}
	fmt.Println(articles.GetEach(context.Background(), []int64{1, 2, 3}))
	// Output:
	// loading [1 2]
	// map[1:{Tea ann} 2:{Rice bob}] <nil>
	// loading [3 4]
	// map[2:{Rice bob} 3:{Salt ann}] <nil>
	// loading [1 3]
	// map[1:{Tea ann} 2:{Rice bob} 3:{Salt ann}] <nil>
}

type point struct{ X, Y byte }

type pointCodec struct{}

func (pointCodec) Append(dst []byte, p point) ([]byte, error) { return append(dst, p.X, p.Y), nil }

func (pointCodec) Decode(data []byte) (point, error) {
	if len(data) < 2 {
		return point{}, io.ErrUnexpectedEOF
	}
	return point{data[0], data[1]}, nil
}

// With a codec that does not allocate, neither does a hit.
func ExampleCodec() {
	db, err := keyspace.New(keyspace.Options{})
	if err != nil {
		log.Fatal(err)
	}
	loadPoint := func(context.Context, string) (point, bool, error) { return point{3, 4}, true, nil }
	points, err := cache.New(db, loadPoint, cache.Options[point]{Codec: pointCodec{}})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(points.Get(context.Background(), "home"))
	fmt.Println(db.Str("home").Len())
	// Output:
	// {3 4} true <nil>
	// 2 <nil>
}
