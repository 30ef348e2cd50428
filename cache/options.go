package cache

import (
	"cmp"
	"context"
	"math/rand/v2"
	"time"

	"github.com/minium/minium/object"
)

const (
	// DefaultTTL is the default of [KeyedOptions.TTL].
	DefaultTTL = 5 * time.Minute
	// DefaultLoadTimeout is the default of [KeyedOptions.LoadTimeout].
	DefaultLoadTimeout = time.Minute
	// DefaultRefreshConcurrency is the default of [KeyedOptions.RefreshConcurrency].
	DefaultRefreshConcurrency = 8
)

// Options configure a [Cache].
type Options[V any] = KeyedOptions[string, V]

// KeyedOptions configure a [Keyed] cache. The zero value works.
type KeyedOptions[K comparable, V any] struct {
	// Load fetches one value, as a [Loader] does. If both loaders are nil, a key that is
	// not cached is not found.
	Load func(ctx context.Context, key K) (value V, found bool, err error)
	// LoadBatch fetches the values of distinct keys, and omits those that have none. Other
	// keys in its result are ignored, and so is all of it after an error. Ctx is as for a
	// [Loader]. [Keyed.Get] prefers Load, and [Keyed.GetEach] prefers LoadBatch.
	LoadBatch func(ctx context.Context, keys []K) (map[K]V, error)

	// Prefix precedes each key in the keyspace. [NewKeyed] refuses one that equals, begins
	// or extends the prefix of another reachable cache of the DB. The exception is a
	// cache with the same prefix, K, V and codec type, which shares the other's entries.
	Prefix string
	// Codec encodes the values. The default is [String] for string, [Bytes] for
	// []byte, and otherwise JSON that is checked to be lossless: [NewKeyed] refuses a type
	// that JSON cannot represent, and a value that would change is an encoding error.
	Codec Codec[V]
	// Tags returns the tags of a value that is being cached, for [Keyed.DeleteTag].
	Tags func(key K, value V) []string

	// TTL is how long a value is cached. The default is [DefaultTTL]. To cache values
	// until they are evicted, use [math.MaxInt64].
	TTL time.Duration
	// Sliding restarts a value's TTL on each hit: that given to [Keyed.SetEx], or else
	// TTL. It never extends a cached miss.
	Sliding bool
	// MissTTL is how long to cache that the loader found nothing. By default that is
	// not cached.
	MissTTL time.Duration
	// Jitter shortens each TTL by a random fraction up to this one, so that keys
	// loaded together do not expire together. It is at least 0 and below 1.
	Jitter float64

	// LoadTimeout is how long a load may take. Then its context ends, its callers get
	// [context.DeadlineExceeded], and the next caller starts a new load. The default
	// is [DefaultLoadTimeout]. For no timeout, use [math.MaxInt64].
	LoadTimeout time.Duration
	// LoadInline calls the loader on the goroutine that starts the load, which saves a miss
	// two goroutine switches. It is for a loader that computes and never waits: that caller
	// returns only when the loader does, even if its context has ended or the load has timed out.
	LoadInline bool

	// RefreshAfter is the age from which a hit returns the value at once and reloads it in
	// the background. If that fails, the value stays until its TTL and a hit retries after a
	// backoff that doubles from 1 s up to 30 s, and is at most RefreshAfter. It needs a loader,
	// and must be below TTL unless that is Sliding. By default nothing is refreshed.
	RefreshAfter time.Duration
	// RefreshConcurrency is the most calls of a loader that refreshes make at one time. The
	// default is [DefaultRefreshConcurrency].
	RefreshConcurrency int
}

func (o *KeyedOptions[K, V]) validateAndSetDefaults() error {
	o.TTL = cmp.Or(o.TTL, DefaultTTL)
	o.LoadTimeout = cmp.Or(o.LoadTimeout, DefaultLoadTimeout)
	o.RefreshConcurrency = cmp.Or(o.RefreshConcurrency, DefaultRefreshConcurrency)
	switch {
	case o.TTL < 0:
		return argumentError("TTL is %v, and must not be negative", o.TTL)
	case o.MissTTL < 0:
		return argumentError("MissTTL is %v, and must not be negative", o.MissTTL)
	case o.LoadTimeout < 0:
		return argumentError("LoadTimeout is %v, and must not be negative", o.LoadTimeout)
	case !(o.Jitter >= 0 && o.Jitter < 1):
		return argumentError("Jitter is %v, and must be at least 0 and below 1", o.Jitter)
	case o.RefreshConcurrency < 0:
		return argumentError("RefreshConcurrency is %d, and must not be negative", o.RefreshConcurrency)
	case o.RefreshAfter < 0:
		return argumentError("RefreshAfter is %v, and must not be negative", o.RefreshAfter)
	case o.RefreshAfter >= o.TTL && !o.Sliding:
		return argumentError("RefreshAfter is %v, and must be below the TTL of %v", o.RefreshAfter, o.TTL)
	case o.RefreshAfter > 0 && !o.hasLoader():
		return argumentError("RefreshAfter is %v, but Load and LoadBatch are nil", o.RefreshAfter)
	}
	return nil
}

func (o *KeyedOptions[K, V]) hasLoader() bool { return o.Load != nil || o.LoadBatch != nil }

// newExpiry applies the jitter to ttl.
func (o *KeyedOptions[K, V]) newExpiry(ttl time.Duration) object.Expiry {
	if maxJitter := time.Duration(o.Jitter * float64(ttl)); maxJitter > 0 {
		ttl -= rand.N(min(maxJitter, ttl))
	}
	return object.After(ttl)
}
