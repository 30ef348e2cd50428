package number

import "strings"

// A literal is a parsed number in C's syntax. Go's syntax differs: it allows
// underscores and NaN, and requires an exponent after hexadecimal digits.
type literal struct {
	negative, infinite, hex bool
	hasExponent             bool
	whole, fraction         string // the digits on each side of the point
	exponent                int    // of ten, or of two if hex; clamped to ±maxLiteralExponent
}

// maxLiteralExponent is beyond every number's range, and does not overflow in sums.
const maxLiteralExponent = 100_000_000

// scanLiteral parses text, and reports whether all of it is one number.
func scanLiteral(text string) (l literal, ok bool) {
	text, l.negative = cutSign(text)
	marker := byte('e')
	switch {
	case len(text) < len("inf"):
	case text[0] == '0' && toLower(text[1]) == 'x':
		text, l.hex, marker = text[2:], true, 'p'
	case toLower(text[0]) == 'i':
		l.infinite = true
		return l, strings.EqualFold(text, "inf") || strings.EqualFold(text, "infinity")
	}
	l.whole, text = cutDigits(text, l.base())
	if rest, found := strings.CutPrefix(text, "."); found {
		l.fraction, text = cutDigits(rest, l.base())
	}
	if l.whole == "" && l.fraction == "" {
		return l, false
	}
	if text == "" || toLower(text[0]) != marker {
		return l, text == ""
	}
	text, negative := cutSign(text[1:])
	digits, text := cutDigits(text, 10)
	for i := range len(digits) {
		l.exponent = min(10*l.exponent+int(digitValue(digits[i])), maxLiteralExponent)
	}
	if negative {
		l.exponent = -l.exponent
	}
	l.hasExponent = true
	return l, digits != "" && text == ""
}

func (l *literal) base() byte {
	if l.hex {
		return 16
	}
	return 10
}

// scale returns the power of ten, or of two if hex, by which the digits are
// multiplied when they are read as one integer.
func (l *literal) scale() int {
	if l.hex {
		return l.exponent - 4*min(len(l.fraction), maxLiteralExponent)
	}
	return l.exponent - len(l.fraction)
}

func (l *literal) isZero() bool {
	return !l.infinite && strings.TrimLeft(l.whole, "0") == "" && strings.TrimLeft(l.fraction, "0") == ""
}

func cutSign(text string) (rest string, negative bool) {
	if text != "" && (text[0] == '-' || text[0] == '+') {
		return text[1:], text[0] == '-'
	}
	return text, false
}

func cutDigits(text string, base byte) (digits, rest string) {
	n := 0
	for n < len(text) && digitValue(text[n]) < base {
		n++
	}
	return text[:n], text[n:]
}

// digitValue returns 16 or more for a byte that is no hexadecimal digit.
func digitValue(c byte) byte {
	if c-'0' < 10 {
		return c - '0'
	}
	return min(toLower(c)-'a', 6) + 10
}

// toLower returns the lower case of a letter, and no letter for any other byte.
func toLower(c byte) byte { return c | 0x20 }
