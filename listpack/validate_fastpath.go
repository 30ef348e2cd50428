package listpack

import (
	"encoding/binary"

	"github.com/minium/minium/internal/number"
	"github.com/minium/minium/internal/packentry"
)

// checkRun measures some leading entries that are valid and canonical, and
// leaves any other to checkEntry. entries must not be empty.
//
// Short strings of one length, and 64-bit integers, have paths that know where the
// next entry starts without waiting for a load, so the processor can execute ahead.
func checkRun(entries []byte) span {
	switch head := entries[0]; {
	case packentry.IsShortString(head):
		return checkShortStrings(entries)
	case head == packentry.HeadString12:
		return checkMediumStrings(entries)
	}
	return checkInts(entries)
}

func checkShortStrings(entries []byte) span {
	var offset, count int
	for {
		offset, count = skipNonNumeric(entries, offset, count)
		if offset >= len(entries) || !packentry.IsShortString(entries[offset]) {
			break
		}
		last := offset + packentry.ShortSize(entries[offset]) - 1
		if last >= len(entries) || int(entries[last]) != last-offset {
			break
		}
		if _, isInt := number.ParseInt(entries[offset+1 : last]); isInt {
			break
		}
		offset, count = last+1, count+1
	}
	return span{size: offset, count: count, payload: offset - 2*count}
}

// skipNonNumeric skips and counts the valid short strings whose length or first byte shows
// that they are not integers. It makes no calls, which keeps it in registers.
func skipNonNumeric(entries []byte, offset, count int) (nextOffset, totalCount int) {
	for uint(offset) < uint(len(entries)) && packentry.IsShortString(entries[offset]) {
		head, start := entries[offset], offset
		backlen, lowestStart := head-packentry.HeadString6+1, byte('9'+1)
		if int(backlen) > len(entries) {
			break
		}
		if backlen-1 > MaxIntLen || backlen == 1 {
			lowestStart = 0 // no integer has this length
		}
		// Slices of one length need one bounds check.
		backlens := entries[backlen:]
		heads, firstBytes := entries[:len(backlens)], entries[1:][:len(backlens)]
		for size := int(backlen) + 1; uint(offset) < uint(len(backlens)) && heads[offset] == head && backlens[offset] == backlen && firstBytes[offset] >= lowestStart; {
			offset, count = offset+size, count+1
		}
		if offset == start {
			break
		}
	}
	return offset, count
}

// checkMediumStrings accepts strings with a head of two bytes and a back-length of one.
func checkMediumStrings(entries []byte) span {
	var offset, count int
	for offset+packentry.WindowSize <= len(entries) {
		start, end, ok := packentry.WindowAt(entries, offset).Text()
		if !ok || end-start <= packentry.MaxString6 || !packentry.HasTextEnd(entries, offset, end) {
			break
		}
		offset, count = offset+end+1, count+1
	}
	return span{size: offset, count: count, payload: offset - 3*count}
}

func checkInts(entries []byte) span {
	const widest = 10
	var offset, count, payload int
	for ; offset+packentry.WindowSize <= len(entries); count++ {
		w := packentry.WindowAt(entries, offset)
		n := int64(binary.LittleEndian.Uint64(w[1:]))
		if w[0] == packentry.HeadInt64 && w[widest-1] == widest-1 && n != int64(int32(n)) {
			offset, payload = offset+widest, payload+number.IntLen(n)
			continue
		}
		n, size, ok := w.Int()
		if !ok || size != packentry.IntSize(n) {
			break
		}
		offset, payload = offset+size, payload+number.IntLen(n)
	}
	return span{size: offset, count: count, payload: payload}
}
