package lua

import (
	"errors"
	"fmt"
	"iter"
	"math"
	"strings"

	lunar "github.com/mmcdole/lunar"

	"github.com/minium/minium/internal/number"
)

// A call is one call of a Go function by Lua. Its methods that read arguments count
// from 0, and raise Lua's usual error for a wrong type.
type call struct {
	lunar.Frame
	*machine
	name string
}

// A library is Go functions by their names in Lua.
type library map[string]func(call) lunar.Outcome

// addFunctions returns table, with functions added.
func (m *machine) addFunctions(table *lunar.Table, functions library) *lunar.Table {
	natives := make(map[string]lunar.NativeFunc, len(functions))
	for name, function := range functions {
		natives[name] = func(frame lunar.Frame) lunar.Outcome {
			m.chargedBytes = 0
			return function(call{frame, m, name})
		}
	}
	mustSucceed(m.state.SetFunctions(table, natives))
	return table
}

func (m *machine) newLibrary(functions library, constants map[string]any) *lunar.Table {
	return m.addFunctions(must(m.state.NewTableFrom(constants)), functions)
}

// throwf raises an error at the caller's line.
func (c call) throwf(format string, args ...any) {
	c.ThrowString(c.Where(1) + fmt.Sprintf(format, args...))
}

// rethrowError raises err, the result of a nested call, unless it is nil.
func (c call) rethrowError(err error) {
	if failure, ok := errors.AsType[*lunar.Error](err); ok {
		c.Rethrow(failure)
	}
	mustSucceed(err)
}

func (c call) checkArgument(ok bool, index int, reason string) {
	if !ok {
		c.throwf("bad argument #%d to '%s' (%s)", index+1, c.name, reason)
	}
}

func (c call) checkType(ok bool, index int, expected string) {
	if ok {
		return
	}
	actual := "no value"
	if kind := c.Kind(index); kind != lunar.InvalidKind {
		actual = kind.String()
	}
	c.checkArgument(false, index, expected+" expected, got "+actual)
}

func (c call) getValue(index int) lunar.Value {
	value, _ := c.Argument(index)
	return value
}

func (c call) getValues() []lunar.Value {
	values := make([]lunar.Value, c.ArgumentCount())
	for i := range values {
		values[i] = c.getValue(i)
	}
	return values
}

func (c call) getString(index int) string {
	text, ok := c.CoerceString(index)
	c.checkType(ok, index, "string")
	return text
}

func (c call) getNumber(index int) float64 {
	n, ok := c.CoerceNumber(index)
	c.checkType(ok, index, "number")
	return n
}

// getInt wraps around at 32 bits, like C's int.
func (c call) getInt(index int) int { return int(int32(truncateToInt64(c.getNumber(index)))) }

func (c call) getIntOr(index, fallback int) int {
	if c.IsMissingOrNil(index) {
		return fallback
	}
	return c.getInt(index)
}

// newString returns a Lua string with a copy of text, so that it keeps no larger buffer alive.
func (c call) newString(text string) lunar.Value {
	c.chargeBytes(len(text))
	return lunar.String(strings.Clone(text))
}

// buildTable is newTable, charged to the call.
func (c call) buildTable(length int) *lunar.Table {
	c.chargeBytes(tableBytes)
	return c.newTable(length)
}

func (c call) setElement(table *lunar.Table, index int, value lunar.Value) {
	c.chargeBytes(elementBytes)
	mustSucceed(table.RawSetInt(index, value))
}

func (c call) setField(table *lunar.Table, key, value lunar.Value) {
	c.chargeBytes(2 * elementBytes)
	switch err := table.RawSet(key, value); {
	case err == nil:
	case key.IsNil():
		c.ThrowString("table index is nil")
	default:
		c.ThrowString("table index is NaN")
	}
}

// wrapValue returns the table {name = value}.
func (c call) wrapValue(name string, value lunar.Value) *lunar.Table {
	table := c.buildTable(0)
	c.setField(table, lunar.String(name), value)
	return table
}

// iterateFields is Lua's pairs. The loop may delete the current field.
func iterateFields(table *lunar.Table) iter.Seq2[lunar.Value, lunar.Value] {
	return func(yield func(key, value lunar.Value) bool) {
		for previous := lunar.Nil(); ; {
			key, value, ok, err := table.Next(previous)
			mustSucceed(err)
			if !ok || !yield(key, value) {
				return
			}
			previous = key
		}
	}
}

// measureArray returns a table's number of fields, and its largest key if all are positive integers, or else -1.
func measureArray(table *lunar.Table) (fieldCount int, maxIndex float64) {
	for key := range iterateFields(table) {
		fieldCount++
		if index, ok := key.AsNumber(); !ok || index < 1 || index != math.Floor(index) {
			maxIndex = -1
		} else if maxIndex >= 0 {
			maxIndex = max(maxIndex, index)
		}
	}
	return fieldCount, maxIndex
}

// coerceString accepts a string or a number.
func coerceString(value lunar.Value) (text string, ok bool) {
	if value.Kind() == lunar.NumberKind {
		return value.String(), true
	}
	return value.AsString()
}

// appendDouble appends the shortest text that reads back as n.
func appendDouble(text []byte, n float64) []byte {
	if math.IsNaN(n) {
		return append(text, "nan"...)
	}
	return number.AppendScore(text, n)
}

// truncateToInt64 gives, on every platform, what Redis gives on amd64.
func truncateToInt64(n float64) int64 {
	if n >= math.MinInt64 && n < math.MaxInt64 {
		return int64(n)
	}
	return math.MinInt64
}

// truncateAtNUL is for the texts that Redis handles as C strings.
func truncateAtNUL(text string) string {
	text, _, _ = strings.Cut(text, "\x00")
	return text
}
