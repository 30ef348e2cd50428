package resp

import (
	"math"

	"github.com/minium/minium/internal/number"
	"github.com/minium/minium/internal/unsafeconv"
)

// A parser reads a command's arguments from left to right. It keeps the first error and
// returns zero values after it, so a handler reads all that it needs and checks once, with
// [parser.finishArgs], before it touches the keyspace.
//
// The arguments are borrowed from the client's buffer until the handler returns.
type parser struct {
	args          []string // not yet read
	err           error
	keywordBuffer [maxKeywordLen]byte
}

// maxKeywordLen is longer than the name of any command or option.
const maxKeywordLen = 32

// fail records err unless there is an earlier error.
func (p *parser) fail(err error) {
	if p.err == nil {
		p.err = err
	}
}

// check fails with err unless ok.
func (p *parser) check(ok bool, err error) {
	if !ok {
		p.fail(err)
	}
}

// hasArgs reports whether there is an argument to read, and no error so far.
func (p *parser) hasArgs() bool { return p.err == nil && len(p.args) > 0 }

// finishArgs reports whether every argument has been read without an error.
func (p *parser) finishArgs() bool {
	p.check(len(p.args) == 0, errSyntax)
	return p.err == nil
}

func (p *parser) readArg() string {
	if len(p.args) == 0 {
		p.fail(errSyntax)
		return ""
	}
	arg := p.args[0]
	p.args = p.args[1:]
	return arg
}

// readArgs reads n arguments, or fails with tooFew.
func (p *parser) readArgs(n int, tooFew error) []string {
	if n < 0 || n > len(p.args) {
		p.fail(tooFew)
		return nil
	}
	taken := p.args[:n:n]
	p.args = p.args[n:]
	return taken
}

// readRest reads all the remaining arguments.
func (p *parser) readRest() []string { return p.readArgs(len(p.args), nil) }

// readOption reads an argument in lower case, for a switch. The result is valid only until
// the next keyword is read.
func (p *parser) readOption() string { return p.toLower(p.readArg()) }

// accept reads the next argument if it is word, which is given in lower case.
func (p *parser) accept(word string) bool {
	found := p.hasArgs() && p.toLower(p.args[0]) == word
	if found {
		p.readArg()
	}
	return found
}

// readEither reads one of two words, and reports whether it is the first.
func (p *parser) readEither(first, second string) bool {
	word := p.readOption()
	p.check(word == first || word == second, errSyntax)
	return word == first
}

// toLower changes only ASCII letters, and returns an argument longer than any keyword unchanged.
func (p *parser) toLower(arg string) string {
	if len(arg) > maxKeywordLen {
		return arg
	}
	for i := range len(arg) {
		p.keywordBuffer[i] = arg[i]
		if 'A' <= arg[i] && arg[i] <= 'Z' {
			p.keywordBuffer[i] += 'a' - 'A'
		}
	}
	return unsafeconv.String(p.keywordBuffer[:len(arg)])
}

func (p *parser) readInt64() int64 { return p.readInt64Or(errNotInteger) }

func (p *parser) readInt64Or(notInteger error) int64 {
	n, ok := number.ParseInt(p.readArg())
	p.check(ok, notInteger)
	return n
}

// readInt reads an index or a count. Where an int has 32 bits, a larger number
// becomes the largest, which is as far beyond any collection.
func (p *parser) readInt() int { return clampInt(p.readInt64()) }

func clampInt(n int64) int { return int(min(max(n, -math.MaxInt), math.MaxInt)) }

// readIntAtLeast reads a count, and fails with err if it is below least or not an integer.
func (p *parser) readIntAtLeast(least int64, err error) int {
	n := p.readInt64Or(err)
	p.check(n >= least, err)
	return clampInt(n)
}

// readPositiveInt32 reads a count that Redis holds in 32 bits, and fails with err on anything else.
func (p *parser) readPositiveInt32(err error) int {
	n := p.readInt64Or(err)
	p.check(0 < n && n <= math.MaxInt32, err)
	return clampInt(n)
}

// readIntBetween reads an integer within inclusive bounds.
func (p *parser) readIntBetween(least, most int64) int64 {
	n := p.readInt64()
	if n < least || n > most {
		p.fail(errorf("ERR value is out of range, value must between %d and %d", least, most))
	}
	return n
}

// readSignedCount reads a count whose sign selects a direction or a mode.
func (p *parser) readSignedCount() int {
	return clampInt(p.readIntBetween(-math.MaxInt64, math.MaxInt64))
}

func (p *parser) readScore() float64 { return p.readScoreOr(errNotFloat) }

func (p *parser) readScoreOr(notFloat error) float64 {
	score, ok := number.ParseScore(p.readArg())
	p.check(ok, notFloat)
	return score
}
