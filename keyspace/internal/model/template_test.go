package model_test

import (
	"maps"
	"math/rand/v2"
	"slices"
	"strconv"
	"testing"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/minium/minium/object"
)

// addTemplates stores enough hashes, outside the model, to give every shard a template of
// shortTexts in each format.
func (ms *modelState) addTemplates() {
	const hashCount = 400
	fieldset, err := object.NewFieldset(shortTexts...)
	require.NoError(ms.t, err)
	var pairs []string
	for _, name := range shortTexts {
		pairs = append(pairs, name, name)
	}
	for i := range hashCount {
		_, err := ms.Hash("plain:" + strconv.Itoa(i)).SetEach(pairs...)
		require.NoError(ms.t, err)
		require.NoError(ms.t, ms.Hash("sorted:"+strconv.Itoa(i)).Import(fieldset, shortTexts...))
	}
}

// storeSharedNames replaces ms.key by a hash that has some of the names of a template.
func (ms *modelState) storeSharedNames() {
	names := slices.DeleteFunc(slices.Clone(shortTexts[:3+ms.IntN(len(shortTexts)-2)]), func(name string) bool {
		return name != shortTexts[0] && ms.chanceOneIn(4)
	})
	var values, pairs []string
	for _, name := range names {
		value := drawOneOf(ms, shortTexts...)
		values, pairs = append(values, value), append(pairs, name, value)
	}
	ms.Delete(ms.key)
	ms.storeEntry(ms.key, newEntry(object.TypeHash))
	ms.keys[ms.key].setFields(expiry{}, pairs...)
	if ms.chanceOneIn(4) {
		fieldset, err := object.NewFieldset(names...)
		require.NoError(ms.t, err)
		require.NoError(ms.t, ms.Hash(ms.key).Import(fieldset, values...))
		return
	}
	_, err := ms.Hash(ms.key).SetEach(pairs...)
	require.NoError(ms.t, err)
}

// A template needs more keys than the model has, so this test adds some, and makes only the
// calls that use one hash.
func TestHashTemplates_MatchModel(t *testing.T) {
	calls := maps.Clone(hashCalls)
	maps.Copy(calls, fieldExpiryCalls)
	callNames := slices.Sorted(maps.Keys(calls))
	callsOnTemplates := map[string]int{}
	rapid.Check(t, func(t *rapid.T) {
		rapid.SyncTest(t, func(t *rapid.T) {
			seed := rapid.Uint64Min(1).Draw(t, "seed")
			thresholds := object.Thresholds{HashValue: rapid.SampledFrom([]int{0, 1000}).Draw(t, "HashValue")}
			ms := newModelState(t, thresholds, seed)
			ms.addTemplates()
			ms.key = allKeys[2]
			hasTemplate := func() bool {
				usage, _ := ms.Key(ms.key).Memory()
				return usage.Layout == object.LayoutTemplate
			}
			runCall := func(t *rapid.T, name string) {
				ms.Rand = rand.New(rand.NewPCG(seed, rapid.Uint64().Draw(t, "step")))
				if !hasTemplate() {
					ms.storeSharedNames()
				}
				if hasTemplate() {
					callsOnTemplates[name]++
				}
				ms.callText, ms.expectedErrors = name, nil
				calls[name](ms, ms.Hash(ms.key), ms.getEntry(ms.key, object.TypeHash))
				t.Log(ms.callText)
				ms.removeExpired()
				ms.verifyKey(ms.key)
			}
			for _, name := range callNames { // so that few checks still make every call
				runCall(t, name)
			}
			t.Repeat(map[string]func(*rapid.T){"step": func(t *rapid.T) { runCall(t, rapid.SampledFrom(callNames).Draw(t, "call")) }})
			require.NoError(t, ms.db.Validate())
		})
	})
	require.ElementsMatch(t, callNames, slices.Collect(maps.Keys(callsOnTemplates)))
}
