package filter

import (
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/minium/minium/internal/number"
)

type kind uint8

const (
	kindInvalid kind = iota
	kindNull
	kindNumber
	kindString
	kindList
)

// A value is an operand. A boolean is the number 1 or 0.
type value struct {
	kind   kind
	number float64
	text   string
	items  []value
}

func newNumber(n float64) value { return value{kind: kindNumber, number: n} }

func newBool(b bool) value {
	if b {
		return newNumber(1)
	}
	return newNumber(0)
}

// parseKeyword returns an invalid value for anything but null, true and false.
func parseKeyword(word string) value {
	switch word {
	case "null":
		return value{kind: kindNull}
	case "true", "false":
		return newBool(word == "true")
	}
	return value{}
}

// parseNumber converts a valid JSON number. One that is out of range is an infinity.
func parseNumber(text string) float64 {
	n, _ := strconv.ParseFloat(text, 64)
	return n
}

func (v *value) isTrue() bool { return v.number != 0 || v.text != "" || v.kind == kindList }

// toNumber returns zero for a value that is neither a number nor a string that spells one.
func (v *value) toNumber() float64 {
	if v.kind == kindString {
		n, _ := number.ParseScoreBound(v.text)
		return n
	}
	return v.number
}

func (v *value) equals(other *value) bool {
	switch {
	case v.kind == kindString && other.kind == kindString:
		return v.text == other.text
	case v.kind == kindNull || other.kind == kindNull:
		return v.kind == other.kind
	}
	return v.toNumber() == other.toNumber()
}

func (v *value) contains(other *value) bool {
	if v.kind == kindString && other.kind == kindString {
		return strings.Contains(v.text, other.text)
	}
	return slices.ContainsFunc(v.items, func(item value) bool { return item.equals(other) })
}

type opcode uint8

const (
	opConstant opcode = iota
	opField
	opNot
	opPower
	opMultiply
	opDivide
	opRemainder
	opAdd
	opSubtract
	opGreater
	opGreaterOrEqual
	opLess
	opLessOrEqual
	opEqual
	opNotEqual
	opIn
	opAnd
	opOr
)

// apply evaluates a binary operator.
func (op opcode) apply(a, b *value) value {
	switch op {
	case opEqual, opNotEqual:
		return newBool(a.equals(b) == (op == opEqual))
	case opIn:
		return newBool(b.contains(a))
	case opAnd:
		return newBool(a.isTrue() && b.isTrue())
	case opOr:
		return newBool(a.isTrue() || b.isTrue())
	}
	switch x, y := a.toNumber(), b.toNumber(); op {
	case opPower:
		return newNumber(math.Pow(x, y))
	case opMultiply:
		return newNumber(x * y)
	case opDivide:
		return newNumber(x / y)
	case opRemainder:
		return newNumber(math.Mod(x, y))
	case opAdd:
		return newNumber(x + y)
	case opSubtract:
		return newNumber(x - y)
	case opGreater:
		return newBool(x > y)
	case opGreaterOrEqual:
		return newBool(x >= y)
	case opLess:
		return newBool(x < y)
	default:
		return newBool(x <= y)
	}
}
