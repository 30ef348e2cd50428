package resp

import (
	"bytes"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/minium/minium/internal/heaptest"
	"github.com/minium/minium/keyspace"
)

// BenchmarkRoundTrip times the server's share of a call: no client builds the
// commands or parses the replies. Both travel in pieces, as from go-redis.
func BenchmarkRoundTrip(b *testing.B) {
	const piece = 32 << 10
	db, err := keyspace.New(keyspace.Options{})
	require.NoError(b, err)
	for i, member := range heaptest.Members(100_000) {
		_, err = db.Hash("hash").Set(member, strings.Repeat(member, 4))
		require.NoError(b, err)
		_, err = db.ZSet("zset").Add(member, float64(i))
		require.NoError(b, err)
	}
	long := strings.Repeat("x", 100<<10)
	require.NoError(b, db.Str("long").Set(long))
	require.NoError(b, db.Str("short").Set(long[:32]))

	for _, work := range []struct {
		command  string
		pipeline int
	}{
		{"get short", 1}, {"get short", 100}, {"set k v", 1}, {"set k v", 100}, {"zincrby board 1 ann", 100}, {"get long", 10}, {"set long LONG", 1}, {"set long LONG", 10},
		{"hscan hash 0 count 100", 10}, {"hgetall hash", 1}, {"zrange zset 0 -1 withscores", 1},
	} {
		b.Run(work.command+"/"+strconv.Itoa(work.pipeline), func(b *testing.B) {
			const last = "+PONG\r\n"
			conn, replies := NewServer(db).connect(nil), make([]byte, piece)
			defer conn.Close()
			command := encodeCommand(strings.Fields(strings.ReplaceAll(work.command, "LONG", long))...)
			input := append(bytes.Repeat(command, work.pipeline), encodeCommand("ping")...)
			b.ReportAllocs()
			for b.Loop() {
				for part := range slices.Chunk(input, piece) {
					if _, err := conn.Write(part); err != nil {
						b.Fatal(err)
					}
				}
				for n := 0; !bytes.HasSuffix(replies[:n], []byte(last)); {
					if n, err = conn.Read(replies); err != nil {
						b.Fatal(err)
					}
				}
			}
		})
	}
}
