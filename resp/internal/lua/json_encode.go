package lua

import (
	"fmt"
	"math"
	"strconv"
	"strings"

	lunar "github.com/mmcdole/lunar"
)

// The bytes that have a two-character escape, and the second character of each.
const (
	jsonEscapedBytes  = "\"\\/\b\f\n\r\t"
	jsonEscapeLetters = `"\/bfnrt`
)

type jsonEncoder struct {
	call
	options *jsonOptions
	text    []byte
}

func encodeJSON(c call, options *jsonOptions) lunar.Outcome {
	c.checkArgument(c.ArgumentCount() == 1, 0, "expected 1 argument")
	e := jsonEncoder{c, options, c.buffer[:0]}
	e.encodeValue(c.getValue(0), 0)
	c.buffer = e.text
	return c.ReturnString(string(e.text))
}

func (e *jsonEncoder) rejectValue(kind lunar.Kind, reason string) {
	e.throwf("Cannot serialise %s: %s", kind, reason)
}

func (e *jsonEncoder) encodeValue(value lunar.Value, depth int) {
	e.requireSize(int64(len(e.text)))
	switch kind := value.Kind(); kind {
	case lunar.StringKind:
		text, _ := value.AsString()
		e.encodeString(text)
	case lunar.NumberKind:
		n, _ := value.AsNumber()
		e.encodeNumber(n)
	case lunar.BoolKind:
		e.text = strconv.AppendBool(e.text, value.Truth())
	case lunar.TableKind:
		table, _ := value.AsTable()
		e.encodeTable(table, depth+1)
	case lunar.NilKind, lunar.UserDataKind: // which is cjson.null
		e.text = append(e.text, "null"...)
	default:
		e.rejectValue(kind, "type not supported")
	}
}

func (e *jsonEncoder) encodeString(text string) {
	e.text = append(e.text, '"')
	for _, b := range []byte(text) {
		if b >= ' ' && b != '"' && b != '\\' && b != '/' && b != 0x7f {
			e.text = append(e.text, b)
			continue
		}
		e.requireSize(int64(len(e.text)))
		if i := strings.IndexByte(jsonEscapedBytes, b); i >= 0 {
			e.text = append(e.text, '\\', jsonEscapeLetters[i])
		} else {
			e.text = fmt.Appendf(e.text, `\u%04x`, b)
		}
	}
	e.text = append(e.text, '"')
}

func (e *jsonEncoder) encodeNumber(n float64) {
	switch {
	case !math.IsNaN(n) && !math.IsInf(n, 0):
		e.text = strconv.AppendFloat(e.text, n, 'g', e.options.precision, 64)
	case e.options.encodeInvalidNumbers == switchOn:
		e.text = appendDouble(e.text, n)
	case e.options.encodeInvalidNumbers == switchNull:
		e.text = append(e.text, "null"...)
	default:
		e.rejectValue(lunar.NumberKind, "must not be NaN or Inf")
	}
}

func (e *jsonEncoder) encodeTable(table *lunar.Table, depth int) {
	if depth > min(e.options.maxEncodeDepth, maxJSONDepth) {
		e.throwf("Cannot serialise, excessive nesting (%d)", depth)
	}
	if length, isArray := e.getArrayLength(table); isArray {
		e.text = append(e.text, '[')
		for i := range length {
			if i > 0 {
				e.text = append(e.text, ',')
			}
			e.encodeValue(table.RawGetInt(i+1), depth)
		}
		e.text = append(e.text, ']')
		return
	}
	e.text = append(e.text, '{')
	start := len(e.text)
	for key, value := range iterateFields(table) {
		if len(e.text) > start {
			e.text = append(e.text, ',')
		}
		e.encodeKey(key)
		e.text = append(e.text, ':')
		e.encodeValue(value, depth)
	}
	e.text = append(e.text, '}')
}

func (e *jsonEncoder) encodeKey(key lunar.Value) {
	if text, ok := key.AsString(); ok {
		e.encodeString(text)
		return
	}
	n, ok := key.AsNumber()
	if !ok {
		e.rejectValue(key.Kind(), "table key must be a number or string")
	}
	e.text = append(e.text, '"')
	e.encodeNumber(n)
	e.text = append(e.text, '"')
}

func (e *jsonEncoder) getArrayLength(table *lunar.Table) (length int, isArray bool) {
	if metatable := must(e.state.Metatable(table.Value())); metatable != nil && metatable.RawGetString(jsonArrayMarker).Truth() {
		return table.RawLen(), true
	}
	count, maxIndex := measureArray(table)
	if maxIndex <= 0 || maxIndex > math.MaxInt32 {
		return 0, false
	}
	ratio := float64(e.options.sparseRatio)
	isSparse := ratio > 0 && maxIndex > ratio*float64(count) && maxIndex > float64(e.options.sparseSafe)
	if isSparse && e.options.convertSparse == switchOff {
		e.rejectValue(lunar.TableKind, "excessively sparse array")
	}
	return int(maxIndex), !isSparse
}
