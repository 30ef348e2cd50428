// Package syntax reads Lua 5.1 source before it runs, for two purposes.
//
// It finds the Redis commands that a script can call, and which of their arguments
// come from KEYS. A script that provably uses no other key need not lock the keyspace.
//
// It also inserts checkpoints. The interpreter checks its limits only at certain
// instructions, and a loop that fills a table, or a recursion, may have none of them.
package syntax

import "strings"

// An Analysis is what [Analyze] finds.
type Analysis struct {
	// Instrumented is the source with checkpoints. Its line numbers are unchanged.
	Instrumented string
	// Calls has each redis.call and redis.pcall.
	Calls []Call
	// HasHiddenCalls says that the script may make calls that are not in Calls.
	HasHiddenCalls bool
	// MayModifyGlobals is false if the script assigns to no global, and does nothing with
	// [Libraries] but read their fields.
	MayModifyGlobals bool
}

// Libraries are the names of the global tables that scripts share.
var Libraries = strings.Fields("bit cjson cmsgpack coroutine math os redis string struct table")

// A Call is the arguments of one redis.call or redis.pcall, from the command's name on.
type Call struct {
	Arguments []Argument
	// IsVariadic says that the last argument stands for any number of values.
	IsVariadic bool
}

// An Argument is what is known of a value on every run. The zero value is nothing.
type Argument struct {
	// Constant is the value if it is a string constant.
	Constant string
	// IsKey says that the value is an element of the caller's KEYS, or nil.
	IsKey bool
}

const (
	// The interpreter checks its heap after a concatenation, and this one allocates nothing.
	loopCheckpoint = ` do local _=""..""end `
	// It checks for cancellation at a backward jump, which recursion alone never makes.
	functionCheckpoint = ` for _=1,1` + loopCheckpoint

	// One instruction concatenates a whole chain, so it could allocate 200 times the
	// longest string. The sandbox defines concatCheckpoint as an operand whose __concat
	// runs a checkpoint and returns the right operand. Unlike a name, it cannot be shadowed.
	concatCheckpoint  = `("")[true]..`
	maxConcatOperands = 4
)

// A ChunkKind says who receives the results of a chunk.
type ChunkKind uint8

const (
	// LoadedChunk returns to Lua, so its results are unchanged.
	LoadedChunk ChunkKind = iota
	// ScriptChunk returns to Go, where a new table is expensive. So "return {a, b}" becomes
	// "return true, a, b", and any other "return a" becomes "return false, a".
	ScriptChunk
)

// MaxListLength is the most elements that a [ScriptChunk] returns as a list.
const MaxListLength = 8

// Analyze reads source, which the compiler has accepted. It fails on the compiler's
// extensions to Lua 5.1, such as goto, with an error that starts with the line number.
func Analyze(source string, kind ChunkKind) (Analysis, error) {
	// The first pass finds the variables that are assigned after their declaration.
	reassigned := map[int]bool{}
	if p := parseSource(source, kind, reassigned); p.err != nil {
		return Analysis{}, p.err
	}
	p := parseSource(source, kind, reassigned)
	if p.mayModifyKeys {
		for _, call := range p.calls {
			for i := range call.Arguments {
				call.Arguments[i].IsKey = false
			}
		}
	}
	return Analysis{applyEdits(source, p.edits), p.calls, p.hasHiddenCalls, p.mayModifyGlobals}, nil
}

// An edit replaces source[start:end] with text.
type edit struct {
	start, end int
	text       string
}

// applyEdits needs edits in the order of their offsets.
func applyEdits(source string, edits []edit) string {
	var result strings.Builder
	offset := 0
	for _, next := range edits {
		result.WriteString(source[offset:next.start])
		result.WriteString(next.text)
		offset = next.end
	}
	result.WriteString(source[offset:])
	return result.String()
}
