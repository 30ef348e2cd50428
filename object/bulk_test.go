package object_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/minium/minium/internal/inlineview"
	"github.com/minium/minium/intset"
	"github.com/minium/minium/listpack"
	"github.com/minium/minium/object"
)

func TestInlineView_AcceptsOnlyValidEncodings(t *testing.T) {
	factory := object.NewFactory(object.Thresholds{HashEntries: 2, HashValue: 3, SetEntries: 3, SetValue: 3, IntsetEntries: 2}, 0)
	packOf := func(words string) []byte {
		var pack listpack.Pack
		pack.Append(strings.Fields(words)...)
		return pack.Bytes()
	}
	intsOf := func(members ...int64) []byte {
		var set intset.Set
		for _, n := range members {
			set.Add(n)
		}
		return set.Bytes()
	}
	numberAsText := []byte("\x0d\x00\x00\x00\x02\x00\x81a\x02\x817\x02\xff")
	var inlineView inlineview.View
	for name, c := range map[string]struct {
		open    func(*object.Factory, []byte) (object.Value, bool)
		taken   []byte
		refused [][]byte
	}{
		"hash": {inlineView.OpenHash, packOf("a 999 7 999"), [][]byte{
			nil, packOf(""), packOf("a"), packOf("a 1 a 2"), packOf("7 a 7 b"), packOf("a 1000"), packOf("a 1 b 2 c 3"), numberAsText,
		}},
		"set":    {inlineView.OpenSet, packOf("7 abc 8"), [][]byte{nil, packOf("1 2"), packOf("a b a"), packOf("abcd"), packOf("a b c d"), numberAsText}},
		"intset": {inlineView.OpenIntset, intsOf(1, 2), [][]byte{nil, intsOf(), intsOf(1, 2, 3), intsOf(1)[:9]}},
	} {
		value, ok := c.open(factory, c.taken)
		require.True(t, ok, name)
		require.NoError(t, value.Validate(), name)
		for i, data := range c.refused {
			_, ok := c.open(factory, data)
			assert.False(t, ok, "%s, %d", name, i)
		}
	}
}

func TestInternal_ViewsForSnapshots(t *testing.T) {
	for _, thresholds := range []*object.Thresholds{nil, &object.NeverCompact} {
		hash, zset := object.NewHash(thresholds), object.NewZSet(thresholds)
		_, err := hash.SetEach("a", "1", "2", "b")
		require.NoError(t, err)
		_, err = hash.Expire(time.UnixMilli(10), object.After(time.Second), object.Always, "2")
		require.NoError(t, err)
		hash.Grow(100)
		var seen []string
		for field := range objectOps.ViewTimed(hash) {
			seen = append(seen, fmt.Sprintf("%s=%s@%d", field.Name, field.Value, field.Deadline))
		}
		assert.ElementsMatch(t, []string{"a=1@0", "2=b@1010"}, seen)

		_, _, err = zset.AddEach(object.Always, object.Scored{Member: "7", Score: 1}, object.Scored{Member: "b", Score: 2.5})
		require.NoError(t, err)
		seen = nil
		for member, score := range zset.ViewBackward() {
			seen = append(seen, fmt.Sprintf("%s=%v", member, score))
		}
		assert.Equal(t, []string{"b=2.5", "7=1"}, seen)
	}
}
