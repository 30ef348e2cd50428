package store

import (
	"strings"

	"github.com/minium/minium/object"
)

// observers are the watches and waiters of one key. Its shard's lock guards them.
type observers struct {
	key     string
	hash    uint64
	watches map[*Watch]struct{}

	queues    []*waitQueue
	arrivals  uint64      // counts the waiters that have joined
	valueType object.Type // after the last change
	isReady   bool        // they are in some [deferredWork.ready]
}

func (s *shard) observe(key string, hash uint64) *observers {
	o := s.observers[key]
	if o == nil {
		if s.observers == nil {
			s.observers = map[string]*observers{}
		}
		o = &observers{key: strings.Clone(key), hash: hash}
		s.observers[o.key] = o
	}
	return o
}

func (s *shard) dropIfUnused(o *observers) {
	if len(o.watches) > 0 || len(o.queues) > 0 {
		return
	}
	delete(s.observers, o.key)
	if len(s.observers) == 0 { // a map never shrinks
		s.observers = nil
	}
}

func (s *shard) hasWaiters(key string) bool {
	o := s.observers[key]
	return o != nil && len(o.queues) > 0
}

func (s *shard) notifyObservers(key string, t object.Type, m *mutation, work *deferredWork) {
	o := s.observers[key]
	if o == nil {
		return
	}
	if m.audience == WatchersAndWaiters {
		for w := range o.watches {
			w.changed.Store(true)
		}
		o.watches = nil
	}
	o.valueType = t
	if m.removes {
		o.valueType = object.TypeNone
	}
	switch {
	case len(o.queues) == 0:
		s.dropIfUnused(o)
	case m.event == EventExpired || m.event == EventEvicted: // the caller may not hold the key's lock
		o.signalAnyChangeWaiters()
	default:
		o.markReady(work)
	}
}

// markReady needs the key's lock held until the waiters have been served.
func (o *observers) markReady(work *deferredWork) {
	if !o.isReady {
		o.isReady = true
		work.ready = append(work.ready, o)
	}
}
