package stream_test

import (
	"fmt"
	"math/rand/v2"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/minium/minium/stream"
)

// randomID returns one of the IDs of filled(n, time.Millisecond).
func randomID(rng *rand.Rand, n int) stream.ID {
	return stream.IDAt(epoch.Add(time.Duration(rng.IntN(n)) * time.Millisecond))
}

func BenchmarkAdd(b *testing.B) {
	for _, c := range []struct {
		name string
		trim stream.Trim
	}{{"Unbounded", stream.Trim{}}, {"MaxLen", stream.MaxLen(1000)}, {"MaxLenApprox", stream.MaxLen(1000).Approx()}} {
		b.Run(c.name, func(b *testing.B) {
			var s stream.Stream
			for b.Loop() {
				must(s.AddWith(epoch, stream.AddOptions{Trim: c.trim}, "field", "m0000001"))
			}
		})
	}
}

func BenchmarkRangeOf100(b *testing.B) {
	const n = 1_000_000
	s, rng := newFilledStream(n, time.Millisecond), rand.New(rand.NewPCG(1, 2))
	b.Run("Forward", func(b *testing.B) {
		for b.Loop() {
			s.Range(stream.After(randomID(rng, n)).Limit(100))
		}
	})
	b.Run("Backward", func(b *testing.B) {
		for b.Loop() {
			s.Range(stream.Range{}.Reverse().Before(randomID(rng, n)).Limit(100))
		}
	})
}

func BenchmarkReadAndAck1(b *testing.B)   { benchmarkReadAndAck(b, 1) }
func BenchmarkReadAndAck100(b *testing.B) { benchmarkReadAndAck(b, 100) }

func benchmarkReadAndAck(b *testing.B, count int) {
	g := newFilledStream(100_000, time.Microsecond).Group("g")
	g.Create(stream.Start{})
	var ids []stream.ID
	for b.Loop() {
		ids = ids[:0]
		for _, m := range must(g.Read(epoch, "c", stream.ReadOptions{Count: count})) {
			ids = append(ids, m.ID)
		}
		if must(g.Ack(ids...)) == 0 {
			require.NoError(b, g.Seek(stream.Start{}))
		}
	}
}

func BenchmarkPending(b *testing.B) {
	for _, n := range []int{1000, 1_000_000} {
		g, rng := newFilledStream(n, time.Millisecond).Group("g"), rand.New(rand.NewPCG(1, 2))
		g.Create(stream.Start{})
		must(g.Read(epoch, "c", stream.ReadOptions{}))
		b.Run(fmt.Sprint("Claim/", n), func(b *testing.B) {
			for b.Loop() {
				must(g.Claim(epoch, "d", stream.ClaimOptions{}, randomID(rng, n)))
			}
		})
		b.Run(fmt.Sprint("AckAndRestore/", n), func(b *testing.B) {
			for b.Loop() {
				id := randomID(rng, n)
				must(g.Ack(id))
				must(g.Release(stream.ReleaseOptions{Force: true}, id))
			}
		})
	}
}

func BenchmarkNodeOf100(b *testing.B) {
	for block := range internal.ViewBlocks(newFilledStream(100, time.Microsecond)) {
		base, node, err := block.Node(nil)
		b.Run("Write", func(b *testing.B) {
			for b.Loop() {
				base, node, err = block.Node(node)
			}
		})
		b.Run("Read", func(b *testing.B) {
			var builder stream.Builder
			for b.Loop() && err == nil {
				base.Ms++
				err = builder.AddNode(base, node)
			}
		})
		require.NoError(b, err)
	}
}
