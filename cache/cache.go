package cache

import (
	"context"
	"errors"
	"fmt"
	"reflect"
	"time"

	"github.com/minium/minium/internal/access"
	"github.com/minium/minium/internal/store"
	"github.com/minium/minium/keyspace"
	"github.com/minium/minium/object"
)

// A Loader fetches the value of key, which has no prefix, or reports that there is
// none. It may use the cache, but a Get of its own key waits until the load times out.
//
// Ctx has the values of the caller that began the load, but not its deadline. It
// is cancelled once no caller waits, or after [KeyedOptions.LoadTimeout].
type Loader[V any] func(ctx context.Context, key string) (value V, found bool, err error)

// A Cache is a [Keyed] cache whose keys are strings. Make one with [New].
type Cache[V any] = Keyed[string, V]

// A Keyed cache holds values of type V in a keyspace, and loads those that are missing.
// It is safe for concurrent use, and needs no Close. Make one with [NewKeyed].
//
// A key that holds another type than a string is [keyspace.ErrWrongType] for
// every method, and is never modified.
//
// The methods use the DB, so they must not be called inside [keyspace.DB.Atomic].
// A load may run [keyspace.Options.OnRemove], so a Get from there of a key that is
// loading can wait until that load times out.
type Keyed[K comparable, V any] struct {
	db           *keyspace.DB
	store        *store.Store
	options      KeyedOptions[K, V]
	keys         keyFormat[K]
	entries      entryCodec[V]
	registration *registration // reserves the prefix while the cache is reachable
	invalidator  *invalidator
	counters     *counters
	flights      *flightTable[K, V]
	refreshes    refreshQueue[K]
}

// New is [NewKeyed] for string keys and a loader, which must not be nil.
func New[V any](db *keyspace.DB, load Loader[V], options Options[V]) (*Cache[V], error) {
	switch {
	case load == nil:
		return nil, argumentError("load must not be nil; NewKeyed makes a cache without one")
	case options.Load != nil:
		return nil, argumentError("Options.Load must be nil, because New takes the loader as load")
	}
	options.Load = load
	return NewKeyed(db, options)
}

// NewKeyed returns a cache over db, or an [object.ErrArgument] that names an invalid
// option, an unsupported K, a field of V that the codec cannot store, or a prefix in use.
//
// A key's name in the keyspace is the prefix and its text. A string type is its own text,
// and an integer type is written in decimal. Any other K must be an
// [encoding.TextMarshaler] that gives different keys different texts, and not a pointer.
func NewKeyed[K comparable, V any](db *keyspace.DB, options KeyedOptions[K, V]) (*Keyed[K, V], error) {
	if db == nil {
		return nil, argumentError("db must not be nil")
	}
	c := &Keyed[K, V]{db: db, store: keyspace.Internal(access.Token{}).Store(db), options: options, counters: new(counters)}
	err := c.options.validateAndSetDefaults()
	if err != nil {
		return nil, err
	}
	if c.keys, err = newKeyFormat[K](options.Prefix); err != nil {
		return nil, err
	}
	if c.entries, err = newEntryCodec(options.Codec); err != nil {
		return nil, err
	}
	if c.registration, err = registerPrefix(db, options.Prefix, reflect.TypeFor[K](), c.entries.codec); err != nil {
		return nil, err
	}
	c.invalidator = getInvalidator(db, c.store, options.Prefix)
	c.flights = &flightTable[K, V]{timeout: c.options.LoadTimeout, counters: c.counters}
	return c, nil
}

// Get returns the value of key, and loads it if it is not cached or no longer
// decodes. A value that exceeds the keyspace's limit is returned without being
// cached. A hit ignores ctx, and allocates only what the codec does. With [String]
// that is one copy of a small entry, and nothing for a large one.
func (c *Keyed[K, V]) Get(ctx context.Context, key K) (value V, found bool, err error) {
	isAbsent := false
	// Most hits on strings need no scratch, lock or write.
	if c.entries.fromString != nil && !c.options.Sliding && c.invalidator.pending.Load() == nil {
		var buffer [maxShortName]byte
		if name, ok := c.keys.formatShortName(&buffer, key); ok {
			text, exists, done := c.store.TryGetString(name)
			switch e := entry(text); {
			case !exists:
				isAbsent = done
			case e.isPlain() && c.options.RefreshAfter == 0:
				c.counters.addHits(1)
				return c.entries.fromString(text), true, nil
			default:
				header, _, _ := e.split()
				if value, found, err = c.entries.decode(e); err == nil && (!found || !c.isStale(header)) {
					c.counters.addHits(1)
					return value, found, nil
				}
			}
		}
	}
	return c.getWithScratch(ctx, key, isAbsent)
}

// getWithScratch is the general case of Get. With isAbsent it skips the look-up.
func (c *Keyed[K, V]) getWithScratch(ctx context.Context, key K, isAbsent bool) (value V, found bool, err error) {
	s := getScratch()
	defer s.release()
	name, err := c.keys.formatName(s, key)
	status := statusAbsent
	if err == nil && !isAbsent {
		value, status, err = c.getCached(s, name)
	}
	switch {
	case err != nil:
		return value, false, err
	case status == statusAbsent:
		c.counters.misses.Add(1)
		return c.getOrLoad(ctx, s, key, name)
	case status == statusStale:
		c.queueRefreshes(ctx, key)
	}
	c.counters.addHits(1)
	return value, status.hasValue(), nil
}

// Peek returns the value of key if it is cached and decodes. It does not load,
// wait for a load, start a refresh or restart the TTL.
func (c *Keyed[K, V]) Peek(key K) (value V, found bool, err error) {
	s := getScratch()
	defer s.release()
	name, err := c.keys.formatName(s, key)
	if err != nil {
		return value, false, err
	}
	e, exists, err := c.readEntry(s, name)
	if exists {
		value, found, _ = c.entries.decode(e) // an entry that does not decode is not found
	}
	return value, found, err
}

// Set caches value for [KeyedOptions.TTL]. If it fails, as with [keyspace.ErrFull], it
// deletes the old value, which is stale.
func (c *Keyed[K, V]) Set(key K, value V) error { return c.SetEx(key, value, c.options.TTL) }

// SetEx is [Keyed.Set] with its own ttl, which must be positive. With
// [KeyedOptions.Sliding], each hit restarts that ttl.
func (c *Keyed[K, V]) SetEx(key K, value V, ttl time.Duration) error {
	s := getScratch()
	defer s.release()
	name, err := c.keys.formatName(s, key)
	switch {
	case err != nil:
		return err
	case ttl <= 0:
		return c.keys.newError("setting", name, fmt.Errorf("%w: ttl must be positive, got %v", object.ErrExpiry, ttl))
	}
	if err = c.writeValue(s, key, name, value, ttl); err != nil {
		if errors.Is(err, keyspace.ErrFull) {
			c.counters.refused.Add(1)
		}
		_ = c.Delete(key) // it fails only if the key holds no cached value
	}
	return err
}

// Delete removes the value or cached miss of key. The result of a load in progress
// is not cached. A key of another type is [keyspace.ErrWrongType].
func (c *Keyed[K, V]) Delete(key K) error {
	s := getScratch()
	defer s.release()
	name, err := c.keys.formatName(s, key)
	if err == nil {
		_, err = c.db.Str(name).DeleteIf(object.Guard{})
	}
	return err
}

// Clear is [Keyed.DeletePrefix] for every key of the cache.
func (c *Keyed[K, V]) Clear() { c.DeletePrefix("") }

// DeletePrefix removes the values and cached misses of the keys whose text begins with
// prefix, and keeps their loads in progress from being cached. It takes effect at once,
// in snapshots too. O(1): the entries are deleted in the background.
//
// In a cache without a [KeyedOptions.Prefix] it spares the strings that are not marked
// evictable, because no cache wrote them.
func (c *Keyed[K, V]) DeletePrefix(prefix string) { c.invalidator.invalidate(byPrefix, prefix) }

// DeleteTag is [Keyed.DeletePrefix] for the values to which [KeyedOptions.Tags] gave tag,
// and those whose tags are unknown because they were not written with that option.
// Without the option it returns [object.ErrArgument].
func (c *Keyed[K, V]) DeleteTag(tag string) error {
	if c.options.Tags == nil {
		return argumentError("cannot delete tag %.100q, because Options.Tags is nil", tag)
	}
	c.invalidator.invalidate(byTag, tag)
	return nil
}
