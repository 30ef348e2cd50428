package stream

import (
	"iter"
	"time"

	"github.com/minium/minium/internal/compress"
)

// A blockView is one block of entries, borrowed until the stream next changes.
type blockView struct{ block *block }

// NodeSize returns about the size of the block's [blockView.Node]: more if entries were deleted.
func (b blockView) NodeSize() int { return int(b.block.redisNodeBytes) }

// Lengths yields the bytes that each name and value takes in the block, which for
// all but integers is its length. Shared names come once.
func (b blockView) Lengths() iter.Seq[int] {
	return func(yield func(int) bool) {
		var scratch compress.Scratch
		defer scratch.Release()
		c := b.block.cursor(&scratch)
		for packed := c.data[c.names:c.namesEnd]; ; packed = c.view().values {
			for pos := 0; pos < len(packed); {
				var start int
				start, pos = textBounds(packed, pos)
				if !yield(pos - start) {
					return
				}
			}
			if !c.next() {
				return
			}
		}
	}
}

// A Token is an idempotent addition that the stream stores.
type Token struct {
	Token string
	ID    ID
}

// Producers yields each producer that has unexpired tokens, in order of name,
// with those tokens oldest first. The stream must not change meanwhile.
func (s *Stream) Producers(now time.Time) iter.Seq2[string, []Token] {
	return func(yield func(string, []Token) bool) {
		if s.tokens == nil {
			return
		}
		for _, p := range iterateRecords(&s.tokens.producers) {
			tokens := make([]Token, 0, p.ids.len)
			for age, token := range iterateRecords(&p.byAge) {
				if !s.tokens.isExpired(age.tick, millis(now)) {
					tokens = append(tokens, Token{string(token), getValue(&p.ids, token)})
				}
			}
			if len(tokens) > 0 && !yield(p.name, tokens) {
				return
			}
		}
	}
}
