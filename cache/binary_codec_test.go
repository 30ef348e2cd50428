package cache_test

import (
	"encoding/binary"
	"encoding/json"
	"math"
	"math/big"
	"math/rand/v2"
	"net/netip"
	"net/url"
	"runtime"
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

// storeAndRead returns the entry of value, and what a hit decodes from it.
func storeAndRead[V any](t *testing.T, codec cache.Codec[V], value V) (entry string, decoded V) {
	t.Helper()
	db := newDB(t, keyspace.Options{})
	c := newKeyed(t, db, cache.Options[V]{Codec: codec})
	require.NoError(t, c.Set("k", value))
	entry, _, err := db.Str("k").Get()
	require.NoError(t, err)
	return entry, mustGet(t, c, "k")
}

func assertCodecRoundTrip[V any](t *testing.T, codec cache.Codec[V], values ...V) {
	t.Helper()
	for _, value := range values {
		_, decoded := storeAndRead(t, codec, value)
		assert.Equal(t, value, decoded)
	}
}

func assertCBORRoundTrip[V any](t *testing.T, values ...V) {
	t.Helper()
	assertEntryRoundTrip(t, cache.CBOR[V]{}, values...)
}

func isDecodable[V any](t *testing.T, codec cache.Codec[V], entry string) bool {
	db := newDB(t, keyspace.Options{})
	require.NoError(t, db.Str("k").Set(entry))
	return isCached(t, newKeyed(t, db, cache.Options[V]{Codec: codec}), "k")
}

func isDecodableAsCBOR[V any](t *testing.T, entry string) bool {
	require.NoError(t, cache.CheckCodec[V](cache.CBOR[V]{}))
	_, found, _ := cache.DecodeEntry[V](cache.CBOR[V]{}, entry)
	return found
}

type listNode struct {
	Next     *listNode
	Children map[string][]*listNode
}

func TestCBOR_ReturnsAnEqualValue(t *testing.T) {
	assertCodecRoundTrip(t, cache.CBOR[string]{}, "", "\xff\xfe", "\xff\x00mcm")
	assertCodecRoundTrip(t, cache.CBOR[[]byte]{}, nil, []byte{}, []byte{0xff})
	assertCodecRoundTrip(t, cache.CBOR[json.RawMessage]{}, nil, json.RawMessage("{ }"))
	assertCBORRoundTrip[uint64](t, 0, math.MaxUint64)
	assertCBORRoundTrip(t, math.Inf(-1), math.SmallestNonzeroFloat64)
	assertCBORRoundTrip(t, make([]int16, 200_000))
	assertCBORRoundTrip(t, map[point]float32{{1, 2}: 0.1})
	assertCBORRoundTrip(t, map[netip.Addr]*url.URL{netip.MustParseAddr("192.0.2.1"): {Scheme: "https", Host: "example.com"}})
	assertCBORRoundTrip(t, nil, &listNode{Next: &listNode{Children: map[string][]*listNode{"a": {nil, {}}}}})
	assertCodecRoundTrip(t, cache.CBOR[article]{}, article{}, article{Tags: []string{"\xff"}, Audit: &Audit{}}, article{Tags: []string{}})
	type tagged struct {
		ID   int    `cbor:"1,keyasint"`
		Hash string `cbor:"2,keyasint" json:"-"`
	}
	assertCBORRoundTrip(t, tagged{1, "a"})

	type payment struct {
		Time   time.Time
		Amount *big.Int
		Rate   float64
	}
	expected := payment{time.Unix(1e9, 1).In(time.FixedZone("", 3600)), new(big.Int).Lsh(big.NewInt(1), 100), math.NaN()}
	actual := encodeAndDecode(t, cache.CBOR[payment]{}, expected)
	assert.Equal(t, expected.Time.Format(time.RFC3339Nano), actual.Time.Format(time.RFC3339Nano))
	assert.Zero(t, expected.Amount.Cmp(actual.Amount))
	assert.True(t, math.IsNaN(actual.Rate))
}

func TestCBOR_RoundTripsRandomValues(t *testing.T) {
	type leaf struct {
		Text   string
		Number float32
		List   []int8 `json:",omitempty"`
		Table  map[int16][]byte
	}
	codec := cache.Compressed[[2]*leaf]{Codec: cache.CBOR[[2]*leaf]{}, MinBytes: 1}
	rapid.Check(t, func(t *rapid.T) {
		expected := rapid.Make[[2]*leaf]().Draw(t, "value")
		require.Equal(t, expected, encodeAndDecode(t, codec, expected))
	})
}

func assertCBORTypeRefused[V any](t *testing.T, expected string) {
	t.Helper()
	for _, codec := range []cache.Codec[V]{cache.CBOR[V]{}, &cache.CBOR[V]{}, cache.Compressed[V]{Codec: cache.CBOR[V]{}}} {
		err := cache.CheckCodec(codec)
		assert.ErrorIs(t, err, object.ErrArgument)
		assert.ErrorContains(t, err, expected)
	}
}

func TestCBOR_RefusesATypeThatItChanges(t *testing.T) {
	assertCBORTypeRefused[pairKey](t, "the CBOR codec") // its MarshalText has no inverse
	assertCBORTypeRefused[struct{ *identifier }](t, "value.identifier is unexported")
	assertCBORTypeRefused[map[string]any](t, "value[key] is an interface")
	assertCBORTypeRefused[map[any]int](t, "a key of value is an interface")
	assertCBORTypeRefused[struct {
		Hash string `cbor:"-"`
	}](t, `value.Hash is tagged cbor:"-"`)
}

func assertCBORValueRefused[V any](t *testing.T, value V, expected string) {
	t.Helper()
	assertValueRefused(t, cache.CBOR[V]{}, value, expected)
}

func TestCBOR_RefusesAValueThatItChanges(t *testing.T) {
	type event struct {
		time.Time
		Name string
	}
	assertCBORValueRefused(t, lowercased{"A"}, "value.text changes")
	assertCBORValueRefused(t, event{time.Unix(1, 0), "launch"}, "value.Name changes")
	assertCBORValueRefused(t, struct{ List *[]int }{new([]int)}, "value.List changes")
	cycle := &listNode{}
	cycle.Children = map[string][]*listNode{"a": {cycle, cycle}}
	assertCBORValueRefused(t, cycle, "has a cycle")
}

func TestCBOR_DecodesNoEntryOfAnotherTypeOrCodec(t *testing.T) {
	type renamedType point
	entry, _ := storeAndRead(t, cache.CBOR[point]{}, point{1, 2})
	assert.True(t, isDecodableAsCBOR[renamedType](t, entry))
	assert.False(t, isDecodableAsCBOR[struct{ X byte }](t, entry))
	assert.False(t, isDecodableAsCBOR[struct{ X, Y, Z byte }](t, entry))
	assert.False(t, isDecodableAsCBOR[struct{ X, Z byte }](t, entry))
	assert.False(t, isDecodableAsCBOR[struct{ X, Y float64 }](t, entry))
	assert.False(t, isDecodable(t, cache.String{}, entry))
	assert.False(t, isDecodable(t, cache.CBOR[string]{}, "aa")) // the CBOR of "a"
	for length := range len(entry) {
		assert.False(t, isDecodable(t, cache.CBOR[point]{}, entry[:length]))
	}
}

func TestCompressed_ReturnsAnEqualValue(t *testing.T) {
	text := strings.Repeat("compressible ", 10_000)
	assertCodecRoundTrip(t, cache.Compressed[string]{}, "", text, "\xff\x00mcz", "\xff\x00mcb", "\xff\x00mcm", "\xff\x00mcv\xff\x00mcz", "\xff\x00mcz"+text)
	assertCodecRoundTrip(t, cache.Compressed[string]{Codec: overwritingCodec{}}, "short", text)
	assertCodecRoundTrip(t, cache.Compressed[[]byte]{}, nil, []byte{}, []byte(text))
	assertCodecRoundTrip(t, cache.Compressed[[]byte]{Codec: aliasingCodec{}}, []byte("short"), []byte(text))
	assertCodecRoundTrip(t, cache.Compressed[article]{}, article{}, article{Tags: []string{text}})
}

func TestCompressed_StoresAValueUnchangedUnlessItShrinksWithinBounds(t *testing.T) {
	codec, noise := cache.Compressed[string]{MaxBytes: 4000}, make([]byte, 4000)
	_, err := rand.NewChaCha8([32]byte{}).Read(noise)
	require.NoError(t, err)
	for _, value := range []string{strings.Repeat("v", 255), strings.Repeat("v", 4001), string(noise)} {
		entry, _ := storeAndRead(t, codec, value)
		assert.Equal(t, value, entry)
	}
	entry, _ := storeAndRead(t, codec, strings.Repeat("v", 4000))
	assert.Less(t, len(entry), 40)
	assert.False(t, isDecodable(t, cache.String{}, entry))
	assert.False(t, isDecodable(t, codec, entry[:len(entry)-1]))

	escaped, _ := storeAndRead(t, cache.String{}, entry)
	assert.False(t, isDecodable(t, codec, escaped), "that value only resembles a compressed one")
	_, err = codec.Append(nil, entry+string(noise))
	assert.ErrorContains(t, err, "Compressed.MaxBytes=4000")
}

func TestCompressed_RefusesABombWithoutAllocating(t *testing.T) {
	valid, _ := storeAndRead(t, cache.Compressed[string]{MaxBytes: 32 << 20}, strings.Repeat("v", cache.DefaultMaxCompressedBytes+1))
	for _, bomb := range [][]byte{[]byte(valid), binary.AppendUvarint([]byte("\xff\x00mcz"), 1<<30)} {
		var before, after runtime.MemStats
		runtime.ReadMemStats(&before)
		_, err := cache.Compressed[string]{}.Decode(bomb)
		runtime.ReadMemStats(&after)
		assert.ErrorContains(t, err, "Compressed.MaxBytes=16777216")
		assert.Less(t, after.TotalAlloc-before.TotalAlloc, uint64(1<<20))
		assert.False(t, isDecodable(t, cache.Compressed[string]{}, string(bomb)))
	}
}

func TestCompressed_IsRefusedBesideAnotherInnerCodec(t *testing.T) {
	db := newDB(t, keyspace.Options{})
	first := newKeyed(t, db, cache.Options[string]{Codec: cache.Compressed[string]{}})
	_, err := cache.NewKeyed(db, cache.Options[string]{Codec: cache.Compressed[string]{Codec: cache.JSON[string]{}}})
	assert.ErrorContains(t, err, "compressed codec cache.String")
	runtime.KeepAlive(first)
}

func TestNew_RefusesANilCompressedCodec(t *testing.T) {
	_, err := cache.NewKeyed(newDB(t, keyspace.Options{}), cache.KeyedOptions[int, string]{Codec: (*cache.Compressed[string])(nil)})
	require.ErrorIs(t, err, object.ErrArgument)
}
