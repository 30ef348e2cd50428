package sortedset

import (
	"iter"

	"github.com/minium/minium/internal/hashtab"
	"github.com/minium/minium/internal/packed"
	"github.com/minium/minium/internal/scorelist"
	"github.com/minium/minium/internal/unsafeconv"
)

// ScoreEach calls visit, in order, with the index and score of each of members
// that is present. In a large set it is faster than [Set.Score] for each,
// because it waits for many cache misses at once. visit must not change the set.
func (s *Set) ScoreEach(members []string, visit func(i int, score float64)) {
	if s.Len() == 0 {
		return
	}
	const batchSize = 32
	var (
		hashes [batchSize]uint64
		// For the members that have a match in the index:
		indexes [batchSize]int
		leaves  [batchSize]scorelist.Leaf
		tags    [batchSize]byte
	)
	for first := 0; first < len(members); first += batchSize {
		batch := members[first:min(first+batchSize, len(members))]
		for i, member := range batch {
			hashes[i] = s.hash(member)
			s.index.prefetch(hashes[i])
		}
		n := 0
		for i, hash := range hashes[:len(batch)] {
			for leaf := range s.index.leaves(hash) {
				indexes[n], leaves[n], tags[n] = i, leaf, hashtab.Tag(hash)
				n++
				break
			}
		}
		s.list.PrefetchTagged(leaves[:n], tags[:n])
		for k, i := range indexes[:n] {
			_, score, ok := s.list.Find(leaves[k], tags[k], batch[i])
			if !ok {
				_, score, ok = s.find(hashes[i], batch[i])
			}
			if ok {
				visit(first+i, score)
			}
		}
	}
}

// AddAll has the effect of [Set.Add] for each entry in turn. It is several times
// as fast, and packs the set tighter, while an empty set is given its entries in
// ascending or in descending order. entries must not use the set.
//
// Each member is copied before the next is requested. To detect duplicates,
// compare [Set.Len] with the number of entries.
func (s *Set) AddAll(entries iter.Seq2[string, float64]) { s.AddAllSized(0, entries) }

// AddAllSized is [Set.AddAll] for about entryCount entries. The hint reduces garbage.
func (s *Set) AddAllSized(entryCount int, entries iter.Seq2[string, float64]) {
	s.version++
	s.chooseHasher()
	var load scorelist.Loader
	loading := s.Len() == 0
	if loading {
		load = s.list.Load()
		load.SetSizeHint(entryCount)
	}
	finish := func() {
		if loading {
			loading = false
			s.indexLoaded(load.Finish())
		}
	}
	defer finish() // the set is consistent even if entries panics
	for member, score := range entries {
		if !loading || !load.Add(member, score, hashtab.Tag(s.hash(member))) {
			finish()
			s.Add(member, score)
		}
	}
}

// indexLoaded builds the index of a list that was loaded, now that its size is known.
func (s *Set) indexLoaded(descending bool) {
	if s.Len() == 0 || s.buildIndex() {
		return
	}
	// There is a duplicate member. Adding all in their original order keeps its last score.
	loaded := s.list
	s.Clear()
	entries := loaded.ViewAscend(0)
	if descending {
		entries = loaded.ViewDescend(loaded.Len())
	}
	for member, score := range entries {
		s.Add(unsafeconv.String(member), score)
	}
}

// buildIndex indexes the whole list, or reports false if it has a duplicate member.
func (s *Set) buildIndex() bool {
	s.index.init(s.Len())
	var buffer [scorelist.MaxMove]uint64
	var text packed.Buffer
	for leaf := range scorelist.Leaf(s.list.Leaves()) {
		contents := s.list.Contents(leaf)
		for i, hash := range s.hashMembers(&contents, &buffer) {
			if s.isDuplicate(hash, contents.ViewMember(&text, i), leaf) {
				return false
			}
			s.index.insert(hash, leaf)
		}
	}
	return true
}

// isDuplicate reports whether a member of leaf that is about to be indexed already is.
func (s *Set) isDuplicate(hash uint64, member []byte, leaf scorelist.Leaf) bool {
	for candidate := range s.index.leaves(hash) {
		others := 0
		if candidate == leaf { // through another member with the same hash, it may match itself
			others--
		}
		for other := range s.list.ViewTagged(candidate, hashtab.Tag(hash)) {
			if string(other) == string(member) {
				others++
			}
		}
		if others > 0 {
			return true
		}
	}
	return false
}
