package object_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/minium/minium/object"
)

func TestHash_MethodsThatTakeTheTimeMissAnExpiredField(t *testing.T) {
	start, inAnHour := time.UnixMilli(1000), object.After(time.Hour)
	deadline := start.Add(time.Second)
	for _, thresholds := range []object.Thresholds{{}, object.NeverCompact} {
		newHash := func() *object.Hash {
			hash := object.NewHash(&thresholds)
			require.NoError(t, getError(hash.SetEx(start, object.At(deadline), object.Always, "f", "old")))
			return hash
		}
		_, hasTTL := newHash().TTL(deadline, "f")
		assert.False(t, hasTTL)

		for _, expiry := range []object.Expiry{inAnHour, object.Never(), object.KeepTTL()} {
			hash := newHash()
			values, err := hash.GetEx(deadline, expiry, "f")
			require.NoError(t, err)
			assert.Equal(t, []object.Optional[string]{{}}, values)
			assert.Zero(t, hash.Len())
		}

		outcomes, err := newHash().Expire(deadline, inAnHour, object.Always, "f")
		require.NoError(t, err)
		assert.Equal(t, []object.FieldOutcome{object.FieldMissing}, outcomes)

		for when, expected := range map[object.When]bool{object.IfAbsent: true, object.IfPresent: false, object.Always: true} {
			hash := newHash()
			stored, err := hash.SetEx(deadline, object.KeepTTL(), when, "f", "new")
			require.NoError(t, err)
			assert.Equal(t, expected, stored)
			assert.Equal(t, []object.Optional[time.Time]{{OK: expected}}, hash.Deadlines("f"))
		}
	}
}

func TestHash_RefusesNoFieldAndANonPositiveTTL(t *testing.T) {
	now, inAnHour, hash := time.UnixMilli(1000), object.After(time.Hour), object.NewHash(nil)
	require.NoError(t, getError(hash.Set("f", "old")))
	require.ErrorIs(t, getError(hash.Expire(now, inAnHour, object.Always)), object.ErrArgument)
	require.ErrorIs(t, getError(hash.GetEx(now, inAnHour)), object.ErrArgument)
	require.ErrorIs(t, getError(hash.SetEx(now, inAnHour, object.Always)), object.ErrArgument)
	for _, ttl := range []time.Duration{0, -time.Second} {
		require.ErrorIs(t, getError(hash.SetEx(now, object.After(ttl), object.Always, "f", "new")), object.ErrExpiry)
		require.ErrorIs(t, getError(hash.GetEx(now, object.After(ttl), "f")), object.ErrExpiry)
	}
	assert.Equal(t, map[string]string{"f": "old"}, hash.GetAll())
}
