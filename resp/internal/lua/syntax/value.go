package syntax

import "slices"

// A value is what is known of an expression on every run. An assignment to a global or
// to a library's field is an error, so those have their initial values.
type value struct {
	kind       valueKind
	constant   string
	terminator string // of a listValue: what replaces "}" to leave a list of expressions
	isMultiple bool   // it is a call or "...", which expands at the end of a list
	isGlobal   bool   // it is a global variable, or a library's field
	variable   int    // if it is a local variable's name, the offset of its declaration
}

type valueKind uint8

const (
	unknownValue  valueKind = iota
	constantValue           // a string
	listValue               // a constructor of a few elements, with no keys
	keyValue                // an element of KEYS, or nil
	keysTable               // KEYS
	keysIterator            // ipairs(KEYS) or pairs(KEYS), whose results include KEYS
	redisTable
	libraryTable // any other of Libraries
	callFunction // redis.call or redis.pcall
	pairsFunction
	unpackFunction
	globalsAccessor // gives access to any global
)

var globalKinds = map[string]valueKind{
	"KEYS": keysTable, "redis": redisTable, "ipairs": pairsFunction, "pairs": pairsFunction, "unpack": unpackFunction,
	"_G": globalsAccessor, "load": globalsAccessor, "loadstring": globalsAccessor,
}

func getGlobalKind(name string) valueKind {
	if kind, ok := globalKinds[name]; ok || !slices.Contains(Libraries, name) {
		return kind
	}
	return libraryTable
}

// markEscaped records that values are used in a way that the parser does not follow.
func (p *parser) markEscaped(values ...value) {
	for _, v := range values {
		switch v.kind {
		case keysTable, keysIterator:
			p.mayModifyKeys = true
		case libraryTable:
			p.mayModifyGlobals = true
		case callFunction:
			p.hasHiddenCalls = true
		case redisTable, globalsAccessor:
			p.hasHiddenCalls, p.mayModifyGlobals = true, true
		}
	}
}

// evaluateIndex returns the value of table[index].
func (p *parser) evaluateIndex(table, index value) value {
	switch {
	case table.kind == keysTable:
		return value{kind: keyValue}
	case table.kind == redisTable && (index.constant == "call" || index.constant == "pcall"):
		return value{kind: callFunction, isGlobal: true}
	case table.kind == redisTable && index.kind == constantValue, table.kind == libraryTable:
		return value{isGlobal: true}
	}
	p.markEscaped(table)
	return value{}
}

// evaluateCall returns the results of function(arguments).
func (p *parser) evaluateCall(function value, arguments []value) value {
	takesKeys := len(arguments) > 0 && arguments[0].kind == keysTable
	results := value{isMultiple: true}
	switch {
	case function.kind == callFunction:
		var call Call
		for _, argument := range arguments {
			call.Arguments = append(call.Arguments, Argument{argument.constant, argument.kind == keyValue})
			call.IsVariadic = argument.isMultiple
		}
		p.calls = append(p.calls, call)
	case function.kind == unpackFunction && takesKeys:
		results.kind, arguments = keyValue, arguments[1:]
	case function.kind == pairsFunction && takesKeys:
		results.kind, arguments = keysIterator, arguments[1:]
	default:
		p.markEscaped(function)
	}
	p.markEscaped(arguments...)
	return results
}

// declareLocal starts the scope of a local variable.
func (p *parser) declareLocal(name token, initial value) {
	if p.reassigned[name.end] || initial.kind == keysIterator {
		p.markEscaped(initial)
		initial = value{}
	}
	initial.isMultiple, initial.variable = false, name.end
	p.locals = append(p.locals, local{name.text, initial})
}

func (p *parser) lookUpName(name string) value {
	for _, local := range slices.Backward(p.locals) {
		if local.name == name {
			return local.value
		}
	}
	return value{kind: getGlobalKind(name), isGlobal: true}
}

// recordAssignment records an assignment to target.
func (p *parser) recordAssignment(target value) {
	switch {
	case target.variable != 0:
		p.reassigned[target.variable] = true
	case target.isGlobal:
		p.mayModifyGlobals = true
	case target.kind == keyValue:
		p.mayModifyKeys = true
	}
}
