package keyspace

import (
	"encoding/json"
	"errors"
	"fmt"

	"github.com/minium/minium/internal/jsonpath"
	"github.com/minium/minium/internal/store"
	"github.com/minium/minium/internal/unsafeconv"
	"github.com/minium/minium/object"
)

// A JSON is a handle for a JSON document: see [object.JSON] for values, results and costs. A path
// is a JSONPath, in which "$" is the root, or is in Redis's legacy syntax.
//
// A read of a missing key returns a nil slice, and one without a match an empty slice. An edit
// below the root of a missing key returns [ErrNoKey].
type JSON struct{ handle }

// JSON returns a handle for the JSON document at key.
func (s Scope) JSON(key string) JSON { return JSON{handle{s, key}} }

// countPathElements returns the [store.Cost.Elements] of finding the matches of a path.
func countPathElements(path jsonpath.Path) int {
	switch {
	case path.IsCostly():
		return store.MaxShardLockElements + 1
	case path.IsSingular():
		return 0
	}
	return store.AllElements
}

// hasLargeMatch reports whether work on the match of a singular path needs the key's lock.
func hasLargeMatch(doc *object.JSON, path jsonpath.Path, addsIfMissing bool) bool {
	if doc.HeapBytes() <= store.MaxShardLockBytes {
		return false
	}
	match, _ := path.First(objectOps.JSONTree(doc))
	return match.HasNodes() || addsIfMissing && !match.Exists()
}

func (j JSON) read(command string, path *object.JSONPath, fn func(*object.JSON) error) error {
	if err := path.Err(); err != nil {
		return newKeyError(j.key, err)
	}
	parsed, isLarge := objectOps.ParsedPath(*path), false
	op := j.newOp(object.TypeJSON, elementsCost(command, countPathElements(parsed)), 0)
	err := store.ViewValue(j.scope.engine, op, func(doc *object.JSON) error {
		isLarge = op.Elements == 0 && hasLargeMatch(doc, parsed, false)
		if isLarge {
			return nil
		}
		return fn(doc)
	})
	if isLarge {
		return read(j.handle, object.TypeJSON, fullScanCost(command), fn)
	}
	return err
}

func readMatches[T any](j JSON, command, path string, fn func(*object.JSON, object.JSONPath) ([]T, error)) (results []T, err error) {
	parsed := object.NewJSONPath(path)
	err = j.read(command, &parsed, func(doc *object.JSON) (err error) {
		results, err = fn(doc, parsed)
		return err
	})
	return results, err
}

// Get decodes the first match into dst, as [json.Unmarshal] does. JSON.GET, O(path + result).
func (j JSON) Get(path string, dst any) (found bool, err error) {
	text, found, err := j.AppendRaw(nil, path)
	if !found {
		return false, err
	}
	if err := json.Unmarshal(text, dst); err != nil { // outside the lock, because it may run the caller's code
		return true, newKeyError(j.key, fmt.Errorf("path %.100q: %w", path, err))
	}
	return true, nil
}

// GetRaw returns the compact text of the first match. JSON.GET, O(path + result).
func (j JSON) GetRaw(path string) (text string, found bool, err error) {
	raw, found, err := j.AppendRaw(nil, path)
	return unsafeconv.String(raw), found, err
}

// AppendRaw appends the compact text of the first match to dst. For a path of plain names and
// indexes, it allocates nothing if dst has capacity. JSON.GET, O(path + result).
func (j JSON) AppendRaw(dst []byte, path string) (_ []byte, found bool, err error) {
	parsed := object.NewJSONPath(path)
	err = j.read("JSON.GET", &parsed, func(doc *object.JSON) (err error) {
		dst, found, err = doc.AppendRaw(dst, parsed)
		return err
	})
	return dst, found, err
}

// GetAll returns the compact text of each match. JSON.GET, O(path + result).
func (j JSON) GetAll(path string) ([]string, error) {
	return readMatches(j, "JSON.GET", path, (*object.JSON).GetAll)
}

// ErrNoMatch reports that a path in the legacy syntax has no match, in [JSON.Format].
var ErrNoMatch = errors.New("the path has no match")

// Format returns one text with the matches of all paths, at one instant, and whether the key
// exists: see [object.JSON.Format]. JSON.GET, O(paths + result).
func (j JSON) Format(style object.JSONStyle, paths ...string) (text string, exists bool, err error) {
	parsed, cost := make([]object.JSONPath, len(paths)), fullScanCost("JSON.GET")
	const maxCheapPaths, maxCheapStyleLen = 8, 16
	isCostly := len(paths) > maxCheapPaths || len(style.Indent)+len(style.Newline)+len(style.Space) > maxCheapStyleLen
	for i, path := range paths {
		parsed[i] = object.NewJSONPath(path)
		isCostly = isCostly || objectOps.ParsedPath(parsed[i]).IsCostly()
	}
	format := func(doc *object.JSON) (err error) {
		text, exists, err = doc.Format(style, parsed...)
		if err == nil && !exists && doc.Len() > 0 {
			return fmt.Errorf("%w: paths are %.100q", ErrNoMatch, paths[:min(len(paths), maxCheapPaths)])
		}
		return err
	}
	switch {
	case isCostly:
		cost.Elements = store.MaxShardLockElements + 1
	case len(paths) == 1:
		err = j.read(cost.Command, &parsed[0], format)
		return text, exists, err
	}
	err = read(j.handle, object.TypeJSON, cost, format)
	return text, exists, err
}

// FormatJSONEach is [JSON.Format] for one path in each key, at one instant. A key of another type,
// or in which a legacy path has no match, counts as missing. JSON.MGET, O(path + result) for each.
func (s Scope) FormatJSONEach(path string, keys ...string) (texts []object.Optional[string], err error) {
	if len(keys) == 0 {
		return nil, nil
	}
	texts = make([]object.Optional[string], len(keys))
	err = s.withKeys("JSON.MGET", store.Shared, keys, func(tx Scope) (err error) {
		totalLen := 0
		for i, key := range keys {
			texts[i].Value, texts[i].OK, err = tx.JSON(key).Format(object.JSONStyle{}, path)
			if err != nil && !errors.Is(err, ErrWrongType) && !errors.Is(err, ErrNoMatch) {
				return err
			}
			totalLen += len(texts[i].Value)
			if totalLen > object.MaxLen {
				return newKeyError(key, fmt.Errorf("the result is %w", object.ErrTooLarge))
			}
		}
		return nil
	})
	if err != nil {
		return nil, err
	}
	return texts, nil
}

// Kinds returns the kind of each match. JSON.TYPE, O(path).
func (j JSON) Kinds(path string) ([]object.JSONKind, error) {
	return readMatches(j, "JSON.TYPE", path, (*object.JSON).Kinds)
}

// Lengths returns the length of each match of a kind: see [object.JSON.Lengths].
// JSON.STRLEN, JSON.ARRLEN and JSON.OBJLEN, O(path).
func (j JSON) Lengths(path string, kind object.JSONKind) ([]object.Optional[int], error) {
	return readMatches(j, "JSON.ARRLEN", path, func(doc *object.JSON, path object.JSONPath) ([]object.Optional[int], error) {
		return doc.Lengths(path, kind)
	})
}

// Names returns the names of each object's members, in order. JSON.OBJKEYS, O(path + result).
func (j JSON) Names(path string) ([]object.Optional[[]string], error) {
	return readMatches(j, "JSON.OBJKEYS", path, (*object.JSON).Names)
}

// Index returns the index of value in each array, or -1: see [object.JSON.Index].
// JSON.ARRINDEX, O(path + arrays).
func (j JSON) Index(path string, value any, start, stop int) ([]object.Optional[int], error) {
	operand, err := object.NewJSON(value)
	if err != nil {
		return nil, newKeyError(j.key, err)
	}
	return readMatches(j, "JSON.ARRINDEX", path, func(doc *object.JSON, path object.JSONPath) ([]object.Optional[int], error) {
		return doc.Index(path, operand, start, stop)
	})
}
