package object_test

import (
	"encoding/binary"
	"fmt"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/minium/minium/internal/testenv"
	"github.com/minium/minium/object"
)

type memberGenerator struct {
	name     string
	generate func(random *rand.Rand) string
}

var (
	sevenDigitIDs = memberGenerator{"id7", func(r *rand.Rand) string { return strconv.Itoa(1_000_000 + r.IntN(9_000_000)) }}
	randomInt64s  = memberGenerator{"int64", func(r *rand.Rand) string { return strconv.FormatInt(int64(r.Uint64()), 10) }}
	mixedWidths   = memberGenerator{"widths", func(r *rand.Rand) string { return strconv.FormatInt(r.Int64()>>r.IntN(56), 10) }}
	randomBytes   = memberGenerator{"bytes", func(r *rand.Rand) string { return string(binary.LittleEndian.AppendUint64(nil, r.Uint64())) }}
	halfText      = memberGenerator{"half-text", func(r *rand.Rand) string { return "u"[:r.IntN(2)] + sevenDigitIDs.generate(r) }}
)

// generateMembers returns count different members in random order.
func (g memberGenerator) generateMembers(count int, seed uint64) []string {
	random, seen := rand.New(rand.NewPCG(seed, 1)), make(map[string]bool, count)
	members := make([]string, 0, count)
	for len(members) < count {
		if member := g.generate(random); !seen[member] {
			seen[member], members = true, append(members, member)
		}
	}
	return members
}

// generateLookups returns copies of random members, too many for a branch predictor to learn.
func generateLookups(members []string) []string {
	random, lookups := rand.New(rand.NewPCG(2, 3)), make([]string, max(len(members), 1<<15))
	for i := range lookups {
		lookups[i] = strings.Clone(members[random.IntN(len(members))])
	}
	return lookups
}

var setLayouts = []struct {
	name       string
	thresholds *object.Thresholds
}{{"blocks", nil}, {"dict", &object.Thresholds{IntBlockEntries: -1}}}

func buildSet(thresholds *object.Thresholds, members []string) *object.Set {
	set := object.NewSet(thresholds)
	for _, member := range members {
		if _, err := set.Add(member); err != nil {
			panic(err)
		}
	}
	return set
}

func buildMap(members []string) map[string]struct{} {
	set := map[string]struct{}{}
	for _, member := range members {
		set[strings.Clone(member)] = struct{}{}
	}
	return set
}

// runPerMember reports the time of run divided by memberCount.
func runPerMember(b *testing.B, name string, memberCount int, prepare func() (run func())) {
	b.Run(name, func(b *testing.B) {
		run := prepare()
		for b.Loop() {
			run()
		}
		b.ReportMetric(float64(b.Elapsed())/float64(b.N)/float64(memberCount), "ns/member")
	})
}

func BenchmarkSetMembers(b *testing.B) {
	for _, generator := range []memberGenerator{sevenDigitIDs, randomInt64s, mixedWidths, halfText, randomBytes} {
		for _, count := range []int{1000, testenv.ScaleBenchmark(1_000_000)} {
			b.Run(fmt.Sprintf("%s/%d", generator.name, count), func(b *testing.B) {
				benchmarkSetMembers(b, generator.generateMembers(count, 1))
			})
		}
	}
}

func benchmarkSetMembers(b *testing.B, members []string) {
	lookups := generateLookups(members)
	for _, layout := range setLayouts {
		runPerMember(b, "Add/"+layout.name, len(members), func() func() {
			return func() { buildSet(layout.thresholds, members) }
		})
		runPerMember(b, "Has/"+layout.name, len(lookups), func() func() {
			set := buildSet(layout.thresholds, members)
			return func() {
				for _, member := range lookups {
					if !set.Has(member) {
						b.Fatalf("member %q is missing", member)
					}
				}
			}
		})
		runPerMember(b, "HasEach/"+layout.name, len(lookups), func() func() {
			set := buildSet(layout.thresholds, members)
			return func() {
				for batch := range slices.Chunk(lookups, 64) {
					set.HasEach(batch...)
				}
			}
		})
	}
	runPerMember(b, "Add/map", len(members), func() func() { return func() { buildMap(members) } })
	runPerMember(b, "Has/map", len(lookups), func() func() {
		set := buildMap(members)
		return func() {
			for _, member := range lookups {
				if _, found := set[member]; !found {
					b.Fatalf("member %q is missing", member)
				}
			}
		}
	})
}

func BenchmarkSetAlgebra(b *testing.B) {
	count := testenv.ScaleBenchmark(1_000_000)
	firstMembers, secondMembers := sevenDigitIDs.generateMembers(count, 1), sevenDigitIDs.generateMembers(count, 2)
	for _, layout := range setLayouts {
		b.Run(layout.name, func(b *testing.B) {
			first, second := buildSet(layout.thresholds, firstMembers), buildSet(layout.thresholds, secondMembers)
			result := object.NewSet(layout.thresholds)
			for _, operation := range []struct {
				name string
				run  func()
			}{
				{"Intersect", func() { first.Intersect(second) }},
				{"IntersectLen", func() { _, _ = first.IntersectLen(0, second) }},
				{"StoreIntersect", func() { result.StoreIntersect(first, second) }},
				{"StoreUnion", func() { result.StoreUnion(first, second) }},
				{"StoreDiff", func() { result.StoreDiff(first, second) }},
			} {
				runPerMember(b, operation.name, count, func() func() { return operation.run })
			}
		})
	}
}
