package quicklist

import (
	"errors"
	"flag"
	"iter"
	"math"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/minium/minium/internal/seqtest"
	"github.com/minium/minium/internal/testenv"
	"github.com/minium/minium/listpack"
)

func TestMain(m *testing.M) {
	// The command line may still choose others.
	if err := errors.Join(flag.Set("rapid.seed", "1"), flag.Set("rapid.steps", "60"), flag.Set("rapid.checks", testenv.Choose("20", "100"))); err != nil {
		panic(err)
	}
	m.Run()
}

var ops internalOps

func repeatX(n int) string { return strings.Repeat("x", n) }

var (
	values = rapid.OneOf(
		rapid.SampledFrom([]string{"", "a", "b", "7", "07", "-5000", "m0000001"}),
		rapid.Map(rapid.IntRange(0, 300), strconv.Itoa),
		rapid.SampledFrom([]string{repeatX(70), repeatX(300), repeatX(1024), repeatX(2000), repeatX(4085), repeatX(9000)}),
	)
	counts = rapid.SampledFrom([]int{math.MinInt, -1, 0, 1, 1, 2, 3, 9, math.MaxInt})
)

func collectTexts(elems iter.Seq[listpack.Elem]) (all []string) {
	for elem := range elems {
		all = append(all, elem.String())
	}
	return all
}

func reversed[T any](items []T) []T {
	items = slices.Clone(items)
	slices.Reverse(items)
	return items
}

func requireSame[T comparable](t require.TestingT, expected, actual []T) {
	if !slices.Equal(expected, actual) {
		require.Equal(t, expected, actual)
	}
}

// stateMachine applies the same operations to a list and to a slice.
type stateMachine struct {
	list        List
	expected    []string
	neverPacked bool
}

// index is sometimes just outside the list.
func (m *stateMachine) index(t *rapid.T) int {
	return rapid.IntRange(-1, len(m.expected)+1).Draw(t, "index")
}

func (m *stateMachine) clamp(from, to int) (int, int) {
	from = min(max(from, 0), len(m.expected))
	return from, min(max(to, from), len(m.expected))
}

func (m *stateMachine) PushFront(t *rapid.T) {
	for _, value := range rapid.SliceOfN(values, 1, 12).Draw(t, "values") {
		require.True(t, m.list.PushFront(value))
		m.expected = slices.Insert(m.expected, 0, value)
	}
}

func (m *stateMachine) PushBack(t *rapid.T) {
	for _, value := range rapid.SliceOfN(values, 1, 12).Draw(t, "values") {
		require.True(t, m.list.PushBack(value))
		m.expected = append(m.expected, value)
	}
}

func (m *stateMachine) AddPack(t *rapid.T) {
	var pack listpack.Pack
	added := rapid.SliceOfN(values, 0, 6).Draw(t, "values")
	pack.Append(added...)
	loader := ops.NewLoader(&m.list)
	require.NoError(t, loader.AddPack(pack.Bytes()))
	loader.Finish()
	pack.Replace(pack.First(), "changed") // the list has a copy
	m.expected = append(m.expected, added...)
}

func (m *stateMachine) Insert(t *rapid.T) {
	i, value := m.index(t), values.Draw(t, "value")
	ok := i >= 0 && i <= len(m.expected)
	require.Equal(t, ok, m.list.Insert(i, value))
	if ok {
		m.expected = slices.Insert(m.expected, i, value)
	}
}

func (m *stateMachine) Set(t *rapid.T) {
	i, value := m.index(t), values.Draw(t, "value")
	ok := i >= 0 && i < len(m.expected)
	require.Equal(t, ok, m.list.Set(i, value))
	if ok {
		m.expected[i] = value
	}
}

func (m *stateMachine) Drop(t *rapid.T) {
	n := counts.Draw(t, "n")
	_, removedCount := m.clamp(0, n)
	if rapid.Bool().Draw(t, "front") {
		m.list.RemoveFront(n)
		m.expected = m.expected[removedCount:]
	} else {
		m.list.RemoveBack(n)
		m.expected = m.expected[:len(m.expected)-removedCount]
	}
}

func (m *stateMachine) Pop(t *rapid.T) {
	pop, index := m.list.PopFront, 0
	if rapid.Bool().Draw(t, "back") {
		pop, index = m.list.PopBack, len(m.expected)-1
	}
	value, ok := pop()
	require.Equal(t, len(m.expected) > 0, ok)
	if ok {
		require.Equal(t, m.expected[index], value)
		m.expected = slices.Delete(m.expected, index, index+1)
	}
}

func (m *stateMachine) Clear(t *rapid.T) {
	if rapid.IntRange(0, 3).Draw(t, "clear") == 3 {
		m.list.Clear()
		m.expected = nil
	}
}

func (m *stateMachine) Compress(*rapid.T) { m.list.Compress() }

func (m *stateMachine) RemoveRange(t *rapid.T) {
	from, to := m.index(t), m.index(t)
	m.list.RemoveRange(from, to)
	from, to = m.clamp(from, to)
	m.expected = slices.Delete(m.expected, from, to)
}

func (m *stateMachine) Remove(t *rapid.T) {
	value, limit := values.Draw(t, "value"), counts.Draw(t, "limit")
	remove, backward := m.list.Remove, rapid.Bool().Draw(t, "backward")
	if backward {
		remove = m.list.RemoveBackward
	}
	require.Equal(t, seqtest.Remove(&m.expected, value, limit, backward), remove(value, limit))
}

func (m *stateMachine) Search(t *rapid.T) {
	value, within := values.Draw(t, "value"), counts.Draw(t, "within")
	requireSame(t, slices.DeleteFunc(seqtest.Indexes(m.expected, value), func(i int) bool { return i >= within }),
		slices.Collect(m.list.Indexes(value, within)))
	requireSame(t, slices.DeleteFunc(seqtest.Indexes(m.expected, value), func(i int) bool { return len(m.expected)-i > within }),
		reversed(slices.Collect(m.list.IndexesBackward(value, within))))
}

func (m *stateMachine) Range(t *rapid.T) {
	from, to := m.index(t), m.index(t)
	low, high := m.clamp(from, to)
	requireSame(t, m.expected[low:high], collectTexts(m.list.ViewRange(from, to)))
	requireSame(t, m.expected[low:high], reversed(collectTexts(m.list.ViewRangeBackward(from, to))))

	requireSame(t, m.expected[low:high], m.list.Copy(from, to))

	elem, ok := m.list.At(from)
	require.Equal(t, from >= 0 && from < len(m.expected), ok)
	require.True(t, !ok || elem == m.expected[from])
	appended, _ := m.list.AppendAt([]byte("x"), from)
	require.Equal(t, "x"+elem, string(appended))
}

func (m *stateMachine) Copy(t *rapid.T) {
	switch old := m.list; {
	case old.Packed():
		m.list = ops.Borrow(append(make([]byte, 0, 256), ops.ViewBytes(&old)...), old.limit)
		m.list.settings = old.settings
	case rapid.Bool().Draw(t, "by packs") && !m.neverPacked:
		m.list = List{settings: old.settings}
		loader := ops.NewLoader(&m.list)
		for data := range ops.ViewPacks(&old) {
			require.NoError(t, loader.AddPack(data))
		}
		loader.Finish()
	default:
		m.list = old.Clone()
		old.Set(0, "changed")
	}
}

func (m *stateMachine) Check(t *rapid.T) {
	l := &m.list
	require.NoError(t, l.Validate())
	require.Equal(t, len(m.expected), l.Len())
	i, payload := 0, 0
	for elem := range l.All() {
		if elem != m.expected[i] {
			t.Fatalf("element %d is %q, not %q", i, elem, m.expected[i])
		}
		i, payload = i+1, payload+len(elem)
	}
	require.Equal(t, []int{len(m.expected), payload}, []int{i, l.Payload()})

	first, hasFirst := l.Front()
	last, hasLast := l.Back()
	if len(m.expected) > 0 {
		require.True(t, hasFirst && hasLast && first == m.expected[0] && last == m.expected[i-1])
	} else {
		require.False(t, hasFirst || hasLast)
		require.Equal(t, !m.neverPacked, l.Packed())
	}
	require.False(t, m.neverPacked && l.Packed())
}

func TestList_MatchesSliceModel(t *testing.T) {
	for _, limit := range []Limit{1, 2, 5, 128, -1, 0, -9} {
		t.Run(strconv.Itoa(int(limit)), func(t *testing.T) {
			rapid.Check(t, func(t *rapid.T) {
				m := &stateMachine{list: New(limit), neverPacked: rapid.IntRange(0, 3).Draw(t, "kind") == 3}
				if m.neverPacked {
					m.list = ops.NewUnpacked(limit)
				}
				m.list.SetCompressDepth(rapid.SampledFrom([]int{0, 1, 2, -1}).Draw(t, "depth"))
				t.Repeat(rapid.StateMachineActions(m))
			})
		})
	}
}
