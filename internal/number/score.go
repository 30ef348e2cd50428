package number

import (
	"bytes"
	"math"
	"strconv"
	"strings"
)

// MaxScoreLen bounds the length of the text that [AppendScore] writes.
const MaxScoreLen = 32

// ParseScore reads a score or a weight: a decimal or hexadecimal number, or an
// infinity. It rejects NaN, spaces and most numbers beyond a float64's range.
func ParseScore(text string) (float64, bool) {
	if n, ok := ParseInt(text); ok {
		return float64(n), true
	}
	l, ok := scanLiteral(text)
	if !ok {
		return 0, false
	}
	score := l.float64(text)
	overflow := math.IsInf(score, 0) && !l.infinite
	underflow := score == 0 && !l.isZero()
	if (overflow || underflow) && !l.allowsOutOfRange() {
		return 0, false
	}
	return score, true
}

// allowsOutOfRange reports whether Redis lets the literal round to an infinity
// or to zero, as it does 2e308 and 1e-342 but neither 1e309 nor 1e-343.
func (l *literal) allowsOutOfRange() bool {
	digits := strings.TrimLeft(l.whole+l.fraction, "0")
	return !l.hex && len(digits) <= 19 && -342 <= l.scale() && l.scale() <= 308
}

// ParseScoreBound reads the number in a bound of a score range, after any "(".
// It is less strict than [ParseScore]: text ends at a NUL and may start with
// spaces, empty text is zero, and a number out of range is an infinity or zero.
func ParseScoreBound(text string) (float64, bool) {
	text, _, _ = strings.Cut(text, "\x00")
	if text == "" {
		return 0, true
	}
	text = strings.TrimLeft(text, " \t\n\v\f\r")
	l, ok := scanLiteral(text)
	if !ok {
		return 0, false
	}
	return l.float64(text), true
}

// ParseSortWeight reads an element as SORT does, which is as a score.
func ParseSortWeight(text string) (float64, bool) { return ParseScore(text) }

// float64 rounds the literal that was scanned from text.
func (l *literal) float64(text string) float64 {
	if l.hex && !l.hasExponent {
		text += "p0"
	}
	f, _ := strconv.ParseFloat(text, 64) // the syntax is valid, and an overflow is an infinity
	return f
}

// AppendScore appends the shortest text that parses back to score, in Redis's
// format. Both zeros are "0". The score must not be NaN.
func AppendScore(dst []byte, score float64) []byte {
	switch {
	case math.Abs(score) <= 1<<62 && score == math.Trunc(score):
		return strconv.AppendInt(dst, int64(score), 10)
	case math.IsInf(score, 1):
		return append(dst, "inf"...)
	case math.IsInf(score, -1):
		return append(dst, "-inf"...)
	case score < 0:
		dst, score = append(dst, '-'), -score
	}

	var buf [MaxScoreLen]byte
	mantissa, power, _ := bytes.Cut(strconv.AppendFloat(buf[:0], score, 'e', -1, 64), []byte("e"))
	exponent, _ := strconv.Atoi(string(power))
	first, rest := mantissa[0], mantissa[min(2, len(mantissa)):]
	scale := exponent - len(rest) // of the last digit

	switch {
	case scale > 7 || scale <= -7 && max(exponent, -exponent) >= 4:
		dst = append(append(dst, mantissa...), 'e', power[0])
		return append(dst, bytes.TrimLeft(power[1:], "0")...)
	case scale >= 0:
		return append(append(append(dst, first), rest...), "0000000"[:scale]...)
	case exponent < 0:
		return append(append(append(dst, "0.00000"[:1-exponent]...), first), rest...)
	default:
		dst = append(append(dst, first), rest[:exponent]...)
		return append(append(dst, '.'), rest[exponent:]...)
	}
}
