package object_test

import (
	"iter"
	"maps"
	"math/rand/v2"
	"slices"
	"strconv"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/minium/minium/internal/testenv"
	"github.com/minium/minium/object"
	"github.com/minium/minium/stream"
)

// An iteratorCase presents a collection as a map from positive IDs to numbers.
type iteratorCase struct {
	value     object.Value
	set       func(id, number int) error
	remove    func(id int)
	all       iter.Seq2[int, int]
	hasNumber bool // if not, every number is zero and an ID is set only once
}

func parseInt(text string) int {
	n, _ := strconv.Atoi(text)
	return n
}

func newIteratorCases() map[string]iteratorCase {
	cases := map[string]iteratorCase{}
	hash := object.NewHash(nil)
	cases["Hash.All"] = iteratorCase{
		hash,
		func(id, number int) error { return getError(hash.Set(strconv.Itoa(id), strconv.Itoa(number))) },
		func(id int) { hash.Remove(strconv.Itoa(id)) },
		func(yield func(int, int) bool) {
			hash.All()(func(field, value string) bool { return yield(parseInt(field), parseInt(value)) })
		},
		true,
	}
	for name, prefix := range map[string]string{"Set.All of integers": "", "Set.All of text": "0"} {
		set := object.NewSet(nil)
		cases[name] = iteratorCase{
			set,
			func(id, _ int) error { return getError(set.Add(prefix + strconv.Itoa(id))) },
			func(id int) { set.Remove(prefix + strconv.Itoa(id)) },
			func(yield func(int, int) bool) {
				set.All()(func(member string) bool { return yield(parseInt(member), 0) })
			},
			false,
		}
	}
	for _, direction := range []string{"All", "Backward"} {
		zset, array, log := object.NewZSet(nil), object.NewArray(), object.NewStream(nil)
		members, elements, entries := zset.All(), array.All(), log.All()
		if direction == "Backward" {
			members, elements, entries = zset.Backward(), array.Backward(), log.Backward()
		}
		cases["ZSet."+direction] = iteratorCase{
			zset,
			func(id, number int) error { return getError(zset.Add(strconv.Itoa(id), float64(number))) },
			func(id int) { zset.Remove(strconv.Itoa(id)) },
			func(yield func(int, int) bool) {
				members(func(member string, score float64) bool { return yield(parseInt(member), int(score)) })
			},
			true,
		}
		cases["Array."+direction] = iteratorCase{
			array,
			func(id, number int) error { return getError(array.Set(uint64(id), strconv.Itoa(number))) },
			func(id int) { array.Remove(uint64(id)) },
			func(yield func(int, int) bool) {
				elements(func(index uint64, value string) bool { return yield(int(index), parseInt(value)) })
			},
			true,
		}
		cases["Stream."+direction] = iteratorCase{
			log,
			func(id, _ int) error { return getError(log.Add(time.UnixMilli(int64(id)), "f", "v")) },
			func(id int) { log.Remove(stream.ID{Ms: uint64(id)}) },
			func(yield func(int, int) bool) {
				entries(func(entry stream.Entry) bool { return yield(int(entry.ID.Ms), 0) })
			},
			false,
		}
	}
	return cases
}

var iterationSizes = []int{0, 1, 10, 64, 120, 256, 500, 5000}

func TestAll_LoopMayRemoveTheCurrentElement(t *testing.T) {
	for _, size := range iterationSizes {
		for name, c := range newIteratorCases() {
			for id := range size {
				require.NoError(t, c.set(id+1, id))
			}
			visitCount := 0
			for id := range c.all {
				c.remove(id)
				visitCount++
			}
			assert.Equal(t, size, visitCount, name)
			assert.Zero(t, c.value.Len(), name)
		}
	}
}

func TestAll_LoopMayMakeAnyChange(t *testing.T) {
	testenv.SkipUnderRace(t)
	for _, size := range iterationSizes {
		for name, c := range newIteratorCases() {
			random := rand.New(rand.NewPCG(uint64(size), 1))
			model, visited, lastID := map[int]int{}, map[int]bool{}, 0
			set := func(id int) {
				if model[id] = 0; c.hasNumber {
					model[id] = random.IntN(1000)
				}
				require.NoError(t, c.set(id, model[id]))
			}
			for lastID < size {
				lastID++
				set(lastID)
			}
			for id, number := range c.all {
				expected, exists := model[id]
				require.True(t, exists && !visited[id], "%s of %d: ID %d", name, size, id)
				require.Equal(t, expected, number, name)
				visited[id] = true
				switch other := 1 + random.IntN(lastID); random.IntN(4) {
				case 0:
					c.remove(other)
					delete(model, other)
				case 1:
					lastID++
					set(lastID)
				default:
					if _, exists := model[other]; exists && c.hasNumber {
						set(other)
					}
				}
			}
			for id := range model {
				require.True(t, visited[id] || id > size, "%s of %d: ID %d", name, size, id)
			}
			assert.Equal(t, model, maps.Collect(c.all), name)
			require.NoError(t, c.value.Validate())
		}
	}
}

func TestZSetAll_YieldsEachMemberOnceWhileScoresChange(t *testing.T) {
	testenv.SkipUnderRace(t)
	for _, size := range []int{10, 300, 70_000} {
		for _, sign := range []float64{+1, -1} {
			zset := object.NewZSet(nil)
			for i := range size {
				require.NoError(t, getError(zset.Add(strconv.Itoa(i), sign*float64(i))))
			}
			members, visitCount := zset.All(), 0
			if sign < 0 {
				members = zset.Backward()
			}
			for member := range members {
				if _, err := zset.IncrBy(member, sign*1e6); err != nil || member != strconv.Itoa(visitCount) {
					t.Fatalf("visit %d of %d yields member %q; IncrBy returned %v", visitCount, size, member, err)
				}
				visitCount++
			}
			assert.Equal(t, size, visitCount)
		}
	}
}

func TestSetAll_LoopMayReplaceTheSet(t *testing.T) {
	set, kept := object.NewSet(nil), object.NewSet(nil)
	for i := range 3000 {
		require.NoError(t, getError(set.Add("m"+strconv.Itoa(i))))
	}
	require.NoError(t, getError(kept.Add(set.Members()[:1000]...)))
	var visited []string
	for member := range set.All() {
		if kept.Has(member) {
			visited = append(visited, member)
		}
		if len(visited) == 100 {
			set.StoreIntersect(set, kept)
		}
	}
	assert.ElementsMatch(t, kept.Members(), visited)
}

func TestListAll_LoopMayRemoveTheCurrentElement(t *testing.T) {
	for _, size := range iterationSizes {
		for _, end := range []object.End{object.Front, object.Back} {
			list := object.NewList(nil)
			for i := range size {
				require.NoError(t, getError(list.PushBack(strconv.Itoa(i))))
			}
			elements, expected, visited := list.All(), list.Range(0, -1), []string{}
			if end == object.Back {
				elements = list.Backward()
				slices.Reverse(expected)
			}
			for element := range elements {
				list.Pop(end)
				visited = append(visited, element)
			}
			assert.Equal(t, expected, visited)
			assert.Zero(t, list.Len())
		}
	}
}
