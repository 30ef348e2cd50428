package keyspace_test

import (
	"errors"
	"fmt"
	"log/slog"
	"math"
	"net"
	"net/netip"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/minium/minium/keyspace"
	"github.com/minium/minium/object"
)

type auditFields struct {
	Created time.Time `redis:"created"`
}

type userRole string

type userRecord struct {
	auditFields
	Name     string        `redis:"name"`
	Role     userRole      `redis:"role"`
	Age      int8          `redis:"age"`
	Visits   uint64        `redis:"visits"`
	Rating   float32       `redis:"rating"`
	Admin    bool          `redis:"admin"`
	Avatar   []byte        `redis:"avatar"`
	Timeout  time.Duration `redis:"timeout"`
	Level    slog.Level    `redis:"level"`
	Address  netip.Addr    `redis:"address"`
	Gateway  net.IP        `redis:"gateway"`
	Manager  *int64        `redis:"manager,omitempty"`
	Ignored  string        `redis:"-"`
	Untagged chan int
}

func newUserRecord() userRecord {
	return userRecord{
		auditFields: auditFields{time.Date(2026, 1, 2, 3, 4, 5, 6, time.UTC)},
		Name:        "Ann", Role: "editor", Age: -128, Visits: math.MaxUint64, Rating: 0.1, Admin: true,
		Avatar: []byte{0, 255}, Timeout: time.Second, Level: slog.LevelWarn,
		Address: netip.MustParseAddr("192.0.2.1"), Gateway: net.IP{192, 0, 2, 7}, Manager: new(int64(9)),
	}
}

func requireStruct[T any](t *testing.T, hash keyspace.Hash, expected T) {
	var actual T
	found, err := hash.GetStruct(&actual)
	require.NoError(t, err)
	require.True(t, found)
	require.Equal(t, expected, actual)
}

func TestSetStruct_RoundTripsInEveryEncoding(t *testing.T) {
	hash, user := openDB(t, keyspace.Options{}).Hash("user"), newUserRecord()
	require.NoError(t, hash.SetStruct(user))
	fields, err := hash.GetAll()
	require.NoError(t, err)
	assert.Equal(t, map[string]string{
		"created": "2026-01-02T03:04:05.000000006Z", "name": "Ann", "role": "editor", "age": "-128",
		"visits": "18446744073709551615", "rating": "0.10000000149011612", "admin": "1", "avatar": "\x00\xff",
		"timeout": "1000000000", "level": "WARN", "address": "192.0.2.1", "gateway": "\xc0\x00\x02\x07", "manager": "9",
	}, fields)
	requireStruct(t, hash, user)

	user.Name = strings.Repeat("long", 20_000) // makes a small hash table
	require.NoError(t, hash.SetStruct(&user))
	requireStruct(t, hash, user)
	for i := range 1000 {
		require.NoError(t, getError(hash.Set(strconv.Itoa(i), "other")))
	}
	requireStruct(t, hash, user)
}

func TestSetStruct_AvoidsAmbiguousText(t *testing.T) {
	hash, user := openDB(t, keyspace.Options{}).Hash("user"), newUserRecord()
	user.Gateway, user.Created = net.IP("::11"), user.Created.In(time.FixedZone("LMT", 3208))
	require.NoError(t, hash.SetStruct(user))
	var actual userRecord
	require.NoError(t, getError(hash.GetStruct(&actual)))
	assert.Equal(t, "58.58.49.49", actual.Gateway.String())
	assert.Zero(t, user.Created.Sub(actual.Created))
}

func TestSetStruct_LeavesOmittedFields(t *testing.T) {
	type patch struct {
		Name string `redis:"name,omitempty"`
	}
	db := openDB(t, keyspace.Options{})
	require.NoError(t, db.Hash("user").SetStruct(patch{}))
	assert.False(t, db.Key("user").Exists())

	user := newUserRecord()
	require.NoError(t, db.Hash("user").SetStruct(user))
	require.NoError(t, db.Hash("user").SetStruct(patch{"Bob"}))
	require.NoError(t, db.Hash("user").SetStruct(patch{}))
	user.Name = "Bob"
	requireStruct(t, db.Hash("user"), user)
}

func TestSetStruct_NamesWhatCannotBeStored(t *testing.T) {
	db := openDB(t, keyspace.Options{})
	require.NoError(t, getError(db.Hash("existing").Set("name", "Ann")))
	for expected, argument := range map[string]any{
		"Tags ([]string)": &struct {
			Name string   `redis:"name"`
			Tags []string `redis:"tags,omitempty"`
		}{},
		"Extra (interface {})": &struct {
			Extra any `redis:"extra"`
		}{},
		"Audit (keyspace_test.auditFields)": &struct {
			Audit auditFields `redis:"audit"`
		}{},
		"Indirect (**int)": &struct {
			Indirect **int `redis:"indirect"`
		}{},
		"secret (string) cannot be stored: it is not exported": &struct {
			secret string `redis:"secret"`
		}{},
		`its tag ",omitempty" has no name`: &struct {
			Name string `redis:",omitempty"`
		}{},
		`also has the name "created"`: &struct {
			auditFields
			Born string `redis:"created"`
		}{},
		"embedded pointer":                &struct{ *auditFields }{},
		"has no field with a tag":         &struct{ Name string }{},
		"a nil *keyspace_test.userRecord": (*userRecord)(nil),
		"of type <nil>":                   nil,
		"of type *int":                    new(int),
	} {
		for _, err := range []error{db.Hash("new").SetStruct(argument), getError(db.Hash("existing").GetStruct(argument))} {
			assert.ErrorIs(t, err, object.ErrArgument)
			assert.ErrorContains(t, err, expected)
		}
	}
	assert.ErrorIs(t, getError(db.Hash("existing").GetStruct(userRecord{})), object.ErrArgument)

	user := newUserRecord()
	user.Created = user.Created.AddDate(10_000, 0, 0)
	assert.ErrorContains(t, db.Hash("new").SetStruct(user), "Created (time.Time)")
	assert.False(t, db.Key("new").Exists())
}

func TestGetStruct_SetsOnlyTheFieldsThatTheHashHas(t *testing.T) {
	db, user := openDB(t, keyspace.Options{}), newUserRecord()
	found, err := db.Hash("user").GetStruct(&user)
	require.NoError(t, err)
	assert.False(t, found)

	require.NoError(t, getError(db.Hash("user").SetEach("manager", "1", "unknown", "x", "name", "Bob")))
	oldManager := user.Manager
	require.NoError(t, getError(db.Hash("user").GetStruct(&user)))
	expected := newUserRecord()
	expected.Name, expected.Manager = "Bob", new(int64(1))
	assert.Equal(t, expected, user)
	assert.EqualValues(t, 9, *oldManager)

	require.NoError(t, db.Str("text").Set("v"))
	assert.ErrorIs(t, getError(db.Hash("text").GetStruct(&user)), keyspace.ErrWrongType)
}

func TestGetStruct_ConvertsValuesThatAreStoredAsIntegers(t *testing.T) {
	type record struct {
		Text   string  `redis:"1"`
		Bytes  []byte  `redis:"22222"`
		Float  float32 `redis:"float"`
		Lowest int64   `redis:"lowest"`
		Flag   bool    `redis:"flag"`
		Byte   uint8   `redis:"byte"`
	}
	hash, expected := openDB(t, keyspace.Options{}).Hash("key"), record{"-70000", []byte("7"), 300, math.MinInt64, false, 255}
	require.NoError(t, hash.SetStruct(expected))
	requireStruct(t, hash, expected)
	require.NoError(t, getError(hash.Set("byte", "256")))
	assert.ErrorIs(t, getError(hash.GetStruct(&expected)), strconv.ErrRange)
}

func TestGetStruct_ChangesNothingAfterAnError(t *testing.T) {
	for field, value := range map[string]string{
		"age": "128", "visits": "-1", "rating": "1e39", "admin": "yes", "created": "today", "level": "LOUD",
		"address": "192.0.2", "gateway": "192.0.2", "timeout": "",
	} {
		hash, user := openDB(t, keyspace.Options{}).Hash("user"), newUserRecord()
		require.NoError(t, getError(hash.SetEach("name", "Bob", "manager", "1", field, value)))
		found, err := hash.GetStruct(&user)
		assert.False(t, found)
		assert.ErrorIs(t, err, keyspace.ErrDecode)
		assert.ErrorContains(t, err, fmt.Sprintf(`key "user": cannot decode hash field %q, whose value is %q`, field, value))
		assert.Equal(t, field == "age" || field == "rating", errors.Is(err, strconv.ErrRange))
		assert.Equal(t, newUserRecord(), user)
	}
}

func TestGetStruct_ReturnsValuesThatNeverChange(t *testing.T) {
	hash := openDB(t, keyspace.Options{}).Hash("user")
	var first, second userRecord
	require.NoError(t, hash.SetStruct(newUserRecord()))
	require.NoError(t, getError(hash.GetStruct(&first)))
	require.NoError(t, hash.SetStruct(userRecord{Name: "Bob", Avatar: []byte{1, 2}, Manager: new(int64(1))}))
	require.NoError(t, getError(hash.GetStruct(&second)))
	assert.Equal(t, newUserRecord(), first)
}

// A reentrantField writes to the key from which it is being decoded.
type reentrantField struct{}

var reentrantHash keyspace.Hash

func (*reentrantField) ScanRedis(text string) error {
	return getError(reentrantHash.Set("copy", text))
}

func TestGetStruct_RunsUnmarshalersOutsideTheLock(t *testing.T) {
	reentrantHash = openDB(t, keyspace.Options{}).Hash("key")
	value := strings.Repeat("v", 50_000)
	require.NoError(t, getError(reentrantHash.Set("field", value)))
	var destination struct {
		Field reentrantField `redis:"field"`
	}
	require.NoError(t, getError(reentrantHash.GetStruct(&destination)))
	actual, _, err := reentrantHash.Get("copy")
	require.NoError(t, err)
	assert.Equal(t, value, actual)
}
