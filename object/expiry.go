package object

import (
	"fmt"
	"math"
	"time"
)

// An Instant is a time in Unix milliseconds, the resolution of all deadlines.
// A key or an element is expired from its deadline on.
type Instant int64

// NoDeadline is the deadline of a key or an element that never expires. A real one is in the
// future when it is set, so it is never zero.
const NoDeadline Instant = 0

var maxInstantTime = time.UnixMilli(math.MaxInt64)

// InstantOf returns t rounded down to a millisecond, within the range of deadlines.
func InstantOf(t time.Time) Instant {
	switch seconds := t.Unix(); {
	case 0 <= seconds && seconds < math.MaxInt64/1000: // the usual case, and cheaper than After
	case t.After(maxInstantTime):
		return math.MaxInt64
	case seconds < 0:
		return 1
	}
	return Instant(max(t.UnixMilli(), 1))
}

// Time returns the instant as a time, and the zero time for [NoDeadline].
func (i Instant) Time() time.Time {
	if i == NoDeadline {
		return time.Time{}
	}
	return time.UnixMilli(int64(i))
}

// Expired reports whether i is a deadline at or before now.
func (i Instant) Expired(now Instant) bool { return i != NoDeadline && i <= now }

// Remaining returns the time from now to the deadline, up to the longest Duration.
func (i Instant) Remaining(now Instant) time.Duration {
	return time.Duration(min(i-now, math.MaxInt64/Instant(time.Millisecond))) * time.Millisecond
}

// minDeadline returns the earlier of two deadlines, of which [NoDeadline] is the later.
func minDeadline(a, b Instant) Instant { return Instant(min(uint64(a-1), uint64(b-1)) + 1) }

// allowsDeadline reports whether the conditions let one deadline replace another.
func (w When) allowsDeadline(from, to Instant) bool {
	// As an unsigned number minus one, NoDeadline is the latest of all.
	return w.allows(from != NoDeadline) && allowsChange(w, uint64(from-1), uint64(to-1))
}

// An Expiry says how a write changes a deadline. The zero Expiry is the method's default:
// replacing a value clears its deadline, and any other write keeps it.
type Expiry struct {
	kind   expiryKind
	millis Instant
}

type expiryKind uint8

const (
	expiryAfter expiryKind = iota + 1
	expiryAt
	expiryNever
	expiryKeep
)

// After expires once ttl, rounded up to a millisecond, has passed (EX, PX).
// A ttl of zero or less is a deadline in the past; it never means no expiry.
func After(ttl time.Duration) Expiry {
	millis := Instant(ttl / time.Millisecond)
	if ttl%time.Millisecond > 0 {
		millis++
	}
	return Expiry{expiryAfter, millis}
}

// At expires at a time (EXAT, PXAT). The zero time is in the past like any other.
func At(deadline time.Time) Expiry { return Expiry{expiryAt, InstantOf(deadline)} }

// atInstant is [At] for a deadline that is an Instant, and [Never] for [NoDeadline].
func atInstant(deadline Instant) Expiry {
	if deadline == NoDeadline {
		return Never()
	}
	return Expiry{expiryAt, deadline}
}

// Never clears the deadline (PERSIST).
func Never() Expiry { return Expiry{kind: expiryNever} }

// KeepTTL leaves the deadline as it is (KEEPTTL).
func KeepTTL() Expiry { return Expiry{kind: expiryKeep} }

// isTimed reports whether the Expiry came from [After] or [At].
func (e Expiry) isTimed() bool { return e.kind == expiryAfter || e.kind == expiryAt }

// check returns an error if the Expiry came from [After] with no time to live,
// which a write of a string or of a field's value refuses.
func (e Expiry) check() error {
	if e.kind == expiryAfter && e.millis <= 0 {
		return ttlError(e.millis)
	}
	return nil
}

// A ttlError holds a time to live that is not positive. It is a type, and not a call of
// [fmt.Errorf], so that the check on the path of every SET is inlined.
type ttlError Instant

func (e ttlError) Error() string {
	return fmt.Sprintf("%v: a time to live must be positive, got %d ms", ErrExpiry, int64(e))
}

func (ttlError) Unwrap() error { return ErrExpiry }

// withDefault returns e, or fallback if e is the zero Expiry.
func (e Expiry) withDefault(fallback Expiry) Expiry {
	if e.kind == 0 {
		return fallback
	}
	return e
}

// resolveDeadline returns the deadline that follows the current one. The zero Expiry keeps it.
func (e Expiry) resolveDeadline(now, current Instant) Instant {
	switch e.kind {
	case expiryAfter:
		return max(now+min(e.millis, math.MaxInt64-now), 1)
	case expiryAt:
		return e.millis
	case expiryNever:
		return NoDeadline
	}
	return current
}
