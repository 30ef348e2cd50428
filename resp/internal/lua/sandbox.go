package lua

import (
	_ "embed"
	"strings"
	"sync"
	"time"

	lunar "github.com/mmcdole/lunar"

	"github.com/minium/minium/resp/internal/lua/syntax"
)

const sandboxChunkName = "=sandbox"

//go:embed sandbox.lua
var sandboxSource string

var compileSandbox = sync.OnceValue(func() *lunar.Prototype { return must(lunar.Compile(sandboxChunkName, sandboxSource)) })

// installSandbox adds the libraries that are written in Go, and has sandbox.lua choose
// what scripts see and make it read-only.
func (m *machine) installSandbox() {
	getGlobalTable := func(name string) *lunar.Table {
		table, _ := must(m.state.RawGlobal(name)).AsTable()
		return table
	}
	stringTable := getGlobalTable("string")
	m.addFunctions(stringTable, newStringOverrides(stringTable))
	m.addFunctions(getGlobalTable("table"), library{"concat": concatTable})
	m.addFunctions(getGlobalTable("math"), randomLibrary)
	m.addFunctions(getGlobalTable("_G"), library{"load": loadPieces, "loadstring": loadString, "checkHeap": checkHeap})

	m.null = must(m.state.NewUserData(nil)).Value()
	for name, table := range map[string]*lunar.Table{
		"redis":    m.newRedisLibrary(),
		"cjson":    m.newJSONLibrary(&m.jsonOptions),
		"cmsgpack": m.newLibrary(msgpackLibrary, msgpackConstants),
		"bit":      m.newLibrary(bitLibrary, nil),
		"struct":   m.newLibrary(structLibrary, nil),
		"os":       m.newLibrary(library{"clock": readClock}, nil),
	} {
		mustSucceed(m.state.RawSetGlobal(name, table.Value()))
	}

	var names []lunar.Value
	for _, name := range syntax.Libraries {
		names = append(names, lunar.String(name))
	}
	results := must(m.state.Call(must(m.state.LoadPrototype(compileSandbox())).Value(), names...))
	m.globals, _ = results[0].AsTable()
	m.globalsView, _ = results[1].AsTable()
	m.directGlobals, _ = results[2].AsTable()
}

func readClock(c call) lunar.Outcome { return c.ReturnNumber(time.Since(c.created).Seconds()) }

func loadString(c call) lunar.Outcome {
	source := c.getString(0)
	return c.returnChunk(source, source)
}

func loadPieces(c call) lunar.Outcome {
	c.checkType(c.Kind(0) == lunar.FunctionKind, 0, "function")
	var source strings.Builder
	for source.Len() <= c.engine.limits.MaxSourceBytes {
		result, err := c.CallOne(c.getValue(0))
		if err != nil {
			c.requireSize(0)
			return c.ReturnValues(lunar.Nil(), lunar.String(err.Error()))
		}
		piece, ok := coerceString(result)
		if !ok && !result.IsNil() {
			return c.ReturnValues(lunar.Nil(), lunar.String(c.Where(1)+"reader function must return a string"))
		}
		if piece == "" {
			break
		}
		source.WriteString(piece)
	}
	return c.returnChunk("=(load)", source.String())
}

// returnChunk returns source as a function, or nil and a message. Argument 1 overrides name.
func (c call) returnChunk(name, source string) lunar.Outcome {
	if !c.IsMissingOrNil(1) {
		name = c.getString(1)
	}
	prototype, _, err := c.engine.compileChunk(name, source, syntax.LoadedChunk)
	if err != nil {
		return c.ReturnValues(lunar.Nil(), lunar.String(err.Error()))
	}
	return c.ReturnValue(c.loadPrototype(prototype, c.globalsView))
}
