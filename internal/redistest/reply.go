package redistest

import (
	"slices"
	"strconv"
	"strings"
)

// A Kind is the byte that starts a reply.
type Kind byte

// The kinds of reply.
const (
	Status   Kind = '+'
	Error    Kind = '-'
	Int      Kind = ':'
	BigInt   Kind = '('
	Double   Kind = ','
	Bool     Kind = '#'
	Bulk     Kind = '$'
	Verbatim Kind = '='
	Null     Kind = '_'
	Array    Kind = '*'
	Set      Kind = '~'
	Map      Kind = '%'
	Push     Kind = '>'
)

// A Reply is a server's reply, with no conversion.
type Reply struct {
	Kind  Kind
	Text  string  // of a scalar; RESP2's two nulls have "$" and "*"
	Items []Reply // of an aggregate; a Map's names and values alternate
}

// Equal reports whether two replies were the same on the wire.
func (r Reply) Equal(other Reply) bool {
	return r.Kind == other.Kind && r.Text == other.Text && slices.EqualFunc(r.Items, other.Items, Reply.Equal)
}

// Int parses the text as an integer, or returns zero.
func (r Reply) Int() int64 {
	n, _ := strconv.ParseInt(r.Text, 10, 64)
	return n
}

// InfoInt returns the integer field name of a reply to INFO, or else zero.
func (r Reply) InfoInt(name string) int64 {
	_, rest, _ := strings.Cut(r.Text, "\n"+name+":")
	value, _, _ := strings.Cut(rest, "\r")
	return Reply{Text: value}.Int()
}

// Texts returns the text of each item.
func (r Reply) Texts() []string {
	texts := make([]string, len(r.Items))
	for i, item := range r.Items {
		texts[i] = item.Text
	}
	return texts
}

// Field looks a name up in a map, or in RESP2's array of names and values. It
// returns the zero Reply if the name is absent.
func (r Reply) Field(name string) Reply {
	for i := 0; i+1 < len(r.Items); i += 2 {
		if r.Items[i].Text == name {
			return r.Items[i+1]
		}
	}
	return Reply{}
}

// String is the reply as a transcript shows it.
func (r Reply) String() string {
	switch r.Kind {
	case Error:
		return "error: " + r.Text
	case Int, BigInt, Double, Bool:
		return r.Text
	case Null:
		return "null"
	case Array, Set, Map, Push:
		items := make([]string, len(r.Items))
		for i, item := range r.Items {
			items[i] = item.String()
		}
		return "[" + strings.Join(items, ", ") + "]"
	}
	return strconv.Quote(r.Text)
}
