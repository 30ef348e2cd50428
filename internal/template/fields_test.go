package template_test

import (
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/minium/minium/internal/inline"
	"github.com/minium/minium/internal/template"
	"github.com/minium/minium/listpack"
)

func openFields(table *template.Table, body []byte) *template.Fields {
	fields := new(template.Fields)
	fields.Open(table.Find(body), append(new(template.Buffer)[:0], body...), new(template.Buffer)[:0])
	return fields
}

func TestFields_MatchAListpack(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	// A template may have a name twice.
	names := []string{"id", "", "7", "-70000", "007", strings.Repeat("n", 130), "id", "last"}
	var table template.Table
	current := addTemplate(&table, names)
	pack := listpack.Borrow(newPack(names[:3], getShortValue))
	fields := openFields(&table, encode(&table, pack.Bytes(), current, 0))
	var addedCount, refusedCount int
	for range 10_000 {
		name := append(names, "other")[random.IntN(len(names)+1)]
		pos, exists := pack.Find(pack.First(), name, 1)
		value, found := fields.Get(name)
		require.Equal(t, exists, found)
		if exists {
			require.Equal(t, pack.At(pack.Next(pos)).String(), value.String())
		}
		text := strings.Repeat("v", random.IntN(1100)>>random.IntN(5))
		if random.IntN(2) == 0 {
			text = strconv.FormatInt(int64(random.Uint64())>>random.IntN(64), 10)
		}
		if random.IntN(3) == 0 {
			require.Equal(t, exists, fields.Remove(name))
			pack.RemoveAt(pos, 2)
		} else if added, ok := fields.TrySet(name, text, 64); !ok {
			refusedCount++
		} else if require.Equal(t, !exists, added); added {
			pack.Append(name, text)
			addedCount++
		} else {
			pack.Replace(pack.Next(pos), text)
		}
		require.Equal(t, pack.Len()/2, fields.Len())
		fields = openFields(&table, fields.Body())
		format, decoded := fields.Decode()
		require.Equal(t, inline.FormatHash, format)
		require.Equal(t, pack.Bytes(), decoded)
		require.LessOrEqual(t, len(decoded), template.MaxPack)
	}
	require.Greater(t, min(addedCount, refusedCount), 500)
}

func TestFieldsTrySet_AddsNoFieldPastMaxFields(t *testing.T) {
	var table template.Table
	current := addTemplate(&table, []string{"a", "b", "c"})
	fields := openFields(&table, encode(&table, newPack([]string{"a", "b"}, getShortValue), current, 0))
	before := slices.Clone(fields.Body())
	_, ok := fields.TrySet("c", "value", 2)
	require.False(t, ok)
	require.Equal(t, before, fields.Body())
	_, ok = fields.TrySet("c", "value", 3)
	require.True(t, ok)
}
