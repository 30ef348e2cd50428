package syntax

import "strings"

type tokenKind uint8

const (
	endToken    tokenKind = iota
	symbolToken           // a keyword or punctuation
	nameToken
	numberToken
	stringToken
)

type token struct {
	kind tokenKind
	text string // as it is in the source
	end  int    // offset of the byte after it
}

var keywords = newSet("and break do else elseif end false for function if in local nil not or repeat return then true until while")

func newSet(words string) map[string]bool {
	set := map[string]bool{}
	for word := range strings.FieldsSeq(words) {
		set[word] = true
	}
	return set
}

// scanToken returns the first token at or after offset.
func scanToken(source string, offset int) token {
	rest := skipSpaceAndComments(source[offset:])
	kind, length := measureToken(rest)
	return token{kind, rest[:length], len(source) - len(rest) + length}
}

func skipSpaceAndComments(text string) string {
	for {
		comment, isComment := strings.CutPrefix(strings.TrimLeft(text, " \t\n\v\f\r"), "--")
		if !isComment {
			return comment
		}
		length := measureLongBracket(comment)
		if length == 0 {
			length = countLeading(comment, func(b byte) bool { return b != '\n' && b != '\r' })
		}
		text = comment[length:]
	}
}

func measureToken(text string) (kind tokenKind, length int) {
	switch {
	case text == "":
		return endToken, 0
	case isDigit(text[0]), len(text) > 1 && text[0] == '.' && isDigit(text[1]):
		return numberToken, measureNumber(text)
	case isNameByte(text[0]):
		length = countLeading(text, isNameByte)
		if keywords[text[:length]] {
			return symbolToken, length
		}
		return nameToken, length
	case text[0] == '"', text[0] == '\'':
		for length = 1; length < len(text) && text[length] != text[0]; length++ {
			if text[length] == '\\' {
				length++
			}
		}
		return stringToken, min(length+1, len(text))
	}
	length = measureLongBracket(text)
	if length > 0 {
		return stringToken, length
	}
	for _, symbol := range [...]string{"...", "..", "==", "~=", "<=", ">="} {
		if strings.HasPrefix(text, symbol) {
			return symbolToken, len(symbol)
		}
	}
	return symbolToken, 1
}

func measureNumber(text string) int {
	length := countLeading(text, func(b byte) bool { return isDigit(b) || b == '.' })
	if rest := text[length:]; len(rest) > 1 && rest[0]|0x20 == 'e' && (rest[1] == '+' || rest[1] == '-') {
		length += 2
	}
	return length + countLeading(text[length:], isNameByte)
}

// measureLongBracket returns the length of the [==[ string ]==] that starts text, or 0.
func measureLongBracket(text string) int {
	rest, ok := strings.CutPrefix(text, "[")
	level := rest[:countLeading(rest, func(b byte) bool { return b == '=' })]
	if !ok || !strings.HasPrefix(rest[len(level):], "[") {
		return 0
	}
	_, after, _ := strings.Cut(rest, "]"+level+"]")
	return len(text) - len(after)
}

func countLeading(text string, matches func(byte) bool) (count int) {
	for count < len(text) && matches(text[count]) {
		count++
	}
	return count
}

func isDigit(b byte) bool    { return '0' <= b && b <= '9' }
func isNameByte(b byte) bool { return isDigit(b) || b == '_' || 'a' <= b|0x20 && b|0x20 <= 'z' }
