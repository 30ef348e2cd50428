package grep

import (
	"cmp"
	"fmt"
	"strconv"
	"strings"
)

// A translator rewrites an expression from Redis's syntax, which is POSIX's
// extended one with some of Perl's, into that of package regexp.
//
//	alternatives = branch { "|" branch }
//	branch       = { atom { "*" | "+" | "?" | "{n,m}" } }
//	atom         = "(" alternatives ")" | "(?flags" ... | "[" ... "]" | "\" escape | "." | "^" | "$" | byte | nothing
//
// It keeps its first error, and reads nothing after that.
type translator struct {
	rest string // not yet read
	mode
	err error

	depth, groups     int
	referenced        string // the digit of the highest backreference
	hasWordBoundaries bool
}

// A mode is the state of the flags, whose scope ends with their group.
type mode struct {
	ignoreCase  bool // i
	isMultiline bool // n: a dot matches no line break
}

func (t *translator) translate() (string, error) {
	text := t.parseAlternatives()
	switch n, _ := strconv.Atoi(t.referenced); {
	case n > t.groups:
		t.fail("Invalid back reference")
	case t.referenced != "":
		t.err = cmp.Or(t.err, ErrBackreference)
	}
	return text, t.err
}

// fail records an error. reason is Redis's error text.
func (t *translator) fail(reason string) {
	t.err, t.rest = cmp.Or(t.err, fmt.Errorf("%w: %s", ErrRegexp, reason)), ""
}

func (t *translator) accept(prefix string) (found bool) {
	t.rest, found = strings.CutPrefix(t.rest, prefix)
	return found
}

func (t *translator) peekAnyOf(anyOf string) bool {
	return t.rest != "" && strings.IndexByte(anyOf, t.rest[0]) >= 0
}

// next reads a byte. At the end of the input it fails with reason.
func (t *translator) next(reason string) (b byte) {
	if t.rest == "" {
		t.fail(reason)
		return 0
	}
	b, t.rest = t.rest[0], t.rest[1:]
	return b
}

// readAnyOf reads up to maxLen bytes that are in anyOf.
func (t *translator) readAnyOf(anyOf string, maxLen int) (read string) {
	n := min(len(t.rest)-len(strings.TrimLeft(t.rest, anyOf)), maxLen)
	read, t.rest = t.rest[:n], t.rest[n:]
	return read
}

func (t *translator) parseAlternatives() string {
	var text strings.Builder
	for t.rest != "" && (t.depth == 0 || !t.peekAnyOf(")")) {
		if t.accept("|") {
			text.WriteByte('|')
		} else {
			text.WriteString(t.parseRepetitions(t.parseAtom()))
		}
	}
	return "(?:" + text.String() + ")"
}

const repetitionOperators = "*+?{"

func (t *translator) parseRepetitions(atom string) string {
	for t.peekAnyOf(repetitionOperators) {
		times := t.readAnyOf(repetitionOperators, 1)
		if times == "{" {
			times = t.parseBounds()
		}
		// A lazy repetition matches the same values.
		if !t.accept("?") && t.peekAnyOf("*+") {
			t.fail("Invalid use of repetition operators")
		}
		atom = "(?:" + atom + times + ")"
	}
	return atom
}

func (t *translator) parseBounds() string {
	const digits, maxCount, malformed = "0123456789", 255, "Invalid contents of {}"
	count := func(absent int) int {
		text := t.readAnyOf(digits, len(t.rest))
		if text == "" {
			return absent
		}
		n, _ := strconv.Atoi(text) // an overflow gives the largest int
		return n
	}
	if t.peekAnyOf("}") {
		t.fail(malformed)
	}
	low := count(0)
	high := low
	if t.accept(",") {
		high = count(-1)
	}
	switch {
	case high >= 0 && low > high:
		t.fail(malformed)
	case max(low, high) > maxCount:
		t.fail("Maximum repetition in {} larger than 255")
	case t.next("Missing '}'") != '}':
		t.fail(malformed)
	case high < 0:
		return fmt.Sprintf("{%d,}", low)
	}
	return fmt.Sprintf("{%d,%d}", low, high)
}

const emptyExpression = "(?:)"

func (t *translator) parseAtom() string {
	switch {
	case t.peekAnyOf(repetitionOperators):
		return emptyExpression
	case t.accept("(?"):
		return t.parseFlags()
	case t.accept("("):
		t.groups++
		return t.parseGroup()
	case t.accept("["):
		return t.parseBracket()
	case t.accept(`\`):
		return t.parseEscape()
	case t.accept("."):
		if t.isMultiline {
			return `[^\n]`
		}
		return `(?s:.)`
	case t.accept("^"):
		return `\A`
	case t.accept("$"):
		return `\z`
	}
	return t.formatLiteral(t.next(""))
}

func (t *translator) parseGroup() string {
	t.depth++
	text := t.parseAlternatives()
	t.depth--
	t.next("Missing ')'")
	return text
}

// parseFlags reads what follows "(?": a group, a comment, or flags for the rest
// of the enclosing group.
func (t *translator) parseFlags() string {
	const malformed = "Invalid regexp"
	defer func(outer mode) { t.mode = outer }(t.mode)
	for on := true; t.err == nil; {
		switch t.next(malformed) {
		case 'i':
			t.ignoreCase = on
		case 'n':
			t.isMultiline = on
		case 'r', 'U': // they only choose among matches
		case '-':
			on = false
		case ':':
			return t.parseGroup()
		case '#':
			var closed bool
			_, t.rest, closed = strings.Cut(t.rest, ")")
			if !closed {
				t.fail(malformed)
			}
			return t.parseAlternatives()
		case ')':
			return t.parseAlternatives()
		default:
			t.fail(malformed)
		}
	}
	return emptyExpression
}

// shorthands are the escapes for a class, whose capitals negate them.
var shorthands = map[byte]string{'d': classes["digit"], 's': classes["space"], 'w': classes["alnum"] + "__"}

var wordBoundaries = map[byte]string{'b': `\b`, 'B': `\B`, '<': wordStart, '>': wordEnd}

func (t *translator) parseEscape() string {
	const controls, caseBit = "aefnrt", 'a' - 'A'
	switch b := t.next("Trailing backslash"); {
	case strings.IndexByte(controls, b) >= 0:
		return t.formatLiteral("\a\x1b\f\n\r\t"[strings.IndexByte(controls, b)])
	case shorthands[b|caseBit] != "":
		return t.formatSet(shorthands[b|caseBit], b&caseBit == 0)
	case wordBoundaries[b] != "":
		t.hasWordBoundaries = true
		return wordBoundaries[b]
	case b == 'x':
		return t.parseHexadecimal()
	case b == 'Q':
		return t.parseQuoted()
	case '0' <= b && b <= '9':
		t.referenced = max(t.referenced, string(b))
		return emptyExpression
	default:
		return t.formatLiteral(b)
	}
}

func (t *translator) parseHexadecimal() string {
	const hexDigits = "0123456789abcdefABCDEF"
	var digits string
	if t.accept("{") {
		digits = t.readAnyOf(hexDigits, len(t.rest))
		if !t.accept("}") {
			t.fail("Missing '}'")
		}
	} else {
		digits = t.readAnyOf(hexDigits, 2)
	}
	b, err := strconv.ParseUint("0"+digits, 16, 8)
	if err != nil {
		return t.formatSet("", false) // above 0xff, so it matches no byte
	}
	return t.formatLiteral(byte(b))
}

// parseQuoted reads plain text, up to \E or the end.
func (t *translator) parseQuoted() string {
	var text strings.Builder
	for t.rest != "" && !t.accept(`\E`) {
		text.WriteString(t.formatLiteral(t.next("")))
	}
	return cmp.Or(text.String(), emptyExpression)
}

// parseBracket reads a bracket expression, in which a backslash is a literal.
func (t *translator) parseBracket() string {
	const unclosed, badRange = "Missing ']'", "Invalid character range"
	negated, ranges := t.accept("^"), ""
	for first := true; t.err == nil && (first || !t.accept("]")); first = false {
		switch {
		case len(t.rest) >= 3 && t.rest[1] == '-' && t.rest[2] != ']':
			ranges += t.rest[:1] + t.rest[2:3]
			if t.rest[0] > t.rest[2] {
				t.fail(badRange)
			} else {
				t.rest = t.rest[3:]
			}
		case t.accept("[."), t.accept("[="):
			t.fail("Unknown collating element")
		case t.accept("[:"):
			name, rest, closed := strings.Cut(t.rest, ":]")
			ranges, t.rest = ranges+classes[name], rest
			if !closed || classes[name] == "" {
				t.fail("Unknown character class name")
			}
		case !first && len(t.rest) >= 2 && t.rest[0] == '-' && t.rest[1] != ']':
			t.fail(badRange)
		default:
			b := t.next(unclosed)
			ranges += string([]byte{b, b})
		}
	}
	return t.formatSet(ranges, negated)
}

func (t *translator) formatLiteral(b byte) string { return t.formatSet(string([]byte{b, b}), false) }

// formatSet takes ranges in the form of [classes].
func (t *translator) formatSet(ranges string, negated bool) string {
	var s byteSet
	s.add(ranges)
	if t.ignoreCase {
		s.foldCase()
	}
	if negated {
		s.invert()
	}
	return s.String()
}
