// Package model_test runs random calls on a keyspace and on a naive model of
// one, and fails when they disagree. A failure is shrunk and printed as a list
// of calls, each with the arguments drawn for it. To search further:
//
//	go test -rapid.seed=0 -rapid.checks=1000
package model_test

import (
	"flag"
	"maps"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/minium/minium/internal/layouts"
	"github.com/minium/minium/internal/testenv"
	"github.com/minium/minium/object"
)

func TestMain(m *testing.M) {
	for name, value := range map[string]string{"rapid.seed": "1", "rapid.checks": "20", "rapid.steps": "60"} {
		if err := flag.Set(name, value); err != nil {
			panic(err)
		}
	}
	m.Run()
}

var configurations = map[string]object.Thresholds{
	"default":       {},
	"never compact": object.NeverCompact,
	"tiny": {
		StringValue: 3, HashEntries: 3, HashValue: 4, IntsetEntries: 3, SetEntries: 2, SetValue: 4,
		ZSetEntries: 3, ZSetValue: 4, ListEntries: 2,
	},
	"small nodes": {IntsetEntries: 6, SetEntries: 6, ZSetEntries: 6, HashEntries: 40, ListEntries: 8},
	"huge": {
		StringValue: math.MaxInt, HashEntries: math.MaxInt, HashValue: math.MaxInt, IntsetEntries: math.MaxInt,
		SetEntries: math.MaxInt, SetValue: math.MaxInt, ZSetEntries: math.MaxInt, ZSetValue: math.MaxInt, ListBytes: math.MaxInt,
	},
}

// An operation makes a call with random arguments, checks the result against the model, and then
// applies the expected change to the model.
type operation struct {
	name string
	run  func(ms *modelState)
}

// operationGroups has the operations of each type. A group is drawn first, so that all get equally many calls.
var operationGroups [][]operation

// registerOperations registers operations, each on a key that usually holds type t.
func registerOperations[H any](t object.Type, handle func(ms *modelState, key string) H, calls map[string]func(*modelState, H, *entry)) {
	var operations []operation
	for _, name := range slices.Sorted(maps.Keys(calls)) {
		operations = append(operations, operation{t.String() + " " + name, func(ms *modelState) {
			ms.key = ms.drawKey(t)
			calls[name](ms, handle(ms, ms.key), ms.getEntry(ms.key, t))
		}})
	}
	operationGroups = append(operationGroups, operations)
}

func init() {
	registerOperations(object.TypeNone, (*modelState).Key, keyCalls)
	registerOperations(object.TypeNone, (*modelState).Key, scopeCalls)
	registerOperations(object.TypeString, (*modelState).Str, stringCalls)
	registerOperations(object.TypeHash, (*modelState).Hash, hashCalls)
	registerOperations(object.TypeHash, (*modelState).Hash, fieldExpiryCalls)
	registerOperations(object.TypeList, (*modelState).List, listCalls)
	registerOperations(object.TypeSet, (*modelState).Set, setCalls)
	registerOperations(object.TypeZSet, (*modelState).ZSet, zsetCalls)
	registerOperations(object.TypeSet, (*modelState).Set, setExpiryCalls)
	registerOperations(object.TypeZSet, (*modelState).ZSet, zsetExpiryCalls)
}

// runRandomOperation runs one operation.
func (ms *modelState) runRandomOperation() {
	operations := operationGroups[ms.IntN(len(operationGroups))]
	op := operations[ms.IntN(len(operations))]
	ms.callText, ms.expectedErrors, ms.usedKeys = op.name, nil, nil
	op.run(ms)
	ms.t.Log(ms.callText)
	ms.removeExpired()
	if ms.chanceOneIn(2) { // not always, for reading a key also frees what has expired
		for _, key := range ms.usedKeys {
			ms.verifyKey(key)
		}
	}
}

func TestKeyspace_MatchesModel(t *testing.T) {
	roundCount := testenv.Choose(3, 10)
	runCount := 0
	for name, thresholds := range configurations {
		t.Run(name, func(t *testing.T) {
			runCount++
			rapid.Check(t, func(t *rapid.T) {
				rapid.SyncTest(t, func(t *rapid.T) { runRandomOps(t, thresholds, roundCount) })
			})
		})
	}
	if runCount == len(configurations) && testenv.IsFull() && !t.Failed() {
		for _, layout := range layouts.All() {
			// TestHashTemplates_MatchModel covers templates.
			require.True(t, reportedLayouts[layout] || layout == object.LayoutTemplate, "no value had the layout %s", layout)
		}
	}
}

// runRandomOps gives each step a separate seed, so that shrinking can drop a step without changing the others.
func runRandomOps(t *rapid.T, thresholds object.Thresholds, roundCount int) {
	seed := rapid.Uint64Min(1).Draw(t, "seed")
	thresholds = layouts.Vary(thresholds, rapid.Uint64().Draw(t, "layouts"))
	t.Logf("thresholds %+v", thresholds)
	ms := newModelState(t, thresholds, seed)
	for round := range uint64(roundCount) {
		t.Repeat(map[string]func(*rapid.T){"step": func(t *rapid.T) {
			ms.Rand = rand.New(rand.NewPCG(seed+round, rapid.Uint64().Draw(t, "step")))
			if ms.chanceOneIn(200) { // existing values keep layouts that the new thresholds do not allow
				ms.db.Factory().SetThresholds(layouts.Vary(thresholds, ms.Uint64()))
			}
			ms.runRandomOperation()
			if ms.chanceOneIn(8) {
				require.NoError(t, ms.db.Validate())
			}
		}})
	}
	require.NoError(t, ms.db.Validate())
	for _, key := range allKeys {
		ms.verifyKey(key)
	}
	requireEqual(ms, len(ms.keys), ms.db.Len())
}
