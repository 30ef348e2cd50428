// Package grep tests byte strings against several patterns of mixed kinds.
package grep

import (
	"strings"

	"github.com/minium/minium/internal/glob"
	"github.com/minium/minium/internal/unsafeconv"
)

// A Kind says how a pattern's text is read.
type Kind uint8

// The kinds.
const (
	Exact Kind = iota
	Substring
	Glob
	Regexp
)

// A Pattern is one predicate on a value.
type Pattern struct {
	Kind Kind
	Text string
}

// A Matcher holds patterns. With none it matches everything. It is not safe for
// concurrent use.
type Matcher struct {
	MatchAll   bool // require every pattern, not just one
	IgnoreCase bool // of ASCII letters; set it before the first Add

	patterns         []compiled
	instructionCount int // of all the regular expressions
	folded           []byte
}

type compiled struct {
	Pattern
	regexp engine
}

// Add adds a pattern.
func (m *Matcher) Add(p Pattern) (err error) {
	c := compiled{Pattern: p}
	if p.Kind == Regexp {
		if c.regexp, err = m.compile(p.Text); err != nil {
			return err
		}
	} else if m.IgnoreCase {
		c.Text = string(appendFolded(nil, unsafeconv.Bytes(p.Text)))
	}
	m.patterns = append(m.patterns, c)
	return nil
}

// Match reports whether value matches any pattern, or with MatchAll every pattern.
func (m *Matcher) Match(value []byte) bool {
	text := value
	if m.IgnoreCase {
		m.folded = appendFolded(m.folded[:0], value)
		text = m.folded
	}
	for i := range m.patterns {
		if matched := m.patterns[i].matches(value, unsafeconv.String(text)); matched != m.MatchAll {
			return matched
		}
	}
	return m.MatchAll || len(m.patterns) == 0
}

// matches takes a value, and its text in lower case if case is ignored.
func (p *compiled) matches(value []byte, text string) bool {
	switch p.Kind {
	case Exact:
		return text == p.Text
	case Substring:
		return strings.Contains(text, p.Text)
	case Glob:
		return glob.Match(p.Text, text)
	}
	return p.regexp.match(value) // flags may make parts of it case-sensitive
}

func appendFolded(dst, text []byte) []byte {
	for _, b := range text {
		if 'A' <= b && b <= 'Z' {
			b += 'a' - 'A'
		}
		dst = append(dst, b)
	}
	return dst
}
