package object

import (
	"fmt"
	"strconv"

	"github.com/minium/minium/internal/number"
	"github.com/minium/minium/internal/unsafeconv"
)

// A Decimal is a number as text of up to 17 digits, or "inf", "-inf" or "nan".
type Decimal string

// Float64 returns the nearest float64, which is infinite beyond that type's range.
func (d Decimal) Float64() float64 {
	f, _ := strconv.ParseFloat(string(d), 64)
	return f
}

// An operand is a long double with the two values that [number.Extended] lacks.
type operand struct {
	number.Extended
	negativeZero, nan bool
}

func (x operand) formatDecimal() Decimal {
	switch {
	case x.nan:
		return "nan"
	case x.negativeZero:
		return "-0"
	}
	return Decimal(x.AppendGeneral(nil))
}

// reduce folds the numbers from start to stop, in that order.
func (a *Array) reduce(start, stop uint64, fold func(x, y operand) operand) (Decimal, bool) {
	var result operand
	found := false
	for _, value := range a.elements.Between(start, stop) {
		parsed, ok := number.ParseExtended(unsafeconv.String(value))
		if !ok {
			continue
		}
		x := operand{Extended: parsed, negativeZero: parsed == number.Extended{} && value[0] == '-'}
		if found {
			x = fold(result, x)
		}
		result, found = x, true
	}
	if !found {
		return "", false
	}
	return result.formatDecimal(), true
}

// Sum adds the values from start to stop that are numbers, if any is, with 64
// bits of precision as Redis does on x86-64. AROP SUM, O(elements in range).
func (a *Array) Sum(start, stop uint64) (Decimal, bool) {
	return a.reduce(start, stop, func(x, y operand) operand {
		opposed := x.IsInf() && y.IsInf() && x.Extended != y.Extended
		return operand{x.Add(y.Extended), x.negativeZero && y.negativeZero, x.nan || opposed}
	})
}

// Min is like [Array.Sum] for the lowest number. AROP MIN.
func (a *Array) Min(start, stop uint64) (Decimal, bool) { return a.findExtreme(start, stop, -1) }

// Max is like [Array.Sum] for the highest number. AROP MAX.
func (a *Array) Max(start, stop uint64) (Decimal, bool) { return a.findExtreme(start, stop, +1) }

func (a *Array) findExtreme(start, stop uint64, order int) (Decimal, bool) {
	return a.reduce(start, stop, func(x, y operand) operand {
		if y.Cmp(x.Extended) == order {
			return y
		}
		return x
	})
}

// Bitwise combines by [BitAnd], [BitOr] or [BitXor] the values from start to stop
// that are numbers within an int64, if any is, without their fractions.
// AROP AND, OR and XOR, O(elements in range).
func (a *Array) Bitwise(op BitOp, start, stop uint64) (result int64, found bool, err error) {
	if op != BitAnd && op != BitOr && op != BitXor {
		return 0, false, fmt.Errorf("%w: op is %d, and must be BitAnd, BitOr or BitXor", ErrArgument, op)
	}
	for _, value := range a.elements.Between(start, stop) {
		switch n, ok := parseTruncatedInt(value); {
		case !ok:
		case !found:
			result, found = n, true
		case op == BitAnd:
			result &= n
		case op == BitOr:
			result |= n
		default:
			result ^= n
		}
	}
	return result, found, nil
}

func parseTruncatedInt(value []byte) (int64, bool) {
	parsed, isNumber := number.ParseExtended(unsafeconv.String(value))
	n, fits := parsed.Int64()
	return n, isNumber && fits
}

// Count returns the number of elements from start to stop. AROP USED, O(result).
func (a *Array) Count(start, stop uint64) int { return a.elements.Count(start, stop) }

// CountEqual is [Array.Count] for those that are value. AROP MATCH, O(elements in range).
func (a *Array) CountEqual(start, stop uint64, value string) (n int) {
	for _, element := range a.elements.Between(start, stop) {
		if string(element) == value {
			n++
		}
	}
	return n
}
