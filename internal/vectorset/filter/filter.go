// Package filter evaluates the expressions of VSIM's FILTER over JSON attributes.
//
// An operand is a number, a quoted string, a list of those in brackets, null, true, false,
// or .name for a member of the attribute. The operators, from the tightest to the loosest:
//
//	! not
//	**
//	* / %
//	+ -
//	> >= < <= == != in
//	&& and
//	|| or
package filter

import (
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
)

// A Filter is a compiled expression. It is safe for concurrent use.
type Filter struct {
	program      []instruction // in postfix order
	fieldIndexes map[string]int
}

// An instruction pushes a constant or a field, or applies an operator to the top of the stack.
type instruction struct {
	opcode   opcode
	field    int
	constant value
}

// A Matcher tests attributes against a filter, and reuses its memory between them.
type Matcher struct {
	filter  *Filter
	input   strings.Reader
	decoder jsontext.Decoder
	fields  []value
	items   []value // of the fields that are arrays
	stack   []value
}

// NewMatcher returns a Matcher, which only one goroutine may use.
func (f *Filter) NewMatcher() *Matcher {
	return &Matcher{filter: f, fields: make([]value, len(f.fieldIndexes))}
}

// Match reports whether attribute has every field that the filter names, and the expression
// is true of it. An empty attribute never matches.
func (m *Matcher) Match(attribute string) bool {
	if attribute == "" || len(m.fields) > 0 && !m.readFields(attribute) {
		return false
	}
	stack := m.stack[:0]
	for i := range m.filter.program {
		switch in, top := &m.filter.program[i], len(stack)-1; in.opcode {
		case opConstant:
			stack = append(stack, in.constant)
		case opField:
			stack = append(stack, m.fields[in.field])
		case opNot:
			stack[top] = newBool(!stack[top].isTrue())
		default:
			stack = append(stack[:top-1], in.opcode.apply(&stack[top-1], &stack[top]))
		}
	}
	m.stack = stack
	return stack[0].isTrue()
}

// readFields reports whether attribute has all fields. It stops after the last of them, and
// takes the first of two members with one name.
func (m *Matcher) readFields(attribute string) bool {
	clear(m.fields)
	m.items = m.items[:0]
	m.input.Reset(attribute)
	m.decoder.Reset(&m.input, jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true))
	if token, err := m.decoder.ReadToken(); err != nil || token.Kind() != '{' {
		return false
	}
	for missingCount := len(m.fields); missingCount > 0; {
		name := m.readValue(attribute)
		if name.kind != kindString {
			return false
		}
		if index, isNamed := m.filter.fieldIndexes[name.text]; isNamed && m.fields[index].kind == kindInvalid {
			if m.fields[index] = m.readField(attribute); m.fields[index].kind == kindInvalid {
				return false
			}
			missingCount--
		} else if m.decoder.SkipValue() != nil {
			return false
		}
	}
	return true
}

// readField is readValue that keeps the items of an array.
func (m *Matcher) readField(attribute string) value {
	if m.decoder.PeekKind() != '[' {
		return m.readValue(attribute)
	}
	_, _ = m.decoder.ReadToken() // the bracket that PeekKind saw
	start := len(m.items)
	for m.decoder.PeekKind() != ']' {
		item := m.readValue(attribute)
		if item.kind == kindInvalid {
			return item
		}
		m.items = append(m.items, item)
	}
	if _, err := m.decoder.ReadToken(); err != nil {
		return value{}
	}
	return value{kind: kindList, items: m.items[start:]}
}

// readValue returns an invalid value for an object or a syntax error.
func (m *Matcher) readValue(attribute string) value {
	raw, err := m.decoder.ReadValue()
	if err != nil {
		return value{}
	}
	text := attribute[:m.decoder.InputOffset()]
	text = text[len(text)-len(raw):] // raw, in memory that the decoder does not reuse
	switch raw.Kind() {
	case '"':
		if !slices.Contains(raw, '\\') {
			return value{kind: kindString, text: text[1 : len(text)-1]}
		}
		unquoted, _ := jsontext.AppendUnquote(nil, raw) // only invalid UTF-8 is left to report, and it is replaced
		return value{kind: kindString, text: string(unquoted)}
	case '0':
		return newNumber(parseNumber(text))
	case '[':
		return value{kind: kindList}
	}
	return parseKeyword(text)
}
