package scorelist

import (
	"bytes"
	"encoding/binary"
	"math/bits"

	"github.com/minium/minium/internal/number"
	"github.com/minium/minium/internal/packed"
	"github.com/minium/minium/internal/unsafeconv"
)

// The searches here are branchless. A branch on a comparison would be
// mispredicted half of the time, which costs more than the comparison itself.
// They avoid min too: the compiler makes it a branch if a load uses its result.

// compareMember returns -1, 0 or 1 as the text of member i is before, equal to or after member.
func (b *block) compareMember(i int, member string) int {
	var buffer packed.Buffer
	return bytes.Compare(b.member(&buffer, i), unsafeconv.Bytes(member)) // strings.Compare would move buffer to the heap
}

// search returns the number of entries before k.
func (b *block) search(k key, t tie) int {
	low, isTie := b.countBelow(k.score)
	switch {
	case !isTie:
		return low
	case b.kind == kindText:
		return b.searchTextTies(low, k.member, t)
	}
	high, _ := b.countBelow(k.score + 1)
	return b.searchBinaryTies(low, high, k.member, t)
}

// searchTextTies is [block.search] from low on, the first entry with the key's score.
func (b *block) searchTextTies(low int, member string, t tie) int {
	data, rowsStart, abbreviated := b.data, b.rowsStart(), abbreviateKey(member)
	deltaEnd := rowsStart + int(b.scoreSize)
	mask, tieWord := b.codec().mask, loadWord(data, deltaEnd+b.offset(low))
	for n := b.len() - low; n > 0; n >>= 1 {
		mid := low + n>>1
		start, end := b.rowSpan(mid)
		start, end = deltaEnd+start, rowsStart+end
		var before uint64
		if (loadWord(data, start)^tieWord)&mask == 0 {
			current := abbreviateStored(data, start, end)
			_, before = bits.Sub64(current, abbreviated, 0)
			if current == abbreviated || start == end {
				text := data[start:end]
				if b.isLong(mid) {
					text = unsafeconv.Bytes(b.long.members[mid])
				}
				before = uint64(bytes.Compare(text, unsafeconv.Bytes(member))-int(t)) >> 63
			}
		}
		// Both halves get the same length, so the upper one may start at mid.
		low += (n + 1) >> 1 & -int(before)
	}
	return low
}

// searchBinaryTies is [block.search] among the entries from low up to high, which have
// the key's score. The order is that of the text. UUIDs have the same order in binary,
// and so do non-negative integers of one length; any other pair is compared as text.
func (b *block) searchBinaryTies(low, high int, member string, t tie) int {
	var encoded binaryMember
	isEncoded := b.encodeMember(&encoded, member)
	value, rowsStart := int64(le.Uint64(encoded[:])), b.rowsStart()
	for n := high - low; n > 0; n >>= 1 {
		mid := low + n>>1
		end := rowsStart + (mid+1)*int(b.stride)
		var order int64
		if isEncoded && b.kind == kindUUID {
			order = int64(bytes.Compare(b.data[end-len(encoded):end], encoded[:]))
		} else if current := b.decodeInt(b.data, end); isEncoded && current|value >= 0 && number.IntLen(current) == len(member) {
			order = current - value
		} else {
			order = int64(b.compareMember(mid, member))
		}
		low += (n + 1) >> 1 & int((order-int64(t))>>63)
	}
	return low
}

// abbreviateKey returns a member's first eight bytes, padded with zeros, as a number.
// Members with different abbreviations are in the order of their abbreviations.
func abbreviateKey(member string) (abbreviated uint64) {
	if len(member) >= 8 {
		return binary.BigEndian.Uint64([]byte(member[:8]))
	}
	for i := range len(member) {
		abbreviated |= uint64(member[i]) << (56 - 8*uint(i))
	}
	return abbreviated
}

// abbreviateStored is abbreviateKey for data[start:end]. For a short member it reads
// some of the preceding bytes, and shifts them out.
func abbreviateStored(data []byte, start, end int) uint64 {
	n := min(end-start, wordSize)
	return binary.BigEndian.Uint64(data[start+n-wordSize:]) << (64 - 8*uint(n))
}

// countBelow returns the number of entries with a lower score, and whether the next has
// this score. The block is not empty. A first comparison leaves a power of two of the
// entries, and each further one half.
func (b *block) countBelow(score sortable) (count int, isTie bool) {
	// The word that ends with a row's delta is compared with limit as it is. A word at
	// or above limit has this score if it exceeds limit by less than tieSpan.
	limit, tieSpan := uint64(score), uint64(1)
	if b.scoreSize != wordSize {
		base, shift, unused := b.base(), b.scoreShift%64, unusedBits(b.scoreSize)%64
		if score <= base {
			return 0, score == b.score(0)
		}
		delta := uint64(score-base-1)>>shift + 1 // rounded up
		if delta > b.maxDelta() {
			return b.len(), false
		}
		limit, tieSpan = delta<<unused, 1<<unused
		if delta<<shift != uint64(score-base) {
			tieSpan = 0
		}
	}
	data, first, stride := b.data, uint(b.rowsStart()+int(b.scoreSize)-wordSize), uint(b.stride)
	// ifBelow is all ones if the word at start is below limit, and otherwise zero.
	ifBelow := func(start uint) uint {
		_, borrow := bits.Sub64(loadWordAt(data, start), limit, 0)
		return -uint(borrow)
	}
	window := uint(1) << bits.Len8(b.n/2)
	low := uint(b.n) - window
	if stride != 0 {
		low &= ifBelow(first + low*stride)
		start := first + low*stride
		for half, halfBytes := window/2, window/2*stride; half > 0; half, halfBytes = half/2, halfBytes/2 {
			upper := ifBelow(start + halfBytes)
			low, start = low+half&upper, start+halfBytes&upper
		}
		low -= ifBelow(start)
		return int(low), low < uint(b.n) && loadWordAt(data, first+low*stride)-limit < tieSpan
	}
	slots := uint(b.slots)
	start := func(i uint) uint {
		offset := slots + uint(uint8(i))*offsetSize
		return first + uint(le.Uint16(data[offset:offset+offsetSize:offset+offsetSize]))
	}
	low &= ifBelow(start(low))
	for half := window / 2; half > 0; half /= 2 {
		low += half & ifBelow(start(low+half))
	}
	low -= ifBelow(start(low))
	return int(low), low < uint(b.n) && loadWordAt(data, start(low))-limit < tieSpan
}

// A tagSet is a set of entries. Entry i has bit i%8*8 + i/8, which is the order
// that is cheapest to compute from eight words of tags.
type tagSet uint64

func (s tagSet) first() int {
	bit := uint(bits.TrailingZeros64(uint64(s)))
	return int(bit%8*8 + bit/8)
}

func (s tagSet) rest() tagSet { return s & (s - 1) }

// firstEntries[n] holds the entries below n.
var firstEntries = func() (sets [nodeWidth]tagSet) {
	for i := range nodeWidth - 1 {
		sets[i+1] = sets[i] | 1<<(i%8*8+i/8)
	}
	return sets
}()

// matchTag returns the entries with the given tag, and rarely one whose tag
// differs in the lowest bit.
func (b *block) matchTag(tag byte) tagSet {
	const lowBits, highBits = 0x0101010101010101, 0x8080808080808080
	tags, pattern := (*[nodeWidth]byte)(b.data), lowBits*uint64(tag)
	match := func(word int) uint64 {
		x := le.Uint64(tags[word*8:]) ^ pattern
		return (x - lowBits) &^ x & highBits >> (7 - word)
	}
	return tagSet(match(0)|match(1)|match(2)|match(3)|match(4)|match(5)|match(6)|match(7)) & firstEntries[b.n%nodeWidth]
}
