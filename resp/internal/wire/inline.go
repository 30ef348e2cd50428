package wire

import (
	"bytes"
	"regexp"
	"strconv"
	"strings"
)

const spaces = " \t\r\n\v\f"

func (r *Reader) readInline() (progress bool, err error) {
	end := bytes.IndexByte(r.input[:min(len(r.input), MaxLine)], '\n')
	if end < 0 {
		return false, r.checkLineLength("too big inline request")
	}
	line := strings.Trim(string(r.input[:end]), spaces)
	r.input = r.input[end+1:]
	if isHTTP(line) {
		return false, ErrHTTP
	}
	for line != "" {
		word, rest, ok := cutWord(line)
		if !ok {
			return false, ProtocolError("unbalanced quotes in request")
		}
		r.args, line = append(r.args, word), strings.TrimLeft(rest, spaces)
	}
	return true, nil
}

// requestLine is HTTP's first line, whatever its method.
var requestLine = regexp.MustCompile(`^\S+ (\*|(/|https?://)\S*) HTTP/(1\.[01]|2\.0)$`)

// isHTTP recognizes a request line and, as Redis does, a POST and the header that
// every request has.
func isHTTP(line string) bool {
	first := line
	if end := strings.IndexAny(line, spaces); end >= 0 {
		first = line[:end]
	}
	return strings.EqualFold(first, "POST") || strings.EqualFold(first, "Host:") ||
		strings.Contains(line, " HTTP/") && requestLine.MatchString(line)
}

// cutWord reads a word, whose end may be in single or double quotes.
func cutWord(line string) (word, rest string, ok bool) {
	end := strings.IndexAny(line, " \t\r\"'")
	if end < 0 {
		return line, "", true
	}
	quote := line[end]
	if quote != '"' && quote != '\'' {
		return line[:end], line[end:], true
	}
	text := []byte(line[:end])
	for rest = line[end+1:]; rest != ""; {
		if rest[0] == quote {
			rest = rest[1:]
			return string(text), rest, rest == "" || strings.IndexByte(spaces, rest[0]) >= 0
		}
		c, width := unescape(rest, quote)
		text, rest = append(text, c), rest[width:]
	}
	return "", "", false
}

// unescape reads one byte of quoted text. Single quotes know only \'.
func unescape(text string, quote byte) (c byte, width int) {
	if text[0] != '\\' || len(text) == 1 || quote == '\'' && text[1] != quote {
		return text[0], 1
	}
	if text[1] == 'x' && len(text) >= 4 {
		if n, err := strconv.ParseUint(text[2:4], 16, 8); err == nil {
			return byte(n), 4
		}
	}
	if i := strings.IndexByte("nrtba", text[1]); i >= 0 {
		return "\n\r\t\b\a"[i], 2
	}
	return text[1], 2
}
