package object_test

import (
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/minium/minium/object"
)

func getError[T any](_ T, err error) error { return err }

// addElement adds an element to a value of any of the five basic types.
func addElement(t *testing.T, value object.Value, element string) {
	switch value := value.(type) {
	case *object.String:
		require.NoError(t, getError(value.Append(element)))
	case *object.Hash:
		require.NoError(t, getError(value.Set(element, "v")))
	case *object.List:
		require.NoError(t, getError(value.PushBack(element)))
	case *object.Set:
		require.NoError(t, getError(value.Add(element)))
	case *object.ZSet:
		require.NoError(t, getError(value.Add(element, 1)))
	}
}

func formatMember(i int) string     { return "m" + strconv.Itoa(1e6+i) }
func formatConstant(int) string     { return "x" }
func formatWithLength(i int) string { return strings.Repeat("x", i+1) }

func TestEncoding_ConvertsJustPastEachThreshold(t *testing.T) {
	const (
		listpack  = object.EncodingListpack
		hashtable = object.EncodingHashtable
	)
	custom := &object.Thresholds{
		StringValue: 9, HashEntries: 3, HashValue: 10, IntsetEntries: 4, SetEntries: 15, SetValue: 11, ZSetEntries: 16, ZSetValue: 12, ListEntries: 7,
	}
	for _, c := range []struct {
		name            string
		value, custom   object.Value
		element         func(i int) string
		compact, large  object.Encoding
		most, mostGiven int
	}{
		{"StringValue", new(object.String), object.NewString(custom), formatConstant, object.EncodingEmbstr, object.EncodingRaw, 256, 9},
		{"HashEntries", new(object.Hash), object.NewHash(custom), formatMember, listpack, hashtable, 512, 3},
		{"HashValue", object.NewHash(nil), object.NewHash(&object.Thresholds{HashValue: 10}), formatWithLength, listpack, hashtable, 64, 10},
		{"IntsetEntries", new(object.Set), object.NewSet(custom), strconv.Itoa, object.EncodingIntset, hashtable, 512, 4},
		{"SetEntries", object.NewSet(nil), object.NewSet(custom), formatMember, listpack, hashtable, 128, 15},
		{"SetValue", new(object.Set), object.NewSet(custom), formatWithLength, listpack, hashtable, 64, 11},
		{"ZSetEntries", new(object.ZSet), object.NewZSet(custom), formatMember, listpack, object.EncodingSkiplist, 128, 16},
		{"ZSetValue", object.NewZSet(nil), object.NewZSet(custom), formatWithLength, listpack, object.EncodingSkiplist, 64, 12},
		{"ListEntries", new(object.List), object.NewList(custom), formatMember, listpack, object.EncodingQuicklist, 818, 7},
		{"ListBytes", object.NewList(nil), object.NewList(&object.Thresholds{ListBytes: 5000}), formatMember, listpack, object.EncodingQuicklist, 818, 409},
	} {
		for value, most := range map[object.Value]int{c.value: c.most, c.custom: c.mostGiven} {
			for i := range most {
				addElement(t, value, c.element(i))
			}
			assert.Equal(t, c.compact, value.Encoding(), "%s at %d", c.name, most)
			compact := object.Clone(value)

			addElement(t, value, c.element(most))
			assert.Equal(t, c.large, value.Encoding(), "%s past %d", c.name, most)
			assert.Equal(t, c.large, object.Clone(value).Encoding(), c.name)
			assert.Equal(t, []int{most, most + 1}, []int{compact.Len(), value.Len()}, c.name)
			assert.Equal(t, c.compact, compact.Encoding(), c.name)
			assert.NoError(t, value.Validate(), c.name)
		}
	}
}

func TestNeverCompact_StartsInTheLargeEncoding(t *testing.T) {
	factory := object.NewFactory(object.NeverCompact, 0)
	for kind, expected := range map[object.Type]object.Encoding{
		object.TypeString: object.EncodingRaw, object.TypeHash: object.EncodingHashtable, object.TypeList: object.EncodingQuicklist,
		object.TypeSet: object.EncodingHashtable, object.TypeZSet: object.EncodingSkiplist,
	} {
		value := factory.New(kind)
		addElement(t, value, "1")
		assert.Equal(t, expected, value.Encoding())
	}
}

func TestEncoding_TreatsOnlyCanonicalIntegersAsIntegers(t *testing.T) {
	integers := []string{"7", "0", "-9223372036854775808"}
	for i, text := range append(integers, "07", "+7", "-0", " 7", "", "9223372036854775808") {
		isInt := i < len(integers)
		var s object.String
		var set object.Set
		addElement(t, &s, text)
		addElement(t, &set, text)
		assert.Equal(t, isInt, s.Encoding() == object.EncodingInt, text)
		assert.Equal(t, isInt, set.Encoding() == object.EncodingIntset, text)
		assert.Equal(t, []string{text}, set.Members())
		assert.Equal(t, isInt, getError(s.IncrBy(0)) == nil, text)
	}
}

func TestSetAdd_ConvertsAnIntsetForText(t *testing.T) {
	for _, c := range []struct {
		integers int
		text     string
		expected object.Encoding
	}{
		{127, "a", object.EncodingListpack},
		{128, "a", object.EncodingHashtable},
		{1, formatWithLength(64), object.EncodingHashtable},
	} {
		var set object.Set
		for i := range c.integers {
			addElement(t, &set, strconv.Itoa(c.integers-i))
		}
		addElement(t, &set, c.text)
		assert.Equal(t, c.expected, set.Encoding())
		assert.True(t, set.Has("1") && set.Has(c.text))
	}

	var set object.Set
	require.NoError(t, getError(set.Add("3", "1", "b", "2")))
	assert.Equal(t, []string{"1", "3", "b", "2"}, set.Members())
}

func TestEncoding_OnlyListsConvertBack(t *testing.T) {
	tiny := &object.Thresholds{HashEntries: 4, SetEntries: 4, ZSetEntries: 4, ListEntries: 4}
	hash, list, set, zset := object.NewHash(tiny), object.NewList(tiny), object.NewSet(tiny), object.NewZSet(tiny)
	for _, element := range []string{"a", "b", "c", "d", "e"} {
		for _, value := range []object.Value{hash, list, set, zset} {
			addElement(t, value, element)
		}
	}
	hash.Remove("a", "b", "c", "d")
	set.Remove("a", "b", "c", "d")
	zset.Remove("a", "b", "c", "d")
	list.Trim(0, 2)
	assert.Equal(t, []object.Encoding{"hashtable", "hashtable", "skiplist", "quicklist"},
		[]object.Encoding{hash.Encoding(), set.Encoding(), zset.Encoding(), list.Encoding()})
	list.PopBack()
	assert.Equal(t, object.EncodingListpack, list.Encoding())
}

func TestEncoding_FullListpackAcceptsUpdates(t *testing.T) {
	hash := object.NewHash(&object.Thresholds{HashEntries: 2, HashValue: 4})
	require.NoError(t, getError(hash.SetEach("a", "1", "b", "2", "a", "9999")))
	require.NoError(t, getError(hash.SetIfAbsent("b", "too long")))
	assert.Equal(t, object.EncodingListpack, hash.Encoding())
	assert.Equal(t, []string{"9999", "2"}, hash.Values())

	require.NoError(t, getError(hash.IncrBy("a", 1)))
	assert.Equal(t, object.EncodingHashtable, hash.Encoding())
}

func TestHashExpire_OrdersAListpackByDeadline(t *testing.T) {
	now, hash := time.Unix(1e9, 0), object.NewHash(&object.Thresholds{HashEntries: 4})
	expire := func(ttl time.Duration, fields ...string) {
		require.NoError(t, getError(hash.Expire(now, object.After(ttl), object.Always, fields...)))
	}
	require.NoError(t, getError(hash.SetEach("a", "1", "b", "2", "c", "3", "d", "4")))
	hash.Persist("a")
	require.NoError(t, getError(hash.SetEx(now, object.KeepTTL(), object.Always, "a", "1")))
	assert.Equal(t, object.EncodingListpack, hash.Encoding())

	expire(time.Second, "missing")
	assert.Equal(t, object.EncodingListpackEx, hash.Encoding())
	expire(time.Hour, "b")
	expire(time.Minute, "c", "d")
	assert.Equal(t, []string{"d", "c", "b", "a"}, hash.Fields())
	hash.Persist("d")
	assert.Equal(t, []string{"c", "b", "a", "d"}, hash.Fields())

	addElement(t, hash, "e")
	assert.Equal(t, object.EncodingHashtable, hash.Encoding())
	assert.Equal(t, now.Add(time.Minute), objectOps.EarliestDeadline(hash).Time())
	assert.Equal(t, 2, hash.Purge(now.Add(time.Hour)))
	assert.ElementsMatch(t, []string{"a", "d", "e"}, hash.Fields())
	assert.NoError(t, hash.Validate())
}
