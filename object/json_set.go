package object

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"github.com/x448/float16"

	"github.com/minium/minium/internal/jsonpath"
	"github.com/minium/minium/internal/jsontree"
)

// A FloatType is a precision for the arrays of a document that hold only numbers.
type FloatType string

// The types, named as by the option FPHA of JSON.SET.
const (
	Float16  FloatType = "FP16"
	BFloat16 FloatType = "BF16"
	Float32  FloatType = "FP32"
	Float64  FloatType = "FP64"
)

// JSONSetOptions are the options of [JSON.SetWith].
type JSONSetOptions struct {
	// When is [Always], [IfAbsent] or [IfPresent], and is about the path's matches.
	When When
	// FloatType, unless it is empty, rounds each array in the value that holds only numbers.
	// A number beyond the type's range gives [ErrOverflow].
	FloatType FloatType
}

func roundToBFloat16(f float64) float64 {
	bits := math.Float32bits(float32(f))
	return float64(math.Float32frombits((bits + 0x7fff + bits>>16&1) &^ 0xffff))
}

func (j *JSON) roundArrays(floatType FloatType) (err error) {
	var round func(float64) float64
	switch floatType {
	case "":
		return nil
	case Float16:
		round = func(f float64) float64 { return float64(float16.Fromfloat32(float32(f)).Float32()) }
	case BFloat16:
		round = roundToBFloat16
	case Float32:
		round = func(f float64) float64 { return float64(float32(f)) }
	case Float64:
		round = func(f float64) float64 { return f }
	default:
		return fmt.Errorf("%w: FloatType is %.20q, expected FP16, BF16, FP32 or FP64", ErrArgument, floatType)
	}
	rounded := j.tree.MapNumericArrays(func(f float64) float64 {
		if err == nil && math.IsInf(round(f), 0) {
			err = fmt.Errorf("%w: %v is out of the range of %s", ErrOverflow, f, floatType)
		}
		return round(f)
	})
	return assignIfValid(j, JSON{rounded}, err)
}

// Set replaces each match by value. If there is none, it adds the path's last name to its parent,
// or returns [ErrJSONNoParent], [ErrJSONNotSingular] or [ErrIndex].
// JSON.SET, O(path + the old and new values).
func (j *JSON) Set(path JSONPath, value any) error {
	_, err := j.SetWith(path, value, JSONSetOptions{})
	return err
}

// SetWith is [JSON.Set] with options, and reports whether the condition held.
func (j *JSON) SetWith(path JSONPath, value any, options JSONSetOptions) (stored bool, err error) {
	if err := cmp.Or(path.err, options.When.checkPresence()); err != nil {
		return false, err
	}
	if path.parsed.IsRoot() || options.FloatType != "" {
		doc, err := NewJSON(value)
		if err == nil {
			err = doc.roundArrays(options.FloatType)
		}
		if err != nil {
			return false, err
		}
		if path.parsed.IsRoot() {
			stored = options.When.allows(j.Len() > 0)
			if stored {
				*j = *doc
			}
			return stored, nil
		}
		value = doc
	}
	return j.store(path, value, options.When, false)
}

// Merge applies patch to each match, as RFC 7396 defines: objects merge, a null member removes,
// and any other value replaces. If there is no match, it is [JSON.Set].
// JSON.MERGE, O(path + patch + what it replaces).
func (j *JSON) Merge(path JSONPath, patch any) error {
	if j.Len() == 0 {
		return j.Set(path, patch)
	}
	_, err := j.store(path, patch, Always, true)
	return err
}

func mergePatch(e *jsontree.Editor, position jsontree.Position, patch jsontree.Value) {
	if patch.Kind() != jsontree.Object {
		e.Replace(position, patch)
		return
	}
	if e.View(position).Kind() != jsontree.Object {
		e.Replace(position, jsontree.NewLiteral(jsontree.Object, false))
	}
	var removed []jsontree.Range
	for c := patch.Iterate(); c.Next(); {
		member, index := e.View(position).Member(c.Name())
		if c.Value().Kind() == jsontree.Null {
			if member.Exists() {
				removed = append(removed, jsontree.Range{Start: index, End: index + 1})
			}
			continue
		}
		if !member.Exists() {
			index = e.AddMember(position, c.Name(), jsontree.NewLiteral(jsontree.Null, false))
		}
		mergePatch(e, append(slices.Clip(position), int32(index)), c.Value())
	}
	if len(removed) > 0 {
		slices.SortFunc(removed, func(a, b jsontree.Range) int { return cmp.Compare(a.Start, b.Start) })
		e.Remove(position, removed...)
	}
}

// A storePlan has the matches to replace, or else the parent to which a member is added.
type storePlan struct {
	matches []jsonpath.Match // in the order of the document
	parent  jsontree.Position
	name    string
}

// planStore checks that operand can be stored at matches, or at path if there are none.
func (j *JSON) planStore(path JSONPath, matches []jsonpath.Match, operand jsontree.Value, isPatch bool) (plan storePlan, err error) {
	if isPatch { // which keeps the values inside a match, so those that match are patched too
		plan.matches = jsonpath.SortUnique(matches)
	} else {
		plan.matches = jsonpath.DropNested(matches)
	}
	depth, growth := 0, multiplySaturating(int64(operand.Payload()), len(plan.matches))
	for _, match := range plan.matches {
		depth = max(depth, len(match.Position))
		if !isPatch {
			growth -= int64(match.Value.Payload())
		}
	}
	if len(matches) == 0 {
		if plan.parent, plan.name, err = j.findParent(path); err != nil {
			return plan, path.wrapError(err)
		}
		depth, growth = len(plan.parent)+1, int64(1+len(plan.name)+operand.Payload())
	}
	if depth+operand.Depth() > MaxJSONDepth {
		return plan, path.wrapError(ErrJSONDepth)
	}
	return plan, j.tree.CheckGrowth(growth)
}

func (j *JSON) findParent(path JSONPath) (_ jsontree.Position, name string, err error) {
	if !path.parsed.IsSingular() {
		return nil, "", ErrJSONNotSingular
	}
	parentPath, name, endsInName := path.parsed.SplitName()
	if !endsInName {
		return nil, "", ErrIndex
	}
	parents, err := parentPath.Select(&j.tree)
	if len(parents) == 0 || parents[0].Value.Kind() != jsontree.Object {
		return nil, "", cmp.Or(err, ErrJSONNoParent)
	}
	return parents[0].Position, name, nil
}

// store replaces or patches each match, or adds a member if there is none.
func (j *JSON) store(path JSONPath, value any, when When, isPatch bool) (stored bool, err error) {
	operand, err := j.viewOperand(value)
	if err != nil {
		return false, err
	}
	matches, err := j.findMatches(path)
	if err != nil || !when.allows(len(matches) > 0) {
		return false, err
	}
	isPatch = isPatch && operand.Kind() == jsontree.Object
	plan, err := j.planStore(path, matches, operand, isPatch)
	if err != nil {
		return false, err
	}
	editor := j.tree.Edit()
	defer editor.Finish()
	if len(plan.matches) == 0 {
		editor.AddMember(plan.parent, plan.name, operand)
	}
	for _, match := range slices.Backward(plan.matches) { // so that no patch moves a later match
		if isPatch {
			mergePatch(&editor, match.Position, operand)
		} else {
			editor.Replace(match.Position, operand)
		}
	}
	return true, nil
}

// A jsonWrite is one [JSON.Set] of several.
type jsonWrite = struct {
	Path  JSONPath
	Value *JSON
}

// checkWrites returns the first error that the writes would give in turn, and about the most that
// they would add to the heap. It tries them on a copy unless they are independent.
func (j *JSON) checkWrites(writes []jsonWrite) (growth int64, err error) {
	doc, needsTrial := j, len(writes) > 1 && !j.areIndependent(writes)
	if needsTrial {
		doc = Clone(j)
	}
	for _, write := range writes {
		if write.Path.parsed.IsRoot() {
			growth += int64(write.Value.HeapBytes())
		} else {
			matches, err := doc.findMatches(write.Path)
			if err != nil {
				return 0, err
			}
			plan, err := doc.planStore(write.Path, matches, write.Value.tree.Root(), false)
			if err != nil {
				return 0, err
			}
			targetCount := 1 // the member that is added if nothing matches
			if len(plan.matches) > 0 {
				targetCount = countGrowingMatches(plan.matches, write.Value, false)
			}
			growth += multiplySaturating(write.Value.estimateGrowth(), targetCount) + int64(len(plan.name))
		}
		if needsTrial {
			if err := doc.Set(write.Path, write.Value); err != nil {
				return 0, err
			}
		}
	}
	return growth, nil
}

// areIndependent reports whether the writes each replace one scalar, and fit together.
func (j *JSON) areIndependent(writes []jsonWrite) bool {
	var growth int64
	for _, write := range writes {
		old, _ := j.findFirst(write.Path)
		if !write.Path.parsed.IsSingular() || !old.Exists() || old.Kind().IsContainer() {
			return false
		}
		growth += int64(write.Value.tree.Payload())
	}
	return j.tree.CheckGrowth(growth) == nil
}
