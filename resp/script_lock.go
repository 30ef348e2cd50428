package resp

import (
	"slices"

	"github.com/minium/minium/keyspace"
	"github.com/minium/minium/resp/internal/lua/syntax"
)

// A lockScope is what a script locks. It cannot be widened during a run: the writes so
// far cannot be undone, and waiting with locks held could deadlock. So it is the
// narrowest scope that the source proves to be enough.
type lockScope uint8

const (
	scopeDeclaredKeys lockScope = iota
	scopeSelectedDatabase
	scopeAllDatabases
)

// crossDatabaseCommands may use another database than the selected one.
var crossDatabaseCommands = []string{"copy", "flushall", "info", "move", "select"}

func (c *commandContext) getScriptLocks(scope lockScope, keys []string) []keyspace.Locks {
	if scope == scopeAllDatabases {
		return c.server.lockAllDatabases()
	}
	return []keyspace.Locks{{DB: c.selectedDB(), Keys: keys, AllKeys: scope == scopeSelectedDatabase}}
}

func (t commandTable) findLockScope(analysis syntax.Analysis) (scope lockScope) {
	if analysis.HasHiddenCalls {
		return scopeAllDatabases
	}
	for _, scriptCall := range analysis.Calls {
		scope = max(scope, t.findCallScope(scriptCall))
	}
	return scope
}

func (t commandTable) findCallScope(scriptCall syntax.Call) lockScope {
	var p parser
	var e *commandEntry
	for i := 0; e == nil || e.subcommands != nil; i++ {
		if e != nil {
			t = e.subcommands
		}
		if i == len(scriptCall.Arguments) {
			return scopeAllDatabases
		}
		e = t.lookup(scriptCall.Arguments[i].Constant, &p)
		if e == nil {
			return scopeAllDatabases
		}
	}
	switch {
	case slices.Contains(crossDatabaseCommands, e.name):
		return scopeAllDatabases
	case e.hasFlag(wholeKeyspace|hasKeyPattern) || !e.keys.hasOnlyDeclaredKeys(scriptCall):
		return scopeSelectedDatabase
	}
	return scopeDeclaredKeys
}

// hasOnlyDeclaredKeys reports whether every argument that can be a key comes from KEYS.
func (spec keySpec) hasOnlyDeclaredKeys(scriptCall syntax.Call) bool {
	arguments, last := scriptCall.Arguments, spec.last
	lastIndex := len(arguments) - 1
	if scriptCall.IsVariadic && (last < 0 || last >= lastIndex) && !arguments[lastIndex].IsKey {
		return false
	}
	if last < 0 {
		last = lastIndex
	}
	for i := spec.first; spec.step > 0 && i <= min(last, lastIndex); i += spec.step {
		if !arguments[i].IsKey {
			return false
		}
	}
	return spec.movable == nil
}
