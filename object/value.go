package object

import (
	"encoding"
	"encoding/json"

	"github.com/minium/minium/internal/inline"
)

// A Value is one of this package's types.
type Value interface {
	Type() Type
	Encoding() Encoding
	// Len returns the number of elements, or of bytes in a String.
	Len() int
	// HeapBytes returns [Usage.Bytes] alone.
	HeapBytes() int
	Memory() Usage
	// Validate checks every invariant, in O(n). An error means a bug in this
	// module, or a write that was concurrent with another call.
	Validate() error

	encoding.BinaryMarshaler
	encoding.BinaryUnmarshaler
	json.Marshaler
	json.Unmarshaler

	clone() Value
	// viewInline returns the value's whole state, if that is one contiguous buffer.
	viewInline() (inline.Format, []byte, bool)
}

// Clone returns an independent copy of v in the same encoding, in O(n).
func Clone[V Value](v V) V { return v.clone().(V) }

// An Encoding is the way a value is laid out, named as by OBJECT ENCODING.
type Encoding string

// The encodings.
const (
	EncodingInt              Encoding = "int"
	EncodingEmbstr           Encoding = "embstr"
	EncodingRaw              Encoding = "raw"
	EncodingIntset           Encoding = "intset"
	EncodingListpack         Encoding = "listpack"
	EncodingListpackEx       Encoding = "listpackex"
	EncodingTemplateListpack Encoding = "template-listpack"
	EncodingTemplateArray    Encoding = "template-array"
	EncodingQuicklist        Encoding = "quicklist"
	EncodingHashtable        Encoding = "hashtable"
	EncodingSkiplist         Encoding = "skiplist"
	EncodingStream           Encoding = "stream"
	EncodingSlicedArray      Encoding = "sliced-array"
)

func (e Encoding) String() string { return string(e) }

// A Layout is a denser way to store an encoding. It never changes a result.
type Layout string

// The layouts. A value in more than one reports the one that holds most of its elements.
const (
	LayoutPlain        Layout = ""              // the encoding as it is
	LayoutTemplate     Layout = "template"      // small hashes and JSON documents: names shared between keys
	LayoutInline       Layout = "inline"        // hashtable: entries stored in the index
	LayoutPacked       Layout = "packed"        // integers and UUIDs stored in binary
	LayoutIntBlocks    Layout = "int-blocks"    // hashtable: sorted blocks of integers
	LayoutPackedScores Layout = "packed-scores" // skiplist: a base score and differences
	LayoutCompressed   Layout = "compressed"    // quicklist, stream: cold blocks compressed
)

// Usage is a memory report. It is counted as the value changes, never sampled.
type Usage struct {
	Encoding Encoding
	// Elements is the number of members, fields or entries. A String has one.
	Elements int
	// Bytes is the Go heap that the value holds, size-class rounding and spare capacity included.
	Bytes int64
	// Payload is the length of the elements as text, with 8 bytes for a score.
	// It exceeds Bytes where integers or repeated names are packed.
	Payload int64
	// Layout is the denser layout in use under Encoding, if there is one.
	Layout Layout
}

// PerElement returns the heap for each element, or zero if there is none.
func (u Usage) PerElement() float64 {
	if u.Elements == 0 {
		return 0
	}
	return float64(u.Bytes) / float64(u.Elements)
}

func newUsage(v Value, payload int) Usage {
	return Usage{Encoding: v.Encoding(), Elements: v.Len(), Bytes: int64(v.HeapBytes()), Payload: int64(payload)}
}

// An Optional is a value that may be missing.
type Optional[T any] struct {
	Value T
	OK    bool
}

// Some returns an Optional that holds value.
func Some[T any](value T) Optional[T] { return Optional[T]{value, true} }

// An End is one end of a List, or of a ZSet, where the front has the lowest score.
type End bool

// The two ends: Redis's LEFT and RIGHT, or MIN and MAX.
const (
	Front End = false
	Back  End = true
)

// resolveRange turns inclusive indexes, negative from the end, into a half-open range
// within n elements.
func resolveRange(start, stop, n int) (from, to int) {
	if start < 0 {
		start = max(start+n, 0)
	}
	if stop < 0 {
		stop += n
	}
	if start > stop || start >= n {
		return 0, 0
	}
	return start, min(stop, n-1) + 1
}
