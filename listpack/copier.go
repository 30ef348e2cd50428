package listpack

import (
	"github.com/minium/minium/internal/packentry"
	"github.com/minium/minium/internal/unsafeconv"
)

const (
	// maxRunBytes is the most of a pack that one retained string keeps alive.
	maxRunBytes = unsafeconv.MaxSharedBytes

	// A longer string would too often straddle the end of a run, and be copied twice.
	maxRunElementLen = maxRunBytes / 16
)

// A copier reads the elements of a pack in order, as strings that are safe to
// retain. It copies a run of entries at once and slices its strings from that,
// so they may share allocations of up to 4 KiB. It is valid until the next edit.
type copier struct {
	data        []byte
	offset, end int
	run         string // a copy of data from runOffset on
	runOffset   int
	others      unsafeconv.Copier // for integers and long strings
}

// newCopier returns a copier of the elements from one position up to another.
func (p *Pack) newCopier(from, to Pos) copier {
	return copier{data: p.data(), offset: from.offset, end: to.offset}
}

// Next returns the next element, which must exist.
func (c *copier) Next() string {
	if head := c.data[c.offset]; packentry.IsShortString(head) {
		start := c.offset + 1 - c.runOffset
		if end := start + int(head-packentry.HeadString6); end <= len(c.run) {
			c.offset = c.runOffset + end + 1
			return c.run[start:end]
		}
	}
	return c.nextOther()
}

func (c *copier) nextOther() string {
	offset := c.offset
	elem := c.Skip()
	if elem.text == nil || len(elem.text) > maxRunElementLen {
		var buf [MaxIntLen]byte
		text := elem.View(&buf)
		freeBytes := min(c.end-offset, maxRunBytes)
		if elem.text == nil {
			freeBytes *= 2 // its text is at most twice as long as its entry
		}
		c.others.SetSizeHint(freeBytes)
		return c.others.String(text)
	}
	if c.offset > c.runOffset+len(c.run) {
		c.run, c.runOffset = string(c.data[offset:offset+min(c.end-offset, maxRunBytes)]), offset
	}
	start := offset + 1 - c.runOffset
	if len(elem.text) > packentry.MaxString6 {
		start++
	}
	return c.run[start : start+len(elem.text)]
}

// Skip advances past the next element, which must exist, and returns it borrowed.
func (c *copier) Skip() (elem Elem) {
	elem, c.offset = read(c.data, c.offset)
	return elem
}

// CopyTo fills dst with copies of the elements from an index on, and returns how many
// there were. The strings may share allocations of up to 4 KiB.
func (p *Pack) CopyTo(dst []string, from int) int {
	remaining := p.Len() - from
	if from < 0 || remaining <= 0 {
		return 0
	}
	start, end := p.Seek(from), p.End()
	if len(dst) < remaining {
		end = Pos{skipForward(p.data(), start.offset, len(dst))}
	}
	dst = dst[:min(len(dst), remaining)]
	c := p.newCopier(start, end)
	for i := range dst {
		dst[i] = c.Next()
	}
	return len(dst)
}
