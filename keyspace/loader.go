package keyspace

import (
	"fmt"
	"time"

	"github.com/minium/minium/internal/store"
	"github.com/minium/minium/object"
)

// A Loader fills a new keyspace, such as from a file, before anyone uses it. If the keys
// exceed the limit, it omits evictable ones first, and counts them. It is not safe for
// concurrent use.
type Loader struct {
	state        *store.Loader
	scope        store.Scope
	slowOver     time.Duration
	evictedCount int
}

// NewLoader returns a Loader for a keyspace that [New] would make.
func NewLoader(options Options) (*Loader, error) {
	config, err := options.buildConfig()
	if err != nil {
		return nil, err
	}
	state := store.NewLoader(config)
	return &Loader{state: state, scope: state.Store().Scope(), slowOver: options.SlowOver}, nil
}

// Factory returns the source of the values to add.
func (l *Loader) Factory() *object.Factory { return l.scope.Factory() }

// Now returns the keyspace's time.
func (l *Loader) Now() object.Instant { return l.scope.Now() }

// AllowOverflow keeps every key that cannot be evicted, even past Options.MaxBytes.
// It is for data that a keyspace with the same limit has held.
func (l *Loader) AllowOverflow() { l.state.AllowOverflow() }

// Fits reports whether that many more bytes could be kept within Options.MaxBytes.
func (l *Loader) Fits(bytes int64) bool { return l.state.Fits(bytes) }

// Grow preallocates for n keys in all, like those added so far, or for as many as
// fit. Adding them is then faster. Before the first Add it does nothing. O(n).
func (l *Loader) Grow(n int) { l.state.Grow(n) }

// Add stores a value under a new key, or returns [ErrFull]. It copies a value that
// can be stored inline, and keeps any other. O(1).
//
// A duplicate key is [ErrKeyExists], from this call, a later one or Finish.
// The [KeyError] says which key. After that the Loader is unusable.
func (l *Loader) Add(key string, value object.Value, deadline object.Instant) error {
	return l.AddMarked(key, value, deadline, 0)
}

// AddMarked is [Loader.Add] for a key with marks.
func (l *Loader) AddMarked(key string, value object.Value, deadline object.Instant, marks Marks) error {
	switch err := objectOps.CheckLen(key); {
	case err != nil:
		return newKeyError(key, err)
	case value == nil || objectOps.IsEmptyCollection(value):
		return newKeyError(key, fmt.Errorf("%w: the value is nil or an empty collection", object.ErrArgument))
	case deadline < object.NoDeadline:
		return newKeyError(key, fmt.Errorf("%w: the deadline is %d, and must not be negative", object.ErrArgument, deadline))
	case marks > Evictable|Pinned:
		return newKeyError(key, fmt.Errorf("%w: marks is %d, and may have only Evictable and Pinned", object.ErrArgument, marks))
	}
	return l.state.Add(key, value, deadline, store.Marks(marks))
}

// Finish returns the keyspace, and ends the Loader. The free space in pages is known
// only now: if it takes the keyspace over 3% past its limit, Finish evicts what
// Options.Evict allows. If that is too little and overflow is not allowed, it drops
// other keys too, and returns how many. O(keys).
func (l *Loader) Finish() (db *DB, dropped int, err error) {
	st, evictedCount, dropped, err := l.state.Finish()
	if err != nil {
		return nil, 0, err
	}
	l.scope, l.evictedCount = store.Scope{}, evictedCount
	return newDB(st, l.slowOver), dropped, nil
}

// Evicted returns, after [Loader.Finish], how many evictable keys were omitted.
func (l *Loader) Evicted() int { return l.evictedCount }
