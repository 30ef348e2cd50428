package listpack

import (
	"flag"
	"math"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/minium/minium/internal/alloc"
	"github.com/minium/minium/internal/seqtest"
)

func TestMain(m *testing.M) {
	if err := flag.Set("rapid.seed", "1"); err != nil { // the command line may still choose another
		panic(err)
	}
	m.Run()
}

// values repeat often, resemble each other, and cover every kind of entry.
var values = rapid.OneOf(
	rapid.StringMatching(`[ab]{0,2}`),
	rapid.StringMatching(`[ab]0000000[ab]?`),
	rapid.SampledFrom([]string{"0", "1", "-1", "07", "+7", "-0", "\xff", "\x00", "9223372036854775808"}),
	rapid.Map(rapid.Int64(), func(n int64) string { return strconv.FormatInt(n, 10) }),
	rapid.Custom(func(t *rapid.T) string {
		length := rapid.SampledFrom([]int{5, 6, 7, 62, 63, 64, 125, 126, 4094, 4095}).Draw(t, "length")
		return rapid.StringMatching(`[ab]`).Draw(t, "first") + strings.Repeat("x", length)
	}),
)

func newPack(values ...string) Pack {
	var p Pack
	p.Append(values...)
	return p
}

func collectTexts(elems func(func(Elem) bool)) []string {
	all := []string{}
	for elem := range elems {
		all = append(all, elem.String())
	}
	return all
}

// stateMachine applies the same operations to a pack and to a slice.
type stateMachine struct {
	pack     Pack
	expected []string
	scratch  []byte
}

func (m *stateMachine) index(t *rapid.T) int {
	return rapid.OneOf(rapid.Just(0), rapid.Just(len(m.expected)), rapid.IntRange(0, len(m.expected))).Draw(t, "index")
}

func (m *stateMachine) Insert(t *rapid.T) {
	i, added := m.index(t), rapid.SliceOfN(values, 0, 4).Draw(t, "values")
	require.True(t, m.pack.Insert(m.pack.Seek(i), added...))
	m.expected = slices.Insert(m.expected, i, added...)
}

func (m *stateMachine) AppendSimilar(t *rapid.T) {
	format := rapid.SampledFrom([]string{"a0000000", "b", "-"}).Draw(t, "prefix")
	value := values.Draw(t, "value")
	for i := range rapid.IntRange(1, 9).Draw(t, "pairs") {
		pair := []string{format + strconv.Itoa(i+1), value}
		require.True(t, m.pack.Append(pair...))
		m.expected = append(m.expected, pair...)
	}
}

func (m *stateMachine) AppendInt(t *rapid.T) {
	n := rapid.Int64().Draw(t, "n")
	require.True(t, m.pack.AppendInt(n))
	m.expected = append(m.expected, strconv.FormatInt(n, 10))
}

func (m *stateMachine) AppendRange(t *rapid.T) {
	added := rapid.SliceOfN(values, 1, 4).Draw(t, "values")
	src, from := newPack(added...), rapid.IntRange(0, 1).Draw(t, "from")
	require.True(t, m.pack.AppendRange(&src, src.Seek(from), src.End()))
	m.expected = append(m.expected, added[from:]...)
}

func (m *stateMachine) Replace(t *rapid.T) {
	i, value := m.index(t), values.Draw(t, "value")
	require.True(t, m.pack.Replace(m.pack.Seek(i), value))
	m.expected = slices.Replace(m.expected, i, min(i+1, len(m.expected)), value)
}

func (m *stateMachine) RemoveAt(t *rapid.T) {
	i, count := m.index(t), rapid.IntRange(-1, 4).Draw(t, "count")
	to := min(i+max(count, 0), len(m.expected))
	if rapid.Bool().Draw(t, "by position") {
		m.pack.RemoveRange(m.pack.Seek(i), m.pack.Seek(to))
	} else {
		m.pack.RemoveAt(m.pack.Seek(i), count)
	}
	m.expected = slices.Delete(m.expected, i, to)
}

func (m *stateMachine) Drop(t *rapid.T) {
	n := rapid.IntRange(-1, 4).Draw(t, "n")
	removedCount := min(max(n, 0), len(m.expected))
	if rapid.Bool().Draw(t, "front") {
		m.pack.RemoveFront(n)
		m.expected = m.expected[removedCount:]
	} else {
		m.pack.RemoveBack(n)
		m.expected = m.expected[:len(m.expected)-removedCount]
	}
}

func (m *stateMachine) drawQuery(t *rapid.T) string {
	if len(m.expected) == 0 {
		return values.Draw(t, "value")
	}
	return rapid.OneOf(rapid.SampledFrom(m.expected), values).Draw(t, "value")
}

func (m *stateMachine) Remove(t *rapid.T) {
	value, limit := m.drawQuery(t), rapid.SampledFrom([]int{-1, 0, 1, 2, math.MaxInt}).Draw(t, "limit")
	if rapid.Bool().Draw(t, "backward") {
		require.Equal(t, seqtest.Remove(&m.expected, value, limit, true), m.pack.RemoveBackward(value, limit))
	} else {
		require.Equal(t, seqtest.Remove(&m.expected, value, limit, false), m.pack.Remove(value, limit))
	}
}

func (m *stateMachine) Find(t *rapid.T) {
	from, value, skip := m.index(t), m.drawQuery(t), rapid.IntRange(0, 2).Draw(t, "skip")
	i := from
	for i < len(m.expected) && m.expected[i] != value {
		i += skip + 1
	}
	pos, found := m.pack.Find(m.pack.Seek(from), value, skip)
	require.Equal(t, i < len(m.expected), found)
	require.Equal(t, m.pack.Seek(i), pos)

	pairs := rapid.IntRange(0, 9).Draw(t, "pairs")
	require.Equal(t, m.pack.Seek(from+2*pairs), m.pack.skipPairs(m.pack.Seek(from), pairs))

	matches := seqtest.Indexes(m.expected, value)
	require.Equal(t, matches, slices.Collect(m.pack.Indexes(value)))
	slices.Reverse(matches)
	require.Equal(t, matches, slices.Collect(m.pack.IndexesBackward(value)))
}

func (m *stateMachine) Reallocate(t *rapid.T) {
	n := rapid.IntRange(-1, 300).Draw(t, "spareBytes")
	switch rapid.IntRange(0, 6).Draw(t, "how") {
	case 0:
		m.pack.Reserve(n)
	case 1:
		m.pack.ReserveFront(n)
	case 2:
		m.pack.Clip()
	case 3:
		m.pack = m.pack.Clone()
	case 4:
		decoded, err := Decode(m.pack.Bytes())
		require.NoError(t, err)
		m.pack = decoded
	case 5:
		m.pack.Reset()
		m.expected = m.expected[:0]
	default:
		m.scratch = append(make([]byte, 0, m.pack.Size()+n+1), m.pack.Bytes()...)
		m.pack = Borrow(m.scratch)
	}
}

func (m *stateMachine) Check(t *rapid.T) {
	p := &m.pack
	require.NoError(t, p.Validate())
	require.Equal(t, m.expected, collectTexts(p.All()))
	backward := collectTexts(p.Backward())
	slices.Reverse(backward)
	require.Equal(t, m.expected, backward)
	require.Equal(t, len(m.expected), p.Len())

	pos := p.First()
	for i, expected := range m.expected {
		elem, next := p.Read(pos)
		if !elem.Equal(expected) || p.Seek(i) != pos || p.Next(pos) != next || p.Prev(next) != pos ||
			EncodedSize(expected) != next.Sub(pos) {
			t.Fatalf("element %d, %q, is misplaced at %v", i, expected, pos)
		}
		pos = next
	}
	require.Equal(t, []Pos{pos, pos, pos}, []Pos{p.End(), p.Next(pos), p.Prev(p.First())})

	require.Equal(t, alloc.Size(p.HeapBytes()), p.HeapBytes())
	if p.Borrowed() && p.Len() > 0 {
		require.Equal(t, p.Bytes(), m.scratch[:p.Size()])
	}
}

func TestPack_MatchesSliceModel(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		for range 4 {
			t.Repeat(rapid.StateMachineActions(&stateMachine{expected: []string{}}))
		}
	})
}

func TestElem_MatchesItsText(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		text, other := values.Draw(t, "text"), values.Draw(t, "other")
		p := newPack(text)
		elem := p.At(p.First())

		var buf [MaxIntLen]byte
		borrowed := elem.View(&buf)
		require.Equal(t, text, string(borrowed))
		require.Equal(t, len(borrowed), cap(borrowed))
		require.Equal(t, ">"+text, string(elem.AppendTo([]byte(">"))))
		require.Equal(t, len(text), elem.Len())
		require.Equal(t, text == other, elem.Equal(other))
		require.Equal(t, strings.Compare(text, other), elem.Compare(other))

		n, isInt := elem.Int()
		parsed, err := strconv.ParseInt(text, 10, 64)
		require.Equal(t, err == nil && strconv.FormatInt(parsed, 10) == text, isInt)
		require.True(t, !isInt || n == parsed)
	})
}
