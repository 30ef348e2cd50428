package cache

import (
	"cmp"
	"crypto/rand"
	"time"

	"github.com/minium/minium/internal/cacheformat"
	"github.com/minium/minium/internal/store"
	"github.com/minium/minium/keyspace"
	"github.com/minium/minium/object"
)

// An entryStatus is the outcome of looking a key up.
type entryStatus uint8

const (
	statusAbsent entryStatus = iota // not cached, invalidated or undecodable
	statusCachedMiss
	statusFresh
	statusStale // due for a refresh
)

func (s entryStatus) hasValue() bool { return s >= statusFresh }

// stringOrMissing holds for every string and for a missing key. As any guard does,
// it makes a write to a key of another type fail, with no transaction or copy.
var stringOrMissing = object.Equals(rand.Text()).Not()

// readEntry returns the entry of a key, unless that has been invalidated. Unless the codec
// is String, it aliases s.data, so that a codec cannot modify the stored bytes.
func (c *Keyed[K, V]) readEntry(s *scratch, name string) (e entry, exists bool, err error) {
	pending := c.invalidator.pending.Load()
	if c.entries.fromString != nil {
		var text string
		text, exists, err = c.store.Scope().GetString(name)
		e = entry(text)
	} else {
		s.data, exists, err = c.store.Scope().AppendString(s.data[:0], name)
		e = s.borrowEntry()
	}
	if pending != nil && exists {
		e, exists = c.invalidator.filterEntry(pending, name, e)
	}
	return e, exists, err
}

// getCached is the part of Get that does not load.
func (c *Keyed[K, V]) getCached(s *scratch, name string) (value V, _ entryStatus, _ error) {
	e, exists, err := c.readEntry(s, name)
	if !exists {
		return value, statusAbsent, err
	}
	value, status := c.useEntry(s, name, e)
	return value, status, nil
}

// useEntry decodes the entry of a hit, restarts its TTL if that slides, and deletes it if
// it does not decode.
func (c *Keyed[K, V]) useEntry(s *scratch, name string, e entry) (V, entryStatus) {
	status := statusFresh
	if c.options.Sliding || c.options.RefreshAfter > 0 { // first, because decoding may overwrite e
		switch header, ttl, body := e.split(); {
		case body == cacheformat.Miss:
		case c.isStale(header): // it does not slide, because that write would supersede its refresh
			status = statusStale
		case c.options.Sliding:
			// The guard spares an entry that has replaced e. On failure the old deadline remains.
			_ = c.writeEntry(name, e, cmp.Or(ttl, c.options.TTL), object.Equals(string(e)))
		}
	}
	value, found, err := c.entries.decode(e)
	switch {
	case err != nil:
		c.deleteUndecodable(s, name)
		return value, statusAbsent
	case !found:
		return value, statusCachedMiss
	}
	return value, status
}

// deleteUndecodable deletes the entry of a key if it does not decode. It reads the
// entry again, because a codec may have overwritten the caller's copy, and another
// caller may have reloaded the key.
func (c *Keyed[K, V]) deleteUndecodable(s *scratch, name string) {
	text, exists, _ := c.db.Str(name).Get() // a key of another type has no entry
	if !exists {
		return
	}
	if _, _, err := c.entries.decode(c.entries.copyEntry(s, entry(text))); err == nil {
		return
	}
	if c.store.DeleteStringIf(name, func(current string, _ store.Marks) bool { return current == text }) && !cacheformat.IsLease(text) {
		c.counters.decodeFailures.Add(1)
	}
}

// encodeEntry writes the entry of value to s.data. Latest is the
// last invalidation that the value is known to be newer than.
func (c *Keyed[K, V]) encodeEntry(s *scratch, key K, value V, ttl time.Duration, latest *invalidation) (err error) {
	header := cacheformat.Header{Generation: c.invalidator.getStamp(latest)}
	if c.options.RefreshAfter > 0 {
		header.WrittenAt = int64(c.store.Scope().Now())
	}
	if c.options.Tags != nil {
		header.Tags, header.HasTags = cacheformat.NewTagList(c.options.Tags(key, value)), true
	}
	s.data = header.Append(s.data[:0])
	if c.options.Sliding && ttl != c.options.TTL {
		s.data = appendTTL(s.data, ttl)
	}
	s.data, err = c.entries.appendBody(s.data, value)
	return err
}

// encodeMiss is encodeEntry for a cached miss.
func (c *Keyed[K, V]) encodeMiss(s *scratch, latest *invalidation) {
	header := cacheformat.Header{Generation: c.invalidator.getStamp(latest)}
	s.data = append(header.Append(s.data[:0]), cacheformat.Miss...)
}

// writeValue is the part of SetEx that can fail.
func (c *Keyed[K, V]) writeValue(s *scratch, key K, name string, value V, ttl time.Duration) error {
	latest := c.invalidator.beginWrite()
	defer latest.endWrite()
	if err := c.encodeEntry(s, key, value, ttl, latest); err != nil {
		return c.keys.newError("encoding", name, err)
	}
	return c.writeEntry(name, s.borrowEntry(), ttl, stringOrMissing)
}

// writeEntry stores e if guard holds. A guarded write is no use of the key for eviction,
// so only reads make a key hot.
func (c *Keyed[K, V]) writeEntry(name string, e entry, ttl time.Duration, guard object.Guard) error {
	_, err := c.db.Str(name).SetWith(string(e), keyspace.SetOptions{Guard: guard, Evictable: true, Expiry: c.options.newExpiry(ttl)})
	return err
}
