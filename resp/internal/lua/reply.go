package lua

import (
	"strconv"
	"strings"

	lunar "github.com/mmcdole/lunar"
)

// convertReply converts the first reply in text, which the host wrote, to a Lua value.
func (c call) convertReply(text string) (value lunar.Value, rest string) {
	end := strings.IndexByte(text, '\n')
	kind, line, rest := text[0], text[1:end-1], text[end+1:]
	switch kind {
	case '_':
		return lunar.Nil(), rest
	case '#':
		return lunar.Bool(line == "t"), rest
	case ':':
		return lunar.Number(float64(must(strconv.ParseInt(line, 10, 64)))), rest
	case ',':
		n, _ := strconv.ParseFloat(line, 64) // an infinity if it is out of range
		return c.wrapValue("double", lunar.Number(n)).Value(), rest
	case '(':
		return c.wrapValue("big_number", c.newString(line)).Value(), rest
	case '+':
		return c.wrapValue("ok", c.newString(line)).Value(), rest
	case '-':
		return c.newCommandError(line), rest
	}

	length := must(strconv.Atoi(line))
	switch {
	case length < 0:
		return lunar.Bool(false), rest
	case kind == '$':
		return c.newString(rest[:length]), rest[length+len("\r\n"):]
	case kind == '=':
		format, content, _ := strings.Cut(rest[:length], ":")
		table := c.wrapValue("format", c.newString(format))
		c.setField(table, lunar.String("string"), c.newString(content))
		return c.wrapValue("verbatim_string", table.Value()).Value(), rest[length+len("\r\n"):]
	case kind == '*':
		array := c.buildTable(length)
		for i := range length {
			value, rest = c.convertReply(rest)
			c.setElement(array, i+1, value)
		}
		return array.Value(), rest
	}

	name, table := "set", c.buildTable(0)
	if kind == '%' {
		name = "map"
	}
	for range length {
		var key lunar.Value
		key, rest = c.convertReply(rest)
		value = lunar.Bool(true)
		if kind == '%' {
			value, rest = c.convertReply(rest)
		}
		c.setField(table, key, value)
	}
	return c.wrapValue(name, table.Value()).Value(), rest
}
