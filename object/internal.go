package object

import (
	"iter"
	"time"

	"github.com/minium/minium/dict"
	"github.com/minium/minium/internal/access"
	"github.com/minium/minium/internal/inline"
	"github.com/minium/minium/listpack"
	"github.com/minium/minium/stream"
)

var packOps = listpack.Internal(access.Token{})

// Internal returns the operations that only this module's other packages use. No other
// program can make its argument.
func Internal(access.Token) internalOps { return internalOps{} } //nolint:revive // the unexported type keeps them out of the API

// internalOps exports functions and methods that are documented where they are
// declared; see package access. inline.go has more.
type internalOps struct{}

// Validation of a write's arguments, before anything is locked or changed.

func (internalOps) CheckLen(texts ...string) error           { return checkLen(texts...) }
func (internalOps) CheckPairs(pairs []string) error          { return checkPairs(pairs) }
func (internalOps) CheckElementCount(t Type, n int) error    { return checkElementCount(t, n) }
func (internalOps) CheckSteps(steps ...BitStep) (int, error) { return checkSteps(steps...) }
func (internalOps) CheckBitOp(op BitOp, sources int) error   { return op.check(sources) }
func (internalOps) CheckPoint(p Point) error                 { return p.check() }
func (internalOps) CheckExpiry(e Expiry) error               { return e.check() }
func (internalOps) CheckWhen(w When) error                   { return w.check() }
func (internalOps) CheckPresence(w When) error               { return w.checkPresence() }

// Conditions and deadlines, which apply to keys as they do to fields.

func (internalOps) Allows(w When, present bool) bool             { return w.allows(present) }
func (internalOps) AllowsDeadline(w When, from, to Instant) bool { return w.allowsDeadline(from, to) }
func (internalOps) MatchesGuard(g Guard, s *String) bool         { return g.matches(s) }
func (internalOps) MatchesScan(o ScanOptions, name string) bool  { return o.matches(name) }
func (internalOps) AtInstant(deadline Instant) Expiry            { return atInstant(deadline) }
func (internalOps) IsTimed(e Expiry) bool                        { return e.isTimed() }
func (internalOps) DefaultExpiry(e, fallback Expiry) Expiry      { return e.withDefault(fallback) }

func (internalOps) ResolveDeadline(e Expiry, now, current Instant) Instant {
	return e.resolveDeadline(now, current)
}

// The deadlines of fields and members. The first three accept a value of any type.

func (internalOps) EarliestDeadline(v Value) Instant         { return getEarliestDeadline(v) }
func (internalOps) LatestDeadline(v Value) Instant           { return getLatestDeadline(v) }
func (internalOps) GetDeadline(v Value, name string) Instant { return getDeadline(v, name) }
func (internalOps) Purge(v Value, now time.Time) int         { return v.(expiringCollection).Purge(now) }
func (internalOps) ViewDeadlines(v Value) iter.Seq2[[]byte, Instant] {
	return v.(expiringCollection).forEachDeadline
}
func (internalOps) Persist(v Value, names []string) []FieldOutcome {
	return persistElements(v.(expiringCollection), names)
}

func (internalOps) SetDeadline(v Value, name string, deadline Instant) (changed bool) {
	return changeDeadline(v, name, deadline)
}

func (internalOps) Expire(v Value, now time.Time, expiry Expiry, when When, names []string) ([]FieldOutcome, error) {
	return expireElements(v.(expiringCollection), now, expiry, when, names)
}

func (internalOps) Deadlines(v Value, names []string) []Optional[time.Time] {
	return getDeadlines(v.(expiringCollection), names)
}

func (internalOps) TTL(v Value, now time.Time, name string) (time.Duration, bool) {
	return getTTL(v, now, name)
}

// Bounds on an operation's work and memory, before it runs.

func (internalOps) MaxElements(start, stop int) int         { return maxElements(start, stop) }
func (internalOps) MaxMembers(r Range) int                  { return r.maxElements() }
func (internalOps) MaxIndexes(r IndexRange) int             { return r.maxElements() }
func (internalOps) MaxBytes(r BitRange) int                 { return r.maxElements() }
func (internalOps) ScanCount(o ScanOptions) int             { return o.maxElements() }
func (internalOps) StringBytesToGrow(s *String, n int) int  { return s.bytesToGrow(n) }
func (internalOps) BloomBytesToGrow(b Bloom, items int) int { return b.bytesToGrow(items) }
func (internalOps) BloomSize(o BloomOptions) (int, error)   { return o.computeSize() }
func (internalOps) NeedsResize(a *Array, size uint64) bool  { return a.needsResize(size) }
func (internalOps) FindScanEnd(s *Set) scanEnd              { return s.findScanEnd() }
func (internalOps) IsShared(s *String) bool                 { return s.isShared() }

// Whether and how a value must be stored again.

func (internalOps) IsEmptyCollection(v Value) bool          { return isEmptyCollection(v) }
func (internalOps) IsStale(h HyperLogLog) bool              { return h.isStale() }
func (internalOps) FitsInline(f *Factory, length int) bool  { return f.fitsInline(length) }
func (internalOps) PacksLength(f *Factory, length int) bool { return f.packsLength(length) }
func (internalOps) MaxTemplateFields(f *Factory) int        { return f.limits().TemplateFields }

func (internalOps) ApplySteps(b Bitmap, steps ...BitStep) (results []Optional[int64], changed bool, err error) {
	return b.applySteps(steps...)
}

// Whole values, to and from Redis's formats.

func (internalOps) MayBeCompact(f *Factory, t Type, n int) bool      { return f.mayBeCompact(t, n) }
func (internalOps) NewLargeHash(f *Factory) (*Hash, *dict.Dict)      { return f.newLargeHash() }
func (internalOps) NewSetBuilder(f *Factory) (*Set, *setBuilder)     { return f.newSetBuilder() }
func (internalOps) AdoptStream(f *Factory, s *stream.Stream) *Stream { return f.adoptStream(s) }
func (internalOps) ViewPacks(l *List) iter.Seq[[]byte]               { return l.viewPacks() }
func (internalOps) ViewTimed(h *Hash) iter.Seq[fieldView]            { return h.viewTimed() }
func (internalOps) ViewCompact(v Value) (data []byte, ok bool)       { return viewCompact(v) }
func (internalOps) ViewTimedPack(s *Set) (data []byte, ok bool)      { return s.viewTimedPack() }

func (internalOps) EditString(s *String, n int) []byte { return s.editBytes(n) }

func (internalOps) AddAllSized(z *ZSet, entryCount int, entries iter.Seq2[string, float64]) error {
	return z.addAllSized(entryCount, entries)
}

func (internalOps) IsValidCompact(f *Factory, format inline.Format, data []byte) bool {
	return f.isValidCompact(format, data)
}
