package stream

import (
	"fmt"
	"time"
)

// Unknown is the value of a count that cannot be computed, because entries have
// been deleted or a group has been repositioned.
const Unknown = -1

// A Group is a handle on one of a stream's consumer groups. A group delivers each
// entry to one of its consumers, and keeps the ID pending until it is acknowledged.
//
// The handle looks the group up on each call. While the group does not exist,
// methods that return an error return [ErrNoGroup].
type Group struct {
	stream *Stream
	name   string
}

// Group returns a handle on the group with this name, which need not exist.
func (s *Stream) Group(name string) Group { return Group{s, name} }

func (h Group) find() *group {
	if h.stream.groups == nil {
		return nil
	}
	return getValue(&h.stream.groups.byName, stringKey(h.name))
}

func (h Group) findOrFail() (*group, error) {
	if g := h.find(); g != nil {
		return g, nil
	}
	return nil, fmt.Errorf("%w: %.64q", ErrNoGroup, h.name)
}

// Exists reports whether the group exists.
func (h Group) Exists() bool { return h.find() != nil }

// A Start is the position from which a group reads. The zero value is the stream's beginning.
type Start struct {
	after       ID
	entriesRead int64
	counted     bool
	atEnd       bool
}

// StartAfter starts with the first entry after id.
func StartAfter(id ID) Start { return Start{after: id} }

// StartAtEnd starts with the next entry to be added.
func StartAtEnd() Start { return Start{atEnd: true} }

// EntriesRead sets the number of entries ever added up to the start, so that the
// group's lag can be computed. A negative n means [Unknown].
func (st Start) EntriesRead(n int64) Start {
	st.entriesRead, st.counted = n, n >= 0
	return st
}

func (st Start) resolve(s *Stream) (lastDelivered ID, entriesRead int64) {
	lastDelivered, entriesRead = st.after, Unknown
	if st.atEnd {
		lastDelivered = s.lastID
	}
	if st.counted {
		entriesRead = min(st.entriesRead, s.entriesAdded)
	}
	return lastDelivered, entriesRead
}

// Create creates the group (XGROUP CREATE). If it exists, Create leaves it as
// it is and returns false, so every worker can call it as it starts.
func (h Group) Create(start Start) bool {
	if h.Exists() {
		return false
	}
	lastDelivered, entriesRead := start.resolve(h.stream)
	h.stream.ensureGroups().add(h.name, lastDelivered, entriesRead)
	return true
}

func (s *Stream) ensureGroups() *groupSet {
	if s.groups == nil {
		s.groups = newGroupSet()
	}
	return s.groups
}

// Seek sets the position from which the group reads, and keeps its pending list (XGROUP SETID).
func (h Group) Seek(start Start) error {
	g, err := h.findOrFail()
	if err == nil {
		g.lastDelivered, g.entriesRead = start.resolve(h.stream)
	}
	return err
}

// Destroy removes the group with its consumers and pending list, and reports
// whether it existed (XGROUP DESTROY). O(consumers + pending/100).
func (h Group) Destroy() bool {
	g, set := h.find(), h.stream.groups
	if g == nil {
		return false
	}
	removeRecord(&set.byName, stringKey(h.name))
	set.heap -= g.heapBytes(h.name)
	if set.byName.len == 0 {
		h.stream.groups = nil
	}
	return true
}

// HasConsumer reports whether the group exists and has this consumer.
func (h Group) HasConsumer(name string) bool {
	g := h.find()
	return g != nil && findValue(&g.consumers, stringKey(name)) != nil
}

// CreateConsumer adds a consumer, and reports whether it is new (XGROUP
// CREATECONSUMER). Reading and claiming create their consumer too.
func (h Group) CreateConsumer(now time.Time, name string) (bool, error) {
	g, err := h.findOrFail()
	if err != nil || findValue(&g.consumers, stringKey(name)) != nil {
		return false, err
	}
	g.addConsumer(name, millis(now), never)
	return true, nil
}

// RemoveConsumer deletes a consumer, and returns the number of IDs that were
// pending with it (XGROUP DELCONSUMER). They are dropped as if acknowledged, so
// claim them first if they matter. O(log n) for each.
func (h Group) RemoveConsumer(name string) (int, error) {
	g, err := h.findOrFail()
	if err != nil {
		return 0, err
	}
	c := getValue(&g.consumers, stringKey(name))
	if c == nil {
		return 0, nil
	}
	dropped := c.ids.len
	g.removeConsumer(c)
	return dropped, nil
}
