package lua

import (
	"slices"
	"strings"

	lunar "github.com/mmcdole/lunar"

	"github.com/minium/minium/resp/internal/wire"
)

// maxResultDepth ends a table that contains itself.
const maxResultDepth = 1000

var lineBreakReplacer = strings.NewReplacer("\r", " ", "\n", " ")

// A resultWriter converts what a script returns to a reply.
type resultWriter struct {
	*machine
	out   *wire.Writer
	start int // out.Len() before the reply
}

// writeResults takes the results of a [syntax.ScriptChunk]. It returns an error reply in
// place of writing it.
func (m *machine) writeResults(results []lunar.Value, out *wire.Writer) error {
	w, result := resultWriter{m, out, out.Len()}, lunar.Nil()
	switch {
	case len(results) < 2:
	case results[0].Truth():
		w.writeList(results[1:])
		return nil
	default:
		result = results[1]
	}
	if table, ok := result.AsTable(); ok {
		if text, isError := getErrorText(table); isError {
			return newReplyError(text, result)
		}
	}
	w.writeValue(result, 0)
	return nil
}

func (w resultWriter) writeList(elements []lunar.Value) {
	if end := slices.IndexFunc(elements, lunar.Value.IsNil); end >= 0 {
		elements = elements[:end]
	}
	w.out.Array(len(elements))
	for _, element := range elements {
		w.writeValue(element, 1)
	}
}

func getErrorText(table *lunar.Table) (text string, ok bool) {
	text, ok = table.RawGetString("err").AsString()
	return strings.TrimRight(truncateAtNUL(text), "\r\n"), ok
}

// writeValue counts the reply as the script's memory: shared tables can make it exponentially large.
func (w resultWriter) writeValue(value lunar.Value, depth int) {
	if !w.checkSize(int64(w.out.Len() - w.start)) {
		return
	}
	switch value.Kind() {
	case lunar.StringKind:
		text, _ := value.AsString()
		w.out.String(text)
	case lunar.NumberKind:
		n, _ := value.AsNumber()
		w.out.Int(truncateToInt64(n))
	case lunar.BoolKind:
		switch {
		case w.replies.RESP3:
			w.out.Bool(value.Truth())
		case value.Truth():
			w.out.Int(1)
		default:
			w.out.Null()
		}
	case lunar.TableKind:
		if table, _ := value.AsTable(); depth == maxResultDepth {
			w.out.Error("ERR reached lua stack limit")
		} else if !w.tryWriteScalar(table) {
			w.writeAggregate(table, depth+1)
		}
	default:
		w.out.Null()
	}
}

// tryWriteScalar reports whether table is one of the forms such as {ok = "OK"}.
func (w resultWriter) tryWriteScalar(table *lunar.Table) bool {
	if text, ok := getErrorText(table); ok {
		w.out.Error(text)
		return true
	}
	if text, ok := table.RawGetString("ok").AsString(); ok {
		w.out.Status(lineBreakReplacer.Replace(truncateAtNUL(text)))
		return true
	}
	if n, ok := table.RawGetString("double").AsNumber(); ok {
		w.out.Decimal(string(appendDouble(nil, n)))
		return true
	}
	if digits, ok := table.RawGetString("big_number").AsString(); ok {
		w.out.BigNumber(lineBreakReplacer.Replace(digits))
		return true
	}
	if verbatim, ok := table.RawGetString("verbatim_string").AsTable(); ok {
		format, hasFormat := verbatim.RawGetString("format").AsString()
		if text, hasText := verbatim.RawGetString("string").AsString(); hasFormat && hasText {
			w.out.Verbatim(truncateAtNUL(format), text)
			return true
		}
	}
	return false
}

func (w resultWriter) writeAggregate(table *lunar.Table, depth int) {
	if fields, ok := table.RawGetString("map").AsTable(); ok {
		count, _ := measureArray(fields)
		w.out.Map(count)
		for key, value := range iterateFields(fields) {
			w.writeValue(key, depth)
			w.writeValue(value, depth)
		}
		return
	}
	if members, ok := table.RawGetString("set").AsTable(); ok {
		count, _ := measureArray(members)
		w.out.Set(count)
		for member := range iterateFields(members) {
			w.writeValue(member, depth)
		}
		return
	}
	length := 0
	for !table.RawGetInt(length + 1).IsNil() {
		length++
	}
	w.out.Array(length)
	for i := 1; i <= length && w.ctx.Err() == nil; i++ {
		w.writeValue(table.RawGetInt(i), depth)
	}
}
