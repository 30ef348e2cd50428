package object

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/minium/minium/internal/jsonpath"
	"github.com/minium/minium/internal/jsontree"
	"github.com/minium/minium/internal/unsafeconv"
)

// A JSONKind is the type of a value in a document, named as by JSON.TYPE.
type JSONKind string

// The kinds.
const (
	JSONNull    JSONKind = "null"
	JSONBoolean JSONKind = "boolean"
	JSONInteger JSONKind = "integer"
	JSONNumber  JSONKind = "number" // with a fraction or an exponent, or beyond 64 bits
	JSONString  JSONKind = "string"
	JSONArray   JSONKind = "array"
	JSONObject  JSONKind = "object"
)

var jsonKinds = [...]JSONKind{
	jsontree.Null: JSONNull, jsontree.Boolean: JSONBoolean, jsontree.Integer: JSONInteger, jsontree.Float: JSONNumber,
	jsontree.String: JSONString, jsontree.Array: JSONArray, jsontree.Object: JSONObject,
}

var errJSONResultTooLarge = fmt.Errorf("the result is %w", ErrTooLarge)

// mapMatches returns fn's result for each match.
func mapMatches[T any](j *JSON, path JSONPath, fn func(jsontree.Value) (T, error)) (results []T, _ []jsonpath.Match, err error) {
	matches, err := j.findMatches(path)
	if err != nil || j.Len() == 0 {
		return nil, nil, err
	}
	results = make([]T, len(matches))
	for i, match := range matches {
		if results[i], err = fn(match.Value); err != nil {
			return nil, nil, path.wrapError(err)
		}
	}
	return results, matches, nil
}

// A resultSize limits the text of a result, which a path may make much larger than its document.
type resultSize int

func (size *resultSize) add(length int) error {
	*size += resultSize(length)
	if *size > MaxLen {
		return errJSONResultTooLarge
	}
	return nil
}

func (size *resultSize) formatValue(v jsontree.Value) (string, error) {
	text := unsafeconv.String(v.Append(nil))
	return text, size.add(len(text))
}

// Get decodes the first match into dst, as [json.Unmarshal] does. JSON.GET, O(path + result).
func (j *JSON) Get(path JSONPath, dst any) (found bool, err error) {
	text, found, err := j.AppendRaw(nil, path)
	if !found {
		return false, err
	}
	return true, path.wrapError(json.Unmarshal(text, dst))
}

// AppendRaw appends the compact text of the first match to dst. JSON.GET, O(path + result).
func (j *JSON) AppendRaw(dst []byte, path JSONPath) (_ []byte, found bool, err error) {
	first, err := j.findFirst(path)
	if err != nil || !first.Exists() {
		return dst, false, err
	}
	return first.Append(dst), true, nil
}

// GetAll returns the compact text of each match. JSON.GET, O(path + result).
func (j *JSON) GetAll(path JSONPath) ([]string, error) {
	var size resultSize
	texts, _, err := mapMatches(j, path, size.formatValue)
	return texts, err
}

// A JSONStyle has the whitespace of formatted text. The zero value is compact.
type JSONStyle struct {
	Indent  string // for each level of nesting
	Newline string // before each entry, and before the end of a container that has any
	Space   string // after a name's colon
}

// Format returns one text with the matches of all paths, as Redis does. A path gives an array of
// its matches, or its first match if all paths are in the legacy syntax; found is then false if
// one has no match. Several paths give an object that has them as names, and none gives the
// document. JSON.GET, O(paths + result).
func (j *JSON) Format(style JSONStyle, paths ...JSONPath) (text string, found bool, err error) {
	isLegacy := true
	for _, path := range paths {
		if path.err != nil {
			return "", false, path.err
		}
		isLegacy = isLegacy && jsonpath.IsLegacy(path.String())
	}
	if j.Len() == 0 {
		return "", false, nil
	}
	f := jsontree.Formatter{Style: jsontree.Style(style), MaxLen: MaxLen}
	switch len(paths) {
	case 0:
		found, err = j.formatMatches(&f, JSONPath{}, true)
	case 1:
		found, err = j.formatMatches(&f, paths[0], isLegacy)
	default:
		found, err = j.formatPaths(&f, paths, isLegacy)
	}
	if f.IsFull() {
		return "", false, errJSONResultTooLarge
	}
	if !found {
		return "", false, err
	}
	return unsafeconv.String(f.Buffer), true, nil
}

func (j *JSON) formatPaths(f *jsontree.Formatter, paths []JSONPath, isLegacy bool) (found bool, err error) {
	isWritten := map[string]bool{}
	f.Begin(jsontree.Object)
	for _, path := range paths {
		if isWritten[path.String()] {
			continue
		}
		isWritten[path.String()] = true
		f.BeginMember(path.String())
		if found, err := j.formatMatches(f, path, isLegacy); !found || f.IsFull() {
			return false, err
		}
	}
	f.End(jsontree.Object)
	return true, nil
}

func (j *JSON) formatMatches(f *jsontree.Formatter, path JSONPath, isLegacy bool) (found bool, err error) {
	if isLegacy {
		first, err := j.findFirst(path)
		if err != nil || !first.Exists() {
			return false, err
		}
		f.WriteValue(first)
		return true, nil
	}
	matches, err := j.findMatches(path)
	f.Begin(jsontree.Array)
	for i := 0; i < len(matches) && !f.IsFull(); i++ {
		f.BeginElement()
		f.WriteValue(matches[i].Value)
	}
	f.End(jsontree.Array)
	return err == nil, err
}

// Kinds returns the kind of each match. JSON.TYPE, O(path).
func (j *JSON) Kinds(path JSONPath) ([]JSONKind, error) {
	kinds, _, err := mapMatches(j, path, func(v jsontree.Value) (JSONKind, error) { return jsonKinds[v.Kind()], nil })
	return kinds, err
}

// mapKind is [mapMatches] for a function of one kind of value.
func mapKind[T any](j *JSON, path JSONPath, kind JSONKind, fn func(jsontree.Value) (T, error)) ([]Optional[T], []jsonpath.Match, error) {
	return mapMatches(j, path, func(v jsontree.Value) (result Optional[T], err error) {
		actual := jsonKinds[v.Kind()]
		result.OK = actual == kind || actual == JSONInteger && kind == JSONNumber
		if result.OK {
			result.Value, err = fn(v)
		}
		return result, err
	})
}

// Lengths returns the bytes of each [JSONString], the elements of each [JSONArray] or the members
// of each [JSONObject]. JSON.STRLEN, JSON.ARRLEN and JSON.OBJLEN, O(path).
func (j *JSON) Lengths(path JSONPath, kind JSONKind) ([]Optional[int], error) {
	if !slices.Contains(jsonKinds[jsontree.String:], kind) {
		return nil, fmt.Errorf("%w: kind is %.20q, expected JSONString, JSONArray or JSONObject", ErrArgument, kind)
	}
	lengths, _, err := mapKind(j, path, kind, func(v jsontree.Value) (int, error) { return v.Len(), nil })
	return lengths, err
}

// Names returns the names of each object's members, in order. JSON.OBJKEYS, O(path + result).
func (j *JSON) Names(path JSONPath) ([]Optional[[]string], error) {
	const stringHeaderSize = 16
	var size resultSize
	lists, _, err := mapKind(j, path, JSONObject, func(v jsontree.Value) ([]string, error) {
		names, length := make([]string, 0, v.Len()), 0
		for c := v.Iterate(); c.Next(); {
			names, length = append(names, strings.Clone(c.Name())), length+stringHeaderSize+len(c.Name())
		}
		return names, size.add(length)
	})
	return lists, err
}

// Index returns the index of the first element of each array that equals value, or -1. It searches
// from start up to, but not including, stop. Those count from the end if they are negative, a stop
// of 0 is the end, and a start past the end is the last element. JSON.ARRINDEX, O(path + arrays).
func (j *JSON) Index(path JSONPath, value any, start, stop int) ([]Optional[int], error) {
	operand, err := j.viewOperand(value)
	if err != nil {
		return nil, err
	}
	stepCount := 0
	indexes, _, err := mapKind(j, path, JSONArray, func(v jsontree.Value) (int, error) {
		if stepCount > jsonpath.BaseSteps && stepCount > jsonpath.BaseSteps+jsonpath.StepsPerByte*j.tree.Payload() {
			return 0, fmt.Errorf("%w: searching its matches takes more than %d steps", ErrJSONWorkLimit, stepCount)
		}
		index, end := clampIndex(start, v.Len()), stop
		if stop <= 0 {
			end += v.Len()
		}
		for c := v.IterateFrom(index); index < end && c.Next(); index++ {
			if jsontree.Equal(c.Value(), operand, &stepCount) {
				return index, nil
			}
		}
		return -1, nil
	})
	return indexes, err
}

// clampIndex returns the nearest element to an index, which counts from the end if it is negative.
func clampIndex(index, length int) int {
	if index < 0 {
		index += length
	}
	return max(min(index, length-1), 0)
}
