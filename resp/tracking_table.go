package resp

import (
	"slices"
	"strings"

	"github.com/minium/minium/keyspace"
	"github.com/minium/minium/resp/internal/wire"
)

const defaultMaxTrackedKeys = 1_000_000

// A trackingTable records which clients may have cached which keys. As in Redis, a key is
// known by its name alone, so a write in any database invalidates it. The feed's lock guards it.
//
// A read is recorded before it runs, so every later write finds it. The invalidation of a
// concurrent write follows the read's reply, as [memconn.Conn.Push] guarantees.
type trackingTable struct {
	trackers     map[*tracker]struct{}
	broadcasters []*tracker
	readers      map[string][]*tracker // may include trackers that have stopped
	weight       int64                 // the sum of [getEntryWeight]
}

// A tracker is the state of CLIENT TRACKING ON. The feed's lock guards it, but its client
// reads the options without, as their only writer.
type tracker struct {
	trackingOptions
	client           *commandContext // nil once it has stopped
	pendingKeys      []string        // of a broadcaster, until the end of a drain
	ownKeys          keySet          // that a client in NOLOOP mode has locked
	isRedirectBroken bool
}

// A keySet has keys by keyspace. A nil set of keys stands for all.
type keySet map[*keyspace.DB]map[string]struct{}

func newKeySet(locks []keyspace.Locks) keySet {
	set := keySet{}
	for _, l := range locks {
		var keys map[string]struct{}
		if !l.AllKeys {
			keys = make(map[string]struct{}, len(l.Keys))
			for _, key := range l.Keys {
				keys[key] = struct{}{}
			}
		}
		set[l.DB] = keys
	}
	return set
}

// setOwnKeys attributes the events of keys to t's client from now on, which must hold them.
func (s *Server) setOwnKeys(t *tracker, keys keySet) {
	s.feed.mu.Lock()
	defer s.feed.mu.Unlock()
	s.drainEventsLocked(0)
	t.ownKeys = keys
}

func (t *tracker) hasCaused(db *keyspace.DB, event keyspace.Event) bool {
	keys, holdsDB := t.ownKeys[db]
	_, holdsKey := keys[event.Key]
	return holdsDB && (keys == nil || holdsKey) && event.Op != keyspace.OpEvicted && !strings.HasSuffix(string(event.Op), "expired")
}

// getEntryWeight counts a key once, and once more for every 256 bytes of its name and readers.
func getEntryWeight(key string, readers []*tracker) int64 {
	const bytesPerUnit, bytesPerReader = 256, 8
	if len(readers) == 0 {
		return 0
	}
	return 1 + int64(len(key)+bytesPerReader*len(readers))/bytesPerUnit
}

func (table *trackingTable) add(t *tracker) {
	if table.trackers == nil {
		table.trackers = map[*tracker]struct{}{}
	}
	table.trackers[t] = struct{}{}
	if t.isBroadcast {
		table.broadcasters = append(table.broadcasters, t)
	}
}

func (table *trackingTable) remove(t *tracker) {
	t.client = nil
	table.broadcasters = slices.DeleteFunc(table.broadcasters, func(other *tracker) bool { return other == t })
	delete(table.trackers, t)
	if len(table.trackers) == 0 {
		*table = trackingTable{}
	}
}

// recordRead copies key.
func (table *trackingTable) recordRead(t *tracker, key string) {
	readers := table.readers[key]
	if slices.Contains(readers, t) {
		return
	}
	if table.readers == nil {
		table.readers = map[string][]*tracker{}
	}
	table.weight -= getEntryWeight(key, readers)
	readers = append(slices.DeleteFunc(readers, func(other *tracker) bool { return other.client == nil }), t)
	table.readers[strings.Clone(key)] = readers
	table.weight += getEntryWeight(key, readers)
}

func (s *Server) countTrackedKeys() int {
	s.feed.mu.Lock()
	defer s.feed.mu.Unlock()
	return len(s.feed.tracking.readers)
}

func (s *Server) setMaxTrackedKeys(maxWeight int64) {
	s.feed.mu.Lock()
	defer s.feed.mu.Unlock()
	s.maxTrackedKeys.Store(maxWeight)
	s.feed.tracking.evictToLimit(maxWeight)
}

// evictToLimit invalidates arbitrary keys until the table is within maxWeight, unless that is zero.
func (table *trackingTable) evictToLimit(maxWeight int64) {
	if maxWeight == 0 || table.weight <= maxWeight {
		return
	}
	for key := range table.readers {
		table.invalidateReaders(nil, keyspace.Event{Key: key})
		if table.weight <= maxWeight {
			return
		}
	}
}

func (table *trackingTable) invalidate(db *keyspace.DB, event keyspace.Event) {
	const maxKeysPerPush = 1024
	table.invalidateReaders(db, event)
	for _, t := range table.broadcasters {
		if t.matchesPrefix(event.Key) && !t.hasCaused(db, event) {
			t.pendingKeys = append(t.pendingKeys, event.Key)
			if len(t.pendingKeys) == maxKeysPerPush {
				t.sendPendingKeys()
			}
		}
	}
}

// invalidateReaders keeps a client in NOLOOP mode that made the change, because it may have
// cached what it wrote.
func (table *trackingTable) invalidateReaders(db *keyspace.DB, event keyspace.Event) {
	readers, isTracked := table.readers[event.Key]
	if !isTracked {
		return
	}
	table.weight -= getEntryWeight(event.Key, readers)
	readers = slices.DeleteFunc(readers, func(t *tracker) bool {
		if t.hasCaused(db, event) {
			return false
		}
		t.sendInvalidation([]string{event.Key})
		return true
	})
	table.weight += getEntryWeight(event.Key, readers)
	if len(readers) == 0 {
		delete(table.readers, event.Key)
	} else {
		table.readers[event.Key] = readers
	}
}

func (table *trackingTable) sendBroadcasts() {
	for _, t := range table.broadcasters {
		t.sendPendingKeys()
	}
}

func (table *trackingTable) invalidateAll() {
	table.readers, table.weight = nil, 0
	for t := range table.trackers {
		t.sendInvalidation(nil)
	}
}

func (t *tracker) sendPendingKeys() {
	if len(t.pendingKeys) > 0 {
		slices.Sort(t.pendingKeys)
		t.sendInvalidation(slices.Compact(t.pendingKeys))
		t.pendingKeys = nil
	}
}

// sendInvalidation takes nil for every key.
func (t *tracker) sendInvalidation(keys []string) {
	if t.client == nil {
		return
	}
	server, target := t.client.server, t.client
	if t.redirectID != 0 {
		target = server.clients.find(t.redirectID)
		if target == nil {
			t.reportBrokenRedirect()
			return
		}
	}
	server.broker.withSubscriptionState(&target.client.subscriber, func(isSubscribed bool) {
		target.conn.Push(func(w *wire.Writer) {
			switch {
			case w.RESP3:
				w.Push(2)
				w.String("invalidate")
			case t.redirectID != 0 && isSubscribed:
				w.Push(3)
				w.String("message")
				w.String("__redis__:invalidate")
			default: // in RESP2 a push would be parsed as a reply
				return
			}
			writeInvalidatedKeys(w, keys)
		})
	})
}

func writeInvalidatedKeys(w *wire.Writer, keys []string) {
	if keys == nil {
		w.Null()
		return
	}
	w.Array(len(keys))
	for _, key := range keys {
		w.String(key)
	}
}

func (t *tracker) reportBrokenRedirect() {
	t.isRedirectBroken = true
	t.client.conn.Push(func(w *wire.Writer) {
		if w.RESP3 {
			w.Push(2)
			w.String("tracking-redir-broken")
			w.Int(t.redirectID)
		}
	})
}
