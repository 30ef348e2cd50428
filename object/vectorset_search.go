package object

import (
	"cmp"
	"fmt"
	"math"
	"strings"

	"github.com/minium/minium/internal/vectorset"
	"github.com/minium/minium/internal/vectorset/filter"
)

// A VectorSearch configures [VectorSet.Search]. The zero value finds ten elements.
type VectorSearch struct {
	// Count is the most results. The default is [DefaultVectorCount].
	Count int
	// EF is the number of candidates that the search keeps, if that is more than Count. More
	// raise recall and time. The default is [DefaultVectorSearchEF].
	EF int
	// MinScore omits results with a lower score.
	MinScore float64
	// Exact compares the query with every stored vector, in O(n d).
	Exact bool

	// Filter, unless empty, selects elements by the fields of their JSON attributes, as in
	//
	//	.year >= 1990 and "drama" in .genres
	//
	// An element that lacks any of the fields is omitted. Pass text from users through
	// [QuoteFilterString].
	Filter string
	// FilterEF, unless zero, is the most elements whose links are followed in search of
	// matches. It bounds the time of a filter that few elements pass, which may then miss them.
	// By default, a search that has too few results after 100 times Count becomes exact.
	FilterEF int
}

// A VectorMatch is an element that is similar to some vector.
type VectorMatch struct {
	Element string
	// Score is (1 + cosine) / 2: 1 for the same direction, and 0 for the opposite one.
	Score     float64
	Attribute string
}

// QuoteFilterString returns text as a string literal of [VectorSearch.Filter].
func QuoteFilterString(text string) string {
	return `"` + strings.ReplaceAll(strings.ReplaceAll(text, `\`, `\\`), `"`, `\"`) + `"`
}

// toQuery validates the search, and fills in its defaults.
func (v *VectorSet) toQuery(search VectorSearch) (query vectorset.Query, err error) {
	switch {
	case search.FilterEF < 0:
		return query, fmt.Errorf("%w: FilterEF %d is negative", ErrArgument, search.FilterEF)
	case math.IsNaN(search.MinScore):
		return query, fmt.Errorf("%w: MinScore is NaN", ErrArgument)
	}
	if err := cmp.Or(checkCount(search.Count), checkVectorEF(search.EF)); err != nil {
		return query, err
	}
	query = vectorset.Query{
		Count: cmp.Or(search.Count, DefaultVectorCount), EF: cmp.Or(search.EF, DefaultVectorSearchEF),
		Exact: search.Exact, FilterEF: search.FilterEF,
	}
	if search.Filter == "" {
		return query, nil
	}
	compiled, err := filter.Compile(search.Filter)
	if err != nil {
		return query, fmt.Errorf("%w: Filter: %w", ErrArgument, err)
	}
	matcher := compiled.NewMatcher()
	query.Accept = func(node uint32) bool { return matcher.Match(v.index.Attribute(node)) }
	return query, nil
}

// Search returns the elements that are most similar to vector, best first. Unless it is
// exact, it may miss some. A set with a projection also takes a vector that is already
// projected, if that is shorter. VSIM, about O(d EF M + d log n).
func (v *VectorSet) Search(vector []float32, search VectorSearch) ([]VectorMatch, error) {
	query, queryErr := v.toQuery(search)
	if v.index == nil {
		return nil, cmp.Or(wrapArgumentError(vectorset.CheckVector(vector)), queryErr)
	}
	config := v.index.Config()
	if expected := cmp.Or(config.InputDimensions, config.Dimensions); len(vector) != expected && len(vector) != config.Dimensions {
		return nil, v.newMismatchError(VectorParameterLength, len(vector), expected)
	}
	encoded, err := v.index.Encode(vector)
	if err := cmp.Or(wrapArgumentError(err), queryErr); err != nil {
		return nil, err
	}
	return v.toMatches(v.index.Search(encoded, query), search.MinScore), nil
}

// SearchElement is [VectorSet.Search] for the vector of an element, which may be among the
// results. ok is false if the element is missing. VSIM ELE.
func (v *VectorSet) SearchElement(element string, search VectorSearch) (matches []VectorMatch, ok bool, err error) {
	query, err := v.toQuery(search)
	node, ok := v.find(element)
	if err != nil || !ok {
		return nil, ok, err
	}
	return v.toMatches(v.index.Search(v.index.EncodeNode(node), query), search.MinScore), true, nil
}

// Links returns an element's neighbors in each of its layers of the graph, from layer 0 up.
// VLINKS, O(log n + d M).
func (v *VectorSet) Links(element string) (layers [][]VectorMatch, ok bool) {
	node, ok := v.find(element)
	if !ok {
		return nil, false
	}
	for layer := range v.index.LayerCount(node) {
		layers = append(layers, v.toMatches(v.index.Links(node, layer), 0))
	}
	return layers, true
}

func (v *VectorSet) toMatches(found []vectorset.Match, minScore float64) []VectorMatch {
	matches := make([]VectorMatch, 0, len(found))
	for _, match := range found {
		if score := 1 - float64(match.Distance)/2; score >= minScore {
			matches = append(matches, VectorMatch{v.index.Name(match.Node), score, v.index.Attribute(match.Node)})
		}
	}
	return matches
}
