package jsonpath

import (
	"bytes"
	"regexp"
	"regexp/syntax"
	"strings"
	"unicode/utf8"

	"github.com/minium/minium/internal/jsontree"
)

// A condition is a logical expression of a filter.
type condition interface {
	test(e *evaluator, current jsontree.Value) bool
}

// An operand is a literal, a query, or a call of length, count or value.
type operand struct {
	literal  jsontree.Value
	query    *query
	function string
	argument *operand
}

// forEach calls visit with each value of o until that returns false.
func (o *operand) forEach(e *evaluator, current jsontree.Value, visit func(jsontree.Value) bool) {
	if o.isSingular() {
		if v := o.evaluate(e, current); v.Exists() {
			visit(v)
		}
		return
	}
	if !o.query.isRelative {
		current = e.doc.Root()
	}
	e.applySegments(current, o.query.segments, func(v jsontree.Value, _ jsontree.Position) bool { return visit(v) })
}

func (o *operand) isSingular() bool { return o.query == nil || o.query.isSingular() }

// evaluate returns the value of a singular operand, or the zero Value.
func (o *operand) evaluate(e *evaluator, current jsontree.Value) jsontree.Value {
	switch {
	case !e.addSteps(1):
		return jsontree.Value{}
	case o.function != "":
		return o.call(e, current)
	case o.query == nil:
		return o.literal
	case !o.query.isRelative:
		current = e.doc.Root()
	}
	for i := 0; i < len(o.query.segments) && current.Exists(); i++ {
		current, _ = e.findChild(current, &o.query.segments[i].selectors[0])
		e.stepCount++
	}
	return current
}

func (o *operand) call(e *evaluator, current jsontree.Value) jsontree.Value {
	var last jsontree.Value
	count := 0
	o.argument.forEach(e, current, func(v jsontree.Value) bool {
		last, count = v, count+1
		return true
	})
	switch kind := last.Kind(); {
	case o.function == "count":
	case o.function == "value" && count == 1:
		return last
	case o.function == "length" && kind == jsontree.String:
		count = utf8.RuneCount(last.Text())
		e.stepCount += count / jsontree.BytesPerStep
	case o.function == "length" && kind.IsContainer():
		count = e.measure(last)
	default:
		return jsontree.Value{}
	}
	return newNumber(jsontree.NewInt(int64(count)))
}

func newNumber(n jsontree.Number) jsontree.Value { return new(jsontree.FromNumber(n)).Root() }

// An existence holds if its query has a match.
type existence struct{ operand }

func (x *existence) test(e *evaluator, current jsontree.Value) (exists bool) {
	x.forEach(e, current, func(jsontree.Value) bool {
		exists = true
		return false
	})
	return exists
}

type negation struct{ condition }

func (n negation) test(e *evaluator, current jsontree.Value) bool {
	return !n.condition.test(e, current)
}

// A junction is a list of conditions joined by || or by &&.
type junction struct {
	terms []condition
	isOr  bool
}

func (j *junction) test(e *evaluator, current jsontree.Value) bool {
	for _, term := range j.terms {
		if term.test(e, current) == j.isOr {
			return j.isOr
		}
	}
	return !j.isOr
}

// A comparison holds if its operator does for any pair of values. The functions match and search
// are operators too.
type comparison struct {
	left, right operand
	operator    string
}

func (c *comparison) test(e *evaluator, current jsontree.Value) (holds bool) {
	if c.left.isSingular() && c.right.isSingular() {
		left, right := c.left.evaluate(e, current), c.right.evaluate(e, current)
		if left.Exists() && right.Exists() {
			return c.compare(e, left, right)
		}
		// RFC 9535 has two missing values equal. Redis has no functions, and no match for two queries.
		hasCall := c.left.function != "" || c.right.function != ""
		return hasCall && left.Exists() == right.Exists() && strings.HasSuffix(c.operator, "=")
	}
	c.left.forEach(e, current, func(left jsontree.Value) bool {
		c.right.forEach(e, current, func(right jsontree.Value) bool {
			holds = c.compare(e, left, right)
			return !holds
		})
		return !holds
	})
	return holds
}

func (c *comparison) compare(e *evaluator, left, right jsontree.Value) bool {
	switch c.operator {
	case "==":
		return jsontree.Equal(left, right, &e.stepCount)
	case "=~", "match", "search":
		return left.Kind() == jsontree.String && right.Kind() == jsontree.String && e.matchPattern(c.operator, left.Text(), right.Text())
	}
	order := 0
	switch kind := left.Kind(); {
	case kind.IsNumber() && right.Kind().IsNumber():
		order = left.Number().Compare(right.Number())
	case kind != right.Kind():
		return false
	case kind == jsontree.String:
		order = bytes.Compare(left.Text(), right.Text())
		e.stepCount += min(left.Len(), right.Len()) / jsontree.BytesPerStep
	case kind == jsontree.Boolean && left.Bool() != right.Bool():
		return left.Bool() == (c.operator[0] == '>')
	case !jsontree.Equal(left, right, &e.stepCount):
		return false
	}
	if order == 0 {
		return strings.HasSuffix(c.operator, "=")
	}
	return (order > 0) == (c.operator[0] == '>')
}

// A patternCache holds the regular expressions of one evaluation, which may come from the document.
type patternCache map[patternKey]pattern

type patternKey struct{ operator, text string }

// A pattern has a nil expression if it is invalid.
type pattern struct {
	expression *regexp.Regexp
	size       int
}

func (e *evaluator) matchPattern(operator string, text, source []byte) bool {
	const maxCachedPatterns, stepsPerInstruction, transitionsPerStep = 64, 16, 32
	if len(source) > MaxLen || !e.addSteps(len(source)/jsontree.BytesPerStep) {
		return false
	}
	p, ok := e.patterns[patternKey{operator, string(source)}]
	if !ok {
		translated := translatePattern(operator, string(source))
		if tree, err := syntax.Parse(translated, syntax.Perl); err == nil {
			p.size = estimateProgramSize(tree)
		}
		if !e.addSteps(len(source) + stepsPerInstruction*p.size) {
			return false
		}
		p.expression, _ = regexp.Compile(translated) // an invalid expression matches nothing
		if e.patterns == nil || len(e.patterns) == maxCachedPatterns {
			e.patterns = patternCache{}
		}
		e.patterns[patternKey{operator, string(source)}] = p
	}
	stepCount := min(int64(len(text))*int64(p.size)/transitionsPerStep, 1<<30)
	return p.expression != nil && e.addSteps(int(stepCount)) && p.expression.Match(text)
}

// estimateProgramSize counts instructions without expanding repetitions.
func estimateProgramSize(tree *syntax.Regexp) int {
	size := 1
	if tree.Op == syntax.OpLiteral {
		size = len(tree.Rune)
	}
	for _, sub := range tree.Sub {
		size += estimateProgramSize(sub)
	}
	return size * max(tree.Min, tree.Max, 1)
}

// translatePattern converts the I-Regexp (RFC 9485) of match and search to Go's syntax.
func translatePattern(operator, source string) string {
	if operator == "=~" {
		return source
	}
	var translated strings.Builder
	isEscaped, isInClass := false, false
	for _, r := range source {
		if r == '.' && !isEscaped && !isInClass {
			translated.WriteString(`[^\n\r]`)
			continue
		}
		if (r == '^' || r == '$') && !isEscaped && !isInClass {
			translated.WriteByte('\\')
		}
		translated.WriteRune(r)
		if !isEscaped && (r == '[' || r == ']') {
			isInClass = r == '['
		}
		isEscaped = !isEscaped && r == '\\'
	}
	if operator == "match" {
		return `\A(?:` + translated.String() + `)\z`
	}
	return translated.String()
}
