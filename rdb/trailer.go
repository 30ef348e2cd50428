package rdb

import (
	"bytes"
	"encoding/binary"
	"fmt"

	"github.com/minium/minium/rdb/internal/checksum"
)

// readTrailer reads the checksum and all input after it.
func (r *Reader) readTrailer() {
	r.ended = true
	var stored uint64
	if r.version >= firstChecksummed {
		stored = binary.LittleEndian.Uint64(r.readFixed(checksum.Size))
	}
	r.canRead(endMarkSize)
	switch rest := r.buf[r.pos:]; {
	case bytes.HasPrefix(rest, []byte(aofCommandPrefix)), bytes.HasPrefix(rest, []byte(aofTimestampPrefix)):
		r.fail(fmt.Errorf("%w: after a snapshot %s", ErrNotRDB, aofAdvice))
	case stored != 0 && r.sum.Wait() != checksum.Update(0, rest):
		r.fail(ErrChecksum)
	case startsWithEndMark(rest):
		r.readBytes(endMarkSize)
	}
	r.skipPadding()
	if r.ok() {
		r.reportProgress()
	}
}

// skipPadding accepts what an editor, a shell or a block device appends to a file.
// Other bytes may be data, such as a second snapshot, which must not be dropped.
func (in *input) skipPadding() {
	for in.canRead(1) {
		rest := bytes.TrimLeft(in.buf[in.pos:], "\x00\t\n\r ")
		in.pos = len(in.buf) - len(rest)
		if len(rest) > 0 {
			in.fail(newCorruptError("more bytes follow the end of the snapshot"))
		}
	}
}

// endMarkSize is the number of random hex digits after a snapshot that was sent to a replica.
const endMarkSize = 40

func startsWithEndMark(rest []byte) bool {
	return len(rest) >= endMarkSize && len(bytes.Trim(rest[:endMarkSize], "0123456789abcdef")) == 0
}
