package filter

import (
	"errors"
	"fmt"
	"strconv"
	"strings"
)

// Limits of an expression.
const (
	MaxBytes = 1 << 20
	MaxDepth = 256
)

// A SyntaxError reports an invalid expression.
type SyntaxError struct {
	Reason string
	Rest   string // the expression from the error on
}

func (e *SyntaxError) Error() string { return fmt.Sprintf("%s at %.64q", e.Reason, e.Rest) }

// binaryOperators has each operator before any that is its prefix.
var binaryOperators = [...]struct {
	text       string
	opcode     opcode
	precedence int
}{
	{"**", opPower, 5},
	{"*", opMultiply, 4}, {"/", opDivide, 4}, {"%", opRemainder, 4},
	{"+", opAdd, 3}, {"-", opSubtract, 3},
	{">=", opGreaterOrEqual, 2}, {">", opGreater, 2}, {"<=", opLessOrEqual, 2}, {"<", opLess, 2},
	{"==", opEqual, 2}, {"!=", opNotEqual, 2}, {"in", opIn, 2},
	{"&&", opAnd, 1}, {"and", opAnd, 1},
	{"||", opOr, 0}, {"or", opOr, 0},
}

const (
	notPrecedence = 6

	digits  = "0123456789"
	letters = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ"
)

// A parser keeps its first error, after which it has no more input.
type parser struct {
	Filter
	rest string
	err  error
}

// Compile returns the filter that expression describes, or a [*SyntaxError].
func Compile(expression string) (*Filter, error) {
	p := parser{Filter: Filter{fieldIndexes: map[string]int{}}, rest: expression}
	if len(expression) > MaxBytes {
		p.fail(fmt.Sprintf("%d bytes exceed the limit of %d", len(expression), MaxBytes))
	}
	if p.parseExpression(0, 0); p.skipSpaces() != "" {
		p.fail("expected an operator")
	}
	if p.err != nil {
		return nil, p.err
	}
	return &p.Filter, nil
}

func (p *parser) fail(reason string) {
	if p.err == nil {
		p.err, p.rest = &SyntaxError{reason, p.rest}, ""
	}
}

func (p *parser) skipSpaces() string {
	p.rest = strings.TrimLeft(p.rest, " \t\n\v\f\r")
	return p.rest
}

// peek reports whether token is next. A word must not be followed by a letter.
func (p *parser) peek(token string) bool {
	after, found := strings.CutPrefix(p.skipSpaces(), token)
	return found && (!startsWithAny(token, letters) || !startsWithAny(after, letters))
}

func (p *parser) consume(token string) bool {
	found := p.peek(token)
	if found {
		p.rest = p.rest[len(token):]
	}
	return found
}

func startsWithAny(text, characters string) bool {
	return text != "" && strings.IndexByte(characters, text[0]) >= 0
}

// getPrefix returns the longest prefix of text that has only these characters.
func getPrefix(text, characters string) string {
	return text[:len(text)-len(strings.TrimLeft(text, characters))]
}

// parseExpression parses operands that are joined by operators of at least minPrecedence.
func (p *parser) parseExpression(minPrecedence, depth int) {
	if depth > MaxDepth {
		p.fail(fmt.Sprintf("nesting exceeds the limit of %d", MaxDepth))
		return
	}
	p.parseOperand(depth)
	for i := 0; i < len(binaryOperators); i++ {
		operator := binaryOperators[i]
		if !p.peek(operator.text) {
			continue
		}
		if operator.precedence < minPrecedence {
			return
		}
		p.consume(operator.text)
		if operator.opcode != opPower { // the only one that associates to the right
			operator.precedence++
		}
		p.parseExpression(operator.precedence, depth+1)
		p.program, i = append(p.program, instruction{opcode: operator.opcode}), -1
	}
}

func (p *parser) parseOperand(depth int) {
	switch {
	case p.consume("!") || p.consume("not"):
		p.parseExpression(notPrecedence, depth+1)
		p.program = append(p.program, instruction{opcode: opNot})
	case p.consume("("):
		if p.parseExpression(0, depth+1); !p.consume(")") {
			p.fail("expected an operator or )")
		}
	case p.consume("."):
		name := getPrefix(p.rest, letters+digits+"_-")
		p.rest = p.rest[len(name):]
		if _, found := p.fieldIndexes[name]; !found {
			p.fieldIndexes[name] = len(p.fieldIndexes)
		}
		p.program = append(p.program, instruction{opcode: opField, field: p.fieldIndexes[name]})
	case p.consume("["):
		list := value{kind: kindList}
		for p.err == nil && !p.consume("]") {
			if list.items = append(list.items, p.parseLiteral()); !p.consume(",") && !p.peek("]") {
				p.fail("expected , or ]")
			}
		}
		p.program = append(p.program, instruction{constant: list})
	default:
		p.program = append(p.program, instruction{constant: p.parseLiteral()})
	}
}

func (p *parser) parseLiteral() value {
	if startsWithAny(p.skipSpaces(), `"'`) {
		return p.parseString()
	}
	text := getPrefix(p.rest, letters)
	literal := parseKeyword(text)
	if text == "" {
		text = getNumberPrefix(p.rest)
		if n, err := strconv.ParseFloat(text, 64); !errors.Is(err, strconv.ErrSyntax) {
			literal = newNumber(n)
		}
	}
	if literal.kind == kindInvalid {
		p.fail("expected an operand")
	} else {
		p.rest = p.rest[len(text):]
	}
	return literal
}

func getNumberPrefix(text string) string {
	rest := strings.TrimLeft(strings.TrimPrefix(text, "-"), digits+".")
	if startsWithAny(rest, "eE") {
		if rest = rest[1:]; startsWithAny(rest, "+-") {
			rest = rest[1:]
		}
		rest = strings.TrimLeft(rest, digits)
	}
	return text[:len(text)-len(rest)]
}

// parseString takes a backslash as an escape only before a quote or another backslash.
func (p *parser) parseString() value {
	var text []byte
	for i := 1; i < len(p.rest); i++ {
		if p.rest[i] == p.rest[0] {
			p.rest = p.rest[i+1:]
			return value{kind: kindString, text: string(text)}
		}
		if p.rest[i] == '\\' && startsWithAny(p.rest[i+1:], `"'\`) {
			i++
		}
		text = append(text, p.rest[i])
	}
	p.fail("the string has no closing quote")
	return value{}
}
