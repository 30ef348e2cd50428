package listpack

import (
	"fmt"
	"math/rand/v2"
	"strconv"
	"testing"

	"github.com/minium/minium/internal/heaptest"
)

// shapes make the keys and values of a small hash.
var shapes = []struct {
	name string
	pair func(r *rand.Rand, member string) (key, value string)
}{
	{"even", func(_ *rand.Rand, member string) (string, string) { return member, "1" }},
	{"scores", func(r *rand.Rand, member string) (string, string) { return member, strconv.Itoa(r.IntN(50000)) }},
	{"ragged", func(r *rand.Rand, member string) (string, string) {
		return repeatX(r.IntN(12)) + member[4:], repeatX(r.IntN(30))
	}},
}

func BenchmarkFind(b *testing.B) {
	for _, shape := range shapes {
		for _, c := range []struct{ keys, skip int }{{5, 1}, {128, 0}, {128, 1}} {
			b.Run(fmt.Sprintf("%s/keys=%d/skip=%d", shape.name, c.keys, c.skip), func(b *testing.B) {
				var p Pack
				r, keys := rand.New(rand.NewPCG(1, 2)), heaptest.Members(c.keys)
				for i := range keys {
					key, value := shape.pair(r, keys[i])
					keys[i] = key
					p.Append([]string{key, value}[:c.skip+1]...)
				}
				var queries [4096]string
				for i := range queries {
					queries[i] = keys[r.IntN(len(keys))]
				}
				for i := 0; b.Loop(); i++ {
					p.Find(p.First(), queries[i%len(queries)], c.skip)
				}
			})
		}
	}
}

func BenchmarkAll(b *testing.B) {
	p := newPack(heaptest.Members(128)...)
	for b.Loop() {
		sumLengths(&p)
	}
}

func sumLengths(p *Pack) (total int) {
	for elem := range p.All() {
		total += elem.Len()
	}
	return total
}

func BenchmarkInsertDelete(b *testing.B) {
	p := newPack(heaptest.Members(128)...)
	pos := p.Seek(40)
	for b.Loop() {
		p.Insert(pos, "m0000000", "17")
		p.RemoveAt(pos, 2)
	}
}

func BenchmarkDecode(b *testing.B) {
	r := rand.New(rand.NewPCG(1, 2))
	for _, c := range []struct {
		name string
		next func() string
	}{
		{"words", func() string { return fmt.Sprintf("m%07d", r.IntN(1e7)) }},
		{"digests", func() string { return fmt.Sprintf("%016x%016x", r.Uint64(), r.Uint64()) }},
		{"ids", func() string { return strconv.FormatInt(r.Int64(), 10) }},
		{"counts", func() string { return strconv.FormatInt(r.Int64()>>(32+r.IntN(32)), 10) }},
	} {
		var p Pack
		for p.Size() < 8000 {
			p.Append(c.next())
		}
		b.Run(c.name, func(b *testing.B) {
			b.SetBytes(int64(p.Size()))
			for b.Loop() {
				if _, err := Decode(p.Bytes()); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}
