//go:build purego || !amd64

package packed

import "encoding/binary"

// eachByte times a number puts it in all eight bytes of a word.
const eachByte = 0x0101010101010101

func parseDigits(dst *[UUIDSize]byte, text string) bool {
	text = text[:UUIDTextLen]
	a, invalidA := parseHex(load4(text, 0) | load4(text, 4)<<32)
	b, invalidB := parseHex(load4(text, 9) | load4(text, 14)<<32)
	c, invalidC := parseHex(load4(text, 19) | load4(text, 24)<<32)
	d, invalidD := parseHex(load4(text, 28) | load4(text, 32)<<32)
	binary.LittleEndian.PutUint64(dst[:], a|b<<32)
	binary.LittleEndian.PutUint64(dst[8:], c|d<<32)
	return invalidA|invalidB|invalidC|invalidD == 0
}

func formatUUID(dst *Buffer, id *[UUIDSize]byte) {
	var words [4]uint64
	for i := range words {
		words[i] = formatHex(uint64(binary.LittleEndian.Uint32(id[4*i:])))
	}
	binary.LittleEndian.PutUint64(dst[0:], words[0])
	binary.LittleEndian.PutUint32(dst[9:], uint32(words[1]))
	binary.LittleEndian.PutUint32(dst[14:], uint32(words[1]>>32))
	binary.LittleEndian.PutUint32(dst[19:], uint32(words[2]))
	binary.LittleEndian.PutUint32(dst[24:], uint32(words[2]>>32))
	binary.LittleEndian.PutUint64(dst[28:], words[3])
	dst[8], dst[13], dst[18], dst[23] = '-', '-', '-', '-'
}

func load4(text string, offset int) uint64 {
	return uint64(binary.LittleEndian.Uint32([]byte(text[offset : offset+4])))
}

// parseHex converts the eight digits in word to four bytes. invalid is zero if they
// are all lower-case hexadecimal digits, which holds if formatting gives them back.
func parseHex(word uint64) (value, invalid uint64) {
	nibbles := (word&(0x0f*eachByte) + word>>6&eachByte*9) & (0x0f * eachByte)
	value = (nibbles<<4 | nibbles>>8) & 0x00ff00ff00ff00ff
	value = (value | value>>8) & 0x0000ffff0000ffff
	return (value | value>>16) & 0xffffffff, formatNibbles(nibbles) ^ word
}

// formatHex converts the low four bytes of value to eight digits.
func formatHex(value uint64) uint64 {
	value = (value | value<<16) & 0x0000ffff0000ffff
	value = (value | value<<8) & 0x00ff00ff00ff00ff
	return formatNibbles((value>>4 | value<<8) & (0x0f * eachByte))
}

// formatNibbles converts eight bytes below 16 to their digits.
func formatNibbles(nibbles uint64) uint64 {
	isLetter := (nibbles + 6*eachByte) >> 4 & eachByte
	return nibbles + '0'*eachByte + isLetter*('a'-'0'-10)
}
