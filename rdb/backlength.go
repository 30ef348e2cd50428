package rdb

import (
	"encoding/binary"
	"slices"

	"github.com/minium/minium/internal/packentry"
)

// lengthenBacklengths gives each string of an ambiguous length in a listpack the long
// back-length, which is the only one that Redis 8.12 accepts in version 17: 00 ff ff in
// place of 7f ff.
func lengthenBacklengths(pack []byte) []byte {
	if len(pack) < minAmbiguousLength {
		return pack
	}
	const continuationBit = 0x80
	lengthened := append(make([]byte, 0, len(pack)+len(pack)/minAmbiguousLength), pack[:packentry.HeaderSize]...)
	for offset := packentry.HeaderSize; pack[offset] != packentry.Terminator; {
		entry := pack[offset:][:packentry.SizeAt(pack, offset)]
		lengthened, offset = append(lengthened, entry...), offset+len(entry)
		if entry[0] != packentry.HeadString32 {
			continue
		}
		if head, length := packentry.LongString(entry, 0); hasAmbiguousBacklen(length) {
			backlength := len(lengthened) - len(entry) + head + length
			lengthened[backlength] |= continuationBit
			lengthened = slices.Insert(lengthened, backlength, 0)
		}
	}
	lengthened = append(lengthened, packentry.Terminator)
	binary.LittleEndian.PutUint32(lengthened, uint32(len(lengthened)))
	return lengthened
}
