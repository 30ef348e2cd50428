package stream

import (
	"fmt"

	"github.com/minium/minium/internal/alloc"
	"github.com/minium/minium/internal/compress"
)

// A RefPolicy selects what deleting an entry does to the groups that reference it.
type RefPolicy uint8

const (
	// KeepRefs deletes the entry and leaves its ID in the pending lists (KEEPREF).
	KeepRefs RefPolicy = iota
	// RemoveRefs also removes its ID from every pending list (DELREF).
	RemoveRefs
	// OnlyAcked keeps an entry that any group has yet to read or acknowledge (ACKED).
	OnlyAcked
)

func (p RefPolicy) check() error {
	if p > OnlyAcked {
		return fmt.Errorf("%w: unknown RefPolicy %d", ErrOption, p)
	}
	return nil
}

// A Removal is the outcome of removing one ID. The values are Redis's.
type Removal int8

// The outcomes of removing an ID.
const (
	Absent  Removal = -1
	Removed Removal = 1
	Spared  Removal = 2 // kept because of [OnlyAcked]
)

// Remove deletes entries, and returns how many there were (XDEL). Their memory
// is freed at once. O(log n) for each.
func (s *Stream) Remove(ids ...ID) int {
	before := s.len
	for _, id := range ids {
		s.remove(id, KeepRefs)
	}
	return before - s.len
}

// RemoveWith deletes entries under a policy, and returns the outcome for each
// (XDELEX). The policy applies whether or not an ID has an entry. O(log n) for
// each ID, and as much again for each group unless the policy is [KeepRefs].
func (s *Stream) RemoveWith(refs RefPolicy, ids ...ID) ([]Removal, error) {
	if err := refs.check(); err != nil {
		return nil, err
	}
	outcomes := make([]Removal, len(ids))
	for i, id := range ids {
		outcomes[i] = s.remove(id, refs)
	}
	return outcomes, nil
}

func (s *Stream) remove(id ID, refs RefPolicy) Removal {
	if !s.applyRefPolicy(id, refs) {
		return Spared
	}
	if s.len == 0 {
		return Absent
	}
	before := s.len
	s.deleteFromBlock(findSlot(&s.blocks, id), func(at ID) filterAction {
		switch {
		case at.Less(id):
			return keep
		case at == id:
			return drop
		}
		return keepRest
	})
	if s.len == before {
		return Absent
	}
	if s.maxDeletedID.Less(id) {
		s.maxDeletedID = id
	}
	return Removed
}

// applyRefPolicy applies a policy to id, and reports whether its entry may be deleted.
func (s *Stream) applyRefPolicy(id ID, refs RefPolicy) bool {
	if refs == KeepRefs || s.groups == nil {
		return true
	}
	for _, g := range iterateRecords(&s.groups.byName) {
		if refs == RemoveRefs {
			g.removePending(id)
		} else if g.lastDelivered.Less(id) || g.seekPending(id).found {
			return false
		}
	}
	return true
}

// deleteFromBlock deletes from one block, and removes the block if that empties it.
// A compressed block is decompressed only if it loses some entries and keeps others.
func (s *Stream) deleteFromBlock(slot slot[ID, block], filter func(ID) filterAction) {
	var scratch compress.Scratch
	defer scratch.Release()
	b, edited := slot.block, *slot.block
	isCompressed := b.isCompressed()
	if isCompressed {
		_, compressed := b.splitCompressed()
		edited.data = scratch.DecodeMutable(blockCodec, compressed)
	}
	s.payload -= edited.deleteFunc(filter)
	if edited.len == b.len {
		return
	}
	s.len -= int(b.len - edited.len)
	b.len, b.last = edited.len, edited.last
	switch {
	case b.len == 0:
		s.removeBlock(slot)
	case isCompressed:
		s.setDecompressed(b, edited.data)
	default:
		s.setBlockData(b, alloc.Shrink(edited.data))
	}
}
