package sortedset

import (
	"fmt"
	"slices"

	"github.com/minium/minium/internal/hashtab"
	"github.com/minium/minium/internal/packed"
	"github.com/minium/minium/internal/scorelist"
	"github.com/minium/minium/internal/unsafeconv"
)

// Validate checks the set's invariants in O(n log n). An error means a bug in
// this package, a data race, or a write to a borrowed member.
func (s *Set) Validate() error {
	if err := s.list.Validate(); err != nil {
		return fmt.Errorf("sortedset: %w", err)
	}
	if err := s.validateIndex(); err != nil {
		return err
	}
	rank := 0
	for member := range s.ViewAscend(0) {
		if found, _, ok := s.Rank(unsafeconv.String(member)); !ok || found != rank {
			return fmt.Errorf("sortedset: the index does not lead to %.64q at rank %d", member, rank)
		}
		rank++
	}
	return nil
}

// validateIndex checks that the index has one slot for each member, and no other.
func (s *Set) validateIndex() error {
	// Each slot is compared as a prefix, a leaf and a tag in one word.
	encodeSlot := func(hash uint64, leaf scorelist.Leaf) uint64 {
		return hash&prefixMask | uint64(leaf)<<8 | uint64(hashtab.Tag(hash))
	}
	indexed, listed, bytes := make([]uint64, 0, s.Len()), make([]uint64, 0, s.Len()), 0
	for g := range s.index.All() {
		bytes += g.heapBytes()
		for slot, r := range g.All() {
			tag, _ := g.Tag(slot)
			indexed = append(indexed, encodeSlot(g.prefix(*r)|uint64(tag), g.leaf(*r)))
		}
	}
	if bytes != s.index.segmentBytes {
		return fmt.Errorf("sortedset: the index takes %d bytes, recorded as %d", bytes, s.index.segmentBytes)
	}
	for leaf := range scorelist.Leaf(s.list.Leaves()) {
		contents := s.list.Contents(leaf)
		for i := range contents.Len() {
			listed = append(listed, encodeSlot(s.hash(unsafeconv.String(contents.ViewMember(new(packed.Buffer), i))), leaf))
		}
	}
	slices.Sort(indexed)
	slices.Sort(listed)
	if !slices.Equal(indexed, listed) {
		return fmt.Errorf("sortedset: the index's %d slots do not match the list's %d members", len(indexed), len(listed))
	}
	return nil
}
