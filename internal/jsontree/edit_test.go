package jsontree

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/minium/minium/internal/heaptest"
	"github.com/minium/minium/internal/testenv"
)

// A modelValue is a scalar's text, or a container.
type modelValue struct {
	kind     Kind
	text     string
	names    []string
	children []*modelValue
}

func (m *modelValue) appendText(dst []byte) []byte {
	switch m.kind {
	case String:
		return append(append(append(dst, '"'), m.text...), '"')
	case Array, Object:
		dst = append(dst, "[{"[m.kind-Array])
		for i, child := range m.children {
			if i > 0 {
				dst = append(dst, ',')
			}
			if m.kind == Object {
				dst = append(append(append(dst, '"'), m.names[i]...), `":`...)
			}
			dst = child.appendText(dst)
		}
		return append(dst, "]}"[m.kind-Array])
	}
	return append(dst, m.text...)
}

type generator struct{ *rand.Rand }

func (g generator) newName(existing []string) string {
	for {
		name := "n" + strconv.Itoa(g.IntN(1<<g.IntN(14)))
		if g.IntN(50) == 0 {
			name += strings.Repeat("x", 1<<g.IntN(10))
		}
		if !slices.Contains(existing, name) {
			return name
		}
	}
}

func (g generator) newValue(valueCount int) *modelValue {
	if valueCount <= 1 {
		switch g.IntN(4) {
		case 0:
			return &modelValue{kind: String, text: strings.Repeat("s", g.IntN(1<<min(g.IntN(14), g.IntN(20))))}
		case 1:
			return &modelValue{kind: Integer, text: strconv.FormatInt(int64(g.Uint64())>>g.IntN(64), 10)}
		}
		literals := []string{"null", "true", "false", "-0.0", "19.99", "1e300", "0.10000000149011612", "18446744073709551615",
			`"2027-01-09T10:00:00.5+01:00"`, `"0070"`, `"123e4567-e89b-12d3-a456-426614174000"`, `"123E4567-E89B-12D3-A456-426614174000"`}
		return &modelValue{kind: Null, text: literals[g.IntN(len(literals))]}
	}
	m := &modelValue{kind: Array + Kind(g.IntN(2))}
	for childCount := g.IntN(valueCount); len(m.children) < childCount; {
		m.names, m.children = append(m.names, g.newName(m.names)), append(m.children, g.newValue(valueCount/childCount))
	}
	return m
}

func mustParse(tb testing.TB, text string) *Document {
	doc, err := Parse([]byte(text))
	require.NoError(tb, err)
	return &doc
}

// applyRandomEdit applies one edit to both the editor's document and the model.
func (g generator) applyRandomEdit(t *testing.T, e *Editor, m *modelValue) {
	var position Position
	for len(m.children) > 0 && g.IntN(2) == 0 {
		index := g.IntN(len(m.children))
		m, position = m.children[index], append(position, int32(index))
	}
	added := g.newValue(1 << min(g.IntN(10), g.IntN(10)))
	value := mustParse(t, string(added.appendText(nil))).Root()
	switch choice := g.IntN(20); {
	case m.kind == String && choice < 15:
		suffix := strings.Repeat("a", g.IntN(3000))
		e.AppendText(position, suffix)
		m.text += suffix
	case !m.kind.IsContainer() || choice == 0 && len(position) > 0:
		e.Replace(position, value)
		*m = *added
	case choice < 5 && len(m.children) > 0:
		var ranges []Range
		for start := g.IntN(len(m.children)); start < len(m.children); start += g.IntN(len(m.children)) {
			ranges = append(ranges, Range{start, min(start+1+g.IntN(1<<g.IntN(8)), len(m.children))})
			start = ranges[len(ranges)-1].End
		}
		e.Remove(position, ranges...)
		for _, r := range slices.Backward(ranges) {
			m.names, m.children = slices.Delete(m.names, r.Start, r.End), slices.Delete(m.children, r.Start, r.End)
		}
	case m.kind == Array:
		index := g.IntN(len(m.children) + 1)
		e.Insert(position, index, value, NewLiteral(Boolean, true))
		m.names, m.children = append(m.names, "", ""), slices.Insert(m.children, index, added, &modelValue{text: "true"})
	default:
		name := g.newName(m.names)
		require.Equal(t, len(m.names), e.AddMember(position, name, value))
		m.names, m.children = append(m.names, name), append(m.children, added)
	}
}

func TestEditor_MatchesModel(t *testing.T) {
	testenv.SkipUnderRace(t)
	for seed := range uint64(testenv.Choose(11, 22)) {
		g := generator{rand.New(rand.NewPCG(seed, 1))}
		model := g.newValue(2 << (seed % 11))
		doc := mustParse(t, string(model.appendText(nil)))
		for step := range 40 {
			if step%10 == 0 {
				*doc = doc.Clone()
			}
			e := doc.Edit()
			for range 1 + g.IntN(6) {
				g.applyRandomEdit(t, &e, model)
			}
			e.Finish()
			require.NoError(t, doc.Validate(), "seed %d, step %d", seed, step)
			require.True(t, string(model.appendText(nil)) == string(doc.Root().Append(nil)), "seed %d, step %d", seed, step)
		}
	}
}

func formatOrders(count int) string {
	orders := make([]string, count)
	for i := range orders {
		orders[i] = fmt.Sprintf(`"order-%d":{"id":%d,"price":%d.99,"tags":["a","b"]}`, i, i, i%100)
	}
	return "{" + strings.Join(orders, ",") + "}"
}

func TestDocument_ReportsItsHeap(t *testing.T) {
	testenv.SkipUnderRace(t)
	text := formatOrders(60_000)
	doc, measured := heaptest.Measure(func() *Document {
		doc := mustParse(t, text)
		e := doc.Edit()
		defer e.Finish()
		for i := range 6000 {
			e.Insert(Position{int32(5 * i), 2}, 1, NewLiteral(Null, false))
			e.AddMember(nil, strconv.Itoa(i), NewLiteral(Array, false))
		}
		return doc
	})
	require.InEpsilon(t, measured, doc.HeapBytes(), 0.03)
	require.Less(t, doc.HeapBytes(), len(text))
}

func TestEditor_DoesNotRewriteALargeDocument(t *testing.T) {
	testenv.SkipIfBuildAllocates(t)
	doc := mustParse(t, formatOrders(12_000))
	require.Less(t, testenv.MeasureAllocatedBytes(func() {
		e := doc.Edit()
		defer e.Finish()
		e.SetNumber(Position{10_000, 0}, NewInt(1<<60))
		e.Remove(nil, Range{5, 6})
	}), int64(doc.HeapBytes()/10))
}

func TestEditor_FreesWhatItRemoves(t *testing.T) {
	doc := mustParse(t, formatOrders(2000))
	for i := range 500 {
		e := doc.Edit()
		e.Remove(nil, Range{1, doc.Root().Len()})
		e.AddMember(nil, "session-"+strconv.Itoa(i), NewLiteral(Null, false))
		e.Finish()
		require.Less(t, doc.HeapBytes(), 256)
	}
}

func TestTable_SharesRepeatedNamesOnly(t *testing.T) {
	var table Table
	var stored [][]byte
	for i := range 3000 {
		text := fmt.Sprintf(`{"identifier":1,"schema%d":{"unique-name-%d":[{"quantity":2}]}}`, i%3, i)
		data := table.Share(nil, mustParse(t, text).data, uint8(i*37))
		table.Retain(table.Find(data))
		stored = append(stored, data)
	}
	require.Less(t, table.HeapBytes(), 4<<10)
	for i, data := range stored {
		var doc Document
		doc.Borrow(data, table.Find(data))
		require.NoError(t, doc.Validate())
		require.Equal(t, fmt.Sprintf(`{"identifier":1,"schema%d":{"unique-name-%d":[{"quantity":2}]}}`, i%3, i), string(doc.Root().Append(nil)))
		require.True(t, i < 50 || doc.ownNames().count() == 1, "document %d has %d own names", i, doc.ownNames().count())
		require.Equal(t, doc.Shared() == nil, new(Table).CanStore(&doc))
		table.Release(doc.Shared())
	}
	require.Equal(t, new(Table).HeapBytes(), table.HeapBytes())
}
