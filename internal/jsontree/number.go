package jsontree

import (
	"bytes"
	"cmp"
	"fmt"
	"math"
	"math/big"
	"strconv"
)

// A Number is an int64, a uint64 above those, or a finite float64.
type Number struct {
	bits uint64
	form numberForm
}

type numberForm uint8

const (
	formInt numberForm = iota
	formUint
	formFloat
)

// NewInt returns an integer.
func NewInt(n int64) Number { return Number{uint64(n), formInt} }

// NewUint returns an integer.
func NewUint(n uint64) Number { return Number{n, numberForm(n >> 63)} }

// NewFloat returns a float, which stays one even if f has no fraction.
func NewFloat(f float64) Number { return Number{math.Float64bits(f), formFloat} }

// ParseNumber converts a number whose syntax is valid. An integer beyond 64 bits becomes a
// float, and so does -0.
func ParseNumber(text string) (Number, error) {
	if n, ok := parseShortNumber(text); ok {
		return n, nil
	}
	if isInteger(text) && text != "-0" {
		if n, err := strconv.ParseInt(text, 10, 64); err == nil {
			return NewInt(n), nil
		}
		if n, err := strconv.ParseUint(text, 10, 64); err == nil {
			return NewUint(n), nil
		}
	}
	f, err := strconv.ParseFloat(text, 64)
	if err != nil {
		return Number{}, fmt.Errorf("number %.40s is out of the range of float64", text)
	}
	return NewFloat(f), nil
}

// parseShortNumber converts an unsigned decimal whose digits are exact in a float64, so that
// one division rounds it correctly.
func parseShortNumber(text string) (_ Number, ok bool) {
	const maxExactDigits = 15
	if len(text) > maxExactDigits {
		return Number{}, false
	}
	digits, scale := int64(0), 0
	for i := range len(text) {
		if digit := text[i] - '0'; digit <= 9 {
			digits = digits*10 + int64(digit)
			continue
		}
		scale = len(text) - 1 - i
		if text[i] != '.' || scale >= len(powersOfTen) {
			return Number{}, false
		}
	}
	if scale == 0 {
		return NewInt(digits), true
	}
	return NewFloat(float64(digits) / powersOfTen[scale]), true
}

func isInteger(text string) bool {
	for i := range len(text) {
		if text[i] == '.' || text[i] > '9' {
			return false
		}
	}
	return true
}

// IsFloat reports whether n is not one of the integers.
func (n Number) IsFloat() bool { return n.form == formFloat }

// Float returns the nearest float64.
func (n Number) Float() float64 {
	switch n.form {
	case formInt:
		return float64(int64(n.bits))
	case formUint:
		return float64(n.bits)
	}
	return math.Float64frombits(n.bits)
}

// Int returns n if it is an int64.
func (n Number) Int() (_ int64, ok bool) { return int64(n.bits), n.form == formInt }

// BigInt returns the value of an integer.
func (n Number) BigInt() *big.Int {
	if n.form == formUint {
		return new(big.Int).SetUint64(n.bits)
	}
	return big.NewInt(int64(n.bits))
}

// Compare orders two numbers exactly.
func (n Number) Compare(other Number) int {
	order := cmp.Compare(n.Float(), other.Float())
	switch {
	case order != 0 || n.IsFloat() && other.IsFloat():
		return order
	case !n.IsFloat() && !other.IsFloat():
		return cmp.Or(cmp.Compare(n.form, other.form), cmp.Compare(n.bits, other.bits))
	case math.Abs(n.Float()) < 1<<53:
		return 0
	case n.IsFloat():
		return -other.Compare(n)
	}
	return new(big.Float).SetInt(n.BigInt()).Cmp(big.NewFloat(other.Float()))
}

// Append appends the shortest text that parses to n. A float has a fraction or an exponent.
func (n Number) Append(dst []byte) []byte {
	switch n.form {
	case formInt:
		return strconv.AppendInt(dst, int64(n.bits), 10)
	case formUint:
		return strconv.AppendUint(dst, n.bits, 10)
	}
	f, start := n.Float(), len(dst)
	if magnitude := math.Abs(f); f == 0 || 1e-5 <= magnitude && magnitude < 1e16 {
		dst = strconv.AppendFloat(dst, f, 'f', -1, 64)
		if f == math.Trunc(f) {
			dst = append(dst, ".0"...)
		}
		return dst
	}
	dst = strconv.AppendFloat(dst, f, 'e', -1, 64)
	end := start + bytes.IndexByte(dst[start:], 'e') + 1
	exponent, _ := strconv.Atoi(string(dst[end:])) // to drop its plus sign and leading zero
	return strconv.AppendInt(dst[:end], int64(exponent), 10)
}

func (n Number) String() string {
	var buffer [32]byte
	return string(n.Append(buffer[:0]))
}
