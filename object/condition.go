package object

import (
	"cmp"
	"fmt"
)

// When holds the conditions of a write. They may be combined with |, and all must hold.
type When uint8

// The conditions. For a deadline, absent means that there is none, and none
// counts as later than any.
const (
	Always    When = 0
	IfAbsent  When = 1 << (iota - 1) // NX
	IfPresent                        // XX
	IfGreater                        // GT: a score or deadline may only rise
	IfLess                           // LT: a score or deadline may only fall
)

// check returns an error if the conditions contradict each other.
func (w When) check() error {
	const ordered = IfGreater | IfLess
	if w&IfAbsent != 0 && w != IfAbsent || w&ordered == ordered || w >= IfLess<<1 {
		return fmt.Errorf("%w: when is %#b, which has unknown or contradictory conditions", ErrArgument, w)
	}
	return nil
}

// checkPresence is check for a write that has nothing to compare.
func (w When) checkPresence() error {
	if w > IfPresent {
		return fmt.Errorf("%w: when is %#b, and must be Always, IfAbsent or IfPresent", ErrArgument, w)
	}
	return nil
}

// allows reports whether [IfAbsent] and [IfPresent] allow a write.
func (w When) allows(present bool) bool {
	if present {
		return w&IfAbsent == 0
	}
	return w&IfPresent == 0
}

// allowsChange reports whether IfGreater and IfLess allow a write.
func allowsChange[T cmp.Ordered](w When, from, to T) bool {
	return (w&IfGreater == 0 || to > from) && (w&IfLess == 0 || to < from)
}

// A Guard is a condition on a String's contents. The zero Guard always holds.
type Guard struct {
	text     string
	digest   uint64
	active   bool
	byDigest bool
	negated  bool
}

// Equals holds if the string exists and is text (IFEQ).
func Equals(text string) Guard { return Guard{text: text, active: true} }

// DigestEquals holds if the string exists and has this [String.Digest] (IFDEQ).
func DigestEquals(digest uint64) Guard { return Guard{digest: digest, active: true, byDigest: true} }

// Not returns the opposite of a guard, which holds for a missing string (IFNE, IFDNE).
func (g Guard) Not() Guard {
	g.negated = !g.negated
	return g
}

// matches reports whether the guard holds for s, which is nil if it is missing.
func (g Guard) matches(s *String) bool {
	matches := !g.active
	switch {
	case !g.active || s == nil:
	case g.byDigest:
		matches = s.Digest() == g.digest
	default:
		matches = string(s.data) == g.text
	}
	return matches != g.negated
}
