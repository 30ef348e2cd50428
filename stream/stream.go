package stream

import (
	"fmt"
	"slices"
	"time"

	"github.com/minium/minium/internal/alloc"
)

// A Stream is a log of entries in order of ID, with the consumer groups that
// read it. The zero value is an empty stream. It must not be copied once used.
type Stream struct {
	blocks     index[ID, block]
	len        int
	payload    int
	blocksHeap int

	lastID       ID
	maxDeletedID ID
	entriesAdded int64

	groups *groupSet // nil while there are none
	tokens *tokenSet // nil until idempotence is first used or configured
	layout *layout   // nil until a limit is changed or a block may be compressed
}

// Len returns the number of entries (XLEN).
func (s *Stream) Len() int { return s.len }

// LastID returns the ID that the next entry must exceed. Deleting its entry does not change it.
func (s *Stream) LastID() ID { return s.lastID }

// Blocks returns the number of blocks that hold the entries. O(1).
func (s *Stream) Blocks() int { return countBlocks(&s.blocks) }

// FirstID returns the ID of the first entry, or zero. O(log n).
func (s *Stream) FirstID() ID {
	if s.len == 0 {
		return ID{}
	}
	return getFirstBlock(&s.blocks).firstID()
}

// Payload returns the bytes in the names and values of all entries. Blocks
// share names, so it can exceed [Stream.HeapBytes]. O(1).
func (s *Stream) Payload() int { return s.payload }

// HeapBytes returns the heap that the stream holds outside its own struct:
// entries, groups, pending lists and idempotence tokens. O(1).
func (s *Stream) HeapBytes() int {
	bytes := s.blocksHeap + measureIndex(&s.blocks) + s.layout.heapBytes()
	if s.groups != nil {
		bytes += s.groups.heap
	}
	if s.tokens != nil {
		bytes += s.tokens.heap
	}
	return bytes
}

// Counters summarize a stream's history, deleted entries included.
type Counters struct {
	LastID       ID    // the next entry's ID must exceed it
	MaxDeletedID ID    // the greatest ID deleted; trimming does not count
	EntriesAdded int64 // since the stream was created
}

// Counters returns the stream's counters. O(1).
func (s *Stream) Counters() Counters {
	return Counters{s.lastID, s.maxDeletedID, s.entriesAdded}
}

// SetCounters overwrites the counters (XSETID). To change only some, start from
// [Stream.Counters]. The last ID may not fall below an entry's, nor below the old
// or the new MaxDeletedID. No group's EntriesRead stays above EntriesAdded. O(groups).
func (s *Stream) SetCounters(c Counters) error {
	for _, deleted := range [...]ID{c.MaxDeletedID, s.maxDeletedID} {
		if c.LastID.Less(deleted) {
			return fmt.Errorf("%w: LastID %v is below MaxDeletedID %v", ErrBelowDeleted, c.LastID, deleted)
		}
	}
	if err := s.checkCounters(c); err != nil {
		return err
	}
	s.setCounters(c)
	if s.groups != nil {
		s.groups.trimCursor = trimCursor{} // new entries may now come before it
		for _, g := range iterateRecords(&s.groups.byName) {
			g.entriesRead = min(g.entriesRead, c.EntriesAdded)
		}
	}
	return nil
}

func (s *Stream) checkCounters(c Counters) error {
	if tail := s.blocks.tail; tail != nil && c.LastID.Less(tail.last) {
		return fmt.Errorf("%w: LastID %v is below the last entry, %v", ErrIDTooSmall, c.LastID, tail.last)
	}
	if c.EntriesAdded < int64(s.len) {
		return fmt.Errorf("%w: EntriesAdded is %d, and Len is %d", ErrEntriesAdded, c.EntriesAdded, s.len)
	}
	return nil
}

func (s *Stream) setCounters(c Counters) {
	s.lastID, s.maxDeletedID, s.entriesAdded = c.LastID, c.MaxDeletedID, c.EntriesAdded
}

// Info describes a stream.
type Info struct {
	Counters
	Len         int
	First, Last Entry // zero if the stream is empty
	Blocks      int
	Groups      int
	Idempotence IdempotenceInfo
}

// Info describes the stream (XINFO STREAM). O(log n), plus the idempotence
// tokens that have expired since the last addition.
func (s *Stream) Info(now time.Time) Info {
	info := Info{
		Counters:    s.Counters(),
		Len:         s.len,
		Blocks:      s.Blocks(),
		Idempotence: s.Idempotence(now),
	}
	if s.len > 0 {
		info.First, _ = s.Get(s.FirstID())
		info.Last, _ = s.Get(s.blocks.tail.last)
	}
	if s.groups != nil {
		info.Groups = s.groups.byName.len
	}
	return info
}

// Clone returns an independent copy, groups and tokens included. O(n).
func (s *Stream) Clone() *Stream {
	clone := *s
	clone.blocks, clone.blocksHeap = index[ID, block]{}, 0
	if s.layout != nil {
		clone.layout = &layout{limits: s.layout.limits, compressedCount: s.layout.compressedCount}
	}
	for old := range iterateSlots(&s.blocks, ID{}) {
		b := *old.block
		b.data = alloc.Clone(b.data)
		clone.sealTail()
		clone.setTail(&b)
		if s.layout != nil && slices.Contains(s.layout.edited, old.block) {
			clone.layout.edited.Add(&b)
		}
	}
	clone.groups, clone.tokens = s.groups.clone(), s.tokens.clone()
	return &clone
}

// sealTail moves the tail, if there is one, into the directory. [Stream.setTail] must follow.
func (s *Stream) sealTail() {
	tail := s.blocks.tail
	if tail == nil {
		return
	}
	if s.CompressedBlocks() == 0 { // or else it is likely to be compressed soon
		s.clipBlock(tail)
	}
	addSealedBlock(&s.blocks, tail.last, tail)
}

func (s *Stream) setTail(b *block) {
	s.blocks.tail = b
	s.blocksHeap += b.heapBytes()
}

// prepareBlock seals the tail, and returns an empty buffer of at least size bytes for the
// next one. [Stream.setTail] must follow.
func (s *Stream) prepareBlock(size int) []byte {
	s.sealTail()
	return reuseBuffer(s.compressColdBlock(), size)
}

// reuseBuffer returns an empty buffer of at least size bytes, which is freed if its capacity suits.
func reuseBuffer(freed []byte, size int) []byte {
	if cap(freed) >= size && !alloc.ShouldShrink(size, cap(freed)) {
		return freed[:0]
	}
	return alloc.Bytes(size)
}

// clipBlock frees the unused capacity of a block that will not grow.
func (s *Stream) clipBlock(b *block) {
	if alloc.Size(len(b.data)) < cap(b.data) {
		s.setBlockData(b, alloc.Clone(b.data))
	}
}

func (s *Stream) setBlockData(b *block, data []byte) {
	s.blocksHeap += cap(data) - cap(b.data)
	b.data = data
}
