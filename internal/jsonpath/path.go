// Package jsonpath evaluates paths on the documents of package jsontree. The syntax is RFC 9535
// with Redis's extensions, or Redis's legacy syntax. Where the two disagree, it follows Redis.
package jsonpath

import (
	"fmt"
	"slices"
	"strings"

	"github.com/minium/minium/internal/errs"
	"github.com/minium/minium/internal/jsontree"
)

// The limits of a path.
const (
	// MaxLen is the length of the longest path, and of the longest regular expression.
	MaxLen = 16 << 10
	// MaxNesting is how deeply filters, parentheses and calls may be nested.
	MaxNesting = 64
	// An evaluation may take BaseSteps, plus StepsPerByte for each byte of the document's payload.
	BaseSteps    = 1 << 20
	StepsPerByte = 8
	// MaxMatches is how many values a path may select.
	MaxMatches = 1 << 24
)

// Package object documents these.
var (
	ErrSyntax    = errs.NewSubtype(errs.ErrArgument, "invalid JSON path")
	ErrWorkLimit = errs.NewSubtype(errs.ErrTooLarge, "JSON path exceeds the limit on work")
)

// A SyntaxError matches [ErrSyntax].
type SyntaxError struct {
	Path   string
	Offset int
	Reason string
}

func (e *SyntaxError) Error() string {
	return fmt.Sprintf("%v %.100q: at offset %d, %s", ErrSyntax, e.Path, e.Offset, e.Reason)
}

func (*SyntaxError) Unwrap() error { return ErrSyntax }

// A Path is a parsed path. The zero value is the root. It is safe for concurrent use.
type Path struct {
	// steps is the text of a path of plain names and indexes, such as ".a[0].b". Scanning
	// that again is faster than allocating a query.
	steps string
	query *query
}

// A query is a list of segments, applied to the root or, in a filter, to the current value.
type query struct {
	segments   []segment
	isRelative bool
	isCostly   bool // of a whole path: its work may exceed a few visits of each value
}

type segment struct {
	selectors    []selector
	isDescendant bool
}

type selectorKind uint8

const (
	selectName selectorKind = iota
	selectIndex
	selectAll
	selectSlice
	selectFilter
)

type selector struct {
	kind             selectorKind
	hasStart, hasEnd bool
	name             string
	start, end, step int64 // start is also the index
	filter           condition
}

// IsLegacy reports whether text is in Redis's legacy syntax.
func IsLegacy(text string) bool {
	if !strings.HasPrefix(text, "$") {
		return true
	}
	rest := strings.TrimLeft(text[1:], whitespace)
	return rest != "" && rest[0] != '.' && rest[0] != '['
}

// Parse parses a path in either syntax. The result refers to text.
func Parse(text string) (Path, error) {
	steps := text
	switch {
	case text == "." || text == "$":
		return Path{}, nil
	case strings.HasPrefix(text, "$.") || strings.HasPrefix(text, "$["):
		steps = text[1:]
	case !IsLegacy(text):
		steps = ""
	}
	if steps != "" && len(text) <= MaxLen && isPlain(steps) {
		return Path{steps: steps}, nil
	}
	q, err := parseQuery(text)
	return Path{query: q}, err
}

// isPlainNameByte has the ASCII bytes of an unquoted name.
var isPlainNameByte = func() (table [256]bool) {
	for _, c := range "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789-_`~+#%$^/:" {
		table[c] = true
	}
	return table
}()

// scanStep reads a plain name or an index from the start of steps. Size is zero if there is none.
func scanStep(steps string) (name string, index, size int) {
	const maxDigits = 9
	if steps[0] == '[' {
		for size = 1; size < len(steps) && size <= maxDigits && steps[size]-'0' <= 9; size++ {
			index = index*10 + int(steps[size]-'0')
		}
		if size == 1 || size == len(steps) || steps[size] != ']' || size > 2 && steps[1] == '0' {
			return "", 0, 0
		}
		return "", index, size + 1
	}
	start := 0
	if steps[0] == '.' {
		start = 1
	}
	for size = start; size < len(steps) && isPlainNameByte[steps[size]]; {
		size++
	}
	if size == start {
		return "", 0, 0
	}
	return steps[start:size], 0, size
}

func isPlain(steps string) bool {
	for {
		_, _, size := scanStep(steps)
		steps = steps[size:]
		if size == 0 || steps == "" || steps[0] != '.' && steps[0] != '[' {
			return steps == ""
		}
	}
}

// IsRoot reports whether p selects the root alone.
func (p Path) IsRoot() bool { return p.steps == "" && (p.query == nil || len(p.query.segments) == 0) }

// IsSingular reports whether p has only single names and indexes, and so at most one match.
func (p Path) IsSingular() bool { return p.query == nil || p.query.isSingular() }

// IsCostly reports whether evaluating p may be slow even on a small document.
func (p Path) IsCostly() bool { return p.query != nil && p.query.isCostly }

func (q *query) isSingular() bool {
	for _, s := range q.segments {
		if s.isDescendant || len(s.selectors) > 1 || s.selectors[0].kind > selectIndex {
			return false
		}
	}
	return true
}

// SplitName returns the path of the parent and the last name of a singular path. It reports
// false if p is the root or ends in an index.
func (p Path) SplitName() (parent Path, name string, ok bool) {
	if p.IsRoot() {
		return Path{}, "", false
	}
	if p.query == nil {
		dot := strings.LastIndexByte(p.steps, '.')
		return Path{steps: p.steps[:max(dot, 0)]}, p.steps[dot+1:], !strings.HasSuffix(p.steps, "]")
	}
	last := len(p.query.segments) - 1
	s := &p.query.segments[last].selectors[0]
	return Path{query: &query{segments: p.query.segments[:last]}}, s.name, s.kind == selectName
}

// followSteps returns the match of a plain path, and appends its position unless that is nil.
func followSteps(v jsontree.Value, steps string, position jsontree.Position) (jsontree.Value, jsontree.Position) {
	for steps != "" {
		name, index, size := scanStep(steps)
		switch kind := v.Kind(); {
		case kind == jsontree.Object && name != "":
			v, index = v.Member(name)
		case kind == jsontree.Array && name == "":
			v = v.Element(index)
		default:
			return jsontree.Value{}, nil
		}
		if position != nil {
			position = append(position, int32(index))
		}
		steps = steps[size:]
	}
	return v, position
}

// First returns the first match, or the zero Value.
func (p Path) First(doc *jsontree.Document) (jsontree.Value, error) {
	if p.query == nil {
		v, _ := followSteps(doc.Root(), p.steps, nil)
		return v, nil
	}
	var first jsontree.Value
	err := evaluate(doc, p.query, func(v jsontree.Value, _ jsontree.Position) bool {
		first = v
		return false
	})
	return first, err
}

// A Match is a value that a path has selected.
type Match struct {
	Value    jsontree.Value
	Position jsontree.Position
}

// Select returns the matches in the order of RFC 9535, which may include duplicates.
func (p Path) Select(doc *jsontree.Document) ([]Match, error) {
	const usualDepth = 6
	if p.query == nil {
		single := new(struct {
			matches  [1]Match
			position [usualDepth]int32
		})
		m := &single.matches[0]
		m.Value, m.Position = followSteps(doc.Root(), p.steps, single.position[:0])
		if !m.Value.Exists() {
			return nil, nil
		}
		return single.matches[:], nil
	}
	var matches []Match
	var indexes jsontree.Position // shared by consecutive matches, to save allocations
	err := evaluate(doc, p.query, func(v jsontree.Value, position jsontree.Position) bool {
		if len(indexes)+len(position) > cap(indexes) {
			indexes = make(jsontree.Position, 0, len(position)*min(len(matches)+1, 256))
		}
		indexes = append(indexes, position...)
		matches = append(matches, Match{v, indexes[len(indexes)-len(position) : len(indexes) : len(indexes)]})
		return true
	})
	if err != nil {
		return nil, err
	}
	return matches, nil
}

// SortUnique sorts matches in the order of the document and drops duplicates, in place.
func SortUnique(matches []Match) []Match {
	slices.SortFunc(matches, func(a, b Match) int { return slices.Compare(a.Position, b.Position) })
	return slices.CompactFunc(matches, func(a, b Match) bool { return slices.Equal(a.Position, b.Position) })
}

// DropNested is [SortUnique] that also drops each match inside another.
func DropNested(matches []Match) []Match {
	outermost := matches[:0]
	for _, match := range SortUnique(matches) {
		if len(outermost) == 0 || !outermost[len(outermost)-1].Position.Contains(match.Position) {
			outermost = append(outermost, match)
		}
	}
	return outermost
}
