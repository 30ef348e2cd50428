package resp

import (
	"flag"
	"fmt"
	"maps"
	"math/rand/v2"
	"os"
	"reflect"
	"slices"
	"strings"
	"testing"
	"testing/synctest"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/minium/minium/keyspace"
)

var update = flag.Bool("update", false, "rewrite the generated files")

const commandsIntro = `# Commands

Each Redis command that package ` + "`resp`" + ` serves, the method of package ` + "`keyspace`" + ` that does the same in Go, and its cost.
[Redis clients](clients.md) says how to connect, and [Differences](differences.md#unsupported-features) what is unsupported.

` + "`Hash.Set` is `db.Hash(key).Set`, and so on for each type. A `Tx` has the same methods for keys as a `DB`." + `
In a cost, n is the size of the collection. Copying the bytes of arguments and replies is not counted, nor is the search of
a compact encoding, which its threshold bounds.

` + "This page is generated from the table of commands by `go test ./resp -run TestCommandsPage -update`.\n"

var groupTitles = [][2]string{
	{"string", "Strings"}, {"hash", "Hashes"}, {"list", "Lists"}, {"set", "Sets"}, {"sorted-set", "Sorted sets"},
	{"stream", "Streams"}, {"array", "Arrays"}, {"bitmap", "Bitmaps"}, {"hyperloglog", "HyperLogLog"},
	{"bf", "Bloom filters"}, {"geo", "Geo"},
	{"timeseries", "Time series"},
	{"json", "JSON"}, {"vector_set", "Vector sets"},
	{"generic", "Keys"}, {"transactions", "Transactions"}, {"scripting", "Scripts"},
	{"pubsub", "Pub/sub"}, {"connection", "Connections"}, {"server", "Server"},
}

func TestCommandsPage(t *testing.T) {
	rows := map[string]string{}
	for _, e := range getCommandTable().listAll() {
		methods := strings.Fields(e.method)
		for i, method := range methods {
			methods[i] = "`" + method + "`"
		}
		if e.run != nil {
			name := strings.ToUpper(strings.ReplaceAll(e.name, "|", " "))
			rows[e.group] += fmt.Sprintf("| `%s` | %s | %s |\n", name, strings.Join(methods, ", "), e.cost)
		}
	}
	page := []byte(commandsIntro)
	for _, g := range groupTitles {
		if rows[g[0]] != "" {
			page = fmt.Appendf(page, "\n## %s\n\n| Command | Go | Cost |\n|---|---|---|\n%s", g[1], rows[g[0]])
		}
		delete(rows, g[0])
	}
	require.Empty(t, slices.Collect(maps.Keys(rows)), "groups with no title")

	const path = "../docs/commands.md"
	if *update {
		require.NoError(t, os.WriteFile(path, page, 0o644))
	}
	written, err := os.ReadFile(path)
	require.NoError(t, err)
	assert.Equal(t, string(page), string(written), "run this test with -update")
}

// addReachableTypes adds the types that t's methods lead to, by their names.
func addReachableTypes(types map[string]reflect.Type, t reflect.Type) {
	if t.Kind() == reflect.Pointer {
		t = t.Elem()
	}
	if types[t.Name()] != nil || t.PkgPath() != reflect.TypeFor[keyspace.DB]().PkgPath() {
		return
	}
	types[t.Name()] = reflect.PointerTo(t)
	for method := range types[t.Name()].Methods() {
		for result := range method.Type.Outs() {
			addReachableTypes(types, result)
		}
	}
}

func TestCommandTable_NamesExistingMethods(t *testing.T) {
	types := map[string]reflect.Type{}
	addReachableTypes(types, reflect.TypeFor[keyspace.DB]())
	rows := 0
	for _, commands := range registeredCommands {
		rows += len(commands)
	}
	entries := getCommandTable().listAll()
	assert.Len(t, entries, rows, "a name is registered twice")

	for _, e := range entries {
		assert.True(t, e.run != nil && e.cost != "" || e.subcommands != nil && e.arity == -2, e.name)
		assert.True(t, e.method != "" || !e.hasFlag(read|write), e.name)
		for qualified := range strings.FieldsSeq(e.method) {
			owner, name, _ := strings.Cut(qualified, ".")
			if owner == strings.ToLower(owner) { // a function of another package
				continue
			}
			require.Contains(t, types, owner, e.name)
			_, found := types[owner].MethodByName(name)
			assert.True(t, found, "%s names %s", e.name, qualified)
		}
	}
}

var (
	sampleKeys = strings.Fields("str hash list set zset missing")
	sampleArgs = strings.Fields(`0 0 1 1 1 2 2 -1 3 1.5 a b * w_* - + (1 [a inf "" 9223372036854775807 -9223372036854775808
		nx xx gt ex px persist get fields count limit match left right min by store alpha rev byscore bylex withscores weights`)
)

// Whatever a command is given it must answer once and leave the keyspace valid,
// and it must do the same inside MULTI, where it holds only the keys that its row names.
func TestCommandTable_AnyArgumentsGetOneReplyAndTheSameInMulti(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		random := rand.New(rand.NewPCG(1, 2))
		draw := func(argv []string) string { return " " + argv[random.IntN(len(argv))] }
		for _, e := range getCommandTable().listAll() {
			if !e.hasFlag(read | write) {
				continue
			}
			plainServer, multiServer := newServer(t, keyspace.Options{Seed: 1}), newServer(t, keyspace.Options{Seed: 1})
			plain, multi := newClient(t, plainServer), newClient(t, multiServer)
			for i := range 60 {
				for _, c := range []*testClient{plain, multi} {
					if i%10 == 0 {
						c.expect("FLUSHALL\nSET str 5\nHSET hash a 1 b x\nRPUSH list 1 2 1\nSADD set 1 a\nZADD zset 1 a 2 b")
						c.readElements(6)
					}
				}
				line := strings.ReplaceAll(e.name, "|", " ")
				for word := strings.Count(line, " ") + 1; word < max(e.arity, -e.arity) || e.arity < 0 && random.IntN(2) == 0; word++ {
					if word == e.keys.first || random.IntN(4) == 0 {
						line += draw(sampleKeys)
					} else {
						line += draw(sampleArgs)
					}
				}

				multi.expect("MULTI => \"OK\"\n" + line + ` => "QUEUED"`)
				inMulti := multi.do("EXEC")
				plain.send(line)
				if plainServer.db.Stats().Blocked > 0 {
					plain.Close()
					plain = newClient(t, plainServer)
					require.Equal(t, "[null]", inMulti, line)
					continue
				}
				require.Equal(t, inMulti, "["+plain.readReply()+"]", line)
				require.Equal(t, `"PONG"`, plain.do("PING"), line)
			}
			require.NoError(t, plainServer.db.Validate(), e.name)
		}
	})
}
