package grep

import "regexp/syntax"

// Package regexp cannot distinguish a word's start from its end. Redis's expressions have no
// line anchors, so a translation reuses those two operators, and a wordEngine executes it.
const (
	wordStart, atWordStart = `(?m:^)`, syntax.EmptyBeginLine
	wordEnd, atWordEnd     = `(?m:$)`, syntax.EmptyEndLine
)

// A wordEngine simulates the program's NFA, one byte at a time.
type wordEngine struct {
	program *syntax.Prog
	seen    []bool   // instructions, at this byte
	threads []uint32 // the instructions at which threads resume
	scratch []uint32
}

func (e *wordEngine) match(value []byte) bool {
	if e.seen == nil {
		e.seen = make([]bool, len(e.program.Inst))
	}
	e.threads = e.threads[:0]
	for offset := range len(value) + 1 {
		if e.advance(value, offset) {
			return true
		}
	}
	return false
}

// advance steps each thread, and a new one, over value[offset]. It reports
// whether one of them matched before that byte.
func (e *wordEngine) advance(value []byte, offset int) (matched bool) {
	assertions, stack := assertionsAt(value, offset), e.threads
	stack, e.threads = append(stack, uint32(e.program.Start)), e.scratch[:0]
	clear(e.seen)
	for len(stack) > 0 && !matched {
		pc := stack[len(stack)-1]
		stack = stack[:len(stack)-1]
		if e.seen[pc] {
			continue
		}
		e.seen[pc] = true
		switch inst := &e.program.Inst[pc]; inst.Op {
		case syntax.InstMatch:
			matched = true
		case syntax.InstFail:
		case syntax.InstAlt:
			stack = append(stack, inst.Out, inst.Arg)
		case syntax.InstNop, syntax.InstEmptyWidth:
			if syntax.EmptyOp(inst.Arg)&^assertions == 0 {
				stack = append(stack, inst.Out)
			}
		default:
			if offset < len(value) && inst.MatchRune(rune(value[offset])) {
				e.threads = append(e.threads, inst.Out)
			}
		}
	}
	e.scratch = stack
	return matched
}

// assertionsAt returns the assertions that hold before the byte at an offset. As in
// Redis, \b holds at both ends of any value.
func assertionsAt(value []byte, offset int) (assertions syntax.EmptyOp) {
	afterWord := offset > 0 && syntax.IsWordChar(rune(value[offset-1]))
	beforeWord := offset < len(value) && syntax.IsWordChar(rune(value[offset]))
	if offset == 0 {
		assertions |= syntax.EmptyBeginText
	}
	if offset == len(value) {
		assertions |= syntax.EmptyEndText
	}
	if beforeWord && !afterWord {
		assertions |= atWordStart
	}
	if afterWord && !beforeWord {
		assertions |= atWordEnd
	}
	if assertions == 0 {
		return syntax.EmptyNoWordBoundary
	}
	return assertions | syntax.EmptyWordBoundary
}
