package quicklist

import (
	"fmt"
	"math/rand/v2"
	"testing"

	"github.com/minium/minium/internal/heaptest"
)

func BenchmarkList(b *testing.B) {
	for _, n := range []int{500, 1_000_000} {
		var l List
		for _, member := range heaptest.Members(n) {
			l.PushBack(member)
		}
		r := rand.New(rand.NewPCG(1, 2))
		for _, c := range []struct {
			name string
			op   func()
		}{
			{"At", func() { l.At(r.IntN(n)) }},
			{"Range100", func() { sumLengths(&l, r.IntN(n-100), 100) }},
			{"SearchAll", func() { l.Remove("m0000000", 1) }},
			{"Set", func() { l.Set(r.IntN(n), member) }},
			{"Queue", func() { l.PushBack(member); l.PopFront() }},
			{"ReverseQueue", func() { l.PushFront(member); l.PopBack() }},
			{"InsertDelete", func() { i := r.IntN(n); l.Insert(r.IntN(n), member); l.RemoveRange(i, i+1) }},
		} {
			b.Run(fmt.Sprintf("%s/%d", c.name, n), func(b *testing.B) {
				for b.Loop() {
					c.op()
				}
			})
		}
	}
}

func sumLengths(l *List, from, count int) (total int) {
	for elem := range l.ViewRange(from, from+count) {
		total += elem.Len()
	}
	return total
}

func BenchmarkPush(b *testing.B) {
	for name, push := range pushes {
		b.Run(name, func(b *testing.B) {
			l := new(List)
			for b.Loop() {
				push(l, member)
				if l.Len() == 1_000_000 {
					*l = List{}
				}
			}
		})
	}
}
