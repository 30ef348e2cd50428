package resp

import (
	"encoding/json"
	"errors"
	"slices"
	"strings"

	"github.com/minium/minium/internal/jsonpath"
	"github.com/minium/minium/internal/jsontree"
	"github.com/minium/minium/internal/unsafeconv"
	"github.com/minium/minium/keyspace"
	"github.com/minium/minium/object"
)

func init() { register("json", jsonCommands) }

var jsonCommands = []command{
	{"json.arrappend", -4, grow, oneKey, "JSON.Append", "O(path + values)", jsonArrAppend},
	{"json.arrindex", -4, read, oneKey, "JSON.Index", "O(path + arrays)", jsonArrIndex},
	{"json.arrinsert", -5, grow, oneKey, "JSON.Insert", "O(path + values + length/64)", jsonArrInsert},
	{"json.arrlen", -2, read, oneKey, "JSON.Lengths", "O(path)", jsonArrLen},
	{"json.arrpop", -2, write, oneKey, "JSON.Pop", "O(path + result + length/64)", jsonArrPop},
	{"json.arrtrim", -3, write, oneKey, "JSON.Trim", "O(path + removed + length/64)", jsonArrTrim},
	{"json.clear", -2, write, oneKey, "JSON.Clear", "O(path + removed)", jsonClear},
	{"json.debug", -2, 0, noKeys, "", "", nil},
	{"json.debug|help", 2, 0, noKeys, "", "O(1)", jsonDebugHelp},
	{"json.debug|memory", -3, read, subcommandKey, "Key.Memory", "O(path + matched values)", jsonDebugMemory},
	{"json.del", -2, write, oneKey, "JSON.Remove", "O(path + removed)", jsonDel},
	{"json.forget", -2, write, oneKey, "JSON.Remove", "O(path + removed)", jsonDel},
	{"json.get", -2, read, oneKey, "JSON.Get JSON.GetRaw JSON.AppendRaw JSON.GetAll JSON.Format", "O(paths + result)", jsonGet},
	{"json.merge", 4, grow, oneKey, "JSON.Merge", "O(path + patch + replaced)", jsonMerge},
	{"json.mget", -3, read, keySpec{first: 1, last: -2, step: 1}, "DB.FormatJSONEach", "O(path + result) for each", jsonMGet},
	{"json.mset", -4, grow, keySpec{first: 1, last: -1, step: 3}, "DB.SetJSONEach", "O(path + value + replaced) for each", jsonMSet},
	{"json.numincrby", 4, grow, oneKey, "JSON.IncrBy", "O(path)", func(c *commandContext) { jsonArithmetic(c, keyspace.JSON.IncrBy) }},
	{"json.nummultby", 4, grow, oneKey, "JSON.MultiplyBy", "O(path)", func(c *commandContext) { jsonArithmetic(c, keyspace.JSON.MultiplyBy) }},
	{"json.numpowby", 4, grow, oneKey, "JSON.RaiseTo", "O(path)", func(c *commandContext) { jsonArithmetic(c, keyspace.JSON.RaiseTo) }},
	{"json.objkeys", -2, read, oneKey, "JSON.Names", "O(path + result)", jsonObjKeys},
	{"json.objlen", -2, read, oneKey, "JSON.Lengths", "O(path)", jsonObjLen},
	{"json.resp", -2, read, oneKey, "JSON.Get", "O(path + result)", jsonResp},
	{"json.set", -4, grow, oneKey, "JSON.Set JSON.SetRaw JSON.SetWith", "O(path + value + replaced)", jsonSet},
	{"json.strappend", -3, grow, oneKey, "JSON.AppendString", "O(path + text)", jsonStrAppend},
	{"json.strlen", -2, read, oneKey, "JSON.Lengths", "O(path)", jsonStrLen},
	{"json.toggle", 3, write, oneKey, "JSON.Toggle", "O(path)", jsonToggle},
	{"json.type", -2, read, oneKey, "JSON.Kinds", "O(path)", jsonType},
}

const (
	errJSONNoKey     replyError = "ERR could not perform this operation on a key that doesn't exist"
	errJSONNoRoot    replyError = "ERR new objects must be created at the root"
	errJSONNoPath    replyError = "ERR Path does not exist"
	errJSONNotArray             = errJSONNoPath + " or not an array"
	errJSONNotObject            = errJSONNoPath + " or not an object"
	errJSONWrongKind replyError = "WRONGTYPE wrong type of path value - expected "
)

// failJSON records err, in Redis's text if it has one.
func (c *commandContext) failJSON(err error) {
	keyErr, ok := errors.AsType[*keyspace.KeyError](err)
	if !ok {
		c.fail(err)
		return
	}
	if syntaxErr, ok := errors.AsType[*jsonpath.SyntaxError](err); ok {
		c.fail(errorf("Error occurred at position %d, %s", syntaxErr.Offset+1, syntaxErr.Reason))
	}
	switch {
	case errors.Is(err, object.ErrJSONDepth):
		c.fail(replyError("ERR recursion limit exceeded"))
	case errors.Is(err, object.ErrJSONSyntax), errors.Is(err, object.ErrTooLarge):
		c.fail(errorf("ERR %s", keyErr.Err.Error()))
	}
	c.fail(err)
	c.mapError(keyspace.ErrNoKey, errJSONNoKey)
	c.mapError(keyspace.ErrNoMatch, errJSONNoPath)
}

// failJSONStore is failJSON for a command that may add a member.
func (c *commandContext) failJSONStore(err error) {
	c.failJSON(err)
	c.mapError(errJSONNoKey, errJSONNoRoot)
	c.mapError(object.ErrJSONNoParent, errJSONNoPath)
	c.mapError(object.ErrJSONNotSingular, replyError("Err wrong static path"))
	c.mapError(object.ErrIndex, replyError("ERR array index out of range"))
}

func (c *commandContext) readJSONKey() keyspace.JSON { return c.db.JSON(c.readArg()) }

// readJSONPath reads a path, which defaults to the root in the legacy syntax.
func (c *commandContext) readJSONPath() string {
	if !c.hasArgs() {
		return "."
	}
	return c.readArg()
}

// readJSONTarget reads a key and an optional path, and reports whether they are all the arguments.
func (c *commandContext) readJSONTarget() (doc keyspace.JSON, path string, ok bool) {
	doc, path = c.readJSONKey(), c.readJSONPath()
	c.check(!c.hasArgs(), newArityError(c.command.name))
	return doc, path, c.finishArgs()
}

// readJSONBounds reads an optional start and stop, which must be the last arguments.
func (c *commandContext) readJSONBounds(defaultStop int) (start, stop int) {
	bounds := [2]int{0, defaultStop}
	for i := 0; i < len(bounds) && c.hasArgs(); i++ {
		bounds[i] = c.readInt()
	}
	c.check(!c.hasArgs(), newArityError(c.command.name))
	return bounds[0], bounds[1]
}

func (c *commandContext) readJSONValue() any { return json.RawMessage(unsafeconv.Bytes(c.readArg())) }

func jsonSet(c *commandContext) {
	doc, path, value := c.readJSONKey(), c.readArg(), c.readJSONValue()
	var options object.JSONSetOptions
	for c.hasArgs() {
		switch option := c.readOption(); {
		case option == "nx" && options.When == object.Always:
			options.When = object.IfAbsent
		case option == "xx" && options.When == object.Always:
			options.When = object.IfPresent
		case option == "fpha" && options.FloatType == "":
			options.FloatType = object.FloatType(strings.ToUpper(c.readArg()))
			floatTypes := []object.FloatType{object.Float16, object.BFloat16, object.Float32, object.Float64}
			c.check(slices.Contains(floatTypes, options.FloatType), replyError("ERR invalid FPHA type"))
		default:
			c.fail(errSyntax)
		}
	}
	if !c.finishArgs() {
		return
	}
	stored, err := doc.SetWith(path, value, options)
	if stored {
		c.out.Status("OK")
		return
	}
	c.out.Null()
	if !errors.Is(err, object.ErrJSONNoParent) {
		c.failJSONStore(err)
		c.mapError(object.ErrOverflow, errorf("ERR value out of range for %s", string(options.FloatType)))
	}
}

func jsonMSet(c *commandContext) {
	c.check(len(c.args)%3 == 0, newArityError(c.command.name))
	entries := readEach(c, func() keyspace.JSONEntry {
		return keyspace.JSONEntry{Key: c.readArg(), Path: c.readArg(), Value: c.readJSONValue()}
	})
	if c.finishArgs() {
		c.failJSONStore(c.db.SetJSONEach(entries...))
		c.out.Status("OK")
	}
}

func jsonMerge(c *commandContext) {
	err := c.readJSONKey().Merge(c.readArg(), c.readJSONValue())
	if errors.Is(err, object.ErrJSONNoParent) {
		c.out.Null()
		return
	}
	c.failJSONStore(err)
	c.out.Status("OK")
}

// readJSONFormat reads the argument of FORMAT.
func (c *commandContext) readJSONFormat() {
	format := c.readOption()
	c.check(format == "string" || format == "strings", replyError("ERR minium supports only FORMAT STRING; use JSON.RESP for a native reply"))
}

func jsonGet(c *commandContext) {
	doc := c.readJSONKey()
	var style object.JSONStyle
	var paths []string
	for c.hasArgs() {
		switch arg := c.readArg(); c.toLower(arg) {
		case "indent":
			style.Indent = c.readArg()
		case "newline":
			style.Newline = c.readArg()
		case "space":
			style.Space = c.readArg()
		case "format":
			c.readJSONFormat()
		case "noescape":
		default:
			paths = append(paths, arg)
		}
	}
	if c.finishArgs() {
		text, exists, err := doc.Format(style, paths...)
		c.failJSON(err)
		c.replyFound(text, exists, nil)
	}
}

func jsonMGet(c *commandContext) {
	keys := c.readArgs(len(c.args)-1, nil)
	texts, err := c.db.FormatJSONEach(c.readArg(), keys...)
	c.failJSON(err)
	putArray(c, texts, c.putOptional)
}

func jsonDel(c *commandContext)   { jsonCountChanges(c, keyspace.JSON.Remove) }
func jsonClear(c *commandContext) { jsonCountChanges(c, keyspace.JSON.Clear) }

func jsonCountChanges(c *commandContext, edit func(keyspace.JSON, string) (int, error)) {
	if doc, path, ok := c.readJSONTarget(); ok {
		count, err := edit(doc, path)
		c.failJSON(err)
		c.putInt(count)
	}
}

// A jsonRead has the errors of a read. A nil error stands for a null reply.
type jsonRead struct {
	noKey, legacyNoKey             error
	legacyNoMatch, legacyWrongKind error
}

// replyJSONRead writes each result, or the first one for a legacy path.
func replyJSONRead[T any](c *commandContext, r jsonRead, path string, results []object.Optional[T], err error, put func(T)) {
	c.failJSON(err)
	isLegacy, missingErr := jsonpath.IsLegacy(path), r.noKey
	switch {
	case !isLegacy && results != nil:
		putOptionals(c, results, put)
		return
	case !isLegacy:
	case results == nil:
		missingErr = r.legacyNoKey
	case len(results) == 0:
		missingErr = r.legacyNoMatch
	case !results[0].OK:
		missingErr = r.legacyWrongKind
	default:
		put(results[0].Value)
		return
	}
	c.fail(missingErr)
	c.out.Null()
}

func putOptionals[T any](c *commandContext, results []object.Optional[T], put func(T)) {
	putArray(c, results, func(result object.Optional[T]) {
		if result.OK {
			put(result.Value)
		} else {
			c.out.Null()
		}
	})
}

// wrapPresent keeps a nil slice nil.
func wrapPresent[T any](values []T) (results []object.Optional[T]) {
	if values != nil {
		results = make([]object.Optional[T], len(values))
	}
	for i, value := range values {
		results[i] = object.Some(value)
	}
	return results
}

func jsonType(c *commandContext) {
	if doc, path, ok := c.readJSONTarget(); ok {
		kinds, err := doc.Kinds(path)
		if c.out.RESP3 {
			c.out.Array(1)
		}
		replyJSONRead(c, jsonRead{}, path, wrapPresent(kinds), err, func(kind object.JSONKind) { c.out.String(string(kind)) })
	}
}

func jsonStrLen(c *commandContext) {
	jsonLengths(c, object.JSONString, jsonRead{noKey: errJSONNoKey, legacyNoMatch: errJSONNoPath, legacyWrongKind: errJSONWrongKind + "string"})
}

func jsonArrLen(c *commandContext) {
	jsonLengths(c, object.JSONArray, jsonRead{noKey: errJSONNoKey, legacyNoMatch: errJSONNoPath, legacyWrongKind: errJSONNotArray})
}

func jsonObjLen(c *commandContext) {
	jsonLengths(c, object.JSONObject, jsonRead{noKey: errJSONNotObject, legacyWrongKind: errJSONWrongKind + "object"})
}

func jsonLengths(c *commandContext, kind object.JSONKind, r jsonRead) {
	if doc, path, ok := c.readJSONTarget(); ok {
		lengths, err := doc.Lengths(path, kind)
		replyJSONRead(c, r, path, lengths, err, c.putInt)
	}
}

func jsonObjKeys(c *commandContext) {
	if doc, path, ok := c.readJSONTarget(); ok {
		lists, err := doc.Names(path)
		replyJSONRead(c, jsonRead{noKey: errJSONNoKey, legacyWrongKind: errJSONNotObject}, path, lists, err,
			func(names []string) { putArray(c, names, c.out.String) })
	}
}

func jsonArrIndex(c *commandContext) {
	doc, path, value := c.readJSONKey(), c.readArg(), c.readJSONValue()
	start, stop := c.readJSONBounds(0)
	if c.finishArgs() {
		indexes, err := doc.Index(path, value, start, stop)
		replyJSONRead(c, jsonRead{errJSONNoPath, errJSONNoPath, errJSONNoPath, errJSONWrongKind + "array"}, path, indexes, err, c.putInt)
	}
}

// replyJSONTrees calls put with a copy of each match.
func (c *commandContext) replyJSONTrees(noKeyErr error, put func(*jsontree.Document)) {
	if doc, path, ok := c.readJSONTarget(); ok {
		texts, err := doc.GetAll(path)
		replyJSONRead(c, jsonRead{noKey: noKeyErr, legacyNoKey: noKeyErr, legacyNoMatch: errJSONNoPath}, path, wrapPresent(texts), err, func(text string) {
			tree, err := jsontree.Parse(unsafeconv.Bytes(text))
			c.fail(err)
			put(&tree)
		})
	}
}

func jsonDebugMemory(c *commandContext) {
	c.replyJSONTrees(errJSONNoKey, func(tree *jsontree.Document) { c.putInt(tree.HeapBytes()) })
}

func jsonDebugHelp(c *commandContext) {
	putArray(c, []string{"MEMORY <key> [path] - the bytes of each match as a document of its own", "HELP - this text"}, c.out.String)
}

func jsonResp(c *commandContext) {
	c.replyJSONTrees(nil, func(tree *jsontree.Document) { c.putJSONValue(tree.Root()) })
}

func (c *commandContext) putJSONValue(v jsontree.Value) {
	switch v.Kind() {
	case jsontree.Boolean:
		c.out.Status(string(v.Append(nil)))
	case jsontree.Integer, jsontree.Float:
		c.putJSONNumber(v.Number())
	case jsontree.String:
		c.out.String(unsafeconv.String(v.Text()))
	case jsontree.Array:
		c.out.Array(1 + v.Len())
		c.out.Status("[")
		for elements := v.Iterate(); elements.Next(); {
			c.putJSONValue(elements.Value())
		}
	case jsontree.Object:
		c.out.Array(1 + 2*v.Len())
		c.out.Status("{")
		for members := v.Iterate(); members.Next(); {
			c.out.String(members.Name())
			c.putJSONValue(members.Value())
		}
	default:
		c.out.Null()
	}
}

func (c *commandContext) putJSONNumber(n jsontree.Number) {
	switch integer, isInt64 := n.Int(); {
	case isInt64:
		c.out.Int(integer)
	case n.IsFloat():
		c.out.Score(n.Float())
	default:
		c.out.BigNumber(n.String())
	}
}
