package resp

import (
	"cmp"
	"encoding/json"
	"slices"
	"strconv"
	"strings"

	"github.com/minium/minium/internal/jsonpath"
	"github.com/minium/minium/internal/jsontree"
	"github.com/minium/minium/internal/unsafeconv"
	"github.com/minium/minium/keyspace"
	"github.com/minium/minium/object"
)

// replyJSONEdit writes each result, or for a legacy path the last that is of the right kind.
func replyJSONEdit[T any](c *commandContext, path string, results []object.Optional[T], err, legacyErr error, put func(T)) {
	c.failJSON(err)
	if !jsonpath.IsLegacy(path) {
		putOptionals(c, results, put)
		return
	}
	for _, result := range slices.Backward(results) {
		if result.OK {
			put(result.Value)
			return
		}
	}
	c.fail(legacyErr)
}

func jsonToggle(c *commandContext) {
	doc, path := c.readJSONKey(), c.readArg()
	put := c.putBool
	if jsonpath.IsLegacy(path) {
		put = func(isTrue bool) { c.out.String(strconv.FormatBool(isTrue)) }
	}
	results, err := doc.Toggle(path)
	replyJSONEdit(c, path, results, err, errJSONNoPath+" or not a bool", put)
}

// parseJSONArg returns the zero Value if arg is invalid.
func parseJSONArg(arg string) jsontree.Value {
	tree, _ := jsontree.Parse(unsafeconv.Bytes(arg))
	return tree.Root()
}

func jsonStrAppend(c *commandContext) {
	doc, path := c.readJSONKey(), "."
	if len(c.args) > 1 {
		path = c.readArg()
	}
	text := parseJSONArg(c.readArg())
	c.check(!c.hasArgs(), newArityError(c.command.name))
	c.check(text.Kind() == jsontree.String, replyError("ERR the value is not a JSON string in double quotes"))
	if c.finishArgs() {
		lengths, err := doc.AppendString(path, unsafeconv.String(text.Text()))
		replyJSONEdit(c, path, lengths, err, errJSONNoPath+" or not a string", c.putInt)
	}
}

func jsonArrAppend(c *commandContext) {
	doc, path := c.readJSONKey(), c.readArg()
	lengths, err := doc.Append(path, readEach(c, c.readJSONValue)...)
	replyJSONEdit(c, path, lengths, err, errJSONNotArray, c.putInt)
}

func jsonArrInsert(c *commandContext) {
	doc, path, index, values := c.readJSONKey(), c.readArg(), c.readInt(), readEach(c, c.readJSONValue)
	if c.finishArgs() {
		lengths, err := doc.Insert(path, index, values...)
		replyJSONEdit(c, path, lengths, err, errJSONNotArray, c.putInt)
		c.mapError(object.ErrIndex, replyError("ERR index out of bounds"))
	}
}

func jsonArrPop(c *commandContext) {
	doc, index := c.readJSONKey(), -1
	if len(c.args) > 1 && c.accept("format") {
		c.readJSONFormat()
	}
	path := c.readJSONPath()
	if c.hasArgs() {
		index = c.readInt()
	}
	if c.finishArgs() {
		texts, err := doc.Pop(path, index)
		replyJSONEdit(c, path, texts, err, errJSONNotArray, func(text string) { c.replyFound(text, text != "", nil) })
	}
}

func jsonArrTrim(c *commandContext) {
	doc, path := c.readJSONKey(), c.readArg()
	start, stop := c.readJSONBounds(-1) // go-redis may omit them
	if c.finishArgs() {
		lengths, err := doc.Trim(path, start, stop)
		replyJSONEdit(c, path, lengths, err, errJSONNotArray, c.putInt)
	}
}

func jsonArithmetic(c *commandContext, apply func(keyspace.JSON, string, any) ([]object.Optional[json.Number], error)) {
	doc, path, operand := c.readJSONKey(), c.readArg(), c.readArg()
	c.check(parseJSONArg(operand).Kind().IsNumber(), replyError("bad input number"))
	if !c.finishArgs() {
		return
	}
	results, err := apply(doc, path, json.RawMessage(operand))
	c.failJSON(err)
	c.mapError(object.ErrOverflow, replyError("ERR numeric overflow"))
	c.mapError(object.ErrNotFloat, replyError("ERR result is not a number"))
	switch {
	case c.out.RESP3:
		putOptionals(c, results, func(n json.Number) { c.putJSONValue(parseJSONArg(n.String())) })
	case jsonpath.IsLegacy(path):
		replyJSONEdit(c, path, results, nil, errJSONNoPath+" or does not contains a number", func(n json.Number) { c.out.String(n.String()) })
	default:
		texts := make([]string, len(results))
		for i, result := range results {
			texts[i] = cmp.Or(result.Value.String(), "null")
		}
		c.out.String("[" + strings.Join(texts, ",") + "]")
	}
}
