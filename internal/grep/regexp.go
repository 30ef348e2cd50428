package grep

import (
	"errors"
	"fmt"
	"regexp"
	"regexp/syntax"
	"slices"
	"unicode/utf8"
)

const (
	// MaxRegexpLen is the length of the longest regular expression.
	MaxRegexpLen = 2048

	// maxInstructions bounds the total size of a Matcher's programs: repetition can
	// make a short pattern huge.
	maxInstructions = 100_000
)

// Errors, for use with [errors.Is].
var (
	ErrRegexp        = errors.New("invalid regular expression")
	ErrBackreference = fmt.Errorf("%w: backreferences are not supported", ErrRegexp)

	errTooLarge = fmt.Errorf("%w: the patterns expand to more than %d instructions", ErrRegexp, maxInstructions)
)

// An engine finds a regular expression in a value, in linear time.
type engine interface{ match(value []byte) bool }

func (m *Matcher) compile(pattern string) (engine, error) {
	if len(pattern) > MaxRegexpLen {
		return nil, fmt.Errorf("%w: its length %d exceeds %d bytes", ErrRegexp, len(pattern), MaxRegexpLen)
	}
	t := translator{rest: pattern, mode: mode{ignoreCase: m.IgnoreCase}}
	text, err := t.translate()
	if err != nil {
		return nil, err
	}
	// The translation is well formed, so only its size can fail from here on.
	parsed, err := syntax.Parse(text, syntax.Perl)
	if err != nil {
		return nil, errTooLarge
	}
	m.instructionCount += countInstructions(parsed)
	if m.instructionCount > maxInstructions {
		return nil, errTooLarge
	}
	if t.hasWordBoundaries {
		program, err := syntax.Compile(parsed.Simplify())
		return &wordEngine{program: program}, err
	}
	re, err := regexp.Compile(text)
	return &standardEngine{re: re}, err
}

// countInstructions returns the size of an expression with its repetitions expanded.
func countInstructions(re *syntax.Regexp) int {
	n := 1
	if re.Op == syntax.OpLiteral {
		n = len(re.Rune)
	}
	for _, sub := range re.Sub {
		n += countInstructions(sub) * max(re.Min, re.Max, 1)
	}
	return n
}

// A standardEngine is package regexp, which reads UTF-8, given a rune for each byte.
type standardEngine struct {
	re      *regexp.Regexp
	widened []byte
}

func (e *standardEngine) match(value []byte) bool {
	if slices.ContainsFunc(value, func(b byte) bool { return b >= utf8.RuneSelf }) {
		e.widened = e.widened[:0]
		for _, b := range value {
			e.widened = utf8.AppendRune(e.widened, rune(b))
		}
		value = e.widened
	}
	return e.re.Match(value)
}
