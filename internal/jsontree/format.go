package jsontree

import (
	"strconv"

	"github.com/go-json-experiment/json/jsontext"
)

// A Style has the whitespace of formatted text. The zero value is compact.
type Style struct {
	Indent  string // for each level of nesting
	Newline string // before each entry, and before the end of a container that has any
	Space   string // after a name's colon
}

// A Formatter appends JSON text to its buffer.
type Formatter struct {
	Style
	Buffer []byte
	// MaxLen, unless it is zero, is the length of Buffer past which the output is incomplete.
	MaxLen int

	depth      int
	hasEntries bool // in the innermost open container
}

// Append appends the compact text of v.
func (v Value) Append(dst []byte) []byte {
	if !v.Kind().IsContainer() {
		return v.appendScalar(dst)
	}
	f := Formatter{Buffer: dst}
	f.WriteValue(v)
	return f.Buffer
}

func (v Value) appendScalar(dst []byte) []byte {
	switch v.Kind() {
	case String:
		if isPackedString(v.data[0]) { // which needs no escape
			return append(appendUnpacked(append(dst, '"'), v.data), '"')
		}
		dst, _ = jsontext.AppendQuote(dst, v.Text()) // it is valid UTF-8
		return dst
	case Integer, Float:
		return v.Number().Append(dst)
	case Boolean:
		return strconv.AppendBool(dst, v.Bool())
	}
	return append(dst, "null"...)
}

// IsFull reports whether the text has exceeded MaxLen.
func (f *Formatter) IsFull() bool { return f.MaxLen > 0 && len(f.Buffer) > f.MaxLen }

// WriteValue appends v.
func (f *Formatter) WriteValue(v Value) {
	kind := v.Kind()
	if !kind.IsContainer() {
		f.Buffer = v.appendScalar(f.Buffer)
		return
	}
	f.Begin(kind)
	for c := v.Iterate(); c.Next() && !f.IsFull(); {
		if kind == Object {
			f.BeginMember(c.Name())
		} else {
			f.BeginElement()
		}
		f.WriteValue(c.Value())
	}
	f.End(kind)
}

// Begin opens an Array or an Object.
func (f *Formatter) Begin(kind Kind) {
	f.Buffer = append(f.Buffer, "[{"[kind-Array])
	f.depth, f.hasEntries = f.depth+1, false
}

// End closes an Array or an Object.
func (f *Formatter) End(kind Kind) {
	f.depth--
	if f.hasEntries {
		f.breakLine()
	}
	f.Buffer, f.hasEntries = append(f.Buffer, "]}"[kind-Array]), true
}

// BeginElement precedes each value in an Array.
func (f *Formatter) BeginElement() {
	if f.hasEntries {
		f.Buffer = append(f.Buffer, ',')
	}
	f.hasEntries = true
	f.breakLine()
}

// BeginMember precedes each value in an Object.
func (f *Formatter) BeginMember(name string) {
	f.BeginElement()
	f.Buffer, _ = jsontext.AppendQuote(f.Buffer, name) // names and paths are valid UTF-8
	f.Buffer = append(append(f.Buffer, ':'), f.Space...)
}

func (f *Formatter) breakLine() {
	if f.Newline != "" && !f.IsFull() {
		f.Buffer = append(f.Buffer, f.Newline...)
	}
	for level := 0; f.Indent != "" && level < f.depth && !f.IsFull(); level++ {
		f.Buffer = append(f.Buffer, f.Indent...)
	}
}
