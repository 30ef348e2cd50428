package object

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"strconv"
	"time"
	"unicode"
	"unicode/utf16"
	"unicode/utf8"

	"github.com/minium/minium/stream"
)

// unmarshalJSON calls decode unless data is null, which by package json's convention
// changes nothing. It first refuses text that package json would alter.
func unmarshalJSON(valueType Type, data []byte, decode func(*json.Decoder) error) error {
	if string(bytes.TrimSpace(data)) == "null" {
		return nil
	}
	err := checkJSONText(data)
	if err == nil {
		decoder := json.NewDecoder(bytes.NewReader(data))
		decoder.DisallowUnknownFields()
		err = decode(decoder)
	}
	if err != nil {
		return newCorruptError(valueType, err)
	}
	return nil
}

// checkJSONText returns an error unless data is one JSON value whose strings are valid
// Unicode. Package json decodes an invalid byte or an unpaired surrogate as U+FFFD.
func checkJSONText(data []byte) error {
	if !json.Valid(data) {
		return json.Unmarshal(data, new(json.RawMessage)) // which describes the syntax error
	}
	if !utf8.Valid(data) {
		return ErrNotUTF8
	}
	const escapeLength = len(`\u0000`)
	for offset := 0; offset < len(data); offset++ {
		if data[offset] != '\\' {
			continue
		}
		if first := parseUnicodeEscape(data[offset:]); utf16.IsSurrogate(first) {
			if utf16.DecodeRune(first, parseUnicodeEscape(data[offset+escapeLength:])) == unicode.ReplacementChar {
				return fmt.Errorf("%w: unpaired surrogate %U at offset %d", ErrNotUTF8, first, offset)
			}
			offset += escapeLength
		}
		offset++ // the escaped character, which may be a backslash
	}
	return nil
}

// parseUnicodeEscape returns the code unit of the \u escape with which valid JSON
// continues, or zero if there is none.
func parseUnicodeEscape(data []byte) rune {
	if !bytes.HasPrefix(data, []byte(`\u`)) {
		return 0
	}
	codeUnit, _ := strconv.ParseUint(string(data[2:6]), 16, 16) // valid JSON has four hex digits
	return rune(codeUnit)
}

// decodeElements calls decodeElement for each element of a JSON array, or for each
// member of an object.
func decodeElements(decoder *json.Decoder, opening json.Delim, decodeElement func() error) error {
	if token, err := decoder.Token(); err != nil {
		return err
	} else if token != opening {
		return fmt.Errorf("JSON starts with %.64q, expected %q", fmt.Sprint(token), opening)
	}
	for index := 0; decoder.More(); index++ {
		if err := decodeElement(); err != nil {
			return fmt.Errorf("element %d: %w", index, err)
		}
	}
	return nil
}

// decodeText reads a JSON string. Unlike Decode, it refuses null.
func decodeText(decoder *json.Decoder) (string, error) {
	token, err := decoder.Token()
	if err != nil {
		return "", err
	}
	text, ok := token.(string)
	if !ok {
		return "", fmt.Errorf("got %v, expected a JSON string", token)
	}
	return text, checkLen(text)
}

// UnmarshalJSON replaces the text with a JSON string, or returns [ErrCorrupt]. O(n).
func (s *String) UnmarshalJSON(data []byte) error {
	return unmarshalJSON(TypeString, data, func(decoder *json.Decoder) error {
		text, err := decodeText(decoder)
		if err != nil {
			return err
		}
		return s.Set(text)
	})
}

// UnmarshalJSON replaces the fields with those of a JSON object of strings, or returns
// [ErrCorrupt]. O(n).
func (h *Hash) UnmarshalJSON(data []byte) error {
	return unmarshalJSON(TypeHash, data, func(decoder *json.Decoder) error {
		decoded := Hash{factory: h.factory}
		err := decodeElements(decoder, '{', func() error {
			field, err := decodeText(decoder)
			if err != nil {
				return err
			}
			value, err := decodeText(decoder)
			if err == nil && !decoded.put(field, value, NoDeadline) {
				return newDuplicateError("field", field)
			}
			return err
		})
		return assignIfValid(h, decoded, err)
	})
}

// UnmarshalJSON replaces the elements with a JSON array of strings, or returns
// [ErrCorrupt]. O(n).
func (l *List) UnmarshalJSON(data []byte) error {
	return unmarshalJSON(TypeList, data, func(decoder *json.Decoder) error {
		var elements []string
		err := decodeElements(decoder, '[', func() error {
			element, err := decodeText(decoder)
			elements = append(elements, element)
			return err
		})
		if err == nil {
			l.Trim(1, 0)
			_, err = l.PushBack(elements...)
		}
		return err
	})
}

// UnmarshalJSON replaces the members with a JSON array of distinct strings, or returns
// [ErrCorrupt]. O(n).
func (s *Set) UnmarshalJSON(data []byte) error {
	return unmarshalJSON(TypeSet, data, func(decoder *json.Decoder) error {
		decoded := Set{factory: s.factory}
		err := decodeElements(decoder, '[', func() error {
			member, err := decodeText(decoder)
			if err == nil && !decoded.add(member) {
				return newDuplicateError("member", member)
			}
			return err
		})
		return assignIfValid(s, decoded, err)
	})
}

// UnmarshalJSON replaces the members with those of [ZSet.MarshalJSON], in any order, or
// returns [ErrCorrupt]. O(n log n).
func (z *ZSet) UnmarshalJSON(data []byte) error {
	return unmarshalJSON(TypeZSet, data, func(decoder *json.Decoder) error {
		decoded := ZSet{factory: z.factory}
		err := decodeElements(decoder, '[', func() error {
			var entry struct {
				Member *string
				Score  *jsonScore
			}
			if err := decoder.Decode(&entry); err != nil {
				return err
			}
			if entry.Member == nil || entry.Score == nil {
				return errors.New("both Member and Score are required")
			}
			added, err := decoded.Add(*entry.Member, float64(*entry.Score))
			if err == nil && !added {
				return newDuplicateError("member", *entry.Member)
			}
			return err
		})
		return assignIfValid(z, decoded, err)
	})
}

func (s *jsonScore) UnmarshalJSON(data []byte) error {
	switch string(data) {
	case `"inf"`:
		*s = jsonScore(math.Inf(+1))
	case `"-inf"`:
		*s = jsonScore(math.Inf(-1))
	default:
		return json.Unmarshal(data, (*float64)(s))
	}
	return nil
}

// UnmarshalJSON replaces the elements with those of [Array.MarshalJSON], in any order,
// and resets the cursor, or returns [ErrCorrupt]. O(n).
func (a *Array) UnmarshalJSON(data []byte) error {
	return unmarshalJSON(TypeArray, data, func(decoder *json.Decoder) error {
		var decoded Array
		err := decodeElements(decoder, '[', func() error {
			var element struct {
				Index *uint64
				Value *string
			}
			if err := decoder.Decode(&element); err != nil {
				return err
			}
			if element.Index == nil || element.Value == nil {
				return errors.New("both Index and Value are required")
			}
			added, err := decoded.Set(*element.Index, *element.Value)
			if err == nil && added == 0 {
				return fmt.Errorf("duplicate index %d", *element.Index)
			}
			return err
		})
		return assignIfValid(a, decoded, err)
	})
}

// UnmarshalJSON replaces the whole stream, groups included, with the entries of
// [Stream.MarshalJSON], or returns [ErrCorrupt]. O(n).
func (s *Stream) UnmarshalJSON(data []byte) error {
	return unmarshalJSON(TypeStream, data, func(decoder *json.Decoder) error {
		decoded := s.factory.adoptStream(new(stream.Stream))
		err := decodeElements(decoder, '[', func() error {
			var entry struct {
				ID     stream.ID // AddWith refuses a missing one, which is zero
				Fields []*string
			}
			if err := decoder.Decode(&entry); err != nil {
				return err
			}
			fields := make([]string, len(entry.Fields))
			for index, field := range entry.Fields {
				if field == nil {
					return fmt.Errorf("got null for Fields[%d], expected a JSON string", index)
				}
				fields[index] = *field
			}
			_, err := decoded.AddWith(time.Time{}, stream.AddOptions{ID: stream.Exactly(entry.ID)}, fields...)
			return err
		})
		return assignIfValid(s, *decoded, err)
	})
}
