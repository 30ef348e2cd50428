package rdb

import "github.com/minium/minium/keyspace"

// The marks of keys are stored in auxiliary fields, which servers ignore:
//
//	fa | "minium-marks" | bitmap
//
// The bitmap has two bits for each following key, least significant first. It
// replaces the remainder of the previous one. A key beyond it has no marks.
const (
	marksFieldName = "minium-marks"

	evictableBit = 1
	pinnedBit    = 2

	bitsPerKey    = 2
	keysPerByte   = 8 / bitsPerKey
	keysPerBitmap = 128
)

// A marksWriter fills in each bitmap in the output buffer while its keys are written.
type marksWriter struct {
	bitmapOffset int64 // in the file; zero before the first bitmap
	keyIndex     int   // of the next key, within the bitmap
}

// writeMarks must be called before every key, marked or not.
func (w *marksWriter) writeMarks(out *encoder, marks keyspace.Marks) {
	var bits byte
	if marks&keyspace.Evictable != 0 {
		bits |= evictableBit
	}
	if marks&keyspace.Pinned != 0 {
		bits |= pinnedBit
	}
	if bits != 0 {
		if flushed := w.bitmapOffset <= out.written; flushed || w.keyIndex >= keysPerBitmap {
			w.startBitmap(out)
		}
		bitmap := out.buf[w.bitmapOffset-out.written:]
		bitmap[w.keyIndex/keysPerByte] |= bits << (w.keyIndex % keysPerByte * bitsPerKey)
	}
	w.keyIndex++
}

func (w *marksWriter) startBitmap(out *encoder) {
	var bitmap [keysPerBitmap / keysPerByte]byte
	out.writeByte(opAux)
	out.writeName(marksFieldName)
	out.writeCount(len(bitmap))
	*w = marksWriter{bitmapOffset: out.written + int64(len(out.buf))}
	out.buf = append(out.buf, bitmap[:]...)
}

// A marksReader holds the latest bitmap of the input.
type marksReader struct {
	bitmap   []byte
	keyIndex int // of the next key, within the bitmap
}

func (r *marksReader) setBitmap(bitmap []byte) {
	*r = marksReader{bitmap: append(r.bitmap[:0], bitmap...)}
}

// readMarks must be called for every key, loaded or skipped.
func (r *marksReader) readMarks() (marks keyspace.Marks) {
	if r.keyIndex/keysPerByte >= len(r.bitmap) {
		return 0
	}
	bits := r.bitmap[r.keyIndex/keysPerByte] >> (r.keyIndex % keysPerByte * bitsPerKey)
	r.keyIndex++
	if bits&evictableBit != 0 {
		marks |= keyspace.Evictable
	}
	if bits&pinnedBit != 0 {
		marks |= keyspace.Pinned
	}
	return marks
}
