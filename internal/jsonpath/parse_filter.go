package jsonpath

import (
	"strings"

	"github.com/minium/minium/internal/jsontree"
)

// enter reports whether one more level of nesting is allowed. The caller then needs leave.
func (p *parser) enter() bool {
	if p.nesting == MaxNesting {
		p.fail("the nesting exceeds the limit of %d levels", MaxNesting)
		return false
	}
	p.nesting++
	return true
}

func (p *parser) leave() { p.nesting-- }

func (p *parser) parseOr() condition {
	if !p.enter() {
		return nil
	}
	defer p.leave()
	return p.parseJunction("||", func() condition { return p.parseJunction("&&", p.parseTerm) })
}

func (p *parser) parseJunction(operator string, parseTerm func() condition) condition {
	terms := []condition{parseTerm()}
	for p.accept(operator) {
		terms = append(terms, parseTerm())
	}
	if len(terms) == 1 {
		return terms[0]
	}
	return &junction{terms, operator == "||"}
}

func (p *parser) parseTerm() condition {
	if p.accept("!") {
		return negation{p.parsePrimary(false)}
	}
	return p.parsePrimary(true)
}

func (p *parser) parsePrimary(allowsComparison bool) condition {
	if p.accept("(") {
		inner := p.parseOr()
		p.expect(")")
		return inner
	}
	for _, function := range []string{"match", "search"} {
		if p.accept(function + "(") {
			c := &comparison{left: p.parseSingular(), operator: function}
			p.expect(",")
			c.right = p.parseSingular()
			p.expect(")")
			p.multiplierCount += 2
			return c
		}
	}
	left := p.parseOperand()
	for _, operator := range []string{"==", "!=", "<=", ">=", "<", ">", "=~"} {
		if !allowsComparison || !p.accept(operator) {
			continue
		}
		c := &comparison{left, p.parseOperand(), operator}
		if operator == "=~" || !c.left.isSingular() && !c.right.isSingular() {
			p.multiplierCount += 2
		}
		if operator == "!=" {
			c.operator = "=="
			return negation{c}
		}
		return c
	}
	if left.query == nil {
		p.failExpecting("a comparison operator")
	}
	return &existence{left}
}

func (p *parser) parseSingular() operand {
	o := p.parseOperand()
	if p.err == nil && !o.isSingular() {
		p.fail("the argument may have several values")
	}
	return o
}

func (p *parser) parseOperand() operand {
	if isRelative := p.accept("@"); isRelative || p.accept("$") {
		q := &query{isRelative: isRelative}
		p.parseSegments(q)
		if !isRelative && !q.isSingular() {
			p.multiplierCount += 2
		}
		return operand{query: q}
	}
	if p.peek() == '"' || p.peek() == '\'' {
		return operand{literal: new(jsontree.FromString(p.parseString())).Root()}
	}
	start := p.offset
	word := p.readWhile(func(c byte) bool { return c-'0' <= 9 || c|0x20-'a' < 26 || strings.IndexByte("+-.", c) >= 0 })
	if (word == "length" || word == "count" || word == "value") && p.peek() == '(' {
		return p.parseCall(word)
	}
	literal, err := jsontree.Parse([]byte(word))
	if err != nil {
		p.offset = start
		p.failExpecting("a query, a literal or a function")
	}
	return operand{literal: literal.Root()}
}

func (p *parser) parseCall(function string) operand {
	if !p.enter() {
		return operand{}
	}
	defer p.leave()
	p.expect("(")
	parseArgument := p.parseOperand
	if function == "length" {
		parseArgument = p.parseSingular
	}
	argument := parseArgument()
	if function != "length" && argument.query == nil {
		p.fail("the argument of %s must be a query", function)
	}
	p.expect(")")
	return operand{function: function, argument: &argument}
}
