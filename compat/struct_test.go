package compat_test

import (
	"encoding/json"
	"math"
	"net"
	"net/netip"
	"testing"
	"time"

	"github.com/redis/go-redis/v9"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// A binaryTags is stored as go-redis's manual recommends.
type binaryTags []string

func (t binaryTags) MarshalBinary() ([]byte, error) { return json.Marshal([]string(t)) }
func (t *binaryTags) UnmarshalBinary(data []byte) error {
	return json.Unmarshal(data, (*[]string)(t))
}

// A scannedPoint implements [redis.Scanner].
type scannedPoint struct{ X, Y int }

func (p scannedPoint) MarshalBinary() ([]byte, error) { return json.Marshal(p) }
func (p *scannedPoint) ScanRedis(text string) error   { return json.Unmarshal([]byte(text), p) }

// A sharedRecord has every type that go-redis can both write and read.
type sharedRecord struct {
	String   string        `redis:"string"`
	Bytes    []byte        `redis:"bytes"`
	Bool     bool          `redis:"bool"`
	Int      int           `redis:"int"`
	Int8     int8          `redis:"int8"`
	Int16    int16         `redis:"int16"`
	Int32    int32         `redis:"int32"`
	Int64    int64         `redis:"int64"`
	Uint     uint          `redis:"uint"`
	Uint8    uint8         `redis:"uint8"`
	Uint16   uint16        `redis:"uint16"`
	Uint32   uint32        `redis:"uint32"`
	Uint64   uint64        `redis:"uint64"`
	Float32  float32       `redis:"float32"`
	Float64  float64       `redis:"float64"`
	Time     time.Time     `redis:"time"`
	Duration time.Duration `redis:"duration"`
	IP       net.IP        `redis:"ip"`
	Tags     binaryTags    `redis:"tags"`
	Point    scannedPoint  `redis:"point"`

	StringPointer *string    `redis:"string_pointer"`
	BoolPointer   *bool      `redis:"bool_pointer"`
	FloatPointer  *float64   `redis:"float_pointer"`
	TimePointer   *time.Time `redis:"time_pointer"`

	OptionalFloat   float64      `redis:"optional_float,omitempty"`
	OptionalBytes   []byte       `redis:"optional_bytes,omitempty"`
	OptionalTime    time.Time    `redis:"optional_time,omitempty"`
	OptionalPointer *int         `redis:"optional_pointer,other,omitempty"`
	OptionalPoint   scannedPoint `redis:"optional_point,omitempty"`

	Ignored  string `redis:"-"`
	Untagged string
}

func TestSetStruct_WritesAndReadsAsGoRedisDoes(t *testing.T) {
	instant := time.Date(2026, 1, 2, 3, 4, 5, 600, time.FixedZone("", 5*3600+1800))
	for name, record := range map[string]sharedRecord{
		"zero": {},
		"lowest": {
			Int: math.MinInt, Int8: math.MinInt8, Int16: math.MinInt16, Int32: math.MinInt32, Int64: math.MinInt64,
			Float32: math.SmallestNonzeroFloat32, Float64: math.Inf(-1), Duration: math.MinInt64, IP: net.IP{192, 0, 2, 1},
			OptionalFloat: math.Copysign(0, -1), OptionalBytes: []byte{}, OptionalPointer: new(0),
		},
		"highest": {
			String: "é\x00\r\n", Bytes: []byte{255, 0}, Bool: true, Int: math.MaxInt, Int64: math.MaxInt64,
			Uint: math.MaxUint, Uint8: math.MaxUint8, Uint16: math.MaxUint16, Uint32: math.MaxUint32, Uint64: math.MaxUint64,
			Float32: 0.1, Float64: math.MaxFloat64, Time: instant, Duration: time.Hour, IP: net.ParseIP("2001:db8::1"),
			Tags: binaryTags{"a", "b"}, Point: scannedPoint{1, 2},
			StringPointer: new("text"), BoolPointer: new(true), FloatPointer: new(1e-7), TimePointer: &instant,
			OptionalFloat: 1, OptionalBytes: []byte{0}, OptionalTime: instant.UTC(), Ignored: "x", Untagged: "y",
		},
	} {
		t.Run(name, func(t *testing.T) {
			ctx, server := t.Context(), newEmbeddedServer(t)
			client := server.newGoRedisClient(t, redis.Options{})
			require.NoError(t, client.HSet(ctx, "go-redis", record).Err())
			require.NoError(t, server.db.Hash("minium").SetStruct(record))
			require.Equal(t, client.HGetAll(ctx, "go-redis").Val(), client.HGetAll(ctx, "minium").Val())

			var expected, actual sharedRecord
			require.NoError(t, client.HGetAll(ctx, "minium").Scan(&expected))
			_, err := server.db.Hash("go-redis").GetStruct(&actual)
			require.NoError(t, err)
			assert.Equal(t, expected, actual)
		})
	}
}

// go-redis writes such a type as binary and reads it as text, so it cannot read its own.
func TestSetStruct_ExchangesATypeWithBothMarshalers(t *testing.T) {
	type host struct {
		Address netip.Addr `redis:"address"`
	}
	ctx, server, expected := t.Context(), newEmbeddedServer(t), host{netip.MustParseAddr("192.0.2.1")}
	client := server.newGoRedisClient(t, redis.Options{})
	require.NoError(t, client.HSet(ctx, "go-redis", expected).Err())
	require.NoError(t, server.db.Hash("minium").SetStruct(expected))

	var scanned, decoded host
	require.NoError(t, client.HGetAll(ctx, "minium").Scan(&scanned))
	_, err := server.db.Hash("go-redis").GetStruct(&decoded)
	require.NoError(t, err)
	assert.Equal(t, []host{expected, expected}, []host{scanned, decoded})
}
