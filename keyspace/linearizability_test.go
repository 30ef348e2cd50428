package keyspace_test

import (
	"errors"
	"math/rand/v2"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/anishathalye/porcupine"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/minium/minium/internal/heaptest"
	"github.com/minium/minium/internal/testenv"
	"github.com/minium/minium/keyspace"
	"github.com/minium/minium/object"
)

// serialState is the contents of a few keys, two of each type. The sets are
// large, so that calls on all of one take the key's lock.
type serialState struct {
	counters [2]int64
	queues   [2]string // one letter for each element
	flags    [2]bool   // whether each set has the member "flag"
}

var (
	counterKeys = []string{"counter0", "counter1"}
	queueKeys   = []string{"queue0", "queue1"}
	flagKeys    = []string{"set0", "set1"}
	padding     = heaptest.Members(2100)
)

// A serialCall acts on key i of a pair, and maybe on the other, j. Step applies
// it to the model and reports whether the result could have come from there.
type serialCall struct {
	run  func(db *keyspace.DB, i, j int, letter string) (any, error)
	step func(s *serialState, i, j int, letter string, result any) bool
}

func parseCounter(text string) int64 {
	n, _ := strconv.ParseInt(text, 10, 64) // a missing one is zero
	return n
}

func (s *serialState) popFront(i int) (letter string) {
	n := min(len(s.queues[i]), 1)
	letter, s.queues[i] = s.queues[i][:n], s.queues[i][n:]
	return letter
}

// transferOne yields to other goroutines between its two writes.
func transferOne(tx *keyspace.Tx, i, j int) (left int64, err error) {
	left, err = tx.Str(counterKeys[i]).IncrBy(-1)
	runtime.Gosched()
	return left, errors.Join(err, getError(tx.Str(counterKeys[j]).IncrBy(1)))
}

func (s *serialState) transferOne(i, j int, _ string, result any) bool {
	s.counters[i]--
	s.counters[j]++
	return result == s.counters[i]
}

var serialCalls = []serialCall{{
	func(db *keyspace.DB, i, _ int, _ string) (any, error) { return db.Str(counterKeys[i]).IncrBy(10) },
	func(s *serialState, i, _ int, _ string, result any) bool {
		s.counters[i] += 10
		return result == s.counters[i]
	},
}, {
	func(db *keyspace.DB, i, _ int, _ string) (any, error) {
		text, _, err := db.Str(counterKeys[i]).Get()
		return parseCounter(text), err
	},
	func(s *serialState, i, _ int, _ string, result any) bool { return result == s.counters[i] },
}, {
	func(db *keyspace.DB, i, _ int, _ string) (any, error) {
		values, err := db.GetEach(slices.Repeat(counterKeys, 1+100*i)...) // both the fast path and the general one
		return [2]int64{parseCounter(values[0].Value), parseCounter(values[len(values)-1].Value)}, err
	},
	func(s *serialState, _, _ int, _ string, result any) bool { return result == s.counters },
}, {
	func(db *keyspace.DB, i, j int, _ string) (any, error) {
		return nil, db.SetEach(counterKeys[i], "1000", counterKeys[j], "2000")
	},
	func(s *serialState, i, j int, _ string, _ any) bool {
		s.counters[i], s.counters[j] = 1000, 2000
		return true
	},
}, {
	func(db *keyspace.DB, i, j int, _ string) (any, error) {
		err := db.Key(queueKeys[i]).Rename(queueKeys[j])
		if errors.Is(err, keyspace.ErrNoKey) {
			return false, nil
		}
		return true, err
	},
	func(s *serialState, i, j int, _ string, result any) bool {
		if s.queues[i] == "" {
			return result == false
		}
		s.queues[i], s.queues[j] = "", s.queues[i]
		return result == true
	},
}, {
	func(db *keyspace.DB, i, j int, _ string) (left any, err error) {
		err = db.Atomic(counterKeys, func(tx *keyspace.Tx) (err error) { left, err = transferOne(tx, i, j); return err })
		return left, err
	},
	(*serialState).transferOne,
}, {
	func(db *keyspace.DB, i, j int, _ string) (left any, err error) {
		err = db.AtomicAll(func(tx *keyspace.Tx) (err error) { left, err = transferOne(tx, i, j); return err })
		return left, err
	},
	(*serialState).transferOne,
}, {
	// An increment by an optimistic read-modify-write.
	func(db *keyspace.DB, i, _ int, _ string) (any, error) {
		watch := db.Watch(counterKeys[i])
		defer watch.Close()
		text, _, err := db.Str(counterKeys[i]).Get()
		runtime.Gosched()
		sum := parseCounter(text) + 100
		err = errors.Join(err, watch.Atomic(nil, func(tx *keyspace.Tx) error {
			return tx.Str(counterKeys[i]).Set(strconv.FormatInt(sum, 10))
		}))
		if errors.Is(err, keyspace.ErrChanged) {
			return nil, nil
		}
		return sum, err
	},
	func(s *serialState, i, _ int, _ string, result any) bool {
		if result == nil {
			return true
		}
		s.counters[i] += 100
		return result == s.counters[i]
	},
}, {
	func(db *keyspace.DB, i, _ int, letter string) (any, error) {
		return db.List(queueKeys[i]).PushBack(letter, letter)
	},
	func(s *serialState, i, _ int, letter string, result any) bool {
		s.queues[i] += letter + letter
		return result == len(s.queues[i])
	},
}, {
	func(db *keyspace.DB, i, _ int, _ string) (any, error) {
		letter, _, err := db.List(queueKeys[i]).PopFront()
		return letter, err
	},
	func(s *serialState, i, _ int, _ string, result any) bool { return result == s.popFront(i) },
}, {
	func(db *keyspace.DB, i, j int, _ string) (any, error) {
		letter, _, err := db.List(queueKeys[i]).Move(object.Front, queueKeys[j], object.Back)
		return letter, err
	},
	func(s *serialState, i, j int, _ string, result any) bool {
		letter := s.popFront(i)
		s.queues[j] += letter
		return result == letter
	},
}, {
	func(db *keyspace.DB, i, j int, _ string) (any, error) {
		popped, err := db.PopLists(object.Front, 1, queueKeys[i], queueKeys[j])
		return strings.Join(popped.Elements, ""), err
	},
	func(s *serialState, i, j int, _ string, result any) bool {
		if s.queues[i] == "" {
			i = j
		}
		return result == s.popFront(i)
	},
}, {
	func(db *keyspace.DB, _, _ int, _ string) (any, error) {
		return len(db.Keys(keyspace.KeyFilter{Type: object.TypeList})), nil
	},
	func(s *serialState, _, _ int, _ string, result any) bool {
		return result == min(len(s.queues[0]), 1)+min(len(s.queues[1]), 1)
	},
}, {
	func(db *keyspace.DB, i, _ int, _ string) (any, error) { // a long write
		return db.Set(flagKeys[i]).Add(slices.Concat(padding, []string{"flag"})...)
	},
	func(s *serialState, i, _ int, _ string, result any) bool {
		had := s.flags[i]
		s.flags[i] = true
		return had == (result == 0)
	},
}, {
	func(db *keyspace.DB, i, _ int, _ string) (any, error) { return db.Set(flagKeys[i]).Remove("flag") },
	func(s *serialState, i, _ int, _ string, result any) bool {
		had := s.flags[i]
		s.flags[i] = false
		return had == (result == 1)
	},
}, {
	func(db *keyspace.DB, i, j int, _ string) (any, error) {
		return db.Set(flagKeys[i]).Move(flagKeys[j], "flag")
	},
	func(s *serialState, i, j int, _ string, result any) bool {
		had := s.flags[i]
		s.flags[i], s.flags[j] = false, s.flags[j] || had
		return result == had
	},
}, {
	func(db *keyspace.DB, i, _ int, _ string) (any, error) { return db.Set(flagKeys[i]).Has("flag") },
	func(s *serialState, i, _ int, _ string, result any) bool { return result == s.flags[i] },
}, {
	func(db *keyspace.DB, i, _ int, _ string) (any, error) { // a long read
		members, err := db.Set(flagKeys[i]).Members()
		return len(members) - len(padding), err
	},
	func(s *serialState, i, _ int, _ string, result any) bool {
		return s.flags[i] && result == 1 || !s.flags[i] && result == 0
	},
}, {
	func(db *keyspace.DB, i, j int, _ string) (any, error) { // a long read of two keys
		members, err := db.Set(flagKeys[i]).Diff(flagKeys[j])
		return len(members) > 0, err
	},
	func(s *serialState, i, j int, _ string, result any) bool {
		return result == (s.flags[i] && !s.flags[j])
	},
}}

type serialInput struct {
	call, i int
	letter  string
}

var serialModel = porcupine.Model{
	Init: func() any { return serialState{} },
	Step: func(state, input, output any) (bool, any) {
		s, in := state.(serialState), input.(serialInput)
		ok := serialCalls[in.call].step(&s, in.i, 1-in.i, in.letter, output)
		return ok, s
	},
}

func recordHistory(t *testing.T, round uint64) []porcupine.Operation {
	db := openDB(t, keyspace.Options{Seed: round + 1})
	for _, key := range flagKeys {
		require.NoError(t, getError(db.Set(key).Add(padding...)))
	}
	var histories [4][]porcupine.Operation
	var clients sync.WaitGroup
	start := time.Now()
	for client := range histories {
		clients.Go(func() {
			r := rand.New(rand.NewPCG(round, uint64(client)))
			for range 60 {
				in := serialInput{r.IntN(len(serialCalls)), r.IntN(2), string(rune('a' + r.IntN(26)))}
				called := time.Since(start)
				result, err := serialCalls[in.call].run(db, in.i, 1-in.i, in.letter)
				histories[client] = append(histories[client], porcupine.Operation{
					ClientId: client, Input: in, Call: int64(called), Output: result, Return: int64(time.Since(start)),
				})
				assert.NoError(t, err)
			}
		})
	}
	clients.Wait()
	require.NoError(t, db.Validate())
	return slices.Concat(histories[:]...)
}

// scaleDownIfQuick returns a quarter of n, unless the run is full.
func scaleDownIfQuick(n int) int {
	return testenv.Choose(n/4, n)
}

func TestDB_IsLinearizable(t *testing.T) {
	for round := range scaleDownIfQuick(50) {
		history := recordHistory(t, uint64(round))
		require.True(t, porcupine.CheckOperations(serialModel, history), "round %d: %+v", round, history)
	}
}

func TestSerialModel_DetectsALostUpdate(t *testing.T) {
	increment := serialInput{call: 0}
	assert.False(t, porcupine.CheckOperations(serialModel, []porcupine.Operation{
		{Input: increment, Call: 0, Output: int64(10), Return: 2},
		{Input: increment, Call: 1, Output: int64(10), Return: 3},
	}))
}
