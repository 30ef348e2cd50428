package object

import (
	"encoding/json"
	"fmt"
	"math"
	"slices"
	"unicode/utf8"

	"github.com/minium/minium/internal/geo"
	"github.com/minium/minium/stream"
)

// Collections marshal through value receivers, because package json does not call a
// pointer's method on a struct field that it cannot address.

// checkUTF8 refuses text in which package json would replace bytes.
func checkUTF8(texts ...string) error {
	for _, text := range texts {
		if !utf8.ValidString(text) {
			return fmt.Errorf("%w: %.64q", ErrNotUTF8, text)
		}
	}
	return nil
}

// marshalArray encodes elements as a JSON array, if each passes check.
func marshalArray[E any](elements []E, check func(E) error) ([]byte, error) {
	if len(elements) == 0 {
		return []byte("[]"), nil
	}
	for _, element := range elements {
		if err := check(element); err != nil {
			return nil, err
		}
	}
	return json.Marshal(elements)
}

func marshalTexts(texts []string) ([]byte, error) {
	return marshalArray(texts, func(text string) error { return checkUTF8(text) })
}

// MarshalJSON returns the text as a JSON string, or [ErrNotUTF8]. For other bytes,
// marshal [String.Bitmap]. O(n).
func (s *String) MarshalJSON() ([]byte, error) {
	text := string(s.data)
	if err := checkUTF8(text); err != nil {
		return nil, err
	}
	return json.Marshal(text)
}

// MarshalJSON returns the string's bytes in base64, as for a []byte. O(n).
func (b Bitmap) MarshalJSON() ([]byte, error) { return marshalBytes(b.s) }

// MarshalJSON is like [Bitmap.MarshalJSON].
func (h HyperLogLog) MarshalJSON() ([]byte, error) { return marshalBytes(h.s) }

// MarshalJSON is like [Bitmap.MarshalJSON].
func (b Bloom) MarshalJSON() ([]byte, error) { return marshalBytes(b.s) }

func marshalBytes(s *String) ([]byte, error) {
	if s == nil {
		return []byte("null"), nil
	}
	return json.Marshal(s.AppendValue([]byte{}))
}

// MarshalJSON returns [Hash.GetAll] as a JSON object, or [ErrNotUTF8]. If a field has
// a deadline, it returns [ErrLossyJSON]. O(n log n).
func (h Hash) MarshalJSON() ([]byte, error) {
	if h.earliestDeadline() != NoDeadline {
		return nil, newLossyJSONError("the deadlines of a hash's fields", "GetAll")
	}
	fields := h.GetAll()
	for name, value := range fields {
		if err := checkUTF8(name, value); err != nil {
			return nil, err
		}
	}
	return json.Marshal(fields)
}

// MarshalJSON returns the elements as a JSON array, or [ErrNotUTF8]. O(n).
func (l List) MarshalJSON() ([]byte, error) { return marshalTexts(l.Range(0, -1)) }

// MarshalJSON returns the members as a sorted JSON array, or [ErrNotUTF8]. If a member
// has a deadline, it returns [ErrLossyJSON]. O(n log n).
func (s Set) MarshalJSON() ([]byte, error) {
	if s.earliestDeadline() != NoDeadline {
		return nil, newLossyJSONError("the deadlines of a set's members", "Members")
	}
	members := s.Members()
	slices.Sort(members)
	return marshalTexts(members)
}

// MarshalJSON returns a JSON array of [Scored], lowest first, or [ErrNotUTF8]. JSON
// has no infinite number, so such a score is the string "inf" or "-inf". If a member has
// a deadline, it returns [ErrLossyJSON]. O(n).
func (z ZSet) MarshalJSON() ([]byte, error) {
	if z.earliestDeadline() != NoDeadline {
		return nil, newLossyJSONError("the deadlines of a sorted set's members", "Range")
	}
	type jsonEntry struct {
		Member string
		Score  jsonScore
	}
	entries := make([]jsonEntry, 0, z.Len())
	for member, score := range z.forEach {
		entries = append(entries, jsonEntry{string(member), jsonScore(score)})
	}
	return marshalArray(entries, func(entry jsonEntry) error { return checkUTF8(entry.Member) })
}

type jsonScore float64

func (s jsonScore) MarshalJSON() ([]byte, error) {
	switch score := float64(s); {
	case math.IsInf(score, +1):
		return []byte(`"inf"`), nil
	case math.IsInf(score, -1):
		return []byte(`"-inf"`), nil
	default:
		return json.Marshal(score)
	}
}

// MarshalJSON returns a JSON array of [Place], or [ErrNotUTF8]. O(n).
func (g Geo) MarshalJSON() ([]byte, error) {
	if g.z == nil {
		return []byte("null"), nil
	}
	places := make([]Place, 0, g.z.Len())
	for member, score := range g.z.forEach {
		places = append(places, Place{string(member), Point(geo.DecodeScore(score))})
	}
	return marshalArray(places, func(place Place) error { return checkUTF8(place.Member) })
}

// MarshalJSON returns a JSON array of [Indexed], lowest first, or [ErrNotUTF8].
// If the cursor is not zero, it returns [ErrLossyJSON]. O(n).
func (a Array) MarshalJSON() ([]byte, error) {
	if a.cursor != 0 {
		return nil, newLossyJSONError(fmt.Sprintf("an array's cursor, %d", a.cursor), "Scan")
	}
	elements, err := a.Scan(0, MaxIndex, 0)
	if err != nil {
		return nil, err
	}
	return marshalArray(elements, func(element Indexed) error { return checkUTF8(element.Value) })
}

// MarshalJSON returns a JSON array of [stream.Entry], oldest first, or [ErrNotUTF8].
// If the stream has groups or idempotence state, or counters that do not follow from
// its entries, as after a trim, it returns [ErrLossyJSON]. O(n).
func (s Stream) MarshalJSON() ([]byte, error) {
	info := s.Info(beforeAnyExpiry)
	switch {
	case info.Groups > 0:
		return nil, newLossyJSONError("a stream's consumer groups", "Range")
	case info.Idempotence != new(stream.Stream).Idempotence(beforeAnyExpiry):
		return nil, newLossyJSONError("a stream's idempotence state", "Range")
	case info.Counters != stream.Counters{LastID: info.Last.ID, EntriesAdded: int64(info.Len)}:
		return nil, newLossyJSONError(fmt.Sprintf("a stream's counters, %+v", info.Counters), "Range")
	}
	return marshalArray(s.Range(stream.Range{}), func(entry stream.Entry) error { return checkUTF8(entry.Fields...) })
}

func newLossyJSONError(lostState, elementsMethod string) error {
	return fmt.Errorf("%w: %s; use MarshalBinary, or marshal the result of %s", ErrLossyJSON, lostState, elementsMethod)
}
