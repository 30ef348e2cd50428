package rdb

import (
	"github.com/minium/minium/internal/number"
	"github.com/minium/minium/internal/unsafeconv"
	"github.com/minium/minium/listpack"
)

// A batch collects copies of elements, so that a collection can take many in one
// call and overlap their cache misses. Its buffers are reused.
type batch struct {
	bytes []byte
	ends  []int
	texts []string
}

// isFull is never true of a collection that is compact by default.
func (b *batch) isFull() bool { return len(b.ends) >= 2048 || len(b.bytes) >= 128<<10 }

func (b *batch) add(text []byte) { b.finishElement(append(b.bytes, text...)) }

func (b *batch) addInt(n int64) {
	var digits [number.MaxIntLen]byte
	b.add(number.FormatInt(&digits, n))
}

func (b *batch) addElem(elem listpack.Elem) { b.finishElement(elem.AppendTo(b.bytes)) }

func (b *batch) finishElement(bytes []byte) { b.bytes, b.ends = bytes, append(b.ends, len(bytes)) }

// drain empties the batch, and returns its elements, which are valid until the next add.
func (b *batch) drain() []string {
	texts, start := b.texts[:0], 0
	for _, end := range b.ends {
		texts, start = append(texts, unsafeconv.String(b.bytes[start:end])), end
	}
	*b = batch{b.bytes[:0], b.ends[:0], texts}
	return texts
}
