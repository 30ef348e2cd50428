package operations

import (
	"encoding/json"
	"testing"

	"github.com/minium/minium/bench/internal/abtest"
	"github.com/minium/minium/keyspace"
	"github.com/minium/minium/object"
)

type jsonOp = op[*object.JSON, keyspace.JSON]

// jsonMembers are the members of a document's root object. A member is named by its path.
var jsonMembers = shape{
	name:   "objects",
	member: func(id int) string { return "$." + formatFieldName(id) },
	value: func(id int) string {
		return `{"id":` + formatID7(id) + `,"token":"` + formatUUID(id) + `","tags":["a","b"]}`
	},
	score: randomScore,
}

// newJSONSetOp sets path to constant JSON text.
func newJSONSetOp(path, text string) jsonOp {
	parsed, raw := object.NewJSONPath(path), json.RawMessage(text)
	return jsonOp{"JSON.SET key " + path + " " + text,
		func(o *object.JSON, _ *input) { must(o.Set(parsed, raw)) },
		func(k keyspace.JSON, _ *input) { must(k.SetRaw(path, text)) }}
}

func BenchmarkJSON(b *testing.B) { newJSONSuite().run(b) }

// newJSONSuite parses a constant path once for package object, as its callers can.
func newJSONSuite() *typeSuite[*object.JSON, keyspace.JSON] {
	root, count, flag := object.NewJSONPath("$"), object.NewJSONPath("$.count"), object.NewJSONPath("$.flag")
	name, list := object.NewJSONPath("$.name"), object.NewJSONPath("$.list")
	const filterPath = "$[?(@.id>9000000)].token"
	filter := object.NewJSONPath(filterPath)
	resetName, resetList := newJSONSetOp("$.name", `"Ann"`), newJSONSetOp("$.list", "[1,2,3]")
	add := jsonOp{"JSON.SET key fresh value",
		func(o *object.JSON, in *input) { must(o.Set(object.NewJSONPath(in.fresh), json.RawMessage(in.value))) },
		func(k keyspace.JSON, in *input) { must(k.SetRaw(in.fresh, in.value)) }}
	remove := jsonOp{"JSON.DEL key fresh",
		func(o *object.JSON, in *input) { must2(o.Remove(object.NewJSONPath(in.fresh))) },
		func(k keyspace.JSON, in *input) { must2(k.Remove(in.fresh)) }}
	push := jsonOp{"JSON.ARRAPPEND key $.list 4",
		func(o *object.JSON, _ *input) { must2(o.Append(list, 4)) },
		func(k keyspace.JSON, _ *input) { must2(k.Append("$.list", 4)) }}
	rows := []row[*object.JSON, keyspace.JSON]{
		newRow(jsonOp{"JSON.GET key old",
			func(o *object.JSON, in *input) { must2(o.GetAll(object.NewJSONPath(in.old))) },
			func(k keyspace.JSON, in *input) { must2(k.GetAll(in.old)) }}),
		newRow(jsonOp{"JSON.GET key $",
			func(o *object.JSON, _ *input) { must2(o.GetAll(root)) },
			func(k keyspace.JSON, _ *input) { must2(k.GetAll("$")) }}).withElementCount(allElements),
		newRow(jsonOp{"JSON.GET key " + filterPath,
			func(o *object.JSON, _ *input) { must2(o.GetAll(filter)) },
			func(k keyspace.JSON, _ *input) { must2(k.GetAll(filterPath)) }}).withElementCount(allElements),
		newRow(jsonOp{"JSON.MGET key key old",
			nil,
			func(_ keyspace.JSON, in *input) { must2(in.db.FormatJSONEach(in.old, in.key, in.key)) }}).atSingleSize(),
		newRow(jsonOp{command: "JSON.RESP key old"}).atSingleSize(),
		newRow(jsonOp{command: "JSON.DEBUG MEMORY key old"}).atSingleSize(),
		newRow(jsonOp{"JSON.TYPE key $.count",
			func(o *object.JSON, _ *input) { must2(o.Kinds(count)) },
			func(k keyspace.JSON, _ *input) { must2(k.Kinds("$.count")) }}).atSingleSize(),
		newRow(jsonOp{"JSON.STRLEN key $.name",
			func(o *object.JSON, _ *input) { must2(o.Lengths(name, object.JSONString)) },
			func(k keyspace.JSON, _ *input) { must2(k.Lengths("$.name", object.JSONString)) }}).atSingleSize(),
		newRow(jsonOp{"JSON.ARRLEN key $.list",
			func(o *object.JSON, _ *input) { must2(o.Lengths(list, object.JSONArray)) },
			func(k keyspace.JSON, _ *input) { must2(k.Lengths("$.list", object.JSONArray)) }}).atSingleSize(),
		newRow(jsonOp{"JSON.OBJLEN key $",
			func(o *object.JSON, _ *input) { must2(o.Lengths(root, object.JSONObject)) },
			func(k keyspace.JSON, _ *input) { must2(k.Lengths("$", object.JSONObject)) }}).atSingleSize(),
		newRow(jsonOp{"JSON.OBJKEYS key $",
			func(o *object.JSON, _ *input) { must2(o.Names(root)) },
			func(k keyspace.JSON, _ *input) { must2(k.Names("$")) }}).withElementCount(allElements),
		newRow(jsonOp{"JSON.ARRINDEX key $.list 3",
			func(o *object.JSON, _ *input) { must2(o.Index(list, 3, 0, 0)) },
			func(k keyspace.JSON, _ *input) { must2(k.Index("$.list", 3, 0, 0)) }}).atSingleSize(),
		newRow(add).withTeardown(remove),
		newRow(remove).withSetup(add).withAliases("JSON.FORGET key fresh"),
		newRow(jsonOp{"JSON.SET key old value",
			func(o *object.JSON, in *input) { must(o.Set(object.NewJSONPath(in.old), json.RawMessage(in.value))) },
			func(k keyspace.JSON, in *input) { must(k.SetRaw(in.old, in.value)) }}),
		newRow(jsonOp{"JSON.MSET key old value",
			nil,
			func(_ keyspace.JSON, in *input) {
				must(in.db.SetJSONEach(keyspace.JSONEntry{Key: in.key, Path: in.old, Value: json.RawMessage(in.value)}))
			}}).atSingleSize(),
		newRow(jsonOp{"JSON.MERGE key old value",
			func(o *object.JSON, in *input) { must(o.Merge(object.NewJSONPath(in.old), json.RawMessage(in.value))) },
			func(k keyspace.JSON, in *input) { must(k.Merge(in.old, json.RawMessage(in.value))) }}),
		newRow(jsonOp{"JSON.CLEAR key fresh",
			func(o *object.JSON, in *input) { must2(o.Clear(object.NewJSONPath(in.fresh))) },
			func(k keyspace.JSON, in *input) { must2(k.Clear(in.fresh)) }}).withSetup(add).withTeardown(remove).atSingleSize(),
		newRow(jsonOp{"JSON.NUMMULTBY key $.count -1",
			func(o *object.JSON, _ *input) { must2(o.MultiplyBy(count, -1)) },
			func(k keyspace.JSON, _ *input) { must2(k.MultiplyBy("$.count", -1)) }}).atSingleSize(),
		newRow(jsonOp{"JSON.NUMPOWBY key $.count 1",
			func(o *object.JSON, _ *input) { must2(o.RaiseTo(count, 1)) },
			func(k keyspace.JSON, _ *input) { must2(k.RaiseTo("$.count", 1)) }}).atSingleSize(),
		newRow(jsonOp{"JSON.NUMINCRBY key $.count 1",
			func(o *object.JSON, _ *input) { must2(o.IncrBy(count, 1)) },
			func(k keyspace.JSON, _ *input) { must2(k.IncrBy("$.count", 1)) }}),
		newRow(jsonOp{"JSON.TOGGLE key $.flag",
			func(o *object.JSON, _ *input) { must2(o.Toggle(flag)) },
			func(k keyspace.JSON, _ *input) { must2(k.Toggle("$.flag")) }}).atSingleSize(),
		newRow(jsonOp{`JSON.STRAPPEND key $.name "a"`,
			func(o *object.JSON, _ *input) { must2(o.AppendString(name, "a")) },
			func(k keyspace.JSON, _ *input) { must2(k.AppendString("$.name", "a")) }}).withTeardown(resetName).atSingleSize(),
		newRow(push).withTeardown(resetList),
		newRow(jsonOp{"JSON.ARRINSERT key $.list 0 4",
			func(o *object.JSON, _ *input) { must2(o.Insert(list, 0, 4)) },
			func(k keyspace.JSON, _ *input) { must2(k.Insert("$.list", 0, 4)) }}).withTeardown(resetList).atSingleSize(),
		newRow(jsonOp{"JSON.ARRPOP key $.list",
			func(o *object.JSON, _ *input) { must2(o.Pop(list, -1)) },
			func(k keyspace.JSON, _ *input) { must2(k.Pop("$.list", -1)) }}).withSetup(push).atSingleSize(),
		newRow(jsonOp{"JSON.ARRTRIM key $.list 1 -1",
			func(o *object.JSON, _ *input) { must2(o.Trim(list, 1, -1)) },
			func(k keyspace.JSON, _ *input) { must2(k.Trim("$.list", 1, -1)) }}).withSetup(push).withTeardown(resetList).atSingleSize(),
	}
	return &typeSuite[*object.JSON, keyspace.JSON]{
		plan:      plan{10: {jsonMembers}, 1000: {jsonMembers}, 100_000: {jsonMembers}},
		newObject: func(*object.Thresholds) *object.JSON { return abtest.Must(object.NewJSON(nil)) },
		create:    []jsonOp{newJSONSetOp("$", `{"count":1,"flag":true,"name":"Ann","list":[1,2,3]}`)},
		handle:    keyspace.Scope.JSON, add: add, remove: remove, notInRedis: true, rows: rows,
	}
}
