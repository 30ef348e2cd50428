package pagealloc

import (
	"iter"
	"math"
	"math/bits"
)

// A bitmap has one bit for each Unit of a chunk. A run is a sequence of
// consecutive set bits, and may cross words.
type bitmap [chunkUnits / 64]uint64

// splitRange yields the index and mask of each word that overlaps the count bits
// at first.
func splitRange(first, count int) iter.Seq2[int, uint64] {
	return func(yield func(int, uint64) bool) {
		for bit, end := first, first+count; bit < end; bit = bit&^63 + 64 {
			if !yield(bit>>6, (1<<uint(end-bit)-1)<<(bit&63)) {
				return
			}
		}
	}
}

func (b *bitmap) setRange(first, count int) {
	for word, mask := range splitRange(first, count) {
		b[word] |= mask
	}
}

func (b *bitmap) clearRange(first, count int) {
	for word, mask := range splitRange(first, count) {
		b[word] &^= mask
	}
}

func (b *bitmap) hasAny(first, count int) bool {
	for word, mask := range splitRange(first, count) {
		if b[word]&mask != 0 {
			return true
		}
	}
	return false
}

func (b *bitmap) isFull() bool {
	for _, word := range b {
		if word != math.MaxUint64 {
			return false
		}
	}
	return true
}

func (b *bitmap) countBits() int {
	count := 0
	for _, word := range b {
		count += bits.OnesCount64(word)
	}
	return count
}

// findRun returns the first bit of the first run of at least length bits, or -1.
// length is at most maxBlockUnits.
func (b *bitmap) findRun(length int) int {
	carry := 0 // length of the run that ends the previous word
	for i, word := range b {
		if carry+bits.TrailingZeros64(^word) >= length {
			return i*64 - carry
		}
		starts := word
		for n := 1; n < length && starts != 0; n++ {
			starts &= starts >> 1
		}
		if starts != 0 {
			return i*64 + bits.TrailingZeros64(starts)
		}
		carry = bits.LeadingZeros64(^word)
	}
	return -1
}

// findLongestRun returns the length of the longest run, capped at maxBlockUnits.
func (b *bitmap) findLongestRun() int {
	longest, carry := 0, 0
	for _, word := range b {
		length := 0
		for starts := word; starts != 0 && length < maxBlockUnits; starts &= starts >> 1 {
			length++
		}
		longest = max(longest, length, carry+bits.TrailingZeros64(^word))
		if longest >= maxBlockUnits {
			return maxBlockUnits
		}
		carry = bits.LeadingZeros64(^word)
	}
	return longest
}

// selectFullGroups returns the aligned groups of groupSize bits that are all set.
// groupSize is a power of two, at most 64.
func (b *bitmap) selectFullGroups(groupSize int) bitmap {
	full := *b
	if groupSize == 1 {
		return full
	}
	groupMask := uint64(1)<<groupSize - 1
	lowBits := math.MaxUint64 / groupMask // the lowest bit of each group
	for i, word := range b {
		for shift := 1; shift < groupSize; shift *= 2 {
			word &= word >> shift
		}
		full[i] = (word & lowBits) * groupMask
	}
	return full
}

// iterateRunsBackward yields the first bit and length of each run, last run first.
func (b *bitmap) iterateRunsBackward() iter.Seq2[int, int] {
	return func(yield func(int, int) bool) {
		for end := chunkUnits; end > 0; {
			first := end
			for first > 0 && b[(first-1)>>6]>>((first-1)&63)&1 != 0 {
				first--
			}
			if first < end && !yield(first, end-first) {
				return
			}
			end = first - 1
		}
	}
}
