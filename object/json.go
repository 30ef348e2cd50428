package object

import (
	"encoding/json"
	"errors"
	"fmt"
	"math"

	"github.com/minium/minium/internal/alloc"
	"github.com/minium/minium/internal/errs"
	"github.com/minium/minium/internal/inline"
	"github.com/minium/minium/internal/jsonpath"
	"github.com/minium/minium/internal/jsontree"
)

// The limits of a [JSON] document.
const (
	// MaxJSONDepth is how many arrays and objects may be nested.
	MaxJSONDepth = jsontree.MaxDepth
	// MaxJSONSize limits the bytes of all names and strings, plus 4 for each number and 1 for
	// each name and each other value. That size is the [Usage.Payload].
	MaxJSONSize = jsontree.MaxPayload
)

// Errors about JSON, for use with [errors.Is].
var (
	ErrJSONSyntax    = jsontree.ErrSyntax    // also an ErrArgument
	ErrJSONPath      = jsonpath.ErrSyntax    // also an ErrArgument
	ErrJSONDepth     = jsontree.ErrDepth     // also an ErrTooLarge
	ErrJSONSize      = jsontree.ErrTooLarge  // also an ErrTooLarge
	ErrJSONWorkLimit = jsonpath.ErrWorkLimit // also an ErrTooLarge
	// ErrJSONNoParent reports that a new member's parent is missing or is not an object.
	ErrJSONNoParent = errors.New("the path's parent is not an existing object")
	// ErrJSONNotSingular reports that a path has no match, and does not name one member to add.
	ErrJSONNotSingular = errs.NewSubtype(ErrArgument, "a path that may have several matches cannot add a member")
)

// A JSON is a JSON document, stored as a binary tree. Members keep their order, and a number is
// an int64, a uint64 or a float64. The zero value has no root: set one at the path "$".
//
// A parameter of type any is a Go value, which package json encodes, or a [json.RawMessage] or
// *JSON. A method that returns a slice has one element for each match of its path, which is not
// OK if the match is of another kind. The slice is nil only if the document has no root.
//
// In the costs, "path" is the cost of finding the matches: O(log n) for each name or index, and
// O(1) for each value that a wildcard, slice, descent or filter visits.
type JSON struct{ tree jsontree.Document }

var jsonBytes = alloc.Of[JSON]()

// NewJSON returns a document whose root is value. O(n).
func NewJSON(value any) (*JSON, error) {
	tree, err := encodeJSON(value)
	if err != nil {
		return nil, err
	}
	return &JSON{tree}, nil
}

func encodeJSON(value any) (jsontree.Document, error) {
	switch value := value.(type) {
	case json.RawMessage:
		return jsontree.Parse(value)
	case int:
		return jsontree.FromNumber(jsontree.NewInt(int64(value))), nil
	case int64:
		return jsontree.FromNumber(jsontree.NewInt(value)), nil
	case *JSON:
		if value != nil && value.Len() > 0 {
			return value.tree.Clone(), nil
		}
	}
	text, err := json.Marshal(value)
	if err != nil {
		return jsontree.Document{}, fmt.Errorf("%w: value of type %T: %w", ErrArgument, value, err)
	}
	if hasReplacedBytes(value, text) {
		return jsontree.Document{}, fmt.Errorf("value of type %T: %w", value, ErrNotUTF8)
	}
	tree, err := jsontree.Parse(text)
	if err != nil {
		return tree, fmt.Errorf("value of type %T: %w", value, err)
	}
	return tree, nil
}

// viewOperand returns value as a tree that is not j's.
func (j *JSON) viewOperand(value any) (jsontree.Value, error) {
	other, isJSON := value.(*JSON)
	if !isJSON || other == nil || other == j || other.Len() == 0 {
		var err error
		if other, err = NewJSON(value); err != nil {
			return jsontree.Value{}, err
		}
	}
	return other.tree.Root(), nil
}

// A JSONPath selects values in a document. The zero value is the root.
type JSONPath struct {
	parsed jsonpath.Path
	text   string
	err    error
}

// NewJSONPath parses a JSONPath such as "$.items[?@.price > 5].name", or a path in Redis's legacy
// syntax such as ".items[0]". Each call that gets an invalid path returns its error. O(length).
func NewJSONPath(text string) JSONPath {
	parsed, err := jsonpath.Parse(text)
	return JSONPath{parsed, text, err}
}

// Err returns the [ErrJSONPath] of an invalid path.
func (p JSONPath) Err() error { return p.err }

func (p JSONPath) String() string {
	if p.text == "" && p.err == nil {
		return "$"
	}
	return p.text
}

func (p JSONPath) wrapError(err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("path %.100q: %w", p.String(), err)
}

func (j *JSON) findFirst(path JSONPath) (jsontree.Value, error) {
	if path.err != nil {
		return jsontree.Value{}, path.err
	}
	first, err := path.parsed.First(&j.tree)
	return first, path.wrapError(err)
}

func (j *JSON) findMatches(path JSONPath) ([]jsonpath.Match, error) {
	if path.err != nil {
		return nil, path.err
	}
	matches, err := path.parsed.Select(&j.tree)
	return matches, path.wrapError(err)
}

// Type returns [TypeJSON].
func (*JSON) Type() Type { return TypeJSON }

// Encoding returns raw, as Redis does for the type of any module.
func (*JSON) Encoding() Encoding { return EncodingRaw }

// Len returns 1, or 0 if the document has no root. See [JSON.Lengths] for its parts.
func (j *JSON) Len() int {
	if j.tree.IsEmpty() {
		return 0
	}
	return 1
}

// HeapBytes returns the heap that the document holds. O(1).
func (j *JSON) HeapBytes() int { return jsonBytes + j.tree.HeapBytes() }

// Memory reports what the document costs. MEMORY USAGE, O(1).
func (j *JSON) Memory() Usage { return newUsage(j, j.tree.Payload()) }

// Validate checks the document's invariants.
func (j *JSON) Validate() error { return j.tree.Validate() }

func (j *JSON) clone() Value { return &JSON{j.tree.Clone()} }

func (j *JSON) viewInline() (inline.Format, []byte, bool) {
	data, isFlat := j.tree.ViewFlat()
	return inline.FormatJSON, data, isFlat && j.tree.Shared() == nil
}

// MarshalJSON returns the compact text, or null if the document has no root. O(n).
func (j JSON) MarshalJSON() ([]byte, error) { return j.tree.Root().Append(nil), nil }

// UnmarshalJSON replaces the document, or returns [ErrCorrupt]. As in a [json.RawMessage], null
// is a value like any other. O(n).
func (j *JSON) UnmarshalJSON(data []byte) error {
	tree, err := jsontree.Parse(data)
	if err != nil {
		return newCorruptError(TypeJSON, err)
	}
	j.tree = tree
	return nil
}

// MarshalBinary returns the document in the package's binary format. O(n).
func (j JSON) MarshalBinary() ([]byte, error) {
	var text []byte
	if j.Len() > 0 {
		text = j.tree.Root().Append(nil)
	}
	return finishBinary(appendText(beginBinary(&j), text))
}

// UnmarshalBinary replaces the document with that of [JSON.MarshalBinary], or returns
// [ErrCorrupt]. O(n).
func (j *JSON) UnmarshalBinary(data []byte) error {
	r := newBinaryReader(TypeJSON, data)
	var decoded JSON
	if text := r.readText(); text != "" {
		var err error
		decoded.tree, err = jsontree.Parse([]byte(text))
		r.fail(err)
	}
	return assignIfValid(j, decoded, r.finish())
}

// The operations of package keyspace and the store.

func (internalOps) JSONTree(j *JSON) *jsontree.Document  { return &j.tree }
func (internalOps) ParsedPath(p JSONPath) jsonpath.Path  { return p.parsed }
func (internalOps) RoundJSON(j *JSON, t FloatType) error { return j.roundArrays(t) }

func (internalOps) CheckJSONWrites(j *JSON, writes []jsonWrite) (growth int64, err error) {
	return j.checkWrites(writes)
}

// JSONGrowth returns about the most that storing operand below a root adds to a document.
func (internalOps) JSONGrowth(operand *JSON) int64 { return operand.estimateGrowth() }

// CountGrowingMatches returns how many of matches may grow when operand is stored over them.
func (internalOps) CountGrowingMatches(matches []jsonpath.Match, operand *JSON, isPatch bool) int {
	return countGrowingMatches(matches, operand, isPatch)
}

func countGrowingMatches(matches []jsonpath.Match, operand *JSON, isPatch bool) (count int) {
	for _, match := range matches {
		if !match.Value.CanHold(operand.tree.Root(), isPatch) {
			count++
		}
	}
	return count
}

func (j *JSON) estimateGrowth() int64 {
	// The names that it stores once may be stored in each member of the other document.
	return int64(max(j.tree.HeapBytes(), j.tree.Payload()))
}

// multiplySaturating multiplies two sizes, up to a product that exceeds every limit.
func multiplySaturating(size int64, count int) int64 { return min(size, math.MaxInt32) * int64(count) }
