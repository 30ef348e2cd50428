package lua

import (
	"regexp"
	"strconv"
	"strings"
	"unicode/utf16"
	"unicode/utf8"

	lunar "github.com/mmcdole/lunar"
)

// A jsonToken is a kind of token by the name that errors give it, or a lexical error.
type jsonToken string

const (
	jsonObjectBegin jsonToken = "T_OBJ_BEGIN"
	jsonObjectEnd   jsonToken = "T_OBJ_END"
	jsonArrayBegin  jsonToken = "T_ARR_BEGIN"
	jsonArrayEnd    jsonToken = "T_ARR_END"
	jsonString      jsonToken = "T_STRING"
	jsonNumber      jsonToken = "T_NUMBER"
	jsonBoolean     jsonToken = "T_BOOLEAN"
	jsonNull        jsonToken = "T_NULL"
	jsonColon       jsonToken = "T_COLON"
	jsonComma       jsonToken = "T_COMMA"
	jsonEnd         jsonToken = "T_END"
)

var jsonPunctuation = [256]jsonToken{
	'{': jsonObjectBegin, '}': jsonObjectEnd, '[': jsonArrayBegin, ']': jsonArrayEnd, ':': jsonColon, ',': jsonComma,
}

var (
	// cNumberPattern is what C's strtod reads, and so what cjson accepts by default.
	cNumberPattern = regexp.MustCompile(`^(?i)[+-]?(0x([\da-f]+\.?[\da-f]*|\.[\da-f]+)(p[+-]?\d+)?|(\d+\.?\d*|\.\d+)(e[+-]?\d+)?|inf(inity)?|nan)`)
	// invalidNumberPattern starts the numbers that decode_invalid_numbers(false) rejects.
	invalidNumberPattern = regexp.MustCompile(`^(?i)(\+|-?(0[x\d]|inf|nan))`)
)

type jsonDecoder struct {
	call
	options *jsonOptions
	text    string
	offset  int // after the current token

	token       jsonToken
	tokenOffset int
	scalar      lunar.Value // of the current token, if it has one
}

func decodeJSON(c call, options *jsonOptions) lunar.Outcome {
	c.checkArgument(c.ArgumentCount() == 1, 0, "expected 1 argument")
	text := c.getString(0)
	if len(text) >= 2 && (text[0] == 0 || text[1] == 0) {
		c.throwf("JSON parser does not support UTF-16 or UTF-32")
	}
	d := jsonDecoder{call: c, options: options, text: truncateAtNUL(text)}
	d.readToken()
	value := d.decodeValue(0)
	d.expectToken(d.readToken() == jsonEnd, "the end")
	return c.ReturnValue(value)
}

func (d *jsonDecoder) expectToken(ok bool, expected string) {
	if !ok {
		d.throwf("Expected %s but found %s at character %d", expected, d.token, d.tokenOffset+1)
	}
}

// decodeValue decodes the value that starts at the current token.
func (d *jsonDecoder) decodeValue(depth int) lunar.Value {
	if d.token != jsonObjectBegin && d.token != jsonArrayBegin {
		d.expectToken(d.scalar.Valid(), "value")
		return d.scalar
	}
	depth++
	if depth > min(d.options.maxDecodeDepth, maxJSONDepth) {
		d.throwf("Found too many nested data structures (%d) at character %d", depth, d.offset)
	}
	table := d.buildTable(0)
	if d.token == jsonObjectBegin {
		d.decodeObject(table, depth)
	} else {
		d.decodeArray(table, depth)
	}
	return table.Value()
}

func (d *jsonDecoder) decodeObject(table *lunar.Table, depth int) {
	for more := d.readToken() != jsonObjectEnd; more; more = d.readSeparator(jsonObjectEnd, "comma or object end") {
		d.expectToken(d.token == jsonString, "object key string")
		key := d.scalar
		d.expectToken(d.readToken() == jsonColon, "colon")
		d.readToken()
		d.setField(table, key, d.decodeValue(depth))
	}
}

func (d *jsonDecoder) decodeArray(table *lunar.Table, depth int) {
	if d.options.markArrays == switchOn {
		mustSucceed(d.state.SetMetatable(table.Value(), d.wrapValue(jsonArrayMarker, lunar.Bool(true))))
	}
	length := 0
	for more := d.readToken() != jsonArrayEnd; more; more = d.readSeparator(jsonArrayEnd, "comma or array end") {
		length++
		d.setElement(table, length, d.decodeValue(depth))
	}
}

// readSeparator reads end, or else a comma and the token after it.
func (d *jsonDecoder) readSeparator(end jsonToken, expected string) (more bool) {
	if d.readToken() == end {
		return false
	}
	d.expectToken(d.token == jsonComma, expected)
	d.readToken()
	return true
}

func (d *jsonDecoder) readToken() jsonToken {
	rest := strings.TrimLeft(d.text[d.offset:], " \t\r\n")
	d.tokenOffset = len(d.text) - len(rest)
	length := 0
	d.scalar = (lunar.Value{})
	switch {
	case rest == "":
		d.token = jsonEnd
	case jsonPunctuation[rest[0]] != "":
		d.token, length = jsonPunctuation[rest[0]], 1
	case rest[0] == '"':
		d.token, length = d.scanString(rest)
		if d.token != jsonString {
			d.tokenOffset += length
		}
	case strings.HasPrefix(rest, "true"):
		d.token, d.scalar, length = jsonBoolean, lunar.Bool(true), len("true")
	case strings.HasPrefix(rest, "false"):
		d.token, d.scalar, length = jsonBoolean, lunar.Bool(false), len("false")
	case strings.HasPrefix(rest, "null"):
		d.token, d.scalar, length = jsonNull, d.null, len("null")
	default:
		d.token, length = d.scanNumber(rest)
	}
	d.offset = d.tokenOffset + length
	return d.token
}

func (d *jsonDecoder) scanNumber(text string) (token jsonToken, length int) {
	token = "invalid token"
	if text[0] == '-' || '0' <= text[0] && text[0] <= '9' {
		token = "invalid number"
	}
	if d.options.decodeInvalidNumbers == switchOff && invalidNumberPattern.MatchString(text) || text[0] == '.' {
		return token, 0
	}
	// A decimal number before a delimiter needs no regular expression.
	rest := strings.TrimLeft(text, "0123456789+-.eE")
	literal := text[:len(text)-len(rest)]
	n, err := strconv.ParseFloat(literal, 64)
	if err != nil || strings.HasPrefix(rest, "x") || strings.HasPrefix(rest, "X") {
		literal = cNumberPattern.FindString(text)
		if literal == "" {
			if text[0] == '+' {
				token = "invalid number"
			}
			return token, 0
		}
		n = parseCNumber(literal)
	}
	d.scalar = lunar.Number(n)
	return jsonNumber, len(literal)
}

// parseCNumber parses a match of cNumberPattern.
func parseCNumber(literal string) float64 {
	literal = strings.ToLower(literal)
	if strings.HasSuffix(literal, "nan") {
		literal = "nan"
	} else if strings.Contains(literal, "x") && !strings.Contains(literal, "p") {
		literal += "p0"
	}
	n, _ := strconv.ParseFloat(literal, 64) // an infinity if it is out of range
	return n
}

// scanString returns the length of the string that starts text, or the offset of its error.
func (d *jsonDecoder) scanString(text string) (token jsonToken, length int) {
	decoded := d.buffer[:0]
	for length = 1; ; {
		plainLength := strings.IndexAny(text[length:], `"\`)
		if plainLength < 0 {
			return "unexpected end of string", len(text)
		}
		decoded = append(decoded, text[length:length+plainLength]...)
		length += plainLength
		switch rest := text[length:]; {
		case rest[0] == '"':
			d.chargeBytes(len(decoded))
			d.scalar, d.buffer = lunar.String(string(decoded)), decoded
			return jsonString, length + 1
		case strings.HasPrefix(rest, `\u`):
			r, size := decodeUnicodeEscape(rest)
			if size == 0 {
				return "invalid unicode escape code", length
			}
			decoded, length = utf8.AppendRune(decoded, r), length+size
		case len(rest) > 1 && strings.Contains(jsonEscapeLetters, rest[1:2]):
			decoded, length = append(decoded, jsonEscapedBytes[strings.Index(jsonEscapeLetters, rest[1:2])]), length+2
		default:
			return "invalid escape code", length
		}
	}
}

// decodeUnicodeEscape decodes \uXXXX, or a surrogate pair of them. Size is 0 if text is invalid.
func decodeUnicodeEscape(text string) (r rune, size int) {
	const unitSize = len(`\uXXXX`)
	decodeUnit := func(text string) (rune, bool) {
		if len(text) < unitSize || !strings.HasPrefix(text, `\u`) {
			return 0, false
		}
		unit, err := strconv.ParseUint(text[2:unitSize], 16, 16)
		return rune(unit), err == nil
	}
	r, ok := decodeUnit(text)
	switch {
	case !ok:
		return 0, 0
	case !utf16.IsSurrogate(r):
		return r, unitSize
	}
	low, _ := decodeUnit(text[unitSize:])
	r = utf16.DecodeRune(r, low)
	if r == utf8.RuneError {
		return 0, 0
	}
	return r, 2 * unitSize
}
