package keyspace

import (
	"fmt"
	"slices"

	"github.com/minium/minium/internal/glob"
	"github.com/minium/minium/internal/store"
	"github.com/minium/minium/object"
)

// An Op names the operation behind an [Event], with the name of Redis's keyspace event:
// "set", "hset", "lpush", "zadd" and so on.
type Op string

// The operations that concern keys of any type, and the expiry of fields and members.
const (
	OpSet                = Op(store.EventSet)                // a string has replaced the value
	OpDelete             = Op(store.EventDelete)             // also follows the removal of the last element
	OpExpire             = Op(store.EventExpire)             // the key has a new deadline
	OpPersist            = Op(store.EventPersist)            // the key has lost its deadline
	OpExpired            = Op(store.EventExpired)            // the key has been freed after its deadline
	OpFieldsExpired      = Op(store.EventFieldsExpired)      // fields of a hash have been freed after theirs
	OpSetMembersExpired  = Op(store.EventSetMembersExpired)  // the same for members of a set
	OpZSetMembersExpired = Op(store.EventZSetMembersExpired) // and of a sorted set
	OpEvicted            = Op(store.EventEvicted)
	// OpFlush reports that every key has been deleted. It has no key or type, and passes
	// every [EventFilter.Match] and [EventFilter.Types].
	OpFlush = Op(store.EventFlush)
)

// An Event is a change to a key.
type Event struct {
	Key  string
	Type object.Type // of the new value, or of the one that was removed
	Op   Op
}

// DefaultEventBuffer is the default of [EventFilter.Buffer].
const DefaultEventBuffer = 1 << 16

// An EventFilter selects events. The zero value selects all.
type EventFilter struct {
	// Match, unless empty, is a pattern for the key, as in [Scope.Keys].
	Match string
	// Types, unless empty, are the types of interest.
	Types []object.Type
	// Ops, unless empty, are the operations of interest.
	Ops []Op
	// Buffer is how many events may wait for the subscriber. A key counts once more for
	// every 256 bytes. Zero or less means [DefaultEventBuffer].
	Buffer int
}

func (f *EventFilter) selects(e Event) bool {
	if len(f.Ops) > 0 && !slices.Contains(f.Ops, e.Op) {
		return false
	}
	return e.Op == OpFlush ||
		(len(f.Types) == 0 || slices.Contains(f.Types, e.Type)) && (f.Match == "" || glob.Match(f.Match, e.Key))
}

// A MissedEventsError reports that a subscriber fell behind its buffer. It comes in the
// position of the events that were dropped, and later events follow it.
type MissedEventsError struct {
	Count int64 // of dropped events that the filter selects
}

func (e *MissedEventsError) Error() string {
	return fmt.Sprintf("keyspace: the subscriber fell behind EventFilter.Buffer and missed %d events", e.Count)
}
