package object

import (
	"cmp"
	"fmt"
	"math"
	"time"

	"github.com/minium/minium/internal/unsafeconv"
)

// MaxFieldDeadline is the latest deadline of a field or a member, in the year 4199.
const MaxFieldDeadline Instant = 1<<46 - 1

// A FieldOutcome is the result of a change to the deadline of a field or a member. The
// numbers are Redis's.
type FieldOutcome int8

// The outcomes of Expire and Persist, for a [Hash], a [Set] or a [ZSet].
const (
	FieldMissing    FieldOutcome = -2 // there is no such field or member
	FieldPersistent FieldOutcome = -1 // it had no deadline to clear
	FieldRefused    FieldOutcome = 0  // the condition did not hold
	FieldUpdated    FieldOutcome = 1
	FieldDeleted    FieldOutcome = 2 // the deadline had passed already
)

// expiringCollection is a collection whose elements may have deadlines: a Hash, a Set or a ZSet. Each
// type decides how to store them, and this file what they mean.
type expiringCollection interface {
	Value
	Has(name string) bool
	Purge(now time.Time) (removed int)
	remove(name string) bool

	lookupDeadline(name string) (deadline Instant, exists bool)
	// setDeadline needs an element that exists, and a deadline other than NoDeadline.
	setDeadline(name string, deadline Instant)
	clearDeadline(name string) (hadDeadline bool)
	// forEachDeadline yields the elements that have a deadline. A name is valid until yield returns.
	forEachDeadline(yield func(name []byte, deadline Instant) bool)
	// earliestDeadline returns NoDeadline if no element has one.
	earliestDeadline() Instant
	// latestDeadline returns when the last element expires, or NoDeadline if one never will.
	latestDeadline() Instant
}

// asTimed returns v if it has storage for deadlines, which may all be NoDeadline. Every write
// to a keyspace calls it, so it uses no assertion to an interface.
func asTimed(v Value) (c expiringCollection, isTimed bool) {
	switch v := v.(type) {
	case *Hash:
		return v, v.isTimed() || v.hasTableDeadlines()
	case *Set:
		return v, v.isTimed || v.hasTableDeadlines()
	case *ZSet:
		return v, v.isTimed() || v.hasTableDeadlines()
	}
	return nil, false
}

// getEarliestDeadline returns the earliest deadline of v's elements, or [NoDeadline].
func getEarliestDeadline(v Value) Instant {
	if c, isTimed := asTimed(v); isTimed {
		return c.earliestDeadline()
	}
	return NoDeadline
}

// getLatestDeadline returns when v's last element expires, or [NoDeadline].
func getLatestDeadline(v Value) Instant {
	if c, isTimed := asTimed(v); isTimed {
		return c.latestDeadline()
	}
	return NoDeadline
}

// getDeadline returns [NoDeadline] if the element is missing or has none.
func getDeadline(v Value, name string) (deadline Instant) {
	if c, isTimed := asTimed(v); isTimed {
		deadline, _ = c.lookupDeadline(name)
	}
	return deadline
}

// keepDeadline is a sentinel that leaves an element's deadline unchanged.
const keepDeadline Instant = math.MinInt64

// changeDeadline sets, clears or keeps the deadline of an element that exists, and reports
// whether that changed it.
func changeDeadline(v Value, name string, deadline Instant) (changed bool) {
	c, isTimed := asTimed(v)
	switch deadline {
	case keepDeadline:
		return false
	case NoDeadline:
		return isTimed && c.clearDeadline(name)
	}
	changed = getDeadline(v, name) != deadline
	if changed {
		c.setDeadline(name, deadline)
	}
	return changed
}

// applyDeadline is [changeDeadline] that removes the element if the deadline has passed.
func applyDeadline(c expiringCollection, now Instant, name string, deadline Instant) FieldOutcome {
	switch {
	case deadline.Expired(now):
		c.remove(name)
		return FieldDeleted
	case deadline == NoDeadline:
		c.clearDeadline(name)
	default:
		c.setDeadline(name, deadline)
	}
	return FieldUpdated
}

func getDeadlines(c expiringCollection, names []string) []Optional[time.Time] {
	deadlines := make([]Optional[time.Time], len(names))
	for i, name := range names {
		deadline, exists := c.lookupDeadline(name)
		deadlines[i] = Optional[time.Time]{deadline.Time(), exists}
	}
	return deadlines
}

func getTTL(v Value, now time.Time, name string) (ttl time.Duration, ok bool) {
	deadline := getDeadline(v, name)
	if deadline == NoDeadline || deadline.Expired(InstantOf(now)) {
		return 0, false
	}
	return deadline.Remaining(InstantOf(now)), true
}

func expireElements(c expiringCollection, now time.Time, expiry Expiry, when When, names []string) ([]FieldOutcome, error) {
	if !expiry.isTimed() {
		return nil, fmt.Errorf("%w: the expiry must come from After or At", ErrArgument)
	}
	deadline, err := resolveElementDeadline(now, expiry)
	if err := cmp.Or(when.check(), err, checkElementCount(c.Type(), len(names))); err != nil {
		return nil, err
	}
	c.Purge(now)
	if h, isHash := c.(*Hash); isHash {
		h.convertToTimed() // as in Redis, even if no field gets a deadline
	}
	outcomes := make([]FieldOutcome, len(names))
	for i, name := range names {
		switch allowed, exists := allowsElementDeadline(c, when, name, deadline); {
		case !exists:
			outcomes[i] = FieldMissing
		case allowed:
			outcomes[i] = applyDeadline(c, InstantOf(now), name, deadline)
		}
	}
	return outcomes, nil
}

func allowsElementDeadline(c expiringCollection, when When, name string, deadline Instant) (allowed, exists bool) {
	if when == Always { // the old deadline would cost a look-up of its own
		return true, c.Has(name)
	}
	old, exists := c.lookupDeadline(name)
	return when.allowsDeadline(old, deadline), exists
}

func persistElements(c expiringCollection, names []string) []FieldOutcome {
	outcomes := make([]FieldOutcome, len(names))
	for i, name := range names {
		switch {
		case c.clearDeadline(name):
			outcomes[i] = FieldUpdated
		case c.Has(name):
			outcomes[i] = FieldPersistent
		default:
			outcomes[i] = FieldMissing
		}
	}
	return outcomes
}

// beginTimedWrite validates a write of count elements with an expiry, and purges c. It returns
// their deadline, and whether the condition holds for every name.
func beginTimedWrite(c expiringCollection, now time.Time, expiry Expiry, when When, count int, getName func(i int) string) (deadline Instant, allowed bool, err error) {
	deadline, err = resolveElementDeadline(now, expiry.withDefault(Never()))
	if err := cmp.Or(when.checkPresence(), err, expiry.check(), checkElementCount(c.Type(), count)); err != nil {
		return 0, false, err
	}
	c.Purge(now)
	for i := 0; i < count && when != Always; i++ {
		if !when.allows(c.Has(getName(i))) {
			return 0, false, nil
		}
	}
	return deadline, true, nil
}

var (
	errNoFields  = fmt.Errorf("%w: fields must not be empty", ErrArgument)
	errNoMembers = fmt.Errorf("%w: members must not be empty", ErrArgument)
)

// checkElementCount returns [ErrArgument] if count is zero. A call that changes the deadlines
// of no element was likely meant for the deadline of the key.
func checkElementCount(t Type, count int) error {
	switch {
	case count > 0:
		return nil
	case t == TypeHash:
		return errNoFields
	}
	return errNoMembers
}

// resolveElementDeadline returns [keepDeadline] for an expiry that keeps the deadline.
func resolveElementDeadline(now time.Time, expiry Expiry) (Instant, error) {
	deadline := expiry.resolveDeadline(InstantOf(now), keepDeadline)
	if deadline > MaxFieldDeadline {
		return 0, fmt.Errorf("%w: the deadline is %d ms after 1970, and a field or a member must expire by the year 4199", ErrExpiry, deadline)
	}
	return deadline, nil
}

// hasDeadlines reports whether an element of v has a deadline.
func hasDeadlines[V Value](v V) bool { return getEarliestDeadline(v) != NoDeadline }

// inheritDeadlines gives each member of result the deadlines that it has in sources: the latest
// for [IfGreater], and the earliest for [IfLess]. A source in which it has none does not count.
func inheritDeadlines[S Value](result Scorer, choice When, sources []S) {
	c, _ := asTimed(result)
	inherit := func(member string, deadline Instant) {
		if old, exists := c.lookupDeadline(member); exists && deadline != NoDeadline && (old == NoDeadline || allowsChange(choice, old, deadline)) {
			c.setDeadline(member, deadline)
		}
	}
	var members []string // of result, which cannot be iterated while it changes
	for _, value := range sources {
		switch source, isTimed := asTimed(value); {
		case !isTimed:
		case source.Len() <= result.Len():
			for member, deadline := range source.forEachDeadline {
				inherit(unsafeconv.String(member), deadline)
			}
		default:
			if members == nil {
				members = copyMembers(result)
			}
			for _, member := range members {
				inherit(member, getDeadline(source, member))
			}
		}
	}
}

func copyMembers(s Scorer) []string {
	members, c := make([]string, 0, s.Len()), newSizedCopier(s.textLen(), s.Len(), s.Len())
	for member := range s.forEachScored {
		members = append(members, c.String(member))
	}
	return members
}
