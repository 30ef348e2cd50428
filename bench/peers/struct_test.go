package peers

import (
	"testing"
	"time"

	"github.com/redis/go-redis/v9"

	"github.com/minium/minium/bench/internal/abtest"
	"github.com/minium/minium/internal/heaptest"
	"github.com/minium/minium/keyspace"
	"github.com/minium/minium/resp"
)

type taggedUser struct {
	ID        int64     `redis:"id"`
	Name      string    `redis:"name"`
	Email     string    `redis:"email"`
	Country   string    `redis:"country"`
	Plan      string    `redis:"plan"`
	Age       int       `redis:"age"`
	Followers uint32    `redis:"followers"`
	Rating    float64   `redis:"rating"`
	Verified  bool      `redis:"verified"`
	Created   time.Time `redis:"created"`
}

// BenchmarkGetStruct reads a struct of ten fields, beside go-redis's HGetAll and Scan over Dial.
func BenchmarkGetStruct(b *testing.B) {
	ctx, db := b.Context(), abtest.Must(keyspace.New(keyspace.Options{}))
	client := redis.NewClient(&redis.Options{Dialer: resp.NewServer(db).Dial})
	defer client.Close()
	keys := heaptest.Members(1000)
	for i, key := range keys {
		abtest.Must(key, db.Hash(key).SetStruct(taggedUser{
			int64(i), "User " + key, key + "@example.com", "NZ", "premium", 20 + i%50, uint32(37 * i), float64(i%50) / 10, i%2 == 0,
			time.Unix(1_700_000_000+int64(i), 0).UTC(),
		}))
	}
	queries := abtest.Queries(keys, 2000)
	var user taggedUser
	abtest.Run(b, len(queries), func() {
		for _, key := range queries {
			abtest.Must(db.Hash(key).GetStruct(&user))
		}
	}, func() {
		for _, key := range queries {
			abtest.Must(key, client.HGetAll(ctx, key).Scan(&user))
		}
	})
}
