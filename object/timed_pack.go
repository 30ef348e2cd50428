package object

import (
	"fmt"

	"github.com/minium/minium/internal/number"
	"github.com/minium/minium/listpack"
)

// A timedPack is a view of the listpackex encoding of a Hash or a Set, which is Redis's. Each
// entry is a name, for a Hash a value, and a deadline. Entries are in order of their deadlines,
// and those that have none are last. A position is that of an entry's name.
type timedPack struct {
	pack   *listpack.Pack
	stride int // the pack's elements for each entry
}

// convert adds NoDeadline to each entry of a pack that has no deadlines yet.
func (p timedPack) convert() {
	var timed listpack.Pack
	timed.Reserve(p.pack.Size() + 2*p.pack.Len()/(p.stride-1))
	for pos, end := p.pack.First(), p.pack.End(); pos != end; {
		next := p.skipToDeadline(pos)
		timed.AppendRange(p.pack, pos, next)
		timed.AppendInt(int64(NoDeadline))
		pos = next
	}
	*p.pack = timed
}

func (p timedPack) skipToDeadline(pos listpack.Pos) listpack.Pos {
	for range p.stride - 1 {
		pos = p.pack.Next(pos)
	}
	return pos
}

func (p timedPack) getDeadlineAt(pos listpack.Pos) Instant {
	deadline, _ := p.pack.At(p.skipToDeadline(pos)).Int()
	return Instant(deadline)
}

func (p timedPack) find(name string) (listpack.Pos, bool) {
	return p.pack.Find(p.pack.First(), name, p.stride-1)
}

func (p timedPack) getDeadline(name string) (deadline Instant, exists bool) {
	pos, exists := p.find(name)
	if !exists {
		return NoDeadline, false
	}
	return p.getDeadlineAt(pos), true
}

func (p timedPack) getEarliest() Instant {
	if p.pack.Len() == 0 {
		return NoDeadline
	}
	return p.getDeadlineAt(p.pack.First())
}

// getLatest is [expiringCollection.latestDeadline].
func (p timedPack) getLatest() Instant {
	if p.pack.Len() == 0 {
		return NoDeadline
	}
	latest, _ := p.pack.At(p.pack.Prev(p.pack.End())).Int()
	return Instant(latest)
}

// forEachEntry yields the position and the deadline of every entry.
func (p timedPack) forEachEntry(yield func(listpack.Pos, Instant) bool) {
	for pos, end := p.pack.First(), p.pack.End(); pos != end; {
		elem, next := p.pack.Read(p.skipToDeadline(pos))
		if deadline, _ := elem.Int(); !yield(pos, Instant(deadline)) {
			return
		}
		pos = next
	}
}

// forEachDeadline is [expiringCollection.forEachDeadline].
func (p timedPack) forEachDeadline(yield func(name []byte, deadline Instant) bool) {
	var buf [listpack.MaxIntLen]byte
	for pos, deadline := range p.forEachEntry {
		if deadline == NoDeadline || !yield(p.pack.At(pos).View(&buf), deadline) {
			return
		}
	}
}

// setDeadlineAt changes the deadline of an entry, and moves it before the others with the same
// deadline, or last if it has none.
func (p timedPack) setDeadlineAt(pos listpack.Pos, deadline Instant) {
	dest := p.pack.End()
	if deadline != NoDeadline {
		for otherPos, other := range p.forEachEntry {
			if otherPos != pos && (other == NoDeadline || other >= deadline) {
				dest = otherPos
				break
			}
		}
	}
	pos = packOps.MoveRange(p.pack, pos, p.pack.Next(p.skipToDeadline(pos)), dest)
	packOps.ReplaceInt(p.pack, p.skipToDeadline(pos), int64(deadline))
}

// setDeadline needs a name that exists.
func (p timedPack) setDeadline(name string, deadline Instant) {
	pos, _ := p.find(name)
	p.setDeadlineAt(pos, deadline)
}

func (p timedPack) clearDeadline(name string) (hadDeadline bool) {
	pos, exists := p.find(name)
	hadDeadline = exists && p.getDeadlineAt(pos) != NoDeadline
	if hadDeadline {
		p.setDeadlineAt(pos, NoDeadline)
	}
	return hadDeadline
}

func (p timedPack) purge(now Instant) (removed int) {
	for _, deadline := range p.forEachEntry {
		if !deadline.Expired(now) {
			break
		}
		removed++
	}
	if removed > 0 {
		p.pack.RemoveAt(p.pack.First(), p.stride*removed)
	}
	return removed
}

// getPayload returns the length of the entries as text, without their deadlines.
func (p timedPack) getPayload() int {
	payload := p.pack.Payload()
	for _, deadline := range p.forEachEntry {
		payload -= number.IntLen(int64(deadline))
	}
	return payload
}

func (p timedPack) validate() error {
	if p.pack.Len()%p.stride != 0 {
		return fmt.Errorf("object: a listpackex has %d elements, expected a multiple of %d", p.pack.Len(), p.stride)
	}
	previous := Instant(1)
	for _, deadline := range p.forEachEntry {
		if IfLess.allowsDeadline(previous, deadline) {
			return fmt.Errorf("object: a listpackex has the deadline %d after %d", deadline, previous)
		}
		previous = deadline
	}
	return nil
}
