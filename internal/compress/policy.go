package compress

import (
	"slices"

	"github.com/minium/minium/internal/alloc"
)

// A Backoff limits the time spent on incompressible data. After each consecutive failure
// it skips about twice as many blocks, up to 31. The zero value skips none.
type Backoff struct{ interval, remaining uint8 }

// Try calls compress unless this block is skipped, and reports whether it succeeded.
func (b *Backoff) Try(compress func() bool) bool {
	const maxInterval = 31
	switch {
	case b.remaining > 0:
		b.remaining--
	case compress():
		b.interval = 0
		return true
	default:
		b.remaining, b.interval = b.interval, min(2*b.interval+1, maxInterval)
	}
	return false
}

// MaxEdited is the capacity of an [EditSet].
const MaxEdited = 8

// An EditSet holds the blocks that were last decompressed for an edit, oldest first. They
// stay uncompressed, so that repeated edits in a few blocks cost one decode and one encode
// for each block.
type EditSet[B comparable] []B

// Add adds block unless it is present. If the set was full, it removes and returns the
// oldest block, which the caller should compress.
func (s *EditSet[B]) Add(block B) (evicted B, ok bool) {
	switch {
	case slices.Contains(*s, block):
		return evicted, false
	case *s == nil:
		*s = make([]B, 0, MaxEdited)
	case len(*s) == MaxEdited:
		evicted, ok = (*s)[0], true
		*s = slices.Delete(*s, 0, 1)
	}
	*s = append(*s, block)
	return evicted, ok
}

// Remove removes block if it is present.
func (s *EditSet[B]) Remove(block B) {
	if i := slices.Index(*s, block); i >= 0 {
		*s = slices.Delete(*s, i, i+1)
	}
}

// HeapBytes returns the heap that the set holds, for a B of one word.
func (s *EditSet[B]) HeapBytes() int { return cap(*s) * wordBytes }

var wordBytes = alloc.SizeOf[uintptr]()
