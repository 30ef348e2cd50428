package packio

import (
	"slices"

	"github.com/minium/minium/internal/number"
	"github.com/minium/minium/internal/packentry"
	"github.com/minium/minium/internal/unsafeconv"
	"github.com/minium/minium/listpack"
)

// Begin starts a listpack in buf's memory, with capacity for about size bytes.
// Add to it with [AppendText] and [AppendInt], and finish it with [End]. That is
// faster than a [listpack.Pack], which must stay valid after each edit.
func Begin(buf []byte, size int) []byte {
	return append(slices.Grow(buf[:0], size+packentry.MaxOverhead), make([]byte, packentry.HeaderSize)...)
}

// AppendText appends an element.
func AppendText(buf, text []byte) []byte {
	if number.MayBeInt(text) {
		if n, ok := number.ParseInt(text); ok {
			return AppendInt(buf, n)
		}
	}
	end := len(buf)
	buf = slices.Grow(buf, len(text)+packentry.MaxOverhead)
	free := buf[end:cap(buf)]
	if len(text) > packentry.MaxString6 {
		return buf[:end+packentry.Put(free, unsafeconv.String(text))]
	}
	free[0], free[len(text)+1] = packentry.HeadString6|byte(len(text)), byte(len(text)+1)
	copy(free[1:], text)
	return buf[:end+len(text)+2]
}

// AppendInt appends an integer.
func AppendInt(buf []byte, n int64) []byte {
	if uint64(n) < packentry.HeadString6 {
		return append(buf, byte(n), 1)
	}
	return appendWideInt(buf, n)
}

func appendWideInt(buf []byte, n int64) []byte {
	buf = slices.Grow(buf, packentry.MaxOverhead)
	return buf[:len(buf)+packentry.PutInt(buf[len(buf):cap(buf)], n)]
}

// End finishes a listpack of count elements. It reports false if that would
// exceed [listpack.MaxSize].
func End(buf []byte, count int) (pack []byte, ok bool) {
	if len(buf) >= listpack.MaxSize {
		return nil, false
	}
	buf = append(buf, packentry.Terminator)
	packentry.PutHeader(buf, count)
	return buf, true
}
