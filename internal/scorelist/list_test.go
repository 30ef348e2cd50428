package scorelist

import (
	"cmp"
	"fmt"
	"iter"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/minium/minium/internal/heaptest"
	"github.com/minium/minium/internal/packed"
	"github.com/minium/minium/internal/testenv"
)

type entry struct {
	member string
	score  float64
}

func compareEntries(a, b entry) int {
	return cmp.Or(cmp.Compare(a.score, b.score), strings.Compare(a.member, b.member))
}

func collect(seq iter.Seq2[[]byte, float64]) []entry {
	entries := []entry{}
	for member, score := range seq {
		entries = append(entries, entry{string(member), score})
	}
	return entries
}

func newList(entries []entry) *List {
	l := new(List)
	for _, e := range entries {
		l.Insert(e.member, e.score)
	}
	return l
}

// loadList returns a list of n entries whose scores are their ranks.
func loadList(n int, member func(rank int) string) *List {
	l := new(List)
	load := l.Load()
	for rank := range n {
		load.Add(member(rank), float64(rank), 0)
	}
	load.Finish()
	return l
}

// ascendingEntries returns n entries in order.
func ascendingEntries(n int) []entry {
	entries := make([]entry, n)
	for i := range entries {
		entries[i] = entry{fmt.Sprintf("m%07d", i), float64(i / 3)}
	}
	return entries
}

func shuffled(entries []entry) []entry {
	entries = slices.Clone(entries)
	rand.New(rand.NewPCG(1, 2)).Shuffle(len(entries), func(i, j int) { entries[i], entries[j] = entries[j], entries[i] })
	return entries
}

func reversed(entries []entry) []entry {
	entries = slices.Clone(entries)
	slices.Reverse(entries)
	return entries
}

func requireEntries(t *testing.T, l *List, sorted []entry) {
	t.Helper()
	require.NoError(t, l.Validate())
	require.Equal(t, len(sorted), l.Len())
	require.True(t, slices.Equal(sorted, collect(l.ViewAscend(0))), "forward")
	require.True(t, slices.Equal(reversed(sorted), collect(l.ViewDescend(math.MaxInt))), "backward")
	from := len(sorted) / 3
	copies := Copy[struct {
		Member string
		Score  float64
	}](l, from, math.MaxInt)
	require.Len(t, copies, len(sorted)-from)
	for i, e := range sorted[from:] {
		require.True(t, e == entry{copies[i].Member, copies[i].Score}, "copied")
	}
	for expected := 0; expected < len(sorted); expected += 1 + len(sorted)/50 {
		e := sorted[expected]
		member, score, _ := l.ViewAt(expected)
		require.Equal(t, e, entry{string(member), score})
		rank, ok := l.Rank(e.member, e.score)
		require.True(t, ok)
		require.Equal(t, expected, rank)
	}
}

func TestList_Empty(t *testing.T) {
	var l List
	requireEntries(t, &l, nil)
	requireEntries(t, l.Clone(), nil)
	l.RemoveRanks(math.MinInt, math.MaxInt, nil)
	assert.False(t, l.Remove("a", 1))
	assert.Zero(t, l.CountBelow(1, true)+l.CountBefore("a", 1, true)+l.CountBeforeMember("a", true))
	assert.Zero(t, l.HeapBytes()+l.Payload()+l.Leaves())
}

func TestShortestBound_MatchesPackageDoc(t *testing.T) {
	assert.Equal(t, key{toSortable(7), "c"}, shortestBound(key{toSortable(7), "bob"}, key{toSortable(7), "cy"}))
	assert.Equal(t, key{toSortable(7), "bob\x00"}, shortestBound(key{toSortable(7), "bob"}, key{toSortable(7), "bob\x00\x00"}))
	assert.Equal(t, key{toSortable(9), ""}, shortestBound(key{toSortable(7), "cy"}, key{toSortable(9), "ann"}))
}

func TestList_OrdersByScoreThenMember(t *testing.T) {
	var sorted []entry
	for _, score := range []float64{
		math.Inf(-1), -math.MaxFloat64, -1, -math.SmallestNonzeroFloat64, 0,
		math.SmallestNonzeroFloat64, 1 << 53, 1<<53 + 2, math.MaxFloat64, math.Inf(1),
	} {
		for _, member := range []string{
			"", "\x00", "\x00\x00", "1234567", "1234567\x00", "12345678", "12345678\x00", "123456789", "a",
			strings.Repeat("a", maxInline), strings.Repeat("a", maxInline+1), "b", "\xff",
		} {
			sorted = append(sorted, entry{member, score})
		}
	}
	l := newList(shuffled(sorted))
	requireEntries(t, l, sorted)
	for rank, e := range sorted {
		assert.False(t, l.Insert(e.member, e.score))
		assert.Equal(t, rank, l.CountBefore(e.member, e.score, false))
		assert.Equal(t, rank+1, l.CountBefore(e.member, e.score, true))
		assert.Equal(t, rank/13*13, l.CountBelow(e.score, false))
		assert.Equal(t, rank/13*13+13, l.CountBelow(e.score, true))
	}
}

func TestInsert_StoresNegativeZeroAsZero(t *testing.T) {
	l := newList([]entry{{"a", math.Copysign(0, -1)}})
	score, _ := l.ScoreAt(0)
	assert.False(t, math.Signbit(score))
	assert.False(t, l.Insert("a", 0))
	assert.Equal(t, 1, l.CountBelow(math.Copysign(0, -1), true))
}

func TestList_NeverStoresOrFindsNaN(t *testing.T) {
	sorted := ascendingEntries(200)
	l := newList(sorted)
	for _, nan := range []float64{math.NaN(), math.Float64frombits(math.MaxUint64), math.Float64frombits(math.MaxInt64)} {
		assert.False(t, l.Insert("", nan))
		assert.False(t, new(new(List).Load()).Add("", nan, 0))
		assert.False(t, l.Remove("", nan))
		assert.Zero(t, l.CountBelow(nan, true)+l.CountBefore("z", nan, true))
	}
	requireEntries(t, l, sorted)
}

func TestList_IgnoresRanksOutOfRange(t *testing.T) {
	sorted := ascendingEntries(100)
	l := newList(sorted)
	for _, rank := range []int{math.MinInt, -1, 100, math.MaxInt} {
		member, score, _ := l.ViewAt(rank)
		assert.Nil(t, member)
		assert.Zero(t, score)
	}
	assert.Equal(t, sorted, collect(l.ViewAscend(math.MinInt)))
	assert.Equal(t, sorted[70:], collect(l.ViewAscend(70)))
	assert.Equal(t, reversed(sorted[:71]), collect(l.ViewDescend(70)))
	assert.Empty(t, collect(l.ViewAscend(100)))
	assert.Empty(t, collect(l.ViewDescend(-1)))

	l.RemoveRanks(50, 40, nil)
	l.RemoveRanks(math.MaxInt, math.MinInt, nil)
	l.RemoveRanks(90, math.MaxInt, nil)
	l.RemoveRanks(math.MinInt, 10, nil)
	requireEntries(t, l, sorted[10:90])
}

func TestList_GrowsAndShrinksInEveryOrder(t *testing.T) {
	testenv.SkipUnderRace(t)
	long := ascendingEntries(4500)
	for i, e := range long { // so that bounds are long too
		long[i] = entry{strings.Repeat("/", maxInline-6-i%2) + e.member + strings.Repeat("x", i%3), float64(i % 2)}
	}
	slices.SortFunc(long, compareEntries)
	orders := map[string]func([]entry) []entry{"ascending": slices.Clone[[]entry], "descending": reversed, "random": shuffled}
	for shape, sorted := range map[string][]entry{"short": ascendingEntries(9000), "long": long} {
		for in, inOrder := range orders {
			full := newList(inOrder(sorted))
			require.Len(t, full.levels, 3)
			requireEntries(t, full, sorted)
			for out, outOrder := range orders {
				t.Run(shape+"/"+in+"/"+out, func(t *testing.T) {
					l, left := full.Clone(), outOrder(sorted)
					for len(left) > 0 {
						keep := len(left) / 4
						for _, e := range left[:len(left)-keep] {
							if !l.Remove(e.member, e.score) {
								t.Fatalf("%v is missing", e)
							}
						}
						left = left[len(left)-keep:]
						requireEntries(t, l, slices.SortedFunc(slices.Values(left), compareEntries))
					}
					assert.Zero(t, l.HeapBytes())
				})
			}
			requireEntries(t, full, sorted)
		}
	}
}

func TestRemoveRanks_AllowsReinsertionAcrossFourLevels(t *testing.T) {
	const n = 255_000
	l, present := loadList(n, func(int) string { return "" }), make([]int, n)
	for i := range present {
		present[i] = i
	}
	require.Len(t, l.levels, 4)
	rng := rand.New(rand.NewPCG(3, 4))
	for len(present) > 500 {
		from := rng.IntN(len(present))
		to := min(from+rng.IntN(len(present)), len(present))
		// Reinsert a few into the gap that the removal leaves between the bounds.
		var back []int
		for i := from; i < to; i += 1 + rng.IntN(200) {
			back = append(back, present[i])
		}
		l.RemoveRanks(from, to, nil)
		for _, i := range slices.Backward(back) {
			l.Insert("", float64(i))
		}
		present = slices.Replace(present, from, to, back...)
		require.NoError(t, l.Validate())
		require.Equal(t, len(present), l.Len())
	}
	for rank, e := range collect(l.ViewAscend(0)) {
		require.Equal(t, present[rank], int(e.score))
	}
}

func TestInsert_InOrderFillsLeaves(t *testing.T) {
	const n = 200 * (nodeWidth - 1)
	assert.Equal(t, 200, newList(ascendingEntries(n)).Leaves())
	assert.Equal(t, 200, newList(reversed(ascendingEntries(n))).Leaves())

	// Entries that approach the end of an inner leaf must not create many small leaves.
	l := newList(append(ascendingEntries(nodeWidth-1), entry{"last", 2 * n}))
	for i := range n {
		l.Insert("", float64(2*n-1-i))
	}
	assert.Less(t, l.Leaves(), 200*5/2)
}

func TestViewAscend_ResumesByRankAfterEdit(t *testing.T) {
	sorted := ascendingEntries(300)
	l := newList(sorted)
	var seen []entry
	for member, score := range l.ViewDescend(math.MaxInt) {
		seen = append(seen, entry{string(member), score})
		l.Remove(string(member), score)
	}
	assert.Equal(t, reversed(sorted), seen)

	l, seen = newList(sorted), nil
	for member, score := range l.ViewAscend(0) {
		seen = append(seen, entry{string(member), score})
		l.RemoveRanks(len(seen), len(seen)+99, nil)
	}
	assert.Equal(t, []entry{sorted[0], sorted[100], sorted[200]}, seen)

	l, seen = newList(sorted), nil
	for range l.ViewAscend(0) {
		seen = append(seen, entry{})
		l.Clear()
	}
	assert.Len(t, seen, 1)
}

func TestViewAt_ClipsCapacity(t *testing.T) {
	sorted := []entry{{"", 0}, {"a", 1}, {strings.Repeat("b", 200), 2}, {"c", 3}}
	l := newList(sorted)
	rank := 0
	for member := range l.ViewAscend(0) {
		again, _, _ := l.ViewAt(rank)
		assert.Equal(t, len(member), cap(member))
		assert.Equal(t, len(member), cap(again))
		rank++
	}
}

func TestMoveFunc_ReportsEveryMove(t *testing.T) {
	var l List
	leafOf := map[string]Leaf{}
	onMove := func(m Move) {
		for i := range m.Len() {
			member := string(m.ViewMember(new(packed.Buffer), i))
			require.True(t, leafOf[member] == m.From)
			leafOf[member] = m.To
			if m.To == NoLeaf {
				delete(leafOf, member)
			}
		}
	}
	rng := rand.New(rand.NewPCG(5, 6))
	for step := range 30_000 {
		n, score := rng.IntN(3000), float64(rng.IntN(500))
		member, tag := fmt.Sprint(n), byte(n)
		leaf, present := leafOf[member]
		if !present {
			leafOf[member] = l.Seek(member, score)
			l.InsertInto(leafOf[member], member, score, tag, onMove)
			continue
		}
		p, _, found := l.Find(leaf, tag, member)
		require.True(t, found)
		switch {
		case step%1000 == 0:
			l.RemoveRanks(l.RankAt(p), l.RankAt(p)+500, onMove)
		case step%3 == 0:
			delete(leafOf, member)
			l.RemoveAt(p, onMove)
		default:
			leafOf[member] = l.SeekFrom(leaf, member, score)
			l.Rescore(p, leafOf[member], member, score, onMove)
		}
	}
	require.NoError(t, l.Validate())
	assert.Len(t, leafOf, l.Len())
}

func TestHeapBytes_MatchesHeap(t *testing.T) {
	testenv.SkipUnderRace(t)
	for _, size := range []int{8, 36, maxInline, maxInline + 1, 1000} {
		entries := shuffled(ascendingEntries(2_000_000 / (size + 30)))
		for i := range entries {
			entries[i].member += strings.Repeat("x", size-8)
		}
		l, heap := heaptest.Measure(func() *List { return newList(entries) })
		assert.InEpsilon(t, heap, l.HeapBytes(), 0.02, "members of %d bytes", size)
		assert.Equal(t, len(entries)*(size+8), l.Payload())
		clone, heap := heaptest.Measure(l.Clone)
		assert.InEpsilon(t, heap, clone.HeapBytes(), 0.02, "a clone with members of %d bytes", size)
	}
}

func TestValidate_DetectsCorruption(t *testing.T) {
	valid := &List{packing: noPacking}
	for _, e := range ascendingEntries(500) {
		valid.Insert(e.member, e.score)
	}
	withLong := func(b *block) *block {
		b.setLong(nodeWidth-1, "x")
		return b
	}
	for name, corrupt := range map[string]func(*List){
		"out of order":       func(l *List) { l.open(new(block), 1).setScore(5, toSortable(-1)) },
		"has the score":      func(l *List) { l.open(new(block), 1).setScore(5, toSortable(math.NaN())) },
		"entries, not":       func(l *List) { l.childTable(1, 0).counts[2]++ },
		"does not link":      func(l *List) { l.leaf(3).slot++ },
		"recorded":           func(l *List) { l.blocks.heapBytes++ },
		"outside the block":  func(l *List) { l.levels[0].heapBlocks[0] = l.levels[0].heapBlocks[0][:300] },
		"stray long member":  func(l *List) { l.levels[0].save(0, withLong(l.open(new(block), 0))) },
		"bound is not empty": func(l *List) { l.block(new(block), 1, 0).setScore(0, toSortable(0)) },
	} {
		l := valid.Clone()
		corrupt(l)
		assert.ErrorContains(t, l.Validate(), name)
	}
}

func TestInsert_AlternatingWithRemoveAtAnEndKeepsItsLeaf(t *testing.T) {
	const n = 20 * (nodeWidth - 1)
	for score, entries := range map[float64][]entry{2 * n: ascendingEntries(n), -1: reversed(ascendingEntries(n))} {
		l := newList(entries)
		for round := range 5 {
			l.Insert("outermost", score)
			leafCount := l.Leaves()
			l.Remove("outermost", score)
			assert.Equal(t, round > 0, l.Leaves() == leafCount, "score %v, round %d", score, round)
		}
		require.NoError(t, l.Validate())
	}
}
