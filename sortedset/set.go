package sortedset

import (
	"math"

	"github.com/minium/minium/internal/alloc"
	"github.com/minium/minium/internal/hashtab"
	"github.com/minium/minium/internal/packed"
	"github.com/minium/minium/internal/scorelist"
	"github.com/minium/minium/internal/unsafeconv"
)

// A Set is a sorted set of fewer than 2³² members.
//
// The zero value is an empty set that hashes with a random seed. A Set must not
// be copied: use [Set.Clone].
type Set struct {
	index   index // without a segment while the set is empty
	hasher  hashtab.Hasher
	list    scorelist.List
	version uint64
}

var setSize = alloc.Of[Set]()

// New returns an empty set. With a seed of zero it hashes unpredictably, as the
// zero Set does. With any other, its [Set.Scan] order is the same in every process;
// that suits tests, but lets an attacker choose members that collide and are slow.
func New(seed uint64) *Set { return &Set{hasher: hashtab.NewHasher(seed)} }

// Len returns the number of members.
func (s *Set) Len() int { return s.list.Len() }

// Payload returns the bytes of all members, and eight for each score.
func (s *Set) Payload() int { return s.list.Payload() }

// HeapBytes returns the heap that the set holds, the Set itself included.
func (s *Set) HeapBytes() int { return setSize + s.list.HeapBytes() + s.index.heapBytes() }

// Clone returns a copy that shares no memory with s.
func (s *Set) Clone() *Set { return &Set{s.index.clone(), s.hasher, *s.list.Clone(), s.version} }

// Version returns a number that every change to the set increases. O(1).
func (s *Set) Version() uint64 { return s.version }

// Score returns a member's score, and whether it is present, in O(1).
func (s *Set) Score(member string) (score float64, ok bool) {
	if s.Len() == 0 {
		return 0, false
	}
	_, score, ok = s.find(s.hash(member), member)
	return score, ok
}

// Has reports whether member is present. O(1).
func (s *Set) Has(member string) bool {
	_, ok := s.Score(member)
	return ok
}

// Rank returns the number of members before member, its score, and whether it
// is present, in O(log n).
func (s *Set) Rank(member string) (rank int, score float64, ok bool) {
	if s.Len() == 0 {
		return 0, 0, false
	}
	p, score, ok := s.find(s.hash(member), member)
	if !ok {
		return 0, 0, false
	}
	return s.list.RankAt(p.Pos), score, true
}

// Add sets a member's score in O(log n), and reports whether the member is new.
func (s *Set) Add(member string, score float64) (added bool) {
	_, found := s.Swap(member, score)
	return !found && !math.IsNaN(score)
}

// Swap is [Set.Add], and returns the score that the member had. In a large set it
// is faster than [Set.Update], because it knows the new score from the start and
// can wait for the index and the list at once.
func (s *Set) Swap(member string, score float64) (old float64, found bool) {
	if math.IsNaN(score) {
		return s.Score(member)
	}
	if s.Len() == 0 {
		s.chooseHasher()
		s.index.init(1)
	}
	hash := s.hash(member)
	s.index.prefetch(hash)
	leaf := s.list.Seek(member, score)
	from, old, found := s.find(hash, member)
	if !found {
		s.insert(hash, leaf, member, score)
	} else if score != old {
		s.rescore(hash, from, leaf, member, score)
	}
	return old, found
}

// Update looks a member up once, and lets decide choose its score from the old
// one, which is 0 if it was not found. If store is false the set stays as it
// is. decide must not change the set.
func (s *Set) Update(member string, decide func(old float64, found bool) (score float64, store bool)) {
	if s.Len() == 0 {
		if score, store := decide(0, false); store {
			s.Add(member, score)
		}
		return
	}
	hash := s.hash(member)
	from, old, found := s.find(hash, member)
	switch score, store := decide(old, found); {
	case !store || math.IsNaN(score):
	case !found:
		s.insert(hash, s.list.Seek(member, score), member, score)
	case score != old:
		s.rescore(hash, from, s.list.SeekFrom(from.Leaf, member, score), member, score)
	}
}

func (s *Set) insert(hash uint64, leaf scorelist.Leaf, member string, score float64) {
	s.version++
	s.index.insert(hash, leaf)
	s.list.InsertInto(leaf, member, score, hashtab.Tag(hash), s.onMove)
}

func (s *Set) rescore(hash uint64, from location, to scorelist.Leaf, member string, score float64) {
	s.version++
	if to != from.Leaf {
		s.index.moveAt(hash, from.slot, to)
	}
	s.list.Rescore(from.Pos, to, member, score, s.onMove)
}

// Remove deletes a member in O(log n), and reports whether it was present.
func (s *Set) Remove(member string) bool {
	if s.Len() == 0 {
		return false
	}
	hash := s.hash(member)
	p, _, found := s.find(hash, member)
	switch {
	case !found:
	case s.Len() == 1:
		s.Clear()
	default:
		s.version++
		s.index.moveAt(hash, p.slot, scorelist.NoLeaf)
		s.list.RemoveAt(p.Pos, s.onMove)
	}
	return found
}

// RemoveRanks deletes the members with ranks from from up to, but not including,
// to, in O(log n + removed). Ranks outside the set are ignored.
func (s *Set) RemoveRanks(from, to int) {
	if from <= 0 && to >= s.Len() {
		s.Clear()
		return
	}
	s.version++
	s.list.RemoveRanks(from, to, s.onMove)
}

// Clear deletes every member. O(1).
func (s *Set) Clear() {
	s.version++
	s.index = index{}
	s.list.Clear()
}

func (s *Set) chooseHasher() {
	if s.hasher == (hashtab.Hasher{}) {
		s.hasher = hashtab.NewHasher(0)
	}
}

// hash returns as much of a member's hash as the index stores: prefix and tag.
func (s *Set) hash(member string) uint64 { return s.hasher.Hash(member) & (prefixMask | 0xff) }

// A location is where a member is in the list and in the index.
type location struct {
	scorelist.Pos
	slot hashtab.Slot
}

// find returns a member's location and its score. The set has an index.
func (s *Set) find(hash uint64, member string) (location, float64, bool) {
	g := s.index.At(hash)
	slot, r, ok := g.First(hash)
	if !ok {
		return location{}, 0, false
	}
	if leaf := g.leaf(r); r == g.ref(hash, leaf) {
		if p, score, ok := s.list.Find(leaf, hashtab.Tag(hash), member); ok {
			return location{p, slot}, score, true
		}
	}
	return s.findAmongAll(hash, member)
}

// findAmongAll is [Set.find] for when the first match in the index is another member's.
func (s *Set) findAmongAll(hash uint64, member string) (location, float64, bool) {
	for leaf := range s.index.leaves(hash) {
		if p, score, ok := s.list.Find(leaf, hashtab.Tag(hash), member); ok {
			return location{p, s.index.At(hash).slotOf(hash, leaf)}, score, true
		}
	}
	return location{}, 0, false
}

// onMove updates the index when members change leaves.
func (s *Set) onMove(m scorelist.Move) {
	if m.Len() == 1 { // as in every pop: there are no misses to overlap
		s.index.move(s.hash(unsafeconv.String(m.ViewMember(new(packed.Buffer), 0))), m.From, m.To)
		return
	}
	var buffer [scorelist.MaxMove]uint64
	for _, hash := range s.hashMembers(&m, &buffer) {
		s.index.move(hash, m.From, m.To)
	}
}

// hashMembers returns the hashes of a move's members, and loads their parts of the
// index into the cache all at once.
func (s *Set) hashMembers(m *scorelist.Move, buffer *[scorelist.MaxMove]uint64) []uint64 {
	hashes := buffer[:m.Len()]
	var text packed.Buffer
	for i := range hashes {
		hashes[i] = s.hash(unsafeconv.String(m.ViewMember(&text, i)))
		s.index.prefetch(hashes[i])
	}
	return hashes
}
