package bloom

import "math"

const (
	capacityOffset   = 0
	itemCountOffset  = 4
	probeCountOffset = 8
	sizeOffset       = 12
	layerHeaderSize  = 16

	wordSize   = 8
	maxProbes  = 32
	multiplier = 0xd1342543de82ef95
)

// A layer is the bytes of a filter from one layer's start on.
type layer []byte

func (l layer) field(offset int) uint32 {
	return littleEndian.Uint32((*[layerHeaderSize]byte)(l)[offset:])
}

func (l layer) capacity() uint32   { return l.field(capacityOffset) }
func (l layer) itemCount() uint32  { return l.field(itemCountOffset) }
func (l layer) probeCount() uint32 { return l.field(probeCountOffset) }
func (l layer) size() uint32       { return l.field(sizeOffset) }
func (l layer) len() int           { return layerHeaderSize + int(l.size()) }
func (l layer) next() layer        { return l[l.len():] }
func (l layer) isLast() bool       { return len(l) == l.len() }

// valid also requires one bit for each item, so that a short input cannot
// declare a capacity that makes the next layer huge.
func (l layer) valid() bool {
	if len(l) < layerHeaderSize {
		return false
	}
	size, capacity := uint64(l.size()), l.capacity()
	return size <= uint64(len(l)-layerHeaderSize) && size%wordSize == 0 && l.probeCount()-1 < maxProbes &&
		l.itemCount() <= capacity && capacity-1 < math.MaxInt32 && uint64(capacity) <= 8*size
}

func (l layer) reset(p layerPlan) {
	clear(l)
	littleEndian.PutUint32(l[capacityOffset:], uint32(p.capacity))
	littleEndian.PutUint32(l[probeCountOffset:], uint32(p.probes))
	littleEndian.PutUint32(l[sizeOffset:], uint32(len(l)-layerHeaderSize))
}

// probe returns the word that hash selects among wordCount, the mask of its
// bits, and the next hash.
func (l layer) probe(wordCount, hash uint64) (word []byte, mask, next uint64) {
	offset := layerHeaderSize + hash>>32*wordCount>>32*wordSize
	mask = 1<<(hash>>8%64) | 1<<(hash>>14%64) | 1<<(hash>>20%64) | 1<<(hash>>26%64)
	return l[offset : offset+wordSize : offset+wordSize], mask, (hash ^ hash>>32) * multiplier
}

func (l layer) has(hash uint64) bool {
	// A branch on each word would often be mispredicted, and keep their cache misses
	// from overlapping. But few absent items pass two probes.
	const earlyExitProbes = 2
	wordCount, missing := uint64(l.size()/wordSize), uint64(0)
	for i := range l.probeCount() {
		if i == earlyExitProbes && missing != 0 {
			break
		}
		word, mask, next := l.probe(wordCount, hash)
		missing, hash = missing|mask&^littleEndian.Uint64(word), next
	}
	return missing == 0
}

// add reports whether it set any bit.
func (l layer) add(hash uint64) bool {
	wordCount, missing := uint64(l.size()/wordSize), uint64(0)
	for range l.probeCount() {
		word, mask, next := l.probe(wordCount, hash)
		old := littleEndian.Uint64(word)
		littleEndian.PutUint64(word, old|mask)
		missing, hash = missing|mask&^old, next
	}
	if missing != 0 {
		littleEndian.PutUint32(l[itemCountOffset:], l.itemCount()+1)
	}
	return missing != 0
}
