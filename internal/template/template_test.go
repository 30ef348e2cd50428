package template_test

import (
	"cmp"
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

func newPack(names []string, getValue func() string) []byte {
	var pack listpack.Pack
	for _, name := range names {
		pack.Append(name, getValue())
	}
	return pack.Bytes()
}

func getShortValue() string { return "value" }

func encode(table *template.Table, pack []byte, current *template.Template, keyTag int) []byte {
	return table.Encode(new(template.Buffer), new(template.Buffer), &template.Request{Pack: pack, Format: inline.FormatHash, Current: current, KeyTag: uint8(keyTag), MaxFields: 64})
}

// addTemplate offers hashes until one gets a template. It returns nil if none does.
func addTemplate(table *template.Table, names []string) *template.Template {
	for keyTag := range 200 {
		if body := encode(table, newPack(names, getShortValue), nil, keyTag); body != nil {
			return table.Find(body)
		}
	}
	return nil
}

func TestEncode_RoundTripsAnySubsequenceOfTheNames(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	getValue := func() string {
		if random.IntN(2) == 0 {
			return strconv.FormatInt(int64(random.Uint64())>>random.IntN(64), 10)
		}
		return strings.Repeat("v", random.IntN(140))
	}
	names := []string{"id", "", "7", "-70000", "007", strings.Repeat("n", 14), strings.Repeat("n", 15), strings.Repeat("n", 130)}
	var table template.Table
	current := addTemplate(&table, names)
	for range 5000 {
		subset := slices.DeleteFunc(slices.Clone(names), func(string) bool { return random.IntN(3) == 0 })
		pack := newPack(subset, getValue)
		if len(subset) < 2 || len(pack) > template.MaxPack {
			continue
		}
		body := encode(&table, pack, current, 0)
		require.Less(t, len(body), len(pack))
		require.Same(t, current, table.Find(body))
		var decoded, staged template.Buffer
		require.Equal(t, pack, current.Decode(decoded[:], append(staged[:0], body...)))
	}
}

func TestEncode_KeepsTheTemplateAsLeadingFieldsAreRemoved(t *testing.T) {
	var names []string
	for i := range 40 {
		names = append(names, "field_name_"+strconv.Itoa(i))
	}
	var table template.Table
	current, previousSize := addTemplate(&table, names), template.MaxPack
	for ; len(names) > 0; names = names[1:] {
		pack := newPack(names, getShortValue)
		size := cmp.Or(len(encode(&table, pack, current, 0)), len(pack))
		require.Less(t, size, previousSize)
		previousSize = size
	}
}

func TestEncode_RejectsOtherNamesAndOrders(t *testing.T) {
	var table template.Table
	current := addTemplate(&table, []string{"a", "b", "c", "d"})
	for _, names := range [][]string{{"a", "b", "d", "c"}, {"a", "b", "c", "d", "e", "f"}, {"b", "a", "c", "d", "e"}, {"a", "b", "x"}, {"b", "a"}} {
		require.Nil(t, encode(&table, newPack(names, getShortValue), current, 0), names)
	}
}

func TestEncode_ExtendsATemplateByOneLastName(t *testing.T) {
	var table template.Table
	original := addTemplate(&table, []string{"a", "b"})
	oldPack := newPack([]string{"a", "b"}, getShortValue)
	oldBody := encode(&table, oldPack, original, 0)
	longPack := newPack([]string{"a", "b", "c"}, getShortValue)
	newBody := encode(&table, longPack, nil, 0)
	extended := table.Find(oldBody)
	require.Same(t, extended, table.Find(newBody))
	for _, pair := range [][2][]byte{{oldPack, oldBody}, {longPack, newBody}} {
		_, decoded := openFields(&table, pair[1]).Decode()
		require.Equal(t, pair[0], decoded)
	}
	table.Release(original)
	require.NoError(t, table.Validate(map[*template.Template]int{extended: 2}))
}

func TestEncode_StopsExtendingForOneHashOnceATemplateWasFreed(t *testing.T) {
	var table template.Table
	table.Release(addTemplate(&table, []string{"x", "y"}))
	current := addTemplate(&table, []string{"a", "b"})
	pack := newPack([]string{"a", "b", "c"}, getShortValue)
	require.Nil(t, encode(&table, pack, current, 0))
	current.Retain()
	require.NotNil(t, encode(&table, pack, current, 0))
}

func TestEncode_AddsNoTemplateForOneKeyOrForUniqueNames(t *testing.T) {
	var table template.Table
	for i := range 1000 {
		require.Nil(t, encode(&table, newPack([]string{"a", "b"}, getShortValue), nil, 1))
		require.Nil(t, encode(&table, newPack([]string{"a", "b", "field" + strconv.Itoa(i)}, getShortValue), nil, i))
	}
	require.NotNil(t, addTemplate(&table, []string{"c", "d"}), "names that do repeat are still found")
}

func TestRelease_FreesTheTemplateAndItsNumber(t *testing.T) {
	var table template.Table
	emptyBytes := table.HeapBytes()
	var added []*template.Template
	for i := 0; len(added) < 256; i++ {
		if current := addTemplate(&table, []string{strconv.Itoa(i), "name"}); current != nil {
			added = append(added, current)
		}
	}
	require.Nil(t, addTemplate(&table, []string{"one", "more"}))
	table.Release(added[100])
	added[100] = addTemplate(&table, []string{"one", "more"})
	require.Same(t, added[100], table.Find([]byte{100}))
	for _, current := range added {
		table.Release(current)
	}
	require.Nil(t, table.Find([]byte{0}))
	require.Less(t, table.HeapBytes(), emptyBytes+64)
}
