package keyspace

import (
	"cmp"
	"time"

	"github.com/minium/minium/internal/store"
	"github.com/minium/minium/object"
)

// Options configure a [DB]. The zero value has no limit and Redis's thresholds.
type Options struct {
	// MaxBytes bounds the memory of the whole keyspace: its live heap and its mapped
	// bytes together. Zero means no limit.
	MaxBytes int64
	// Evict says which keys may be evicted to keep within MaxBytes.
	Evict Evict
	// OnRemove is notified of each key that expires or is evicted. It runs outside
	// all locks, on the goroutine that removed the key, and may use the DB.
	OnRemove func(key string, reason Reason)

	// Thresholds say when values leave their compact encodings.
	Thresholds object.Thresholds
	// SlowOver is how long an operation must take to enter [DB.SlowLog]. The
	// default is 10 ms, and a negative time turns the log off.
	SlowOver time.Duration

	// Now replaces the clock. It is called from any goroutine and under locks, so
	// it must be safe for that and must not use the DB.
	Now func() time.Time
	// Seed, unless zero, makes hash order, random choices and eviction deterministic. That is
	// for tests: it lets an attacker choose keys that collide.
	Seed uint64
}

// A DB is a keyspace. It is safe for concurrent use. Make one with [New].
//
// Its data methods are those of the embedded [Scope], which a [Tx] has too. These
// return a handle, whose own methods are the commands of one type:
//
//   - db.Str(key) is a [Str]: a string or a counter.
//   - db.Hash(key) is a [Hash]: fields and their values.
//   - db.List(key) is a [List]: a sequence or a queue.
//   - db.Set(key) is a [Set]: unique members.
//   - db.ZSet(key) is a [ZSet]: members in order of their scores.
//   - db.Stream(key) is a [Stream]: a log, with a [Group] of consumers.
//   - db.JSON(key) is a [JSON]: a document with paths.
//   - db.TimeSeries(key) is a [TimeSeries]: timestamped samples.
//   - db.VectorSet(key) is a [VectorSet]: vectors that are searched by similarity.
//   - db.Array(key) is an [Array]: strings at sparse indexes.
//   - db.Bitmap(key) is a [Bitmap]: the bits of a string.
//   - db.HyperLogLog(key) is a [HyperLogLog]: an estimated count of distinct elements.
//   - db.Bloom(key) is a [Bloom]: a Bloom filter.
//   - db.Geo(key) is a [Geo]: positions on the Earth.
//   - db.Key(key) is a [Key]: the deadline, name and memory of a key of any type.
//
// Others work on several keys, such as [Scope.GetEach], [Scope.SetEach], [Scope.Delete],
// [Scope.Exists], [Scope.All], [Scope.Len] and [Scope.Flush]. To list them all, run
// "go doc keyspace.Scope", and for the methods of a handle "go doc keyspace.Hash".
type DB struct {
	Scope
	store *store.Store
}

// New returns an empty keyspace, or an error that names a bad option.
func New(options Options) (*DB, error) {
	config, err := options.buildConfig()
	if err != nil {
		return nil, err
	}
	return newDB(store.New(config), options.SlowOver), nil
}

func newDB(st *store.Store, slowOver time.Duration) *DB {
	db := &DB{Scope{st.Scope()}, st}
	db.SetSlowOver(slowOver)
	return db
}

func (o *Options) buildConfig() (store.Config, error) {
	config := store.Config{
		MaxBytes: o.MaxBytes,
		Policy:   store.Policy(o.Evict),
		Factory:  object.NewFactory(o.Thresholds, o.Seed),
		Seed:     o.Seed,
		Now:      o.Now,
		KeyError: func(key string, err error) error { return &KeyError{key, err} },
	}
	if onRemove := o.OnRemove; onRemove != nil {
		config.OnRemove = func(key string, event store.Event) { onRemove(key, getRemovalReason(event)) }
	}
	return config, cmp.Or(checkMaxBytes(o.MaxBytes), o.Evict.check())
}

// Factory returns the source of the keyspace's values. It reads and changes the
// thresholds while running, and makes values for [Key.Adopt].
func (db *DB) Factory() *object.Factory { return db.engine.Factory() }

// Validate checks every value, and every total that the keyspace keeps about
// them. It blocks all other callers, for O(n). An error is a bug in this module.
func (db *DB) Validate() error { return db.store.Validate() }

// A Scope is where calls run: a [DB], in which each is atomic by itself, or a
// [Tx]. Both embed it, so code that takes a Scope works in either.
type Scope struct {
	engine store.Scope
}

// A handle names one key in one scope.
type handle struct {
	scope Scope
	key   string
}

// Key returns a handle for a key of any type.
func (s Scope) Key(key string) Key { return Key{handle{s, key}} }

// Str returns a handle for the string at key.
func (s Scope) Str(key string) Str { return Str{handle{s, key}} }

// Hash returns a handle for the hash at key.
func (s Scope) Hash(key string) Hash { return Hash{handle{s, key}} }

// List returns a handle for the list at key.
func (s Scope) List(key string) List { return List{handle{s, key}} }

// Set returns a handle for the set at key.
func (s Scope) Set(key string) Set { return Set{handle{s, key}} }

// ZSet returns a handle for the sorted set at key.
func (s Scope) ZSet(key string) ZSet { return ZSet{handle{s, key}} }

// Now returns the keyspace's time, to the millisecond. In a Tx it is frozen. TIME.
func (s Scope) Now() time.Time { return s.engine.Now().Time() }
