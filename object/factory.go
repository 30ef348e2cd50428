package object

import (
	"math/rand/v2"
	"sync/atomic"

	"github.com/minium/minium/internal/alloc"
)

// A Factory makes values that share thresholds and a source of random numbers,
// as the values of one keyspace do. It is safe for concurrent use. A nil Factory
// has the default thresholds and no seed.
type Factory struct {
	thresholds atomic.Pointer[Thresholds]
	state      atomic.Uint64
	seeded     bool
	ownedBytes int // what it adds to the memory report: nothing when it is shared
}

// NewFactory returns a Factory. A seed other than zero makes hash order and every random
// choice deterministic. That is for tests: it lets an attacker choose members that collide.
func NewFactory(thresholds Thresholds, seed uint64) *Factory {
	f := &Factory{seeded: seed != 0}
	f.state.Store(seed)
	f.SetThresholds(thresholds)
	return f
}

var factoryBytes = alloc.Of[Factory]() + alloc.Of[Thresholds]()

// newPrivateFactory returns a Factory for one standalone value.
func newPrivateFactory(thresholds *Thresholds) *Factory {
	if thresholds == nil {
		return nil
	}
	f := NewFactory(*thresholds, 0)
	f.ownedBytes = factoryBytes
	return f
}

// New returns an empty value of type t, or nil if there is no such type.
func (f *Factory) New(t Type) Value {
	if t == TypeNone || t >= TypeCount {
		return nil
	}
	return types[t].create(f)
}

// Thresholds returns the thresholds in force, with the defaults filled in.
func (f *Factory) Thresholds() Thresholds { return *f.limits() }

// SetThresholds changes the thresholds. They apply to existing values when those next grow,
// except that a long list keeps the size of its nodes. The Factory must not be nil.
func (f *Factory) SetThresholds(thresholds Thresholds) {
	thresholds = thresholds.withDefaults()
	f.thresholds.Store(&thresholds)
}

// packsLength reports whether an integer or a UUID of this length is stored in binary.
func (f *Factory) packsLength(length int) bool { return uint(f.limits().PackedLength) <= uint(length) }

func (f *Factory) limits() *Thresholds {
	if f != nil {
		if thresholds := f.thresholds.Load(); thresholds != nil {
			return thresholds
		}
	}
	return &defaultThresholds
}

func (f *Factory) heapBytes() int {
	if f == nil {
		return 0
	}
	return f.ownedBytes
}

// Uint64 returns the next random number, which makes a Factory a [rand.Source].
func (f *Factory) Uint64() uint64 {
	if f == nil || !f.seeded {
		return rand.Uint64()
	}
	// A generator keyed by a counter needs no lock.
	n := f.state.Add(0x9e3779b97f4a7c15)
	return rand.NewPCG(n, n).Uint64()
}

func (f *Factory) intN(n int) int { return rand.New(f).IntN(n) }

// newTableSeed differs for each table: one that is filled in another's hash order
// would cluster its entries in a few buckets.
func (f *Factory) newTableSeed() uint64 {
	if f == nil || !f.seeded {
		return 0
	}
	return f.Uint64() | 1
}
