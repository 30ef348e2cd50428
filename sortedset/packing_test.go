package sortedset

import (
	"fmt"
	"maps"
	"math"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/minium/minium/internal/heaptest"
	"github.com/minium/minium/internal/testenv"
)

// scramble is a bijection whose results look random.
func scramble(n int) uint64 { return uint64(n) * 0x9e3779b97f4a7c15 }

// formatID returns a different 7-digit integer for each n below 9,000,000.
func formatID(n int) string { return strconv.FormatInt(1_000_000+int64(n)*7_368_787%9_000_000, 10) }

func formatUUID(n int) string {
	digits := fmt.Sprintf("%016x%016x", scramble(n), scramble(^n))
	return strings.Join([]string{digits[:8], digits[8:12], digits[12:16], digits[16:20], digits[20:]}, "-")
}

// edgeMembers are at the limits of each binary form, or resemble one and have none.
var edgeMembers = []string{
	"", "0", "007", "+7", "-0", "-", "1.0", " 1", "-1", "127", "128", "-128", "-129", "255", "256", "16777215", "16777216",
	"9223372036854775807", "9223372036854775808", "-9223372036854775808", "-9223372036854775809",
	strings.ToUpper(formatUUID(1)), formatUUID(1)[:35], formatUUID(1) + "0", strings.Repeat("1", 200),
}

var edgeScores = []float64{
	math.Inf(-1), -math.MaxFloat64, -1 << 53, -0.5, 0, math.SmallestNonzeroFloat64, 0.1, 255, 256, 1 << 53, math.MaxFloat64, math.Inf(1),
}

var memberGenerators = map[string]func(n int) string{
	"ids":          formatID,
	"uuids":        formatUUID,
	"counter":      strconv.Itoa,
	"signed":       func(n int) string { return strconv.Itoa(n*37 - 20_000) },
	"every width":  func(n int) string { return strconv.FormatInt(int64(scramble(n))>>(n%64), 10) },
	"text":         func(n int) string { return fmt.Sprintf("m%07d", n) },
	"ids or uuids": func(n int) string { return []func(int) string{formatID, formatUUID}[n%2](n) },
}

var scoreGenerators = map[string]func(rng *rand.Rand) float64{
	"equal":        func(*rand.Rand) float64 { return 7 },
	"small":        func(rng *rand.Rand) float64 { return float64(rng.IntN(20) - 5) },
	"milliseconds": func(rng *rand.Rand) float64 { return float64(1.8e12 + rng.Int64N(1e9)) },
	"geohashes":    func(rng *rand.Rand) float64 { return float64(rng.Int64N(1 << 52)) },
	"fractions":    func(rng *rand.Rand) float64 { return rng.NormFloat64() },
	"infinities":   func(rng *rand.Rand) float64 { return math.Inf(-rng.IntN(2)) },
}

// withOutliers replaces one in every period values of generate by one of outliers.
func withOutliers[T any](rng *rand.Rand, period int, outliers []T, generate func() T) func() T {
	return func() T {
		if rng.IntN(period) == 0 {
			return outliers[rng.IntN(len(outliers))]
		}
		return generate()
	}
}

func TestPacking_AgainstModel(t *testing.T) {
	packings := []Packing{{}, {-1, -1}, {}, {ScoreBits: -1}, {MemberLength: -1}, {1, 7}, {8, 8}, {56, 36}, {}, {math.MaxInt, 37}, {}}
	steps, caseCount := testenv.ScaleUnderRace(testenv.Choose(700, 2500)), 0
	for _, memberName := range slices.Sorted(maps.Keys(memberGenerators)) {
		for _, scoreName := range slices.Sorted(maps.Keys(scoreGenerators)) {
			caseCount++
			packing, rng := packings[caseCount%len(packings)], rand.New(rand.NewPCG(uint64(caseCount), 1))
			t.Run(fmt.Sprint(memberName, "/", scoreName, "/", packing), func(t *testing.T) {
				m := stateMachine{set: New(1), model: model{}, rng: rng}
				m.member = withOutliers(rng, 150, edgeMembers, func() string { return memberGenerators[memberName](rng.IntN(steps / 2)) })
				m.score = withOutliers(rng, 150, edgeScores, func() float64 { return scoreGenerators[scoreName](rng) })
				m.set.SetPacking(packing)
				for range 2 {
					m.addMany(t, steps)
					m.requireSameReads(t, edgeMembers, edgeScores)
					m.incrementMany(t, steps/4)
					m.requireSameScan(t, 50)
					m.removeMany(t, steps/2)
					requireSame(t, m.model, m.set)
					m.set.Clear()
					m.set.AddAll(iterateEntries(m.model.sorted()))
				}
				scores, members := m.set.CountPacked()
				assert.False(t, packing.ScoreBits < 0 && scores > 0, "%d packed scores", scores)
				assert.False(t, (packing.MemberLength < 0 || packing.MemberLength > 36) && members > 0, "%d packed members", members)
			})
		}
	}
}

func TestPacking_Limits(t *testing.T) {
	for _, c := range []struct {
		packing                         Packing
		expectedScores, expectedMembers int
	}{
		{Packing{}, 3, 3}, {Packing{10, 7}, 3, 3}, {Packing{9, 7}, 0, 3}, {Packing{10, 8}, 3, 0},
		{Packing{math.MinInt, math.MinInt}, 0, 0}, {Packing{math.MaxInt, math.MaxInt}, 3, 0},
	} {
		var s Set
		s.SetPacking(c.packing)
		s.AddAll(iterateEntries([]entry{{"1000000", 1024}, {"1000001", 1025}, {"1000002", 1024 + 1023}}))
		scores, members := s.CountPacked()
		assert.Equal(t, []int{c.expectedScores, c.expectedMembers}, []int{scores, members}, "%+v", c.packing)
	}
}

func TestPacking_OutlierConvertsOneLeafOnce(t *testing.T) {
	const n = 5000
	s := New(1)
	for i := range n {
		s.Add(formatID(i), float64(1000+scramble(i)%n))
	}
	toggleOutliers := func() {
		for _, e := range []entry{{"anonymous", 3000}, {"7", 3000.1}, {"-9223372036854775808", 3000}} {
			s.Add(e.member, e.score)
			s.Remove(e.member)
		}
	}
	toggleOutliers()
	scores, members := s.CountPacked()
	assert.Less(t, members, n)
	assert.Greater(t, min(scores, members), n-2*64)
	require.NoError(t, s.Validate())
	testenv.SkipIfBuildAllocates(t)
	assert.Zero(t, countAllocations(100, toggleOutliers))
}

func TestPacking_BytesPerMember(t *testing.T) {
	testenv.SkipUnderRace(t)
	n := testenv.Choose(100_000, 130_000)
	upToMillion := func(rng *rand.Rand) float64 { return float64(rng.IntN(1e6)) }
	for name, c := range map[string]struct {
		member   func(int) string
		score    func(*rand.Rand) float64
		maxBytes float64
	}{
		"text, integers":      {memberGenerators["text"], upToMillion, 22},
		"text, geohashes":     {memberGenerators["text"], scoreGenerators["geohashes"], 26},
		"ids, small integers": {formatID, scoreGenerators["small"], 14.5},
		"uuids, milliseconds": {formatUUID, scoreGenerators["milliseconds"], 32},
	} {
		t.Run(name, func(t *testing.T) {
			rng, members := rand.New(rand.NewPCG(1, 2)), make([]string, n)
			for i := range members {
				members[i] = c.member(i)
			}
			peak := 0.0
			s, heap := heaptest.Measure(func() (s *Set) {
				s, peak = fillAndMeasurePeak(members, func(int) float64 { return c.score(rng) })
				return s
			})
			assert.LessOrEqual(t, peak, c.maxBytes)
			assert.InEpsilon(t, heap, s.HeapBytes(), 0.01)
			assert.Equal(t, n*(len(members[0])+8), s.Payload())
		})
	}
}

func TestPacking_ReadsDoNotAllocate(t *testing.T) {
	testenv.SkipIfBuildAllocates(t)
	for _, format := range []func(int) string{formatID, formatUUID} {
		s, member := New(1), format(5)
		for i := range 1000 {
			s.Add(format(i), 0)
		}
		assert.Zero(t, countAllocations(100, func() {
			s.Rank(member)
			s.ScoreAt(5)
			s.CountBeforeMember("5", true)
		}))
	}
}

func TestIterators_CopiesOutliveChanges(t *testing.T) {
	for name, format := range memberGenerators {
		s, expected := New(1), model{}
		for i := range 200 {
			s.Add(format(i), float64(i))
			expected[format(i)] = float64(i)
		}
		forward, backward, scanned, popped := maps.Collect(s.All()), maps.Collect(s.Backward()), model{}, []entry{}
		s.Scan(0, math.MaxInt, func(member string, score float64) { scanned[member] = score })
		highest, score, _ := s.PopMax()
		for member, score, ok := s.PopMin(); ok; member, score, ok = s.PopMin() {
			popped = append(popped, entry{member, score})
		}
		assert.Equal(t, []model{expected, expected, expected}, []model{forward, backward, scanned}, name)
		assert.Equal(t, expected.sorted(), append(popped, entry{highest, score}), name)
		assert.False(t, s.Has(highest))
	}
}
