package wire

import "sync"

// ChunkSize is the size of the pieces in which a Buffer keeps its bytes.
const ChunkSize = 32 << 10

// spareChunks is shared, so that an idle connection holds none.
var spareChunks = sync.Pool{New: func() any { return new([ChunkSize]byte) }}

func recycle(chunk []byte) { spareChunks.Put((*[ChunkSize]byte)(chunk[:ChunkSize])) }

// A Buffer is a queue of bytes, in chunks that are used again once they are read.
// So a long reply is never copied to grow its buffer, and leaves no garbage.
//
// The zero value is empty.
type Buffer struct {
	sealed    [][]byte // the chunks before last
	sealedLen int
	last      []byte // takes the writes
	offset    int    // bytes of the first chunk that have been read
}

// Len returns the number of unread bytes.
func (b *Buffer) Len() int { return b.sealedLen + len(b.last) - b.offset }

// reserve ensures that the last chunk has capacity for n bytes, at most a ChunkSize.
func (b *Buffer) reserve(n int) {
	if cap(b.last)-len(b.last) < n {
		b.addChunk(nil)
	}
}

// addChunk makes chunk the last one, or an empty chunk if it is nil.
func (b *Buffer) addChunk(chunk []byte) {
	if b.last != nil {
		b.sealed, b.sealedLen = append(b.sealed, b.last), b.sealedLen+len(b.last)
	}
	b.last = chunk
	if chunk == nil {
		b.last = spareChunks.Get().(*[ChunkSize]byte)[:0]
	}
}

func (b *Buffer) write(text string) {
	for text != "" {
		b.reserve(1)
		n := min(len(text), cap(b.last)-len(b.last))
		b.last, text = append(b.last, text[:n]...), text[n:]
	}
}

// Truncate keeps only the first n unread bytes.
func (b *Buffer) Truncate(n int) {
	for n += b.offset; n < b.sealedLen; {
		recycle(b.last)
		i := len(b.sealed) - 1
		b.last, b.sealed[i] = b.sealed[i], nil
		b.sealed, b.sealedLen = b.sealed[:i], b.sealedLen-len(b.last)
	}
	b.last = b.last[:n-b.sealedLen]
}

// MoveFrom moves all of other, which has not been read from, to the end of b.
func (b *Buffer) MoveFrom(other *Buffer) {
	for _, chunk := range other.sealed {
		b.takeChunk(chunk)
	}
	if other.last != nil {
		b.takeChunk(other.last)
	}
	*other = Buffer{}
}

// takeChunk copies a chunk that fits, so that short replies share one.
func (b *Buffer) takeChunk(chunk []byte) {
	if len(chunk) > cap(b.last)-len(b.last) {
		b.addChunk(chunk)
		return
	}
	b.last = append(b.last, chunk...)
	recycle(chunk)
}

// Drain moves as many bytes as fit to p, and returns their number.
func (b *Buffer) Drain(p []byte) (n int) {
	for len(b.sealed) > 0 {
		first := b.sealed[0]
		copied := copy(p[n:], first[b.offset:])
		n, b.offset = n+copied, b.offset+copied
		if b.offset < len(first) {
			return n
		}
		recycle(first)
		b.sealed[0] = nil
		b.sealed, b.sealedLen, b.offset = b.sealed[1:], b.sealedLen-len(first), 0
	}
	copied := copy(p[n:], b.last[b.offset:])
	b.offset += copied
	if b.last != nil && b.offset == len(b.last) {
		recycle(b.last)
		*b = Buffer{}
	}
	return n + copied
}
