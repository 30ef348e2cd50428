package hashtab

import "math/bits"

// GroupSize is the number of slots that are probed at once.
const GroupSize = 8

// A slot's tag is a byte of its hash, or one of these.
const (
	tagEmpty   = 0 // so that zeroed memory is an empty index
	tagDeleted = 1 // a tombstone: free, but probes must continue past its group
)

const (
	lowBits  = 0x0101010101010101
	highBits = 0x8080808080808080
)

type group[V any] struct {
	values [GroupSize]V // first, because a last field of size zero would be padded
	tags   tagWord
}

// A tagWord holds the eight tags of a group.
type tagWord uint64

// A slotSet has the top bit set in the byte of each slot that it holds.
type slotSet uint64

// Tag returns the byte that represents hash in an index. A hash that ends in its
// own tag has that tag again.
func Tag(hash uint64) byte { return max(byte(hash), tagDeleted+1) }

// matching may add a slot whose tag differs in the lowest bit, next to a true
// match. For a hash's tag that is always a slot in use.
func (w tagWord) matching(tag byte) slotSet {
	x := uint64(w) ^ lowBits*uint64(tag)
	return slotSet((x - lowBits) &^ x & highBits)
}

func (w tagWord) hasEmpty() bool { return w.matching(tagEmpty) != 0 }
func (w tagWord) free() slotSet  { return (w &^ lowBits).matching(tagEmpty) }
func (w tagWord) inUse() slotSet { return w.free() ^ highBits }
func (w tagWord) at(i uint) byte { return byte(w >> (i % GroupSize * 8)) }

func (w *tagWord) set(i uint, tag byte) {
	*w ^= tagWord(w.at(i)^tag) << (i % GroupSize * 8)
}

func (s slotSet) first() uint   { return uint(bits.TrailingZeros64(uint64(s))) / 8 % GroupSize }
func (s slotSet) rest() slotSet { return s & (s - 1) }
