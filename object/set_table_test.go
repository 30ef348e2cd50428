package object_test

import (
	"fmt"
	"maps"
	"math"
	"math/rand/v2"
	"slices"
	"strconv"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/minium/minium/internal/heaptest"
	"github.com/minium/minium/internal/testenv"
	"github.com/minium/minium/object"
)

var blockEntriesCases = []int{0, -1, 1, 2, 255, math.MaxInt}

var edgeMembers = []string{
	"0", "7", "-7", "007", "+7", "-0", "", "7 ", "1234567x",
	"9223372036854775807", "9223372036854775808", "-9223372036854775808", "-9223372036854775809",
}

// generateMixedMember returns integers of every width, text and edge cases, with many duplicates.
func generateMixedMember(random *rand.Rand) string {
	switch n := random.Int64N(600); random.IntN(8) {
	case 0:
		return edgeMembers[random.IntN(len(edgeMembers))]
	case 1:
		return "u" + strconv.FormatInt(n, 10)
	case 2:
		return strconv.FormatInt(n*0x1e3779b97f4a7c15, 10)
	case 3:
		return strconv.FormatInt(math.MaxInt64-n, 10)
	default:
		return strconv.FormatInt(3*n-900, 10)
	}
}

func generateMixedMembers(random *rand.Rand, count int) []string {
	members := make([]string, count)
	for i := range members {
		members[i] = generateMixedMember(random)
	}
	return members
}

func newSeededSet(blockEntries int) (*object.Set, *object.Factory) {
	factory := object.NewFactory(object.Thresholds{IntBlockEntries: blockEntries}, 1)
	return factory.New(object.TypeSet).(*object.Set), factory
}

func addMembers(t *testing.T, set *object.Set, members ...string) int {
	added, err := set.Add(members...)
	require.NoError(t, err)
	return added
}

func sortMembers(members []string) []string { return slices.Sorted(slices.Values(members)) }

func requireSetEquals(t *testing.T, expected []string, set *object.Set) {
	require.NoError(t, set.Validate())
	require.Equal(t, sortMembers(expected), sortMembers(set.Members()))
	payload := 0
	for _, member := range expected {
		payload += len(member)
	}
	require.Equal(t, []int{len(expected), payload}, []int{set.Len(), int(set.Memory().Payload)})
}

func TestSet_MatchesMapModelInEveryLayout(t *testing.T) {
	for i, blockEntries := range blockEntriesCases {
		t.Run(strconv.Itoa(blockEntries), func(t *testing.T) {
			set, factory := newSeededSet(blockEntries)
			model, random := map[string]bool{}, rand.New(rand.NewPCG(1, uint64(i)))
			for step := range 1200 {
				members, sizeBefore := generateMixedMembers(random, 1+random.IntN(2)*random.IntN(150)), len(model)
				for i, found := range set.HasEach(members...) {
					if found != model[members[i]] || found != set.Has(members[i]) {
						t.Fatalf("step %d: wrong look-up of %q", step, members[i])
					}
				}
				switch operation, isShrinking := random.IntN(10), step/300%2 == 1; {
				case operation == 0:
					popped, err := set.PopN(random.IntN(20))
					require.NoError(t, err)
					for _, member := range popped {
						delete(model, member)
					}
					require.Len(t, popped, sizeBefore-len(model))
				case operation == 1 || isShrinking:
					for _, member := range members {
						delete(model, member)
					}
					require.Equal(t, sizeBefore-len(model), set.Remove(members...))
				default:
					for _, member := range members {
						model[member] = true
					}
					require.Equal(t, len(model)-sizeBefore, addMembers(t, set, members...))
				}
				if step%100 == 99 {
					requireSetEquals(t, slices.Collect(maps.Keys(model)), set)
					require.Equal(t, sortMembers(set.Members()), slices.Sorted(set.All()))
					set = object.Clone(set)
					factory.SetThresholds(object.Thresholds{IntBlockEntries: blockEntriesCases[random.IntN(len(blockEntriesCases))]})
				}
			}
		})
	}
}

func TestSet_MemoryNamesTheLayoutOfMostMembers(t *testing.T) {
	ids := sevenDigitIDs.generateMembers(513, 1)
	set, factory := newSeededSet(0)
	requireUsage := func(encoding object.Encoding, layout object.Layout) {
		require.Equal(t, encoding, set.Encoding())
		require.Equal(t, layout, set.Memory().Layout)
	}
	addMembers(t, set, ids[:512]...)
	requireUsage(object.EncodingIntset, object.LayoutPlain)
	addMembers(t, set, ids[512], "text")
	requireUsage(object.EncodingHashtable, object.LayoutIntBlocks)

	factory.SetThresholds(object.Thresholds{IntBlockEntries: -1})
	addMembers(t, set, "1")
	requireUsage(object.EncodingHashtable, object.LayoutIntBlocks)
	result := factory.New(object.TypeSet).(*object.Set)
	result.StoreUnion(set)
	assert.NotEqual(t, object.LayoutIntBlocks, result.Memory().Layout)

	addMembers(t, set, heaptest.Members(600)...)
	assert.NotEqual(t, object.LayoutIntBlocks, set.Memory().Layout)
}

func TestSet_MemoryOfIDsMatchesTheHeap(t *testing.T) {
	testenv.SkipUnderRace(t)
	ids := sevenDigitIDs.generateMembers(200_000, 1)
	set, heapBytes := heaptest.Measure(func() *object.Set { return buildSet(nil, ids) })
	assert.InEpsilon(t, heapBytes, set.HeapBytes(), 0.03)
	assert.Less(t, set.Memory().PerElement(), 2.8)

	fullBytes := set.HeapBytes()
	addMembers(t, set, "text")
	assert.Less(t, set.HeapBytes()-fullBytes, 512, "bytes for one text member")
	set.Remove(ids[20_000:]...)
	assert.Less(t, set.HeapBytes(), fullBytes/4)
	set.Remove(ids...)
	assert.Less(t, set.HeapBytes(), 1024)
}

func TestSet_BlocksAddAtMost3PercentToAnyData(t *testing.T) {
	testenv.SkipUnderRace(t)
	for _, generator := range []memberGenerator{randomBytes, randomInt64s, mixedWidths, halfText} {
		for _, count := range []int{600, 5000, 40_000} {
			members := generator.generateMembers(count, 1)
			on, off := buildSet(&object.Thresholds{}, members), buildSet(&object.Thresholds{IntBlockEntries: -1}, members)
			assert.Less(t, float64(on.HeapBytes()), 1.03*float64(off.HeapBytes()), "%d %s", count, generator.name)
		}
	}
}

func TestSet_IntegerOperationsDoNotAllocate(t *testing.T) {
	ids := sevenDigitIDs.generateMembers(5000, 1)
	first, second := buildSet(nil, ids), buildSet(nil, ids[:3000])
	var isCorrect bool
	assert.Zero(t, testenv.CountAllocs(100, func() {
		removed := first.Remove(ids[0], ids[1])
		added, err := first.Add(ids[0], ids[1])
		isCorrect = removed == 2 && added == 2 && err == nil && first.Has(ids[0]) && !second.Has(ids[4000])
	}))
	assert.True(t, isCorrect)
}

func TestSet_ScanVisitsStableMembersOnceUnderWrites(t *testing.T) {
	for _, blockEntries := range blockEntriesCases {
		set, _ := newSeededSet(blockEntries)
		random, visitCounts := rand.New(rand.NewPCG(2, 3)), map[string]int{}
		stable := append(generateMixedMembers(random, 1000), edgeMembers...)
		addMembers(t, set, stable...)
		for cursor, more := uint64(0), true; more; more = cursor != 0 {
			var step []string
			step, cursor = set.Scan(cursor, object.ScanOptions{Count: 1 + random.IntN(20)})
			require.LessOrEqual(t, cursor, uint64(math.MaxInt64))
			require.Less(t, len(step), 100)
			for _, member := range step {
				visitCounts[member]++
			}
			for _, member := range generateMixedMembers(random, 30) {
				if !slices.Contains(stable, member) && set.Remove(member) == 0 {
					addMembers(t, set, member)
				}
			}
		}
		for _, member := range stable {
			require.Equal(t, 1, visitCounts[member], "member %q with IntBlockEntries=%d", member, blockEntries)
		}
		step, cursor := set.Scan(0, object.ScanOptions{Count: math.MaxInt})
		require.Zero(t, cursor)
		requireSetEquals(t, step, set)
		for _, cursor := range []uint64{1 << 48, 1 << 50, 1 << 51, 1 << 63, math.MaxUint64} {
			step, _ := set.Scan(cursor, object.ScanOptions{})
			require.NotContains(t, set.HasEach(step...), false)
		}
	}
}

func TestSet_RandomIsUniformAndReplaysUnderASeed(t *testing.T) {
	const drawsPerMember = 100
	members := append(sevenDigitIDs.generateMembers(700, 1), heaptest.Members(100)...)
	drawMembers := func() (drawn []string) {
		set, _ := newSeededSet(0)
		addMembers(t, set, members...)
		for range drawsPerMember * len(members) / 10 {
			sample, err := set.Sample(9)
			require.NoError(t, err)
			member, _ := set.Pop()
			addMembers(t, set, member)
			drawn = append(append(drawn, sample...), member)
		}
		return drawn
	}
	drawn, drawCounts := drawMembers(), map[string]float64{}
	require.True(t, slices.Equal(drawn, drawMembers()))
	for _, member := range drawn {
		drawCounts[member]++
	}
	chiSquare, degrees := 0.0, float64(len(members)-1)
	for _, member := range members {
		deviation := drawCounts[member] - drawsPerMember
		chiSquare += deviation * deviation / drawsPerMember
	}
	assert.InDelta(t, degrees, chiSquare, 4*math.Sqrt(2*degrees))
}

// buildAlgebraOperands returns overlapping sets in every encoding and layout.
func buildAlgebraOperands() (sets []*object.Set) {
	random := rand.New(rand.NewPCG(4, 5))
	generateInts := func(count int) (members []string) {
		for _, n := range random.Perm(2000)[:count] {
			members = append(members, strconv.Itoa(n-900))
		}
		return members
	}
	for _, members := range [][]string{nil, generateInts(300), generateMixedMembers(random, 60), heaptest.Members(200)} {
		sets = append(sets, buildSet(nil, members))
	}
	for _, blockEntries := range []int{0, -1, 3} {
		thresholds := &object.Thresholds{IntBlockEntries: blockEntries}
		sets = append(sets, buildSet(thresholds, generateInts(1200)), buildSet(thresholds, generateMixedMembers(random, 1500)))
	}
	return sets
}

func TestSet_AlgebraMatchesLookupsAcrossLayouts(t *testing.T) {
	testenv.SkipUnderRace(t)
	sets := buildAlgebraOperands()
	for i, first := range sets {
		for j, second := range sets {
			t.Run(fmt.Sprintf("%d,%d", i, j), func(t *testing.T) {
				difference := slices.DeleteFunc(first.Members(), second.Has)
				intersection := slices.DeleteFunc(first.Members(), func(m string) bool { return !second.Has(m) })
				union := append(second.Members(), difference...)
				require.Equal(t, sortMembers(difference), sortMembers(first.Diff(second)))
				require.Equal(t, sortMembers(intersection), sortMembers(first.Intersect(second, first)))
				require.Equal(t, sortMembers(union), sortMembers(first.Union(second)))
				for limit, expected := range map[int]int{0: len(intersection), 1: min(len(intersection), 1), 200: min(len(intersection), 200)} {
					count, err := first.IntersectLen(limit, second)
					require.NoError(t, err)
					require.Equal(t, expected, count)
				}

				result, _ := newSeededSet(blockEntriesCases[(i+j)%3])
				result.StoreDiff(first, second)
				requireSetEquals(t, difference, result)
				result.StoreUnion(result, second)
				requireSetEquals(t, union, result)
				result.StoreIntersect(result, first, second)
				requireSetEquals(t, intersection, result)
			})
		}
	}
}

// Sorted set algebra batches the members of a source if another is too large for the cache.
func TestIntersectLen_BatchesMembersOfIntegerBlocks(t *testing.T) {
	members := randomInt64s.generateMembers(300_000, 1)
	count, err := object.IntersectLen(0, buildSet(nil, append(members[:1000:1000], sevenDigitIDs.generateMembers(1000, 1)...)), buildSet(nil, members))
	require.NoError(t, err)
	assert.Equal(t, 1000, count)
}

// A keyspace evicts for a write's growth after the write, so that growth must be bounded.
func TestSet_GrowthOfOneWriteIsBounded(t *testing.T) {
	testenv.SkipUnderRace(t)
	for _, generator := range []memberGenerator{sevenDigitIDs, randomInt64s} {
		members := generator.generateMembers(60_000, 1)
		set, largestGrowth := new(object.Set), 0
		for _, member := range slices.Concat(members, members) {
			before := set.HeapBytes()
			if set.Remove(member) == 0 {
				addMembers(t, set, member)
			}
			largestGrowth = max(largestGrowth, set.HeapBytes()-before)
		}
		assert.LessOrEqual(t, largestGrowth, 20<<10, generator.name)
	}
}
