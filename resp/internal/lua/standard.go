package lua

import (
	"errors"
	"slices"
	"strings"

	lunar "github.com/mmcdole/lunar"
)

// newStringOverrides replaces the standard functions that the interpreter gets wrong for
// scripts. Some reject nil for an optional position, which Lua allows. The others, like
// concatTable, can return far more than they are given, and must check the size first.
func newStringOverrides(standard *lunar.Table) library {
	format, gsub := standard.RawGetString("format"), standard.RawGetString("gsub")
	return library{
		"sub":   sliceString,
		"byte":  allowNilPosition(standard.RawGetString("byte"), 1),
		"find":  allowNilPosition(standard.RawGetString("find"), 2),
		"match": allowNilPosition(standard.RawGetString("match"), 2),

		"rep":    repeatString,
		"format": func(c call) lunar.Outcome { return formatString(c, format) },
		"gsub":   func(c call) lunar.Outcome { return substitutePattern(c, gsub) },
	}
}

// callStandard calls a standard function. An error of its own reads as if the script had called it.
func (c call) callStandard(standard lunar.Value, arguments ...lunar.Value) []lunar.Value {
	results, err := c.Call(standard, arguments...)
	if failure, ok := errors.AsType[*lunar.Error](err); ok && failure.Category() == lunar.RuntimeError && len(failure.Traceback()) <= 1 {
		c.throwf("%s", strings.Replace(failure.Error(), "to '?'", "to '"+c.name+"'", 1))
	}
	c.rethrowError(err)
	return results
}

func trimTrailingNils(arguments []lunar.Value, minLength int) []lunar.Value {
	for len(arguments) > minLength && arguments[len(arguments)-1].IsNil() {
		arguments = arguments[:len(arguments)-1]
	}
	return arguments
}

// allowNilPosition wraps a function whose optional arguments start with a position at index.
func allowNilPosition(standard lunar.Value, index int) func(call) lunar.Outcome {
	return func(c call) lunar.Outcome {
		arguments := trimTrailingNils(c.getValues(), index)
		if len(arguments) > index && arguments[index].IsNil() {
			arguments[index] = lunar.Number(1)
		}
		return c.ReturnValues(c.callStandard(standard, arguments...)...)
	}
}

// sliceString does not use callStandard, because scripts call it for each byte of a string.
func sliceString(c call) lunar.Outcome {
	text := c.getString(0)
	getPosition := func(index int) int64 {
		position := truncateToInt64(c.getNumber(index))
		if position < 0 {
			position += int64(len(text)) + 1
		}
		return position
	}
	first, last := max(getPosition(1), 1), int64(len(text))
	if !c.IsMissingOrNil(2) {
		last = min(getPosition(2), last)
	}
	if first > last {
		return c.ReturnString("")
	}
	return c.ReturnString(strings.Clone(text[first-1 : last]))
}

func repeatString(c call) lunar.Outcome {
	text, count := c.getString(0), max(c.getInt(1), 0)
	c.requireSize(int64(len(text)) * int64(count))
	return c.ReturnString(strings.Repeat(text, count))
}

func formatString(c call, standard lunar.Value) lunar.Outcome {
	const maxNumberLength, maxQuoteExpansion = 512, 4
	expansion, size := int64(1), int64(0)
	if strings.Contains(c.getString(0), "q") {
		expansion = maxQuoteExpansion
	}
	for i := range c.ArgumentCount() {
		text, _ := c.String(i)
		size += maxNumberLength + expansion*int64(len(text))
	}
	c.requireSize(size)
	return c.ReturnValues(c.callStandard(standard, c.getValues()...)...)
}

func substitutePattern(c call, standard lunar.Value) lunar.Outcome {
	subjectLength, arguments := int64(len(c.getString(0))), trimTrailingNils(c.getValues(), 3)
	if kind := c.Kind(2); kind == lunar.FunctionKind || kind == lunar.TableKind {
		arguments[2] = c.newBoundedReplacer(arguments[2], subjectLength)
	} else if template, ok := c.CoerceString(2); ok {
		// A reference expands to a part of the match, or to a position.
		const maxPositionLength = 10
		referenceCount := int64(strings.Count(template, "%"))
		estimateSize := func(matchCount, matchedBytes int64) int64 {
			return subjectLength + matchCount*(int64(len(template))+referenceCount*maxPositionLength) + referenceCount*matchedBytes
		}
		if estimateSize(subjectLength+1, subjectLength) > c.maxBytes {
			results := c.callStandard(standard, slices.Replace(slices.Clone(arguments), 2, 3, lunar.String(""))...)
			unmatched, _ := results[0].AsString()
			matchCount, _ := results[1].AsNumber()
			c.requireSize(estimateSize(int64(matchCount), subjectLength-int64(len(unmatched))))
		}
	}
	return c.ReturnValues(c.callStandard(standard, arguments...)...)
}

// newBoundedReplacer wraps the function or table of a gsub, and adds its results to size.
func (c call) newBoundedReplacer(replacer lunar.Value, size int64) lunar.Value {
	return must(c.state.NewNativeFunction(func(frame lunar.Frame) lunar.Outcome {
		match := call{frame, c.machine, c.name}
		var replacement lunar.Value
		var err error
		if replacer.Kind() == lunar.TableKind {
			replacement, err = match.Index(replacer, match.getValue(0))
		} else {
			replacement, err = match.CallOne(replacer, match.getValues()...)
		}
		match.rethrowError(err)
		text, _ := coerceString(replacement)
		size += int64(len(text))
		match.requireSize(size)
		return match.ReturnValue(replacement)
	})).Value()
}

func concatTable(c call) lunar.Outcome {
	var separator string
	if !c.IsMissingOrNil(1) {
		separator = c.getString(1)
	}
	table, ok := c.Table(0)
	c.checkType(ok, 0, "table")
	first, last := c.getIntOr(2, 1), c.getIntOr(3, table.RawLen())
	var result strings.Builder
	for i := first; i <= last; i++ {
		element := table.RawGetInt(i)
		text, ok := coerceString(element)
		if !ok {
			c.throwf("invalid value (%s) at index %d in table for 'concat'", element.Kind(), i)
		}
		c.chargeBytes(len(text) + len(separator))
		result.WriteString(text)
		if i == last {
			break
		}
		result.WriteString(separator)
	}
	return c.ReturnString(result.String())
}
