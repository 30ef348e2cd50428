package syntax

import (
	"cmp"
	"fmt"
	"strings"
)

// A parser is a recursive descent that builds no tree. The compiler has already
// bounded the depth of the source.
type parser struct {
	source string
	token  token // the next one
	offset int   // the end of the previous token
	err    error

	locals       []local      // in scope
	reassigned   map[int]bool // by value.variable
	concatCount  int          // operators since the last checkpoint of the current chain
	isScriptBody bool         // of a ScriptChunk, outside its functions

	edits            []edit
	calls            []Call
	hasHiddenCalls   bool
	mayModifyKeys    bool
	mayModifyGlobals bool
}

type local struct {
	name  string
	value value
}

var (
	blockEnds       = newSet("end else elseif until")
	unaryOperators  = newSet("not - #")
	binaryOperators = newSet("+ - * / % ^ .. == ~= < <= > >= and or")
)

func parseSource(source string, kind ChunkKind, reassigned map[int]bool) *parser {
	p := &parser{source: source, token: scanToken(source, 0), reassigned: reassigned, isScriptBody: kind == ScriptChunk}
	p.parseBlock()
	p.expectSymbol("")
	return p
}

func (p *parser) readToken() token {
	read := p.token
	p.token, p.offset = scanToken(p.source, read.end), read.end
	return read
}

func (p *parser) acceptSymbol(symbol string) bool {
	found := p.token.text == symbol
	if found {
		p.readToken()
	}
	return found
}

func (p *parser) expectSymbol(symbol string) {
	if !p.acceptSymbol(symbol) {
		p.fail(cmp.Or(symbol, "<eof>"))
	}
}

func (p *parser) expectName() token {
	if p.token.kind != nameToken {
		p.fail("<name>")
	}
	return p.readToken()
}

// fail skips to the end of the source, which ends every loop of the parser.
func (p *parser) fail(expected string) {
	if p.err == nil {
		line := 1 + strings.Count(p.source[:p.token.end], "\n")
		p.err = fmt.Errorf("%d: '%s' expected near '%s'", line, expected, p.token.text)
	}
	p.token = token{end: len(p.source)}
}

func (p *parser) insertText(text string) { p.edits = append(p.edits, edit{p.offset, p.offset, text}) }

func (p *parser) closeScope(localCount int) { p.locals = p.locals[:localCount] }

func (p *parser) isAtBlockEnd() bool { return p.token.kind == endToken || blockEnds[p.token.text] }

func (p *parser) parseBlock() {
	defer p.closeScope(len(p.locals))
	p.parseStatements()
}

func (p *parser) parseStatements() {
	for !p.isAtBlockEnd() {
		p.parseStatement()
		p.acceptSymbol(";")
	}
}

// parseBody parses a block that can run any number of times, and its end.
func (p *parser) parseBody(checkpoint string) {
	p.insertText(checkpoint)
	p.parseBlock()
	p.expectSymbol("end")
}

func (p *parser) parseStatement() {
	switch {
	case p.acceptSymbol("break"):
	case p.acceptSymbol("do"):
		p.parseBlock()
		p.expectSymbol("end")
	case p.acceptSymbol("while"):
		p.markEscaped(p.parseExpression())
		p.expectSymbol("do")
		p.parseBody(loopCheckpoint)
	case p.acceptSymbol("repeat"):
		defer p.closeScope(len(p.locals))
		p.insertText(loopCheckpoint)
		p.parseStatements()
		p.expectSymbol("until")
		p.markEscaped(p.parseExpression())
	case p.acceptSymbol("if"):
		p.parseIf()
	case p.acceptSymbol("for"):
		p.parseFor()
	case p.acceptSymbol("function"):
		p.parseFunctionStatement()
	case p.acceptSymbol("local"):
		p.parseLocal()
	case p.acceptSymbol("return"):
		if !p.isAtBlockEnd() && p.token.text != ";" {
			p.parseResults()
		}
	default:
		p.parseCallOrAssignment()
	}
}

func (p *parser) parseResults() {
	first, editIndex := p.token, len(p.edits)
	if p.isScriptBody {
		p.insertText(" false,")
	}
	values := p.parseExpressions()
	p.markEscaped(values...)
	if list := values[0]; p.isScriptBody && first.text == "{" && len(values) == 1 && list.kind == listValue {
		p.edits[editIndex] = edit{first.end - 1, first.end, " true,"}
		p.edits = append(p.edits, edit{p.offset - 1, p.offset, list.terminator})
	}
}

func (p *parser) parseIf() {
	for more := true; more; more = p.acceptSymbol("elseif") {
		p.markEscaped(p.parseExpression())
		p.expectSymbol("then")
		p.parseBlock()
	}
	if p.acceptSymbol("else") {
		p.parseBlock()
	}
	p.expectSymbol("end")
}

func (p *parser) parseFor() {
	defer p.closeScope(len(p.locals))
	names := p.parseNames()
	isGeneric := p.readToken().text == "in"
	values := p.parseExpressions()
	iteratesKeys := isGeneric && len(values) == 1 && values[0].kind == keysIterator && values[0].isMultiple
	if !iteratesKeys {
		p.markEscaped(values...)
	}
	for i, name := range names {
		if iteratesKeys && i == 1 {
			p.declareLocal(name, value{kind: keyValue})
		} else {
			p.declareLocal(name, value{})
		}
	}
	p.expectSymbol("do")
	p.parseBody(loopCheckpoint)
}

func (p *parser) parseNames() (names []token) {
	for more := true; more; more = p.acceptSymbol(",") {
		names = append(names, p.expectName())
	}
	return names
}

func (p *parser) parseLocal() {
	if p.acceptSymbol("function") {
		p.declareLocal(p.expectName(), value{})
		p.parseFunction()
		return
	}
	names := p.parseNames()
	var values []value
	if p.acceptSymbol("=") {
		values = p.parseExpressions()
	}
	for _, name := range names {
		var initial value
		if len(values) > 0 {
			initial, values = values[0], values[1:]
		}
		p.declareLocal(name, initial)
	}
	p.markEscaped(values...)
}

func (p *parser) parseFunctionStatement() {
	defer p.closeScope(len(p.locals))
	target := p.lookUpName(p.expectName().text)
	for p.token.text == "." || p.token.text == ":" {
		if p.readToken().text == ":" {
			p.locals = append(p.locals, local{"self", value{variable: p.offset}})
		}
		target = p.evaluateIndex(target, value{kind: constantValue, constant: p.expectName().text})
	}
	p.recordAssignment(target)
	p.parseFunction()
}

func (p *parser) parseFunction() {
	defer p.closeScope(len(p.locals))
	defer func(wasScriptBody bool) { p.isScriptBody = wasScriptBody }(p.isScriptBody)
	p.isScriptBody = false
	p.expectSymbol("(")
	for p.token.kind == nameToken {
		p.declareLocal(p.readToken(), value{})
		p.acceptSymbol(",")
	}
	if p.acceptSymbol("...") {
		p.locals = append(p.locals, local{"arg", value{variable: p.offset}}) // which Lua 5.1 declares
	}
	p.expectSymbol(")")
	p.parseBody(functionCheckpoint)
}

func (p *parser) parseCallOrAssignment() {
	target := p.parseSuffixedExpression()
	if target.isMultiple {
		return
	}
	for p.recordAssignment(target); p.acceptSymbol(","); {
		p.recordAssignment(p.parseSuffixedExpression())
	}
	p.expectSymbol("=")
	p.markEscaped(p.parseExpressions()...)
}

func (p *parser) parseExpressions() (values []value) {
	for more := true; more; more = p.acceptSymbol(",") {
		values = append(values, p.parseExpression())
	}
	return values
}

// parseExpression ignores precedence, because the result of any operator is unknown. The
// compiler merges a..(b..c) into one chain, so a nested expression continues concatCount.
func (p *parser) parseExpression() value {
	outerCount := p.concatCount
	result := p.parseOperand()
	for binaryOperators[p.token.text] {
		if p.readToken().text == ".." {
			p.concatCount++
			if p.concatCount == maxConcatOperands {
				p.insertText(concatCheckpoint)
				p.concatCount = 0
			}
		}
		p.markEscaped(result, p.parseOperand())
		result = value{}
	}
	p.concatCount = outerCount
	return result
}

func (p *parser) parseOperand() value {
	switch {
	case p.token.kind == stringToken:
		return p.parseString()
	case p.token.kind == numberToken:
		p.readToken()
	case unaryOperators[p.token.text]:
		p.readToken()
		p.parseOperand() // does not escape: only a metamethod could receive it, and what is followed has none
	case p.acceptSymbol("nil"), p.acceptSymbol("true"), p.acceptSymbol("false"):
	case p.acceptSymbol("..."):
		return value{isMultiple: true}
	case p.acceptSymbol("function"):
		p.parseFunction()
	case p.acceptSymbol("{"):
		return p.parseTableFields()
	default:
		return p.parseSuffixedExpression()
	}
	return value{}
}

func (p *parser) parseString() value {
	text := p.readToken().text
	if len(text) < 2 || text[0] == '[' || strings.Contains(text, `\`) {
		return value{}
	}
	return value{kind: constantValue, constant: text[1 : len(text)-1]}
}

func (p *parser) parseTableFields() value {
	var last value
	isList, length, hasSeparator := true, 0, true
	for ; hasSeparator && p.token.text != "}"; length++ {
		switch {
		case p.acceptSymbol("["):
			p.markEscaped(p.parseExpression())
			p.expectSymbol("]")
			p.expectSymbol("=")
			isList = false
		case p.token.kind == nameToken && scanToken(p.source, p.token.end).text == "=":
			p.readToken()
			p.readToken()
			isList = false
		}
		last = p.parseExpression()
		p.markEscaped(last)
		isList = isList && p.token.text != ";"
		hasSeparator = p.acceptSymbol(",") || p.acceptSymbol(";")
	}
	p.expectSymbol("}")
	switch {
	case !isList || length == 0 || length > MaxListLength || last.isMultiple:
		return value{}
	case hasSeparator:
		return value{kind: listValue, terminator: " nil "}
	}
	return value{kind: listValue, terminator: " "}
}

func (p *parser) parseSuffixedExpression() (result value) {
	if p.acceptSymbol("(") {
		result = p.parseExpression()
		result.isMultiple = false
		p.expectSymbol(")")
	} else {
		result = p.lookUpName(p.expectName().text)
	}
	for {
		switch {
		case p.acceptSymbol("."):
			result = p.evaluateIndex(result, value{kind: constantValue, constant: p.expectName().text})
		case p.acceptSymbol("["):
			index := p.parseExpression()
			p.markEscaped(index)
			p.expectSymbol("]")
			result = p.evaluateIndex(result, index)
		case p.acceptSymbol(":"):
			p.markEscaped(result)
			p.expectName()
			result = p.evaluateCall(value{}, p.parseArguments())
		case p.token.text == "(", p.token.text == "{", p.token.kind == stringToken:
			result = p.evaluateCall(result, p.parseArguments())
		default:
			return result
		}
	}
}

func (p *parser) parseArguments() (arguments []value) {
	if p.token.text == "{" || p.token.kind == stringToken {
		return []value{p.parseOperand()}
	}
	p.expectSymbol("(")
	if p.token.text != ")" {
		arguments = p.parseExpressions()
	}
	p.expectSymbol(")")
	return arguments
}
