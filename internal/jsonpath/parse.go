package jsonpath

import (
	"fmt"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/go-json-experiment/json/jsontext"
)

const whitespace = " \t\r\n"

// A parser keeps its first error, and is at the end of the text after it.
type parser struct {
	text    string
	offset  int
	nesting int
	err     error
	// multiplierCount counts the constructs that can multiply the work by the document's size.
	multiplierCount int
}

func parseQuery(text string) (*query, error) {
	const maxCheapLen = 256
	p, q := parser{text: text}, new(query)
	switch {
	case len(text) > MaxLen:
		p.fail("its length %d exceeds the limit of %d bytes", len(text), MaxLen)
	case !utf8.ValidString(text):
		p.fail("it is not valid UTF-8")
	case !IsLegacy(text):
		p.offset++
	case p.peek() != '.' && p.peek() != '[':
		q.segments = append(q.segments, segment{selectors: []selector{p.parseShorthand()}})
	}
	p.parseSegments(q)
	p.skipWhitespace()
	if p.offset < len(text) {
		p.failExpecting("'.' or '['")
	}
	q.isCostly = p.multiplierCount > 1 || len(text) > maxCheapLen
	return q, p.err
}

func (p *parser) fail(format string, args ...any) {
	if p.err == nil {
		p.err = &SyntaxError{strings.Clone(p.text[:min(len(p.text), MaxLen)]), p.offset, fmt.Sprintf(format, args...)}
	}
	p.offset = len(p.text)
}

func (p *parser) failExpecting(expected string) {
	if p.offset == len(p.text) {
		p.fail("expected %s, found the end", expected)
	} else {
		p.fail("expected %s, found %.10q", expected, p.text[p.offset:])
	}
}

// peek returns zero at the end.
func (p *parser) peek() byte {
	if p.offset == len(p.text) {
		return 0
	}
	return p.text[p.offset]
}

func (p *parser) skipWhitespace() {
	p.offset = len(p.text) - len(strings.TrimLeft(p.text[p.offset:], whitespace))
}

// accept skips whitespace, and reads token if it is next.
func (p *parser) accept(token string) bool {
	p.skipWhitespace()
	found := strings.HasPrefix(p.text[p.offset:], token)
	if found {
		p.offset += len(token)
	}
	return found
}

func (p *parser) expect(token string) {
	if !p.accept(token) {
		p.failExpecting("'" + token + "'")
	}
}

func (p *parser) readWhile(isIncluded func(byte) bool) string {
	start := p.offset
	for p.offset < len(p.text) && isIncluded(p.text[p.offset]) {
		p.offset++
	}
	return p.text[start:p.offset]
}

func (p *parser) parseSegments(q *query) {
	for {
		s := segment{isDescendant: p.accept("..")}
		hasDot := s.isDescendant || p.accept(".")
		switch {
		case p.accept("["):
			for hasNext := true; hasNext; hasNext = p.accept(",") {
				s.selectors = append(s.selectors, p.parseSelector())
			}
			p.expect("]")
		case hasDot:
			s.selectors = []selector{p.parseShorthand()}
		default:
			return
		}
		if s.isDescendant || len(s.selectors) > 1 {
			p.multiplierCount++
		}
		q.segments = append(q.segments, s)
	}
}

func (p *parser) parseShorthand() selector {
	if p.accept("*") {
		return selector{kind: selectAll}
	}
	name := p.readWhile(func(c byte) bool { return isPlainNameByte[c] || c >= utf8.RuneSelf })
	if name == "" {
		p.failExpecting("a name or '*'")
	}
	return selector{kind: selectName, name: name}
}

func (p *parser) parseSelector() (s selector) {
	switch {
	case p.accept("*"):
		return selector{kind: selectAll}
	case p.accept("?"):
		return selector{kind: selectFilter, filter: p.parseOr()}
	case p.peek() == '"' || p.peek() == '\'':
		return selector{kind: selectName, name: p.parseString()}
	}
	s.kind, s.step = selectIndex, 1
	s.start, s.hasStart = p.parseInt()
	if !p.accept(":") {
		if !s.hasStart {
			p.failExpecting("a selector")
		}
		return s
	}
	s.kind = selectSlice
	s.end, s.hasEnd = p.parseInt()
	if p.accept(":") {
		if step, ok := p.parseInt(); ok {
			s.step = step
		}
	}
	return s
}

// parseInt reads an index, if one is next.
func (p *parser) parseInt() (n int64, ok bool) {
	const maxExactInt = 1<<53 - 1
	p.skipWhitespace()
	text := p.readWhile(func(c byte) bool { return c == '-' || c-'0' <= 9 })
	if text == "" {
		return 0, false
	}
	n, _ = strconv.ParseInt(text, 10, 64) // an invalid text differs from the formatted result
	if strconv.FormatInt(n, 10) != text || n < -maxExactInt || n > maxExactInt {
		p.offset -= len(text)
		p.failExpecting("an integer of at most 53 bits without leading zeros")
	}
	return n, true
}

// parseString reads a string in single or double quotes, by converting it to a JSON string.
func (p *parser) parseString() string {
	quote, quoted := p.peek(), []byte{'"'}
	for p.offset++; p.peek() != quote; p.offset++ {
		switch c := p.peek(); {
		case p.offset == len(p.text) || c == '\\' && p.offset+1 == len(p.text):
			p.fail("the string has no closing quote")
			return ""
		case c == '"':
			quoted = append(quoted, `\"`...)
		case c != '\\':
			quoted = append(quoted, c)
		default:
			p.offset++
			if quote == '\'' && p.peek() == '"' {
				p.fail(`\" is not an escape in single quotes`)
				return ""
			}
			if quote != '\'' || p.peek() != quote {
				quoted = append(quoted, '\\')
			}
			quoted = append(quoted, p.peek())
		}
	}
	p.offset++
	text, err := jsontext.AppendUnquote(nil, append(quoted, '"'))
	if err != nil {
		p.fail("the string has a control character or an invalid escape")
	}
	return string(text)
}
