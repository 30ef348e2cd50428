package jsontree

import (
	"github.com/minium/minium/internal/packed"
	"github.com/minium/minium/internal/unsafeconv"
)

// A lower-case UUID is stored in binary, and a timestamp, a date or a string of digits in four
// bits a character. Each string has only one encoding.

const (
	nibbleAlphabet = "0123456789-:.TZ+"
	minNibbleLen   = 4
	maxNibbleLen   = minNibbleLen + 0xff - tagNibbles
)

// nibbleCodes has the index of a character in the alphabet, plus one.
var nibbleCodes = func() (codes [256]uint8) {
	for index := range len(nibbleAlphabet) {
		codes[nibbleAlphabet[index]] = uint8(index + 1)
	}
	return codes
}()

func isPackedString(tag byte) bool { return tag == tagUUID || tag >= tagNibbles }

// appendPackedString returns dst as it was if text has no packed form.
func appendPackedString(dst, text []byte) (_ []byte, ok bool) {
	if len(text) == packed.UUIDTextLen {
		var id [packed.UUIDSize]byte
		if packed.ParseUUID(&id, unsafeconv.String(text)) {
			return append(append(dst, tagUUID), id[:]...), true
		}
	}
	if len(text) < minNibbleLen || len(text) > maxNibbleLen {
		return dst, false
	}
	for _, c := range text {
		if nibbleCodes[c] == 0 {
			return dst, false
		}
	}
	dst = append(dst, tagNibbles+byte(len(text)-minNibbleLen))
	for ; len(text) >= 2; text = text[2:] {
		dst = append(dst, (nibbleCodes[text[0]]-1)|(nibbleCodes[text[1]]-1)<<4)
	}
	if len(text) > 0 {
		dst = append(dst, nibbleCodes[text[0]]-1)
	}
	return dst, true
}

func measurePackedString(tag byte) (length int) {
	if tag == tagUUID {
		return packed.UUIDTextLen
	}
	return minNibbleLen + int(tag-tagNibbles)
}

// appendUnpacked appends the text of the packed string that data starts with.
func appendUnpacked(dst, data []byte) []byte {
	if data[0] == tagUUID {
		var text packed.Buffer
		packed.FormatUUID(&text, (*[packed.UUIDSize]byte)(data[1:]))
		return append(dst, text[:packed.UUIDTextLen]...)
	}
	for i := range measurePackedString(data[0]) {
		dst = append(dst, nibbleAlphabet[data[1+i/2]>>(i%2*4)&15])
	}
	return dst
}
