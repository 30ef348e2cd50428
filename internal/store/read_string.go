package store

import (
	"iter"
	"math/bits"

	"github.com/minium/minium/internal/inline"
	"github.com/minium/minium/internal/store/keylock"
	"github.com/minium/minium/internal/store/record"
	"github.com/minium/minium/internal/store/seqlock"
	"github.com/minium/minium/internal/unsafeconv"
	"github.com/minium/minium/object"
)

// Reading strings is most of what a cache does, so these calls copy an inline one
// straight from its page to the result. All other cases go through [Scope.View].

// appendInlineString reports false, and returns dst as it was, unless the key is missing
// or holds an inline string that it could read at once, without a lock.
func (st *Store) appendInlineString(dst []byte, key string) (_ []byte, exists, done bool) {
	hash := st.hasher.Hash(key)
	s := st.shardOf(hash)
	version := s.lock.Version()
	layout, data, _, _ := s.lookup(key, hash)
	if s.keyLocks.MayBeExclusive(hash) || layout.Form() != inline.FormatString || layout.HasDeadline() && st.clock.Passed(layout.Deadline) {
		return dst, false, false
	}
	length, body := len(dst), layout.Body(data)
	if dst == nil && len(body) > 0 { // a tenth fewer instructions in all than growing by append
		copied := make([]byte, len(body))
		copy(copied, body)
		dst = copied
	} else {
		dst = append(dst, body...)
	}
	if !s.lock.Validate(version) {
		clear(dst[length:]) // the bytes may be another key's
		return dst[:length], false, false
	}
	s.countOptimisticRead(version, layout.Header, data, object.TypeString)
	return dst, data != nil, true
}

const _ = -uint(inline.FormatString) // the form of a missing key's zero header

func (sc Scope) viewString(key string, use func(*object.String)) (ok bool, err error) {
	err = sc.View(&Op{Key: key, Type: object.TypeString, Cost: Cost{Command: "GET", Elements: AllElements}}, func(e *Entry) error {
		ok = e.Exists()
		if ok {
			use(e.Value.(*object.String))
		}
		return nil
	})
	return ok, err
}

// AppendString appends the string at key to dst.
func (sc Scope) AppendString(dst []byte, key string) (_ []byte, ok bool, err error) {
	if seqlock.Optimistic && sc.tx == nil {
		var done bool
		dst, ok, done = sc.store.appendInlineString(dst, key)
		if done {
			return dst, ok, nil
		}
	}
	ok, err = sc.viewString(key, func(text *object.String) { dst = text.AppendValue(dst) })
	return dst, ok, err
}

// GetString returns the string at key. It copies an inline one, and shares any other.
func (sc Scope) GetString(key string) (value string, ok bool, err error) {
	if seqlock.Optimistic && sc.tx == nil {
		if copied, ok, done := sc.store.appendInlineString(nil, key); done {
			return unsafeconv.String(copied), ok, nil
		}
	}
	ok, err = sc.viewString(key, func(text *object.String) { value = text.Get() })
	return value, ok, err
}

// GetStrings returns the string at each key, at one instant. A key of another type
// counts as missing.
func (sc Scope) GetStrings(keys []string) ([]object.Optional[string], error) {
	values := make([]object.Optional[string], len(keys))
	if sc.tx == nil && len(keys) <= maxBatchKeys && sc.store.readBatch(keys, values) {
		return values, nil
	}
	err := sc.WithKeys("MGET", keylock.Shared, keys, func(tx Scope) error {
		var copier unsafeconv.Copier
		clear(values)
		for i, key := range keys {
			// The only error is that the key holds another type.
			_, _ = tx.viewString(key, func(text *object.String) {
				if text.Len() <= unsafeconv.MaxSmall {
					values[i] = object.Some(copier.String(text.View()))
				} else {
					values[i] = object.Some(copier.LoadOnce(key, text.Get))
				}
			})
		}
		return nil
	})
	if err != nil {
		return nil, err
	}
	return values, nil
}

// A batchRead reads a few strings with one version of each of their shards, which
// costs far less than locking the keys.
type batchRead struct {
	store    *Store
	keys     []string
	shards   uint64 // a bit for each that holds one of the keys
	versions [maxShards]uint64
	hashes   [maxBatchKeys]uint64
	// unsaturated has the start of each record that was read and has a low frequency.
	unsaturated [maxBatchKeys]*[1]byte
}

const (
	maxBatchKeys  = 128
	maxBatchBytes = 4 * MaxShardLockBytes
)

// readBatch tries without locks, and then with the shards held still. It reports false
// if a key is locked, expired, large or of another type.
func (st *Store) readBatch(keys []string, values []object.Optional[string]) bool {
	var b batchRead
	b.store, b.keys = st, keys
	for i, key := range keys {
		hash, s := st.prefetchKey(key)
		b.hashes[i] = hash
		b.shards |= 1 << s.number
	}
	if seqlock.Optimistic {
		for s := range b.allShards() {
			b.versions[s.number] = s.lock.AwaitVersion()
		}
		for _, hash := range b.hashes[:len(keys)] {
			st.shardOf(hash).prefetchRecord(hash)
		}
		if b.read(values, false) {
			return true
		}
	}
	for s := range b.allShards() {
		b.versions[s.number] = s.lock.Inspect()
	}
	defer func() {
		for s := range b.allShards() {
			s.lock.EndInspect()
		}
	}()
	return b.read(values, true)
}

// allShards yields the batch's shards in rising order.
func (b *batchRead) allShards() iter.Seq[*shard] {
	return func(yield func(*shard) bool) {
		for rest := b.shards; rest != 0 && yield(&b.store.shards[bits.TrailingZeros64(rest)]); {
			rest &= rest - 1
		}
	}
}

func (b *batchRead) read(values []object.Optional[string], isLocked bool) bool {
	var copier unsafeconv.Copier
	var e entry
	bytes, earliest := 0, never
	for i, key := range b.keys {
		e.hash = b.hashes[i]
		s := b.store.shardOf(e.hash)
		s.find(&e, key)
		if s.keyLocks.MayBeExclusive(e.hash) {
			return false
		}
		values[i], b.unsaturated[i] = object.Optional[string]{}, nil
		switch {
		case !e.exists():
			continue
		case e.Form() == inline.FormatString:
			if bytes == 0 {
				copier.SetSizeHint(e.BodyLength() * (len(b.keys) - i))
			}
			bytes += e.BodyLength()
			if bytes > maxBatchBytes {
				return false
			}
			values[i] = object.Some(copier.StringForName(key, e.body()))
		case isLocked && e.isHeap() && e.valueType() == object.TypeString && e.page.valueBytes <= MaxShardLockBytes:
			values[i] = object.Some(copier.LoadOnce(key, e.page.value.(*object.String).Get))
		default:
			return false
		}
		earliest = earliestOf(earliest, e.Deadline)
		if e.Frequency() < record.MaxFrequency {
			b.unsaturated[i] = (*[1]byte)(e.data)
		}
	}
	if earliest != never && b.store.clock.Passed(earliest) {
		return false
	}
	for s := range b.allShards() {
		if !s.lock.Validate(b.versions[s.number]) {
			return false
		}
	}
	b.countUses(values, isLocked)
	return true
}

func (b *batchRead) countUses(values []object.Optional[string], isLocked bool) {
	hitCount := 0
	for i, first := range b.unsaturated[:len(values)] {
		if values[i].OK {
			hitCount++
		}
		if first == nil {
			continue
		}
		if s := b.store.shardOf(b.hashes[i]); isLocked || s.lock.TryInspect(b.versions[s.number]) {
			record.SetFrequency(first[:], min(record.Header(first[0]).Frequency()+1, record.MaxFrequency))
			if !isLocked {
				s.lock.EndInspect()
			}
		}
	}
	counters := b.store.countersFor(seqlock.GoroutineHash(), object.TypeString)
	counters.hits.Add(int64(hitCount))
	counters.misses.Add(int64(len(values) - hitCount))
}
