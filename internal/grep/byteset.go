package grep

import (
	"fmt"
	"strings"
)

// A byteSet is the bytes that one step of an expression accepts.
type byteSet [256]bool

// classes are POSIX's, as the first and last byte of each range. Redis has no blank.
var classes = map[string]string{
	"alnum": "09AZaz", "alpha": "AZaz", "cntrl": "\x00\x1f\x7f\x7f", "digit": "09", "graph": "!~", "lower": "az",
	"print": " ~", "punct": "!/:@[`{~", "space": "\t\r  ", "upper": "AZ", "xdigit": "09AFaf",
}

// add adds ranges in the form of [classes].
func (s *byteSet) add(ranges string) {
	for ; ranges != ""; ranges = ranges[2:] {
		for b := int(ranges[0]); b <= int(ranges[1]); b++ {
			s[b] = true
		}
	}
}

// foldCase adds the other case of each letter.
func (s *byteSet) foldCase() {
	for upper, lower := 'A', 'a'; upper <= 'Z'; upper, lower = upper+1, lower+1 {
		either := s[upper] || s[lower]
		s[upper], s[lower] = either, either
	}
}

func (s *byteSet) invert() {
	for b := range s {
		s[b] = !s[b]
	}
}

// String returns the set as a class of package regexp, with a rune for each byte.
func (s *byteSet) String() string {
	var ranges strings.Builder
	for b := 0; b < len(s); b++ {
		if first := b; s[b] {
			for b+1 < len(s) && s[b+1] {
				b++
			}
			fmt.Fprintf(&ranges, `\x%02x-\x%02x`, first, b)
		}
	}
	if ranges.Len() == 0 {
		return `[^\s\S]`
	}
	return "[" + ranges.String() + "]"
}
