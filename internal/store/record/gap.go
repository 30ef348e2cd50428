package record

import (
	"encoding/binary"

	"github.com/minium/minium/object"
)

// MaxGap is the size of the largest gap.
const MaxGap = HeaderSize + MaxBody

// WriteGap marks gap, of at most [MaxGap] bytes, as holding no record.
func WriteGap(gap []byte) {
	if len(gap) >= HeaderSize {
		binary.LittleEndian.PutUint32(gap, uint32(NewHeader(formGap, 0, len(gap)-HeaderSize, object.NoDeadline, 0, false)))
		return
	}
	for i := range gap {
		gap[i] = byte(formPadding) << formShift
	}
}

// GapSize returns the size of the gap that data starts with, or zero for a record.
func GapSize(data []byte) int {
	switch Header(data[0]).Form() {
	case formPadding:
		return 1
	case formGap:
		return HeaderSize + Header(binary.LittleEndian.Uint32(data)).BodyLength()
	}
	return 0
}
