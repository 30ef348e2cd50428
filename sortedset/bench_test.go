package sortedset

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/minium/minium/internal/heaptest"
	"github.com/minium/minium/internal/testenv"
)

// forEachSize runs a benchmark on a set with random scores from 0 to 1. The queries
// are separate copies of its members, drawn at random.
func forEachSize(b *testing.B, bench func(b *testing.B, s *Set, queries []string)) {
	for _, n := range []int{1000, testenv.ScaleBenchmark(1_000_000)} {
		b.Run(fmt.Sprint(n), func(b *testing.B) {
			members, queries := heaptest.Members(n), make([]string, 1<<18)
			for i := range queries {
				queries[i] = strings.Clone(members[rand.IntN(n)])
			}
			b.ReportAllocs()
			bench(b, newFilledSet(members, scoreDistributions[0].score), queries)
		})
	}
}

func BenchmarkScore(b *testing.B) {
	forEachSize(b, func(b *testing.B, s *Set, queries []string) {
		for i := 0; b.Loop(); i++ {
			s.Score(queries[i%len(queries)])
		}
	})
}

func BenchmarkScoreEachOf64(b *testing.B) {
	forEachSize(b, func(b *testing.B, s *Set, queries []string) {
		for i := 0; b.Loop(); i += 64 {
			s.ScoreEach(queries[i%len(queries):][:64], func(int, float64) {})
		}
	})
}

func BenchmarkRank(b *testing.B) {
	forEachSize(b, func(b *testing.B, s *Set, queries []string) {
		for i := 0; b.Loop(); i++ {
			s.Rank(queries[i%len(queries)])
		}
	})
}

func BenchmarkMove(b *testing.B) {
	forEachSize(b, func(b *testing.B, s *Set, queries []string) {
		for i := 0; b.Loop(); i++ {
			s.Add(queries[i%len(queries)], rand.Float64())
		}
	})
}

func BenchmarkRangeOf100(b *testing.B) {
	forEachSize(b, func(b *testing.B, s *Set, _ []string) {
		for b.Loop() {
			remaining := 100
			for range s.ViewAscend(s.CountBelow(rand.Float64()*0.9, false)) {
				remaining--
				if remaining == 0 {
					break
				}
			}
		}
	})
}

func BenchmarkPopAndPush(b *testing.B) {
	forEachSize(b, func(b *testing.B, s *Set, _ []string) {
		for i := 1; b.Loop(); i++ {
			member, _, _ := s.PopMin()
			s.Add(member, float64(i))
		}
	})
}

// BenchmarkMemory fills a set, and reports its peak cost while it grows.
func BenchmarkMemory(b *testing.B) {
	members := heaptest.Members(testenv.ScaleBenchmark(1_500_000))
	for _, shape := range scoreDistributions {
		b.Run(shape.name, func(b *testing.B) {
			for b.Loop() {
				_, peak := fillAndMeasurePeak(members, shape.score)
				b.ReportMetric(peak, "worst-B/member")
			}
		})
	}
}

func BenchmarkAddAll(b *testing.B) {
	members := heaptest.Members(testenv.ScaleBenchmark(1_000_000))
	for name, step := range map[string]int{"ascending": 1, "descending": -1} {
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				new(Set).AddAll(func(yield func(string, float64) bool) {
					for i, member := range members {
						if !yield(member, float64(i*step)) {
							return
						}
					}
				})
			}
		})
	}
}
