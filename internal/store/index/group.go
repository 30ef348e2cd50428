package index

import (
	"encoding/binary"
	"math"
	"math/bits"
)

const (
	groupSize      = 64
	slotCount      = 12
	countersOffset = slotCount
	addressOffset  = 16

	emptyTag = 0

	lowBits  = 0x0101010101010101
	highBits = 0x8080808080808080
)

// A Group is one cache line of the index.
type Group [groupSize]byte

// A SlotSet has bit 7 of byte i set for slot i, and bit 3 of byte i for slot i+8.
type SlotSet uint64

const allSlots SlotSet = highBits | 0x08080808

// tagOf avoids 1 as well as the empty tag: see [Group.match].
func tagOf(hash uint64) byte { return max(byte(hash), emptyTag+2) }

// counterOf spreads the entries that pass a group over four counters, which lets
// most look-ups stop at a group that has overflowed.
func counterOf(hash uint64) int { return countersOffset + int(hash>>8&3) }

// match returns the slots whose tag is each byte of pattern. Next to one of them it may
// add a slot whose tag differs in the lowest bit, which is empty only if they are.
func (g *Group) match(pattern uint64) SlotSet {
	low, high := binary.LittleEndian.Uint64(g[:])^pattern, binary.LittleEndian.Uint32(g[8:])^uint32(pattern)
	return SlotSet((low-lowBits)&^low&highBits | uint64((high-lowBits>>32)&^high&(highBits>>32)>>4))
}

// Match returns the slots that may have the address for hash.
func (g *Group) Match(hash uint64) SlotSet { return g.match(lowBits * uint64(tagOf(hash))) }

// Address returns the address in the first of slots.
func (g *Group) Address(slots SlotSet) uint32 { return g.address(slots.first()) }

// Overflowed reports whether the address for hash may be in a later group.
func (g *Group) Overflowed(hash uint64) bool { return g[counterOf(hash)] != 0 }

func (g *Group) occupied() SlotSet { return g.match(emptyTag) ^ allSlots }

func (g *Group) address(slot int) uint32 {
	return binary.LittleEndian.Uint32(g[addressOffset+4*slot:])
}

func (g *Group) setAddress(slot int, address uint32) {
	binary.LittleEndian.PutUint32(g[addressOffset+4*slot:], address)
}

// addOverflow leaves a saturated counter as it is, because its true count is unknown.
func (g *Group) addOverflow(hash uint64, delta int) {
	if counter := &g[counterOf(hash)]; *counter != math.MaxUint8 {
		*counter += byte(delta)
	}
}

// first is bounded so that the compiler drops the checks on its uses.
func (s SlotSet) first() int {
	bit := uint(bits.TrailingZeros64(uint64(s)))
	return int(min(bit>>3|^bit&4<<1, slotCount-1))
}

func (s SlotSet) rest() SlotSet { return s & (s - 1) }
