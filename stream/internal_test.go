package stream

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

func TestBlock_MatchesPackageDoc(t *testing.T) {
	var s Stream
	s.append(ID{5, 0}, []string{"t", "ok"}, 3)
	s.append(ID{5, 1}, []string{"t", "21"}, 3)
	s.append(ID{7, 0}, []string{"rh", "9"}, 3)
	require.Equal(t, "01 02 74 04 04 6f 6b 00 03 15 07 01 04 72 68 03 09", fmt.Sprintf("% x", s.blocks.tail.data))
}

func TestPagedMap_MatchesMapModel(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 2))
	var heapBytesCounter int
	actual, expected := pagedMap[ID, int]{heapBytesCounter: &heapBytesCounter}, map[ID]int{}
	for _, insertPercent := range []int{90, 50, 5, 90, 0} {
		for step := range 30_000 {
			key := ID{Ms: rng.Uint64N(8000)}
			old, had := expected[key]
			if rng.IntN(100) >= insertPercent {
				if value, found := removeRecord(&actual, key); value != old || found != had {
					t.Fatalf("remove(%v) = %d, %t; expected %d, %t", key, value, found, old, had)
				}
				delete(expected, key)
			} else if !had {
				insertRecord(&actual, key, step)
				expected[key] = step
			}
		}
		require.NoError(t, validateMap(&actual))
		require.Equal(t, expected, maps.Collect(iterateRecords(&actual)))
		require.Equal(t, measureMap(&actual), heapBytesCounter)
	}
	for _, key := range slices.SortedFunc(maps.Keys(expected), ID.Compare) {
		require.Equal(t, key, getFirstRecord(&actual).key)
		removeRecord(&actual, key)
	}
	require.Zero(t, heapBytesCounter)
}

func TestValidate_DetectsCorruption(t *testing.T) {
	for name, corrupt := range map[string]func(*Stream, *group){
		"length":     func(s *Stream, _ *group) { s.len++ },
		"last ID":    func(s *Stream, _ *group) { s.lastID = ID{} },
		"block":      func(s *Stream, _ *group) { s.blocks.tail.last.Seq++ },
		"group heap": func(s *Stream, _ *group) { s.groups.heap++ },
		"token":      func(s *Stream, _ *group) { removeRecord(&s.tokens.byAge, getFirstRecord(&s.tokens.byAge).key) },
		"time":       func(_ *Stream, g *group) { g.byTime.remove(g.byTime.firstKey()) },
		"owner":      func(s *Stream, g *group) { getValue(&g.consumers, "c").ids.remove(s.lastID) },
	} {
		var s Stream
		now := time.UnixMilli(1)
		_, err := s.AddWith(now, AddOptions{Producer: "p"}, "f", "v")
		require.NoError(t, err)
		s.Group("g").Create(Start{})
		_, err = s.Group("g").Read(now, "c", ReadOptions{})
		require.NoError(t, err)
		require.NoError(t, s.Validate())
		corrupt(&s, s.Group("g").find())
		require.ErrorIs(t, s.Validate(), ErrCorrupt, name)
	}
}
