package object

import (
	"cmp"

	"github.com/minium/minium/internal/grep"
)

// Errors about a [Regexp], for use with [errors.Is].
var (
	ErrRegexp        = grep.ErrRegexp
	ErrBackreference = grep.ErrBackreference
)

// MaxRegexpLen is the length of the longest [Regexp].
const MaxRegexpLen = grep.MaxRegexpLen

// A Pattern is a test on a value's bytes.
type Pattern struct{ pattern grep.Pattern }

// Exactly matches text and nothing else (EXACT).
func Exactly(text string) Pattern { return Pattern{grep.Pattern{Kind: grep.Exact, Text: text}} }

// Containing matches a value that has text in it (MATCH).
func Containing(text string) Pattern { return Pattern{grep.Pattern{Kind: grep.Substring, Text: text}} }

// Glob matches a whole value by a pattern like that of KEYS (GLOB).
func Glob(text string) Pattern { return Pattern{grep.Pattern{Kind: grep.Glob, Text: text}} }

// Regexp matches any part of a value by an expression in Redis's syntax: POSIX
// extended, with \d \s \w, \b \< \> and (?i). It works on bytes, in linear time,
// and a dot matches a line break (RE).
func Regexp(text string) Pattern { return Pattern{grep.Pattern{Kind: grep.Regexp, Text: text}} }

// An ArraySearch selects elements of an Array by their values. The zero value selects all.
type ArraySearch struct {
	Patterns   []Pattern
	MatchAll   bool // every pattern must match, and not just one (AND)
	IgnoreCase bool // of ASCII letters (NOCASE)
	Limit      int  // the most results, unless zero
}

// HighestIndex stands for the highest index in use, as an end of [Array.Search].
const HighestIndex = MaxIndex + 1

// Search returns the elements from start to stop that match. ARGREP,
// O(elements in range).
func (a *Array) Search(start, stop uint64, search ArraySearch) (found []Indexed, err error) {
	if err := checkCount(search.Limit); err != nil {
		return nil, err
	}
	matcher := grep.Matcher{MatchAll: search.MatchAll, IgnoreCase: search.IgnoreCase}
	for _, p := range search.Patterns {
		if err := matcher.Add(p.pattern); err != nil {
			return nil, err
		}
	}
	resolve := func(index uint64) uint64 {
		if index == HighestIndex {
			return a.Extent() - 1
		}
		return index
	}
	start, stop = resolve(start), resolve(stop)
	expected := 1
	if len(search.Patterns) == 0 {
		const maxPreallocated = 128 // the range may be nearly empty
		expected = min(cmp.Or(search.Limit, maxPreallocated), maxPreallocated, IndexRange{start, stop}.maxElements(), a.Len())
	}
	c := a.newCopier(expected)
	for index, value := range a.elements.Between(start, stop) {
		if !matcher.Match(value) {
			continue
		}
		if found == nil {
			found = make([]Indexed, 0, expected)
		}
		found = append(found, Indexed{index, c.String(value)})
		if len(found) == search.Limit {
			break
		}
	}
	return found, nil
}
