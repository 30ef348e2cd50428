package keyspace_test

import (
	"math/rand/v2"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/minium/minium/internal/testenv"
	"github.com/minium/minium/keyspace"
	"github.com/minium/minium/object"
)

func TestEviction_KeepsProtectedKeys(t *testing.T) {
	testenv.SkipUnderRace(t)
	type entry struct {
		value                              string
		isPinned, isEvictable, hasDeadline bool
	}
	for _, maxBytes := range []int64{keyspace.MinBytes, 5 << 20} {
		random, model, policy := rand.New(rand.NewPCG(1, 2)), map[string]entry{}, keyspace.EvictCached
		var evictedKeys []string
		db := openDB(t, keyspace.Options{MaxBytes: maxBytes, Seed: 1, OnRemove: func(key string, _ keyspace.Reason) { evictedKeys = append(evictedKeys, key) }})
		keys := []string{"", strings.Repeat("k", 70_000)}
		for i := range int(maxBytes >> 11) {
			keys = append(keys, strconv.Itoa(i)+strings.Repeat("k", random.IntN(1<<random.IntN(14))))
		}
		applyEvictions := func() {
			for _, key := range evictedKeys {
				e, ok := model[key]
				require.True(t, ok && !e.isPinned && policy != keyspace.EvictNone &&
					(e.isEvictable || policy == keyspace.EvictAny || policy == keyspace.EvictExpiring && e.hasDeadline), "evicted key %.20q", key)
				delete(model, key)
			}
			evictedKeys = nil
		}
		runSteps := func(*keyspace.Snapshot) error {
			for range 500 {
				key, flag := keys[random.IntN(len(keys))], random.IntN(2) == 0
				e, exists := model[key]
				switch choice := random.IntN(200); {
				case choice == 0:
					policy = keyspace.Evict(random.IntN(4))
					require.NoError(t, db.SetEvict(policy))
				case choice == 1:
					require.NoError(t, db.SetMaxBytes(maxBytes+random.Int64N(maxBytes/4)))
				case choice < 10:
					require.Equal(t, exists, db.Key(key).Delete())
					delete(model, key)
				case choice < 20 && exists:
					e.isPinned = db.Key(key).Pin()
					model[key] = e
				case choice < 40 && exists:
					e.isEvictable = flag
					require.True(t, db.Key(key).SetEvictable(flag))
					model[key] = e
				default:
					options := keyspace.SetOptions{Evictable: random.IntN(2) == 0}
					if flag {
						options.Expiry = object.At(time.UnixMilli(1 << (44 + random.IntN(10))))
					}
					value := strings.Repeat(strconv.Itoa(choice%10), random.IntN(20<<10>>random.IntN(6)))
					if _, err := db.Str(key).SetWith(value, options); err != nil {
						require.ErrorIs(t, err, keyspace.ErrFull)
					} else {
						applyEvictions() // they precede the write
						model[key] = entry{value, e.isPinned, options.Evictable, flag}
					}
				}
				applyEvictions()
			}
			return nil
		}
		for range 8 {
			require.NoError(t, runSteps(nil))
			require.NoError(t, db.Snapshot(t.Context(), runSteps))
			require.NoError(t, db.Validate())
			require.Equal(t, len(model), db.Len())
			for key, e := range model {
				require.True(t, e.value == getString(t, db.Scope, key), "key %.20q", key)
			}
		}
		require.Positive(t, db.Stats().Evictions)
	}
}
