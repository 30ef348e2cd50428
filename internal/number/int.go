// Package number reads and writes numbers as Redis does.
package number

import (
	"encoding/binary"
	"math"
	"math/bits"
)

// MaxIntLen is the length of the longest integer, "-9223372036854775808".
const MaxIntLen = 20

// MayBeInt is the first test of [ParseInt]. It inlines, and rejects most text.
func MayBeInt[T ~string | ~[]byte](text T) bool {
	return len(text) > 0 && len(text) <= MaxIntLen && text[0] <= '9'
}

// ParseInt parses a canonical integer: the text that formatting produces, so "+1", "01" and "-0"
// are rejected. Rejection is fast, because it runs on every element that is stored or looked up.
func ParseInt[T ~string | ~[]byte](text T) (int64, bool) {
	// Most IDs have four to eight digits, which two overlapping loads read with no loop.
	if length := len(text); length >= 4 && length <= 8 && text[0]-'1' < 9 {
		const fourZeros = '0' * eachByte >> 32
		first := binary.LittleEndian.Uint32([]byte(text[:4]))
		last := binary.LittleEndian.Uint32([]byte(text[length-4 : length]))
		padded := uint32(uint64(first^fourZeros)<<(-8*length&63)) ^ fourZeros // the digits before last
		if n, ok := parseEight(uint64(padded) | uint64(last)<<32); ok {
			return int64(n), true
		}
		return 0, false
	}
	if !MayBeInt(text) {
		return 0, false
	}
	digits, limit := text, uint64(math.MaxInt64)
	negative := text[0] == '-'
	if negative {
		digits, limit = text[1:], limit+1
	}
	// Nineteen digits cannot overflow a uint64.
	if len(digits) == 0 || len(digits) == MaxIntLen || digits[0] == '0' && len(text) > 1 {
		return 0, false
	}
	var n uint64
	for ; len(digits) >= 8; digits = digits[8:] {
		eight, ok := parseEight(binary.LittleEndian.Uint64([]byte(digits[:8])))
		if !ok {
			return 0, false
		}
		n = n*1e8 + eight
	}
	for i := range len(digits) {
		digit := digits[i] - '0'
		if digit > 9 {
			return 0, false
		}
		n = n*10 + uint64(digit)
	}
	if n > limit {
		return 0, false
	}
	if negative {
		return -int64(n), true
	}
	return int64(n), true
}

// eachByte times a number puts it in all eight bytes of a word.
const eachByte = 0x0101010101010101

// parseEight parses the eight digits in a word, whose lowest byte is the first.
func parseEight(word uint64) (uint64, bool) {
	word ^= '0' * eachByte
	return combineDigits(word), (word|(word+6*eachByte))&(0xf0*eachByte) == 0
}

// combineDigits returns the number whose decimal digits are the eight bytes of word. Each
// step combines adjacent lanes: into pairs, into fours, and into one number.
func combineDigits(word uint64) uint64 {
	word = (word*10 + word>>8) & 0x00ff00ff00ff00ff
	word = (word*100 + word>>16) & 0x0000ffff0000ffff
	return uint64(uint32(word*1e4 + word>>32))
}

// CountTrailingDigits returns the number of ASCII digits that end the text in word,
// whose lowest byte is the first.
func CountTrailingDigits(word uint64) int {
	word ^= '0' * eachByte
	nonDigits := (word&(0x7f*eachByte) + (0x80-10)*eachByte | word) & (0x80 * eachByte)
	return int(uint(bits.LeadingZeros64(nonDigits)) / 8)
}

// ParseTrailingDigits parses the last count bytes of the text in word, which must be digits.
func ParseTrailingDigits(word uint64, count int) uint64 {
	return combineDigits(word & (0x0f * eachByte) &^ (math.MaxUint64 >> uint(8*count)))
}

// FormatEight returns the eight ASCII digits of n, which must be below 1e8, with the first
// in the lowest byte. It divides all lanes at once, by multiplying.
func FormatEight(n uint64) uint64 {
	word := n/1e4 | n%1e4<<32
	hundreds := word * 10486 >> 20 & 0x0000007f0000007f
	word = hundreds | (word-100*hundreds)<<16
	tens := word * 103 >> 10 & 0x000f000f000f000f
	return tens | (word-10*tens)<<8 | '0'*eachByte
}

// FormatInt returns the text of n, which it writes at the end of buf.
func FormatInt(buf *[MaxIntLen]byte, n int64) []byte {
	rest := magnitude(n)
	binary.LittleEndian.PutUint64(buf[12:], FormatEight(rest%1e8))
	rest /= 1e8
	if rest > 0 {
		binary.LittleEndian.PutUint64(buf[4:], FormatEight(rest%1e8))
		binary.LittleEndian.PutUint32(buf[0:], uint32(FormatEight(rest/1e8)>>32))
	}
	text := buf[MaxIntLen-IntLen(n):]
	if n < 0 {
		text[0] = '-'
	}
	return text
}

func magnitude(n int64) uint64 { return uint64(n ^ n>>63 - n>>63) }

var powersOfTen = [...]uint64{1, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6, 1e7, 1e8, 1e9, 1e10, 1e11, 1e12, 1e13, 1e14, 1e15, 1e16, 1e17, 1e18, 1e19}

// IntLen returns the length of n in decimal.
func IntLen(n int64) int {
	// A float's exponent gives the length in bits. On AMD, bits.Len64 stalls a loop.
	const bias = 1022
	width := int(math.Float64bits(float64(n|1))<<1>>53) - bias
	digits := width * 1233 >> 12 // times log10(2): exact, or one too low
	if magnitude(n)|1 >= powersOfTen[digits] {
		digits++
	}
	return digits + int(uint64(n)>>63)
}
