package sortedset

import (
	"cmp"
	"flag"
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"slices"
	"sort"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/minium/minium/internal/testenv"
)

func TestMain(m *testing.M) {
	// Defaults that the command line may override.
	for name, value := range map[string]string{"rapid.seed": "1", "rapid.checks": testenv.Choose("8", "25"), "rapid.nofailfile": "true"} {
		if err := flag.Set(name, value); err != nil {
			panic(err)
		}
	}
	os.Exit(m.Run())
}

type entry struct {
	member string
	score  float64
}

func compareEntries(a, b entry) int {
	return cmp.Or(cmp.Compare(a.score, b.score), strings.Compare(a.member, b.member))
}

// A model is a sorted set as a plain map.
type model map[string]float64

func (m model) sorted() []entry {
	entries := make([]entry, 0, len(m))
	for member, score := range m {
		entries = append(entries, entry{member, score})
	}
	slices.SortFunc(entries, compareEntries)
	return entries
}

func collectEntries(s *Set) []entry {
	entries := make([]entry, 0, s.Len())
	for member, score := range s.All() {
		entries = append(entries, entry{member, score})
	}
	return entries
}

func iterateEntries(entries []entry) func(func(string, float64) bool) {
	return func(yield func(string, float64) bool) {
		for _, e := range entries {
			if !yield(e.member, e.score) {
				return
			}
		}
	}
}

func requireSame(t require.TestingT, expected model, s *Set) {
	require.NoError(t, s.Validate())
	require.Equal(t, len(expected), s.Len())
	if sorted, actual := expected.sorted(), collectEntries(s); !slices.Equal(sorted, actual) {
		require.Equal(t, sorted, actual)
	}
}

// A stateMachine applies the same edits to a set and a model. Each action is a
// burst of operations, so that a short script reaches many leaves.
type stateMachine struct {
	set   *Set
	model model
	rng   *rand.Rand

	member func() string
	score  func() float64
}

// generateFrom makes the machine draw from this number of distinct members and scores.
func (m *stateMachine) generateFrom(memberCount, scoreCount int, padding []string) {
	m.member = func() string {
		n := m.rng.IntN(memberCount)
		if n == 0 {
			return ""
		}
		return padding[n%len(padding)] + fmt.Sprint(n)
	}
	m.score = func() float64 {
		if scoreCount > 1 && m.rng.IntN(50) == 0 {
			return []float64{math.Inf(1), math.Inf(-1), math.Copysign(0, -1), math.SmallestNonzeroFloat64}[m.rng.IntN(4)]
		}
		return float64(m.rng.IntN(scoreCount)-scoreCount/2) / 4
	}
}

func drawBurstSize(t *rapid.T) int { return rapid.SampledFrom([]int{1, 10, 100, 500}).Draw(t, "burst") }

func (m *stateMachine) addMany(t require.TestingT, count int) {
	for range count {
		member, score := m.member(), m.score()
		_, had := m.model[member]
		m.model[member] = score
		require.True(t, m.set.Add(member, score) != had)
	}
}

func (m *stateMachine) incrementMany(t require.TestingT, count int) {
	for range count {
		member, step, store := m.member(), float64(m.rng.IntN(9)-4), m.rng.IntN(8) > 0
		expected, had := m.model[member]
		m.set.Update(member, func(old float64, found bool) (float64, bool) {
			require.True(t, old == expected && found == had)
			return old + step, store
		})
		if store {
			m.model[member] = expected + step
		}
	}
}

func (m *stateMachine) removeMany(t require.TestingT, count int) {
	for range count {
		member := m.member()
		_, had := m.model[member]
		delete(m.model, member)
		require.True(t, m.set.Remove(member) == had)
	}
}

func (m *stateMachine) removeRanks(t *rapid.T) {
	from := m.rng.IntN(len(m.model)+4) - 2
	to := from + drawBurstSize(t) - 2
	for rank, e := range m.model.sorted() {
		if from <= rank && rank < to {
			delete(m.model, e.member)
		}
	}
	m.set.RemoveRanks(from, to)
}

// reload rebuilds the set in order, sometimes with duplicates and a tail out of order.
func (m *stateMachine) reload(t *rapid.T) {
	entries := m.model.sorted()
	for range rapid.IntRange(0, 1).Draw(t, "repeats") * 5 {
		entries = append(entries, entry{m.member(), m.score()})
	}
	if rapid.Bool().Draw(t, "sorted") {
		slices.SortFunc(entries, compareEntries)
	}
	if rapid.Bool().Draw(t, "descending") {
		slices.Reverse(entries)
	}
	for _, e := range entries {
		m.model[e.member] = e.score
	}
	m.set.RemoveRanks(0, m.set.Len())
	m.set.AddAll(iterateEntries(entries))
}

func (m *stateMachine) clone(*rapid.T) {
	original := m.set
	m.set = original.Clone()
	original.RemoveRanks(1, original.Len())
}

// requireSameReads queries extraMembers and extraScores, and then random ones.
func (m *stateMachine) requireSameReads(t require.TestingT, extraMembers []string, extraScores []float64) {
	sorted := m.model.sorted()
	var members []string
	expected, actual := map[int]float64{}, map[int]float64{}
	for i := range 40 + len(extraMembers) + len(extraScores) {
		e := entry{m.member(), m.score()}
		if i < len(extraMembers) {
			e.member = extraMembers[i]
		} else if k := i - len(extraMembers); k < len(extraScores) {
			e.score = extraScores[k]
		}
		members = append(members, e.member)
		expectedScore, had := m.model[e.member]
		score, ok := m.set.Score(e.member)
		require.True(t, score == expectedScore && ok == had)
		rank, score, ok := m.set.Rank(e.member)
		require.True(t, score == expectedScore && ok == had)
		if had {
			expected[i] = score
			require.Equal(t, entry{e.member, score}, sorted[rank])
			member, score, _ := m.set.At(rank)
			require.Equal(t, sorted[rank], entry{member, score})
		}
		for limit, orEqual := range []bool{false, true} {
			require.Equal(t, sort.Search(len(sorted), func(i int) bool { return cmp.Compare(sorted[i].score, e.score) >= limit }),
				m.set.CountBelow(e.score, orEqual))
			require.Equal(t, sort.Search(len(sorted), func(i int) bool { return compareEntries(sorted[i], e) >= limit }),
				m.set.CountBefore(e.member, e.score, orEqual))
			require.Equal(t, sort.Search(len(sorted), func(i int) bool { return strings.Compare(sorted[i].member, e.member) >= limit }),
				m.set.CountBeforeMember(e.member, orEqual))
		}
	}
	for rank, e := range Copy[struct {
		Member string
		Score  float64
	}](m.set, 0, len(sorted)) {
		require.True(t, sorted[rank] == entry{e.Member, e.Score}, "copy of rank %d", rank)
	}
	m.set.ScoreEach(members, func(i int, score float64) { actual[i] = score })
	require.Equal(t, expected, actual)
}

func (m *stateMachine) requireSameScan(t require.TestingT, count int) {
	seen, visits := model{}, 0
	for cursor, more := uint64(0), true; more; more = cursor != 0 {
		cursor = m.set.ViewScan(cursor, count, func(member []byte, score float64) {
			seen[string(member)] = score
			visits++
		})
	}
	require.Equal(t, len(m.model), visits)
	requireSame(t, seen, m.set)
}

func TestSet_MatchesModel(t *testing.T) {
	long := strings.Repeat("p", 126) // with a number, on both sides of the longest inline member
	rapid.Check(t, func(t *rapid.T) {
		m := stateMachine{set: New(1), model: model{}, rng: rand.New(rand.NewPCG(rapid.Uint64().Draw(t, "seed"), 0))}
		memberCount := rapid.SampledFrom([]int{3000, 300, 5}).Draw(t, "members")
		m.generateFrom(memberCount, rapid.SampledFrom([]int{1 << 20, 1, 20}).Draw(t, "scores"),
			rapid.SampledFrom([][]string{{""}, {"", "\x00", "\xff\xff", long}, {long + long}}).Draw(t, "padding"))
		if memberCount <= 300 && rapid.Bool().Draw(t, "colliding") {
			m.set.hasher.Factor = 1 << 63
		}
		inBursts := func(action func(require.TestingT, int)) func(*rapid.T) {
			return func(t *rapid.T) { action(t, drawBurstSize(t)) }
		}
		t.Repeat(map[string]func(*rapid.T){
			"add": inBursts(m.addMany), "increment": inBursts(m.incrementMany), "remove": inBursts(m.removeMany),
			"removeRanks": m.removeRanks, "reload": m.reload, "clone": m.clone, "scan": inBursts(m.requireSameScan),
			"read": func(t *rapid.T) { m.requireSameReads(t, nil, nil) },
			"":     func(t *rapid.T) { requireSame(t, m.model, m.set) },
		})
	})
}
