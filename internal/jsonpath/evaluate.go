package jsonpath

import (
	"fmt"

	"github.com/minium/minium/internal/jsontree"
)

// A visitor gets each match, and reports whether to continue. The position is reused.
type visitor func(jsontree.Value, jsontree.Position) bool

// An evaluator walks a document depth first. Each method reports whether to continue.
type evaluator struct {
	doc        *jsontree.Document
	position   jsontree.Position
	stepCount  int
	maxSteps   int
	hasPayload bool // maxSteps includes the allowance for the document's payload
	patterns   patternCache
}

func evaluate(doc *jsontree.Document, q *query, visit visitor) error {
	if doc.IsEmpty() {
		return nil
	}
	e, matchCount := evaluator{doc: doc, maxSteps: BaseSteps}, 0
	e.applySegments(doc.Root(), q.segments, func(v jsontree.Value, position jsontree.Position) bool {
		matchCount++
		return matchCount <= MaxMatches && e.addSteps(len(position)/4) && visit(v, position)
	})
	switch {
	case matchCount > MaxMatches:
		return fmt.Errorf("%w: it has more than %d matches", ErrWorkLimit, MaxMatches)
	case !e.addSteps(0):
		return fmt.Errorf("%w: it takes more than %d steps", ErrWorkLimit, e.maxSteps)
	}
	return nil
}

// addSteps reports whether the work is still within the limit.
func (e *evaluator) addSteps(count int) bool {
	e.stepCount += count
	if e.stepCount > e.maxSteps && !e.hasPayload {
		e.maxSteps, e.hasPayload = e.maxSteps+StepsPerByte*e.doc.Payload(), true
	}
	if e.stepCount <= e.maxSteps {
		return true
	}
	e.stepCount = e.maxSteps + 1 // so that it cannot overflow
	return false
}

func (e *evaluator) applySegments(v jsontree.Value, segments []segment, visit visitor) bool {
	if len(segments) == 0 {
		return visit(v, e.position)
	}
	if !v.Kind().IsContainer() {
		return true
	}
	for i := range segments[0].selectors {
		if !e.addSteps(1) || !e.applySelector(v, &segments[0].selectors[i], segments[1:], visit) {
			return false
		}
	}
	return !segments[0].isDescendant || e.visitChildren(v, nil, segments, visit)
}

func (e *evaluator) visitChild(child jsontree.Value, index int, rest []segment, visit visitor) bool {
	if !child.Exists() {
		return true
	}
	e.position = append(e.position, int32(index))
	continues := e.addSteps(1) && e.applySegments(child, rest, visit)
	e.position = e.position[:len(e.position)-1]
	return continues
}

// visitChildren visits those that pass a filter, or all if that is nil.
func (e *evaluator) visitChildren(v jsontree.Value, filter condition, rest []segment, visit visitor) bool {
	for c, index := v.Iterate(), 0; c.Next(); index++ {
		if filter != nil && !filter.test(e, c.Value()) {
			if !e.addSteps(1) {
				return false
			}
		} else if !e.visitChild(c.Value(), index, rest, visit) {
			return false
		}
	}
	return true
}

func (e *evaluator) applySelector(v jsontree.Value, s *selector, rest []segment, visit visitor) bool {
	switch s.kind {
	case selectName, selectIndex:
		child, index := e.findChild(v, s)
		return e.visitChild(child, index, rest, visit)
	case selectSlice:
		return v.Kind() != jsontree.Array || e.applySlice(v, s, rest, visit)
	}
	return e.visitChildren(v, s.filter, rest, visit)
}

// measure returns the length of a container.
func (e *evaluator) measure(v jsontree.Value) int {
	length := v.Len()
	e.stepCount += v.CountScanned(length) / jsontree.EntriesPerStep
	return length
}

// findChild applies a name or an index to a value of any kind.
func (e *evaluator) findChild(v jsontree.Value, s *selector) (child jsontree.Value, index int) {
	switch kind := v.Kind(); {
	case kind == jsontree.Object && s.kind == selectName:
		child, index = v.Member(s.name)
		e.stepCount += len(s.name) / jsontree.BytesPerStep
	case kind == jsontree.Array && s.kind == selectIndex:
		index = int(max(min(s.start, jsontree.MaxPayload), -jsontree.MaxPayload))
		if index < 0 {
			index += e.measure(v)
		}
		child = v.Element(index)
	default:
		return child, 0
	}
	e.stepCount += v.CountScanned(max(index, 0)) / jsontree.EntriesPerStep
	return child, index
}

func (e *evaluator) applySlice(v jsontree.Value, s *selector, rest []segment, visit visitor) bool {
	length := int64(e.measure(v))
	lowest, highest := int64(0), length
	start, end := lowest, highest
	if s.step < 0 {
		lowest, highest = -1, length-1
		start, end = highest, lowest
	}
	clamp := func(index int64) int64 {
		if index < 0 {
			index += length
		}
		return min(max(index, lowest), highest)
	}
	if s.hasStart {
		start = clamp(s.start)
	}
	if s.hasEnd {
		end = clamp(s.end)
	}
	if s.step == 1 {
		for c := v.IterateFrom(int(start)); start < end && c.Next(); start++ {
			if !e.visitChild(c.Value(), int(start), rest, visit) {
				return false
			}
		}
		return true
	}
	getElement := v.Element
	if v.CountScanned(int(length)) == int(length) { // each look-up would scan from the first element
		elements := make([]jsontree.Value, 0, length)
		for c := v.Iterate(); c.Next(); {
			elements = append(elements, c.Value())
		}
		getElement = func(index int) jsontree.Value { return elements[index] }
		e.stepCount += len(elements) / 2
	}
	for index := start; s.step > 0 && index < end || s.step < 0 && index > end; index += s.step {
		if !e.visitChild(getElement(int(index)), int(index), rest, visit) {
			return false
		}
	}
	return true
}
