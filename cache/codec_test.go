package cache_test

import (
	"encoding/json"
	"math"
	"math/big"
	"net"
	"net/netip"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/minium/minium/cache"
	"github.com/minium/minium/keyspace"
	"github.com/minium/minium/object"
)

type (
	userID     string
	identifier struct{ ID int64 }
	Audit      struct{ Author string }
	article    struct {
		identifier
		*Audit
		Count   int64            `json:"count,string"`
		Tags    []string         `json:"tags,omitempty"`
		Data    []byte           `json:"data,omitempty"`
		Scores  map[int][]uint16 `json:"scores,omitempty"`
		Raw     json.RawMessage
		Replies []article `json:",omitempty"`
		ByName  map[string]*article
	}
)

func assertTypeRefused[V any](t *testing.T, expected string) {
	t.Helper()
	err := cache.CheckCodec[V](nil)
	assert.ErrorIs(t, err, object.ErrArgument)
	assert.ErrorContains(t, err, expected)
	assert.ErrorContains(t, err, "Options.Codec")
	assert.NoError(t, cache.CheckCodec[V](cache.JSON[V]{}))
}

func TestNew_RefusesATypeThatJSONChanges(t *testing.T) {
	type account struct{ balance int } //nolint:unused // only its declaration is tested
	type shadowing struct {
		identifier
		ID int64
	}
	type Recursive struct{ *Recursive }
	assertTypeRefused[account](t, "value.balance is unexported")
	assertTypeRefused[struct{ Accounts map[string][]*account }](t, "value.Accounts[key][i].balance is unexported")
	assertTypeRefused[struct{ account }](t, "value.account.balance is unexported")
	assertTypeRefused[struct{ *identifier }](t, "value.identifier is unexported")
	assertTypeRefused[struct {
		Hash string `json:"-"`
	}](t, `value.Hash is tagged json:"-"`)
	assertTypeRefused[shadowing](t, `value.ID has the same JSON name, "ID", as identifier.ID`)
	assertTypeRefused[Recursive](t, "value.Recursive is embedded recursively")
	assertTypeRefused[any](t, "value is an interface")
	assertTypeRefused[struct{ Extra map[string]any }](t, "value.Extra[key] is an interface")
	assertTypeRefused[struct{ Done chan int }](t, "value.Done has type chan int")
	assertTypeRefused[map[float64]int](t, "value has keys of type float64")

	_, err := cache.New(newDB(t, keyspace.Options{}), newConstantLoader(account{}), cache.Options[account]{})
	assert.ErrorIs(t, err, object.ErrArgument)
	assert.ErrorContains(t, err, "value.balance is unexported")
	newCache(t, newDB(t, keyspace.Options{}), newConstantLoader(account{}), cache.Options[account]{Codec: cache.JSON[account]{}})
}

// encodeAndDecode returns what a cache with codec reads from the entry of value.
func encodeAndDecode[V any](t require.TestingT, codec cache.Codec[V], value V) V {
	entry, err := cache.EncodeEntry(codec, value)
	require.NoError(t, err)
	decoded, found, err := cache.DecodeEntry(codec, entry)
	require.NoError(t, err)
	require.True(t, found)
	return decoded
}

func assertEntryRoundTrip[V any](t *testing.T, codec cache.Codec[V], values ...V) {
	t.Helper()
	for _, value := range values {
		assert.Equal(t, value, encodeAndDecode(t, codec, value))
	}
}

// getThroughCache returns value as the caller of its load gets it, and as a hit does.
func getThroughCache[V any](t *testing.T, value V) []V {
	c := newCache(t, newDB(t, keyspace.Options{}), newConstantLoader(value), cache.Options[V]{})
	results := []V{mustGet(t, c, "k"), mustGet(t, c, "k")}
	require.Equal(t, cache.Stats{Hits: 1, Misses: 1, Loads: 1}, c.Stats())
	return results
}

func assertRoundTrip[V any](t *testing.T, values ...V) {
	t.Helper()
	for _, value := range values {
		assert.Equal(t, []V{value, value}, getThroughCache(t, value))
	}
}

func TestGet_ReturnsAnEqualValueWithTheDefaultCodec(t *testing.T) {
	assertRoundTrip[userID](t, "", "a<b", "\xff\xfe", "\x00mc\xff", "\xff\x00mcm")
	assertRoundTrip(t, nil, []byte{}, []byte{0xff})
	assertRoundTrip(t, nil, json.RawMessage{}, json.RawMessage("null"), json.RawMessage("{\"a\": \"<\"}\n"))
	assertEntryRoundTrip[int64](t, nil, math.MaxInt64, math.MinInt64)
	assertEntryRoundTrip(t, nil, nil, &identifier{7})
	assertEntryRoundTrip(t, nil, map[netip.Addr]struct{}{netip.MustParseAddr("192.0.2.1"): {}})
	assertEntryRoundTrip(t, nil, struct{ IP net.IP }{net.ParseIP("192.0.2.1")})
	assertRoundTrip(t, article{}, article{
		identifier: identifier{1}, Audit: &Audit{"Ann"}, Count: 2, Tags: []string{}, Data: []byte{},
		Scores: map[int][]uint16{}, Raw: json.RawMessage(`{"a": 1}`), ByName: map[string]*article{"<": {Tags: []string{}}, "nil": nil},
	})

	type payment struct {
		Time   time.Time
		Amount *big.Int
	}
	expected := payment{time.Now(), new(big.Int).Lsh(big.NewInt(1), 100)}
	actual := encodeAndDecode(t, nil, expected)
	assert.True(t, expected.Time.Equal(actual.Time))
	assert.Zero(t, expected.Amount.Cmp(actual.Amount))
}

func TestSet_RoundTripsRandomValues(t *testing.T) {
	type leaf struct {
		Text   string            `json:",omitempty"`
		Number float64           `json:",string"`
		List   []int8            `json:",omitempty"`
		Table  map[string][]byte `json:",omitzero"`
	}
	type tree struct {
		Leaves map[uint8]leaf `json:",omitempty"`
		Pair   [2]*leaf
	}
	rapid.Check(t, func(t *rapid.T) {
		expected := rapid.Make[tree]().Draw(t, "value")
		require.Equal(t, expected, encodeAndDecode(t, nil, expected))
	})
}

// assertValueRefused takes a nil codec for the default one.
func assertValueRefused[V any](t *testing.T, codec cache.Codec[V], value V, expected string) {
	t.Helper()
	require.NoError(t, cache.CheckCodec(codec))
	_, err := cache.EncodeEntry(codec, value)
	assert.ErrorContains(t, err, expected)
}

// A lowercased has its own encoding, which is lossy.
type lowercased struct{ text string }

func (l lowercased) MarshalText() ([]byte, error) { return []byte(strings.ToLower(l.text)), nil }

func (l *lowercased) UnmarshalText(data []byte) error {
	l.text = string(data)
	return nil
}

func TestCache_RefusesAValueThatJSONChanges(t *testing.T) {
	// The promoted MarshalJSON of time.Time omits Name.
	type event struct {
		time.Time
		Name string
	}
	db, invalid := newDB(t, keyspace.Options{}), article{Tags: []string{"a", "\xff"}}
	c := newCache(t, db, newConstantLoader(invalid), cache.Options[article]{})
	_, _, err := c.Get(t.Context(), "k")
	assert.ErrorContains(t, err, "value.Tags[1] is not valid UTF-8")
	assert.ErrorContains(t, c.Set("k", invalid), "value.Tags[1] is not valid UTF-8")
	assert.Zero(t, db.Len())

	assertValueRefused(t, nil, map[string]userID{"a": "\xff"}, `value["a"] is not valid UTF-8`)
	assertValueRefused(t, nil, map[string]int{"\xff": 1}, "value has a key that is not valid UTF-8")
	assertValueRefused(t, nil, event{time.Unix(1, 0), "launch"}, "value.Name changes")
	assertValueRefused(t, nil, lowercased{"A"}, "value.text changes")
	assertValueRefused(t, nil, struct{ List *[]int }{new([]int)}, "value.List changes")
	assertEntryRoundTrip(t, nil, lowercased{"a"})
}

func TestGet_DecodesJSONOfAnotherWriter(t *testing.T) {
	db := newDB(t, keyspace.Options{})
	require.NoError(t, db.Str("k").Set(`[{ "Y": 2, "X": 1 }]`))
	c := newCache(t, db, newConstantLoader([]point{}), cache.Options[[]point]{})
	assert.Equal(t, []point{{1, 2}}, mustGet(t, c, "k"))
}
