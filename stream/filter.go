package stream

import (
	"encoding/binary"
	"iter"
	"slices"

	"github.com/cespare/xxhash/v2"

	"github.com/minium/minium/internal/compress"
	"github.com/minium/minium/internal/number"
	"github.com/minium/minium/internal/packentry"
)

// S2 spends three bytes on each repeat, and a byte on each random digit. That is most of a
// typical entry, so a filter runs first. It replaces a short text that differs from an
// earlier one, its pattern, only in its trailing digits: by a one-byte reference, and those
// digits in binary.
//
//	"view" "/users/1234567" "view" "/users/7654321"  ->  "view" "/users/1234567" #0 #1 b1cb74
//
// Each short text that is not replaced becomes the next pattern, in both directions, so
// no dictionary is stored. The filtered form is the block's size in 32 bits, the block
// with its replacements, and a window of padding.
var blockCodec = compress.Codec{Filter: filterBlock, Unfilter: unfilterBlock}

const (
	// A reference is the head of a packed integer that is wider than any.
	firstReference = maxPackedInt<<1 | packedInt
	patternCount   = (0xff-firstReference)/2 + 1

	maxPatternHead = 0x7e // the greatest head of a text that takes one byte

	// With the size, at least a word precedes the end of any value.
	sizeFieldBytes = 4
	windowSize     = packentry.WindowSize
)

// suffixWidths has the bytes that hold a number of each digit count, up to one word of digits.
var suffixWidths = [wordBytes + 1]uint8{0, 1, 1, 2, 2, 3, 3, 3, 4}

// prefixMasks select the first n bytes of a window.
var prefixMasks = func() (masks [windowSize + 1][2]uint64) {
	for n := range masks {
		masks[n] = [2]uint64{widthMasks[min(n, wordBytes)], widthMasks[max(n-wordBytes, 0)]}
	}
	return masks
}()

// A pattern locates a packed text in an unfiltered block.
type pattern struct {
	start      uint32
	prefixLen  uint8 // of its head and the text before the digits
	digitCount uint8
}

// A keyedPattern is a pattern with its prefix in two words, or a hash of a longer prefix.
type keyedPattern struct {
	low, high        uint64
	start, prefixLen uint32
}

func isPatternHead(head byte) bool { return head&^maxPatternHead == 0 }

func loadWordBefore(data []byte, end int) uint64 {
	return binary.LittleEndian.Uint64(data[end-wordBytes : end : end])
}

// copyWindow copies length bytes, and at least a whole window.
func copyWindow(dst []byte, dstOffset int, src []byte, srcOffset, length int) {
	*packentry.WindowAt(dst, dstOffset) = *packentry.WindowAt(src, srcOffset)
	if length > windowSize {
		copy(dst[dstOffset:][:length], src[srcOffset:])
	}
}

// isShortHead reports whether an entry's head is this one byte, and it has the shared names.
func isShortHead(first byte) bool { return first&(0x80|ownNames) == 0 && first>>1 != stepExplicit }

// skipHead returns where the packed strings of the entry at pos start, and their number.
func skipHead(data []byte, pos, sharedCount int) (next, stringCount int) {
	head, pos := uvarint(data, pos)
	if head>>1 == stepExplicit {
		_, pos = applyExplicitStep(ID{}, data, pos)
	}
	if head&ownNames == 0 {
		return pos, sharedCount
	}
	pairs, pos := uvarint(data, pos)
	return pos, 2 * int(pairs)
}

// walkStrings yields the offset of each name and value of the entries in src, a block
// between a size field and a window of padding. A replacement does not record its own
// length, so the body of the loop must set *end to where the string ends.
func walkStrings(src []byte, end *int) iter.Seq[int] {
	return func(yield func(int) bool) {
		sharedCount, names := uvarint(src, sizeFieldBytes)
		*end = skipStrings(src, names, int(sharedCount))
		for stringCount := 0; *end < len(src)-windowSize; stringCount-- {
			start := *end
			switch {
			case stringCount > 0:
			case isShortHead(src[start]):
				start, stringCount = start+1, int(sharedCount)
			default:
				start, stringCount = skipHead(src, start, int(sharedCount))
			}
			if !yield(start) {
				return
			}
		}
	}
}

// filterBlock writes the filtered form of a block's data in dst's memory.
func filterBlock(dst, data []byte) []byte {
	// It reads from a padded copy after the result, so that every load is of whole words.
	size := sizeFieldBytes + len(data) + windowSize
	dst = slices.Grow(dst[:0], 2*size)
	out, src := dst[:size:size], dst[size:2*size:2*size]
	binary.LittleEndian.PutUint32(src, uint32(len(data)))
	copy(src[sizeFieldBytes:], data)

	var patterns [patternCount]keyedPattern
	var indexByHash [1 << 10]uint8
	var pos int
	copied, written, nextIndex := 0, 0, uint8(0) // src[copied:pos] is yet to be copied to out[written:]
	for start := range walkStrings(src, &pos) {
		window := packentry.WindowAt(src, start)
		if !isPatternHead(window[0]) {
			_, pos = textBounds(src, start)
			continue
		}
		length := int(window[0] >> 1)
		pos = start + 1 + length
		lastWord := loadWordBefore(src, pos)
		digitCount := min(number.CountTrailingDigits(lastWord), length)
		prefixLen := uint(1 + length - digitCount)

		var low, high uint64
		if prefixLen <= windowSize {
			mask := &prefixMasks[prefixLen]
			low, high = binary.LittleEndian.Uint64(window[:])&mask[0], binary.LittleEndian.Uint64(window[wordBytes:])&mask[1]
		} else {
			low = xxhash.Sum64(src[start:][:prefixLen])
		}
		const goldenRatio = 0x9e3779b97f4a7c15
		index := &indexByHash[(low+high*31)*goldenRatio>>(64-10)]
		if p := &patterns[*index]; p.low != low || p.high != high || p.prefixLen != uint32(prefixLen) ||
			prefixLen > windowSize && string(src[p.start:][:prefixLen]) != string(src[start:][:prefixLen]) {
			patterns[nextIndex], *index = keyedPattern{low, high, uint32(start), uint32(prefixLen)}, nextIndex
			nextIndex = (nextIndex + 1) % patternCount
			continue
		}

		copyWindow(out, written, src, copied, start-copied)
		written += start - copied
		replacement := uint64(firstReference+*index<<1) | number.ParseTrailingDigits(lastWord, digitCount)<<8
		binary.LittleEndian.PutUint64(packentry.WindowAt(out, written)[:], replacement)
		written, copied = written+1+int(suffixWidths[digitCount]), pos
	}
	written += copy(out[written:], src[copied:pos])
	clear(out[written:][:windowSize])
	return dst[:written+windowSize]
}

// unfilterBlock inverts filterBlock, in dst's memory.
func unfilterBlock(dst, src []byte) []byte {
	size := int(binary.LittleEndian.Uint32(src))
	dst = slices.Grow(dst[:0], size+windowSize)
	out, src := dst[:size+windowSize:size+windowSize], slices.Clip(src)

	var patterns [patternCount]pattern
	var pos int
	copied, written, nextIndex := sizeFieldBytes, 0, 0 // src[copied:pos] is yet to be copied to out[written:]
	for start := range walkStrings(src, &pos) {
		word := binary.LittleEndian.Uint64(packentry.WindowAt(src, start)[:])
		head := byte(word)
		if head < firstReference || head&packedInt == 0 {
			_, pos = textBounds(src, start)
			if isPatternHead(head) {
				digitCount := min(number.CountTrailingDigits(loadWordBefore(src, pos)), int(head>>1))
				patterns[nextIndex] = pattern{uint32(written + start - copied), uint8(pos - start - digitCount), uint8(digitCount)}
				nextIndex = (nextIndex + 1) % patternCount
			}
			continue
		}

		p := patterns[(head-firstReference)>>1]
		copyWindow(out, written, src, copied, start-copied)
		written += start - copied
		copyWindow(out, written, out, int(p.start), int(p.prefixLen))
		written += int(p.prefixLen)
		pos = start + 1
		if p.digitCount > 0 {
			width := suffixWidths[p.digitCount]
			digits := number.FormatEight(word >> 8 & widthMasks[width&15])
			binary.LittleEndian.PutUint64(packentry.WindowAt(out, written)[:], digits>>((64-8*p.digitCount)&63))
			pos, written = pos+int(width), written+int(p.digitCount)
		}
		copied = pos
	}
	copy(out[written:], src[copied:pos])
	return dst[:size]
}
