package sortedset

import "github.com/minium/minium/internal/scorelist"

// Packing limits how a set packs its leaves. It never changes a result. A zero
// field means its default, and a negative one turns that packing off.
type Packing struct {
	// ScoreBits is the width of the largest difference between a leaf's scores that
	// is packed, not counting low bits that they all share. The default is 48.
	ScoreBits int

	// MemberLength is the length of the shortest canonical integer or lower-case UUID
	// that is stored in binary. The default is 1.
	MemberLength int
}

// SetPacking applies p to each leaf that is created, split, merged or converted from
// now on. O(1).
func (s *Set) SetPacking(p Packing) {
	s.list.SetPacking(scorelist.NewPacking(p.ScoreBits, p.MemberLength))
}

// CountPacked returns how many scores are stored as differences, and how many members
// in binary. O(1).
func (s *Set) CountPacked() (scores, members int) { return s.list.CountPacked() }
