package object

import (
	"cmp"
	"encoding/json"
	"fmt"
	"math"
	"math/big"
	"slices"

	"github.com/minium/minium/internal/jsonpath"
	"github.com/minium/minium/internal/jsontree"
)

// A jsonEdit changes each match of one kind. All results are computed from the document as it was,
// before anything changes, so that an error changes nothing.
type jsonEdit[T any] struct {
	kind    JSONKind
	compute func(jsontree.Value) (T, error)
	apply   func(e *jsontree.Editor, position jsontree.Position, result T)
	growth  int64 // of the payload, for each match
	depth   int   // of what it adds, counted from a match
}

func (edit jsonEdit[T]) run(j *JSON, path JSONPath) ([]Optional[T], error) {
	results, matches, err := mapKind(j, path, edit.kind, edit.compute)
	targets := make([]int, 0, 4)
	for i, result := range results {
		if !result.OK {
			continue
		}
		if len(matches[i].Position)+edit.depth > MaxJSONDepth {
			return nil, path.wrapError(ErrJSONDepth)
		}
		targets = append(targets, i)
	}
	if len(targets) == 0 {
		return results, err
	}
	// In reverse order of the document, no edit moves a later target.
	slices.SortFunc(targets, func(a, b int) int { return slices.Compare(matches[b].Position, matches[a].Position) })
	targets = slices.CompactFunc(targets, func(a, b int) bool { return slices.Equal(matches[a].Position, matches[b].Position) })
	if err := j.tree.CheckGrowth(multiplySaturating(edit.growth, len(targets))); err != nil {
		return nil, err
	}
	editor := j.tree.Edit()
	defer editor.Finish()
	for _, i := range targets {
		edit.apply(&editor, matches[i].Position, results[i].Value)
	}
	return results, nil
}

// Remove removes each match, and returns their number, without those inside another. The other
// members keep their order. A root that is removed, or that loses its last entry, leaves a
// document without one. JSON.DEL, O(path + what it removes).
func (j *JSON) Remove(path JSONPath) (removedCount int, err error) {
	matches, err := j.findMatches(path)
	matches = jsonpath.DropNested(matches)
	if len(matches) == 0 {
		return 0, err
	}
	if len(matches[0].Position) > 0 {
		j.removeEntries(matches)
	}
	if len(matches[0].Position) == 0 || j.tree.Root().Len() == 0 {
		*j = JSON{}
	}
	return len(matches), nil
}

// removeEntries removes the matches of each parent at once, the deepest first.
func (j *JSON) removeEntries(matches []jsonpath.Match) {
	slices.SortStableFunc(matches, func(a, b jsonpath.Match) int { return cmp.Compare(len(b.Position), len(a.Position)) })
	editor := j.tree.Edit()
	defer editor.Finish()
	var ranges []jsontree.Range
	for i, match := range matches {
		last := len(match.Position) - 1
		parent, index := match.Position[:last], int(match.Position[last])
		ranges = append(ranges, jsontree.Range{Start: index, End: index + 1})
		if i+1 == len(matches) || len(matches[i+1].Position) != last+1 || !parent.Contains(matches[i+1].Position) {
			editor.Remove(parent, ranges...)
			ranges = ranges[:0]
		}
	}
}

// Clear empties each array and object and sets each number to 0, and returns how many of them have
// changed, without those inside another. JSON.CLEAR, O(path + what it removes).
func (j *JSON) Clear(path JSONPath) (clearedCount int, err error) {
	matches, err := j.findMatches(path)
	matches = jsonpath.DropNested(slices.DeleteFunc(matches, func(match jsonpath.Match) bool {
		v := match.Value
		return (!v.Kind().IsContainer() || v.Len() == 0) && (!v.Kind().IsNumber() || v.Number().Float() == 0)
	}))
	if len(matches) == 0 {
		return 0, err
	}
	editor := j.tree.Edit()
	defer editor.Finish()
	for _, match := range matches {
		if kind := editor.View(match.Position).Kind(); kind.IsNumber() {
			editor.SetNumber(match.Position, jsontree.NewInt(0))
		} else {
			editor.Replace(match.Position, jsontree.NewLiteral(kind, false))
		}
	}
	return len(matches), nil
}

// Toggle inverts each boolean, and returns its new value. JSON.TOGGLE, O(path).
func (j *JSON) Toggle(path JSONPath) ([]Optional[bool], error) {
	return jsonEdit[bool]{
		kind:    JSONBoolean,
		compute: func(v jsontree.Value) (bool, error) { return !v.Bool(), nil },
		apply: func(e *jsontree.Editor, position jsontree.Position, isTrue bool) {
			e.Replace(position, jsontree.NewLiteral(jsontree.Boolean, isTrue))
		},
	}.run(j, path)
}

// AppendString appends text to each string, and returns its new length in bytes.
// JSON.STRAPPEND, amortized O(path + text).
func (j *JSON) AppendString(path JSONPath, text string) ([]Optional[int], error) {
	if err := checkUTF8(text); err != nil {
		return nil, err
	}
	return jsonEdit[int]{
		kind: JSONString, growth: int64(len(text)),
		compute: func(v jsontree.Value) (int, error) { return v.Len() + len(text), nil },
		apply:   func(e *jsontree.Editor, position jsontree.Position, _ int) { e.AppendText(position, text) },
	}.run(j, path)
}

// Append appends values to each array, and returns its new length. JSON.ARRAPPEND, O(path + values).
func (j *JSON) Append(path JSONPath, values ...any) ([]Optional[int], error) {
	return j.insertValues(path, values, func(length int) int { return length })
}

// Insert inserts values before an index of each array, and returns its new length. The index is
// from minus the length to the length, or the error is [ErrIndex]. JSON.ARRINSERT,
// O(path + values + length/64).
func (j *JSON) Insert(path JSONPath, index int, values ...any) ([]Optional[int], error) {
	return j.insertValues(path, values, func(length int) int {
		if index < 0 {
			return index + length
		}
		return index
	})
}

func (j *JSON) insertValues(path JSONPath, values []any, resolveIndex func(length int) int) (_ []Optional[int], err error) {
	if len(values) == 0 {
		return nil, fmt.Errorf("%w: values must not be empty", ErrArgument)
	}
	operands := make([]jsontree.Value, len(values))
	edit := jsonEdit[int]{
		kind: JSONArray,
		compute: func(v jsontree.Value) (int, error) {
			length := v.Len()
			if index := resolveIndex(length); index < 0 || index > length {
				return 0, fmt.Errorf("%w: offset %d in an array of length %d", ErrIndex, index, length)
			}
			return length + len(values), nil
		},
		apply: func(e *jsontree.Editor, position jsontree.Position, newLength int) {
			e.Insert(position, resolveIndex(newLength-len(values)), operands...)
		},
	}
	for i, value := range values {
		if operands[i], err = j.viewOperand(value); err != nil {
			return nil, err
		}
		edit.growth, edit.depth = edit.growth+int64(operands[i].Payload()), max(edit.depth, 1+operands[i].Depth())
	}
	return edit.run(j, path)
}

// Pop removes the element of each array that is nearest to an index, which counts from the end if
// it is negative. It returns the element's text, or "" for an empty array. JSON.ARRPOP,
// O(path + result + length/64), without the last term at the end.
func (j *JSON) Pop(path JSONPath, index int) ([]Optional[string], error) {
	var size resultSize
	return jsonEdit[string]{
		kind: JSONArray,
		compute: func(v jsontree.Value) (string, error) {
			if element := v.Element(clampIndex(index, v.Len())); element.Exists() {
				return size.formatValue(element)
			}
			return "", nil
		},
		apply: func(e *jsontree.Editor, position jsontree.Position, text string) {
			if text != "" {
				start := clampIndex(index, e.View(position).Len())
				e.Remove(position, jsontree.Range{Start: start, End: start + 1})
			}
		},
	}.run(j, path)
}

// Trim keeps the elements of each array from start to stop, both included, and returns its new
// length. They count from the end if they are negative, and are clamped to the array, except that
// a start past the end keeps nothing. JSON.ARRTRIM, O(path + what it removes + length/64).
func (j *JSON) Trim(path JSONPath, start, stop int) ([]Optional[int], error) {
	return jsonEdit[int]{
		kind: JSONArray,
		compute: func(v jsontree.Value) (int, error) {
			length := v.Len()
			if length == 0 || start >= length {
				return 0, nil
			}
			return max(clampIndex(stop, length)+1-clampIndex(start, length), 0), nil
		},
		apply: func(e *jsontree.Editor, position jsontree.Position, keptCount int) {
			length := e.View(position).Len()
			first := clampIndex(start, length)
			ranges := slices.DeleteFunc([]jsontree.Range{{End: first}, {Start: first + keptCount, End: length}},
				func(r jsontree.Range) bool { return r.Start == r.End })
			if len(ranges) > 0 {
				e.Remove(position, ranges...)
			}
		},
	}.run(j, path)
}

// IncrBy adds delta, which must encode as a number, to each number, and returns the sum. Two
// integers give an int64 or [ErrOverflow]. Otherwise the result is a float, or [ErrNotFloat] if
// it is not finite. JSON.NUMINCRBY, O(path).
func (j *JSON) IncrBy(path JSONPath, delta any) ([]Optional[json.Number], error) {
	return j.applyArithmetic(path, delta, (*big.Int).Add, func(a, b float64) float64 { return a + b })
}

// MultiplyBy is [JSON.IncrBy] for a product. JSON.NUMMULTBY, O(path).
func (j *JSON) MultiplyBy(path JSONPath, factor any) ([]Optional[json.Number], error) {
	return j.applyArithmetic(path, factor, (*big.Int).Mul, func(a, b float64) float64 { return a * b })
}

// RaiseTo is [JSON.IncrBy] for a power. An integer with a negative integer exponent gives
// [ErrOverflow]. JSON.NUMPOWBY, O(path).
func (j *JSON) RaiseTo(path JSONPath, exponent any) ([]Optional[json.Number], error) {
	return j.applyArithmetic(path, exponent, raiseInteger, math.Pow)
}

// raiseInteger returns nil for a power that cannot be an int64.
func raiseInteger(result, base, exponent *big.Int) *big.Int {
	const maxExponentBits = 6
	if exponent.Sign() < 0 || base.BitLen() > 1 && exponent.BitLen() > maxExponentBits {
		return nil
	}
	return result.Exp(base, exponent, nil)
}

func (j *JSON) applyArithmetic(path JSONPath, value any, onIntegers func(result, a, b *big.Int) *big.Int, onFloats func(a, b float64) float64) ([]Optional[json.Number], error) {
	operand, err := j.viewOperand(value)
	if err != nil {
		return nil, err
	}
	if !operand.Kind().IsNumber() {
		return nil, fmt.Errorf("%w: the operand is of kind %s, expected a number", ErrArgument, jsonKinds[operand.Kind()])
	}
	b := operand.Number()
	numbers, err := jsonEdit[jsontree.Number]{
		kind: JSONNumber, apply: (*jsontree.Editor).SetNumber,
		compute: func(v jsontree.Value) (jsontree.Number, error) {
			a := v.Number()
			if a.IsFloat() || b.IsFloat() {
				result := onFloats(a.Float(), b.Float())
				if math.IsNaN(result) || math.IsInf(result, 0) {
					return a, fmt.Errorf("%w: the operands %v and %v give %v", ErrNotFloat, a, b, result)
				}
				return jsontree.NewFloat(result), nil
			}
			integer := a.BigInt()
			if onIntegers(integer, integer, b.BigInt()) == nil || !integer.IsInt64() {
				return a, fmt.Errorf("%w: the operands %v and %v give no int64", ErrOverflow, a, b)
			}
			return jsontree.NewInt(integer.Int64()), nil
		},
	}.run(j, path)
	if numbers == nil {
		return nil, err
	}
	results := make([]Optional[json.Number], len(numbers))
	for i, n := range numbers {
		if n.OK {
			results[i] = Some(json.Number(n.Value.String()))
		}
	}
	return results, nil
}
