package differential

import (
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/minium/minium/internal/redistest"
	"github.com/minium/minium/keyspace"
)

// Only commands that both servers have are compared, so one that went missing
// would otherwise go unnoticed.
func TestCommand_ListsEveryDataCommand(t *testing.T) {
	unsupported := []string{"migrate", "wait", "waitaof", "xidmprecord", "pfdebug", "pfselftest", "object|freq", "object|idletime"}
	d := newDiffer(t)
	var missing []string
	for name, cmd := range newGrammar(d.do(d.redis, "COMMAND", "DOCS"), indexCommandInfo(d.do(d.redis, "COMMAND")), func(string) bool { return true }).commands {
		if d.grammar.commands[name] == nil && (slices.Contains(focusGroups, cmd.group) || cmd.group == "transactions") {
			missing = append(missing, name)
		}
	}
	assert.ElementsMatch(t, unsupported, missing)
}

// Cluster clients route by a command's arity and key positions.
func TestCommand_ArityAndKeyPositionsMatchRedis(t *testing.T) {
	d := newDiffer(t)
	conn, _ := d.newMinium(keyspace.Options{})
	defer conn.Close()
	expected, actual := indexCommandInfo(d.do(d.redis, "COMMAND")), indexCommandInfo(d.do(conn, "COMMAND"))
	shape := func(info reply) []string { return append(info.Texts()[1:2], info.Texts()[3:6]...) }
	for name := range d.grammar.commands {
		assert.Equal(t, shape(expected[name]), shape(actual[name]), "%s: arity, first key, last key and step", name)
	}
}

// An unsupported command must return its reason, not "unknown command".
func TestServer_ExplainsUnsupportedCommands(t *testing.T) {
	d := newDiffer(t)
	conn, _ := d.newMinium(keyspace.Options{})
	defer conn.Close()
	served := indexCommandInfo(d.do(conn, "COMMAND"))
	var unexplained []string
	for name := range indexCommandInfo(d.do(d.redis, "COMMAND")) {
		if served[name].Items != nil || strings.HasPrefix(name, "cluster") {
			continue
		}
		r, err := conn.Do(strings.Split(name, "|")...)
		require.NoError(t, err)
		if r.Kind != redistest.Error || !strings.Contains(r.Text, ": minium ") {
			unexplained = append(unexplained, name)
		}
	}
	slices.Sort(unexplained)
	assert.Empty(t, unexplained)
}
