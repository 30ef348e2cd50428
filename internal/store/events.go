package store

import (
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/minium/minium/object"
)

// An Event names the operation behind a change, as Redis's keyspace events do. A change
// that Redis reports as several has their names in order, separated by spaces.
type Event string

// The events that the store gives or treats specially.
const (
	EventSet                Event = "set"
	EventDelete             Event = "del"
	EventRenameFrom         Event = "rename_from"
	EventMoveFrom           Event = "move_from"
	EventExpire             Event = "expire"
	EventPersist            Event = "persist"
	EventExpired            Event = "expired"
	EventFieldsExpired      Event = "hexpired"
	EventSetMembersExpired  Event = "sexpired"
	EventZSetMembersExpired Event = "zexpired"
	EventEvicted            Event = "evicted"
	EventFlush              Event = "flushdb" // of every key, with no key or type
)

var fieldsExpiredEvents = [object.TypeCount]Event{
	object.TypeHash: EventFieldsExpired, object.TypeSet: EventSetMembersExpired, object.TypeZSet: EventZSetMembersExpired,
}

// impliesRemoval reports whether the event itself tells a listener that the key was removed.
func (e Event) impliesRemoval() bool {
	return e == EventDelete || e == EventExpired || e == EventEvicted || e == EventRenameFrom || e == EventMoveFrom
}

// A Change is what a listener learns of a commit.
type Change struct {
	Key   string      // valid until the listener returns
	Type  object.Type // of the new value, or of the one that was removed
	Event Event
}

// A Listener is called for every change, under the shard's lock and so in order for each
// key. It must be brief, and must not use the store.
type Listener func(Change)

// listeners is a copy-on-write list, so that a write only loads a pointer.
type listeners struct {
	mu   sync.Mutex
	list atomic.Pointer[[]*Listener] // nil if it is empty
}

// AddListener registers listener until remove is called. A write that is in progress may
// still call it after that.
func (st *Store) AddListener(listener Listener) (remove func()) {
	l := &st.listeners
	l.update(func(list []*Listener) []*Listener { return append(list, &listener) })
	return func() {
		l.update(func(list []*Listener) []*Listener {
			return slices.DeleteFunc(list, func(other *Listener) bool { return other == &listener })
		})
	}
}

// HasListeners reports whether a listener is registered.
func (st *Store) HasListeners() bool { return st.listeners.list.Load() != nil }

func (l *listeners) update(edit func([]*Listener) []*Listener) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if list := edit(slices.Clone(l.load())); len(list) > 0 {
		l.list.Store(&list)
	} else {
		l.list.Store(nil)
	}
}

func (l *listeners) load() []*Listener {
	if list := l.list.Load(); list != nil {
		return *list
	}
	return nil
}

func (l *listeners) publish(change Change) {
	for name := range strings.SplitSeq(string(change.Event), " ") {
		change.Event = Event(name)
		for _, listener := range l.load() {
			(*listener)(change)
		}
	}
}

// publishMutation adds the events that Redis gives for a mutation's side effects.
func (l *listeners) publishMutation(key string, t object.Type, m *mutation) {
	event := m.event
	if m.fieldsExpired {
		event = fieldsExpiredEvents[t]
	}
	if event != "" {
		l.publish(Change{key, t, event})
	}
	switch {
	case m.removes && !event.impliesRemoval():
		l.publish(Change{key, t, EventDelete})
	case event == EventSet && m.deadline != object.NoDeadline && !m.keepsDeadline:
		l.publish(Change{key, t, EventExpire})
	}
}
