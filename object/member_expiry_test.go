package object_test

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"math/rand/v2"
	"os"
	"slices"
	"strconv"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/minium/minium/internal/heaptest"
	"github.com/minium/minium/internal/testenv"
	"github.com/minium/minium/object"
)

// A memberCollection is a Set or a ZSet.
type memberCollection interface {
	object.Value
	Has(member string) bool
	Remove(members ...string) int
	Purge(now time.Time) int
	Deadlines(members ...string) []object.Optional[time.Time]
	TTL(now time.Time, member string) (time.Duration, bool)
	Expire(now time.Time, expiry object.Expiry, when object.When, members ...string) ([]object.FieldOutcome, error)
	Persist(members ...string) []object.FieldOutcome
}

var memberTypes = []object.Type{object.TypeSet, object.TypeZSet}

// addEx scores a member of a ZSet by its length.
func addEx(c memberCollection, now time.Time, expiry object.Expiry, when object.When, members ...string) (bool, error) {
	if set, isSet := c.(*object.Set); isSet {
		return set.AddEx(now, expiry, when, members...)
	}
	entries := make([]object.Scored, len(members))
	for i, member := range members {
		entries[i] = object.Scored{Member: member, Score: float64(len(member))}
	}
	return c.(*object.ZSet).AddEx(now, expiry, when, entries...)
}

func forEachMemberEncoding(t *testing.T, test func(t *testing.T, newCollection func() memberCollection)) {
	for _, valueType := range memberTypes {
		for name, factory := range marshalFactories {
			t.Run(fmt.Sprint(valueType, " ", name), func(t *testing.T) {
				test(t, func() memberCollection { return factory.New(valueType).(memberCollection) })
			})
		}
	}
}

func TestExpire_TreatsAnExpiredMemberAsMissing(t *testing.T) {
	forEachMemberEncoding(t, func(t *testing.T, newCollection func() memberCollection) {
		deadline := fixtureTime.Add(time.Second)
		newExpired := func() memberCollection {
			c := newCollection()
			require.NoError(t, getError(addEx(c, fixtureTime, object.At(deadline), object.Always, "m")))
			return c
		}
		ttl, _ := newExpired().TTL(fixtureTime, "m")
		assert.Equal(t, time.Second, ttl)
		_, hasTTL := newExpired().TTL(deadline, "m")
		assert.False(t, hasTTL)

		outcomes, err := newExpired().Expire(deadline, object.After(time.Hour), object.Always, "m")
		require.NoError(t, err)
		assert.Equal(t, []object.FieldOutcome{object.FieldMissing}, outcomes)

		for when, expected := range map[object.When]bool{object.IfAbsent: true, object.IfPresent: false, object.Always: true} {
			c := newExpired()
			changed, err := addEx(c, deadline, object.KeepTTL(), when, "m")
			require.NoError(t, err)
			assert.Equal(t, expected, changed)
			assert.Equal(t, []object.Optional[time.Time]{{OK: expected}}, c.Deadlines("m"))
		}
	})
}

func TestAddEx_RefusesInvalidArgumentsAndChangesNothing(t *testing.T) {
	forEachMemberEncoding(t, func(t *testing.T, newCollection func() memberCollection) {
		c, inAnHour := newCollection(), object.After(time.Hour)
		require.ErrorContains(t, getError(addEx(c, fixtureTime, inAnHour, object.Always)), "members must not be empty")
		require.ErrorContains(t, getError(c.Expire(fixtureTime, inAnHour, object.Always)), "members must not be empty")
		require.ErrorIs(t, getError(addEx(c, fixtureTime, inAnHour, object.IfGreater, "m")), object.ErrArgument)
		for _, expiry := range []object.Expiry{object.After(0), object.After(-time.Second), object.At((object.MaxFieldDeadline + 1).Time())} {
			require.ErrorIs(t, getError(addEx(c, fixtureTime, expiry, object.Always, "m")), object.ErrExpiry)
		}
		assert.Zero(t, c.Len())
	})
}

// With few distinct deadlines, many members of a large Set share an expiry mark.
func TestPurge_AgreesWithAMapUnderChurn(t *testing.T) {
	testenv.SkipUnderRace(t)
	formats := []string{"member:%d", "member:%d", "%d", "123e4567-e89b-12d3-a456-%012d"}
	forEachMemberEncoding(t, func(t *testing.T, newCollection func() memberCollection) {
		for _, size := range []int{20, testenv.Choose(500, 1500)} {
			random, now := rand.New(rand.NewPCG(1, uint64(size))), fixtureTime
			c, expected := newCollection(), map[string]time.Time{}
			for step := range 40 * size {
				member := fmt.Sprintf(formats[random.IntN(len(formats))], random.IntN(size))
				switch random.IntN(8) {
				case 0:
					c.Remove(member)
					delete(expected, member)
				case 1:
					if c.Persist(member)[0] != object.FieldMissing {
						expected[member] = time.Time{}
					}
				default:
					expected[member] = now.Add(time.Duration(1+random.IntN(3)) * time.Millisecond)
					require.NoError(t, getError(addEx(c, now, object.At(expected[member]), object.Always, member)))
				}
				if (step+1)%(4*size) != 0 {
					continue
				}
				require.NoError(t, c.Validate())
				now, c = now.Add(time.Millisecond), object.Clone(c)
				before := len(expected)
				maps.DeleteFunc(expected, func(_ string, deadline time.Time) bool { return deadline.Equal(now) })
				require.Equal(t, before-len(expected), c.Purge(now))
				require.Equal(t, len(expected), c.Len())
				for member, deadline := range expected {
					require.Equal(t, object.Some(deadline), c.Deadlines(member)[0], member)
				}
			}
			require.NoError(t, c.Validate())
		}
	})
}

func TestSetAll_YieldsEachMemberOnceWhileDeadlinesChange(t *testing.T) {
	members := heaptest.Members(5000)
	for i := range 1000 {
		members[i] = strconv.Itoa(i)
	}
	set, random := object.NewSet(nil), rand.New(rand.NewPCG(1, 2))
	require.NoError(t, getError(set.Add(members...)))
	var seen []string
	for member := range set.All() {
		seen = append(seen, member)
		require.NoError(t, getError(set.Expire(fixtureTime, object.After(time.Hour), object.Always, member, members[random.IntN(len(members))])))
		set.Persist(members[random.IntN(len(members))])
	}
	assert.Equal(t, slices.Sorted(slices.Values(members)), slices.Sorted(slices.Values(seen)))
}

func TestZSetAddAll_KeepsDeadlinesWhenItConverts(t *testing.T) {
	z := object.NewZSet(nil)
	require.NoError(t, getError(addEx(z, fixtureTime, object.After(time.Hour), object.Always, "7")))
	require.NoError(t, z.AddAll(func(yield func(string, float64) bool) {
		for i := 0; i < 300 && yield(strconv.Itoa(i), float64(i)); {
			i++
		}
	}))
	assert.Equal(t, object.EncodingSkiplist, z.Encoding())
	assert.Equal(t, object.Some(fixtureTime.Add(time.Hour)), z.Deadlines("7")[0])
}

func TestPersist_ReleasesTheMemoryOfDeadlines(t *testing.T) {
	members := heaptest.Members(20_000)
	for _, valueType := range memberTypes {
		c := marshalFactories["default"].New(valueType).(memberCollection)
		require.NoError(t, getError(addEx(c, fixtureTime, object.Never(), object.Always, members...)))
		plain := c.Memory()
		require.NoError(t, getError(c.Expire(fixtureTime, object.After(time.Hour), object.Always, members...)))
		assert.Equal(t, plain.Payload, c.Memory().Payload)
		c.Persist(members...)
		assert.Less(t, c.Memory().Bytes, plain.Bytes*5/4, valueType)
	}
}

func TestSetMemory_WithDeadlinesIsWithinItsTarget(t *testing.T) {
	testenv.SkipUnderRace(t)
	const maxBytesPerMember = 28
	memberCount := 1_000_000
	if !testenv.IsFull() {
		memberCount /= 16 // the same point in the table's cycle of growth
	}
	members := heaptest.Members(memberCount)
	for name, addsFirst := range map[string]bool{"AddEx": false, "Add, then Expire": true} {
		set, heapBytes := heaptest.Measure(func() *object.Set {
			set, _ := newSeededSet(0)
			random := rand.New(rand.NewPCG(1, 2))
			var err error
			if addsFirst {
				_, err = set.Add(members...)
			}
			for _, member := range members {
				ttl := time.Millisecond + time.Duration(random.Int64N(int64(30*24*time.Hour)))
				err = errors.Join(err, getError(set.AddEx(fixtureTime, object.After(ttl), object.Always, member)))
			}
			require.NoError(t, err)
			return set
		})
		t.Logf("%s: %.1f bytes for each member", name, float64(heapBytes)/float64(memberCount))
		assert.LessOrEqual(t, heapBytes, int64(maxBytesPerMember*memberCount), name)
		assert.InEpsilon(t, heapBytes, set.Memory().Bytes, 0.03, name)
	}
}

func TestZSetMemory_CountsDeadlines(t *testing.T) {
	testenv.SkipUnderRace(t)
	members := heaptest.Members(50_000)
	z, heapBytes := heaptest.Measure(func() *object.ZSet {
		z := object.NewZSet(nil)
		for i, member := range members {
			entry := object.Scored{Member: member, Score: float64(i % 1000)}
			require.NoError(t, getError(z.AddEx(fixtureTime, object.After(time.Duration(i+1)*time.Second), object.Always, entry)))
		}
		return z
	})
	t.Logf("%.1f bytes for each member", float64(heapBytes)/float64(len(members)))
	assert.InEpsilon(t, heapBytes, z.Memory().Bytes, 0.03)
}

// newTimedFixtureValue returns the value that testdata stores with deadlines. It must not change.
func newTimedFixtureValue(tb testing.TB, factory *object.Factory, valueType object.Type) memberCollection {
	c := newValueOfTexts(tb, factory, valueType, fixtureTexts).(memberCollection)
	require.NoError(tb, errors.Join(
		getError(c.Expire(fixtureTime, object.After(time.Minute), object.Always, "a", "7", "\xff\x00")),
		getError(c.Expire(fixtureTime, object.At(object.MaxFieldDeadline.Time()), object.Always, ""))))
	return c
}

func readTimedFixture(tb testing.TB, valueType object.Type) []byte {
	data, err := os.ReadFile(fmt.Sprintf("testdata/binary-v1/%v-deadlines.bin", valueType))
	require.NoError(tb, err)
	return data
}

func TestUnmarshalBinary_ReadsMemberDeadlines(t *testing.T) {
	for _, valueType := range memberTypes {
		assert.Equal(t, readTimedFixture(t, valueType), marshalBinary(t, newTimedFixtureValue(t, nil, valueType)), "the format of %v changed", valueType)
		for name, factory := range marshalFactories {
			expected := newTimedFixtureValue(t, factory, valueType)
			for _, data := range [][]byte{readTimedFixture(t, valueType), marshalBinary(t, expected)} {
				decoded := factory.New(valueType)
				require.NoError(t, decoded.UnmarshalBinary(data))
				clear(data) // the value must not alias its input
				assert.Equal(t, dumpState(t, expected), dumpState(t, decoded), "%v, %s", valueType, name)
				assert.Equal(t, expected.Encoding(), decoded.Encoding(), "%v, %s", valueType, name)
			}
		}
	}
}

func TestUnmarshalBinary_ValidatesMemberDeadlines(t *testing.T) {
	for deadlines, expected := range map[string]string{
		"\x00":                                  "trailing bytes list no deadline",
		"\x01\x01a\x00":                         `deadline 0 of member "a"`,
		"\x01\x01a\x80\x80\x80\x80\x80\x80\x10": "deadline 70368744177664",
		"\x01\x01b\x05":                         `missing member "b"`,
		"\x02\x01a\x05\x01a\x05":                `duplicate deadline of member "a"`,
		"\x02\x01a\x05":                         "varint is truncated",
		"\x01\x01a\x05\x00":                     "1 trailing bytes",
	} {
		err := new(object.Set).UnmarshalBinary(appendChecksum([]byte("\x01e\x01\x01a" + deadlines)))
		require.ErrorIs(t, err, object.ErrCorrupt, expected)
		require.ErrorContains(t, err, expected)
	}
	random := rand.New(rand.NewPCG(1, 2))
	for _, valueType := range memberTypes {
		fixture := readTimedFixture(t, valueType)
		for range 2 * len(fixture) {
			data := slices.Clone(fixture[:len(fixture)-4])
			data[random.IntN(len(data))] = byte(random.IntN(256) >> random.IntN(8))
			checkUnmarshal(t, valueType, appendChecksum(data), object.Value.UnmarshalBinary)
		}
	}
}

func TestMarshalJSON_RefusesToLoseMemberDeadlines(t *testing.T) {
	forEachMemberEncoding(t, func(t *testing.T, newCollection func() memberCollection) {
		c := newCollection()
		require.NoError(t, getError(addEx(c, fixtureTime, object.After(time.Hour), object.Always, "m")))
		require.ErrorIs(t, getError(json.Marshal(c)), object.ErrLossyJSON)
		c.Persist("m")
		require.NoError(t, getError(json.Marshal(c)))
	})
}
