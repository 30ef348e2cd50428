package scorelist

import (
	"encoding/binary"
	"math"
	"math/bits"

	"github.com/minium/minium/internal/number"
	"github.com/minium/minium/internal/packed"
)

const wordSize = 8

var le = binary.LittleEndian

// A format is the encoding of a block's rows. A row is a score delta and then a member.
// Its score is the block's base plus delta<<scoreShift, as a [sortable]. Nearby integers
// differ only in a few middle bits of that form, and nearby fractions in the low bits.
type format struct {
	stride     uint8 // the size of every row, or 0 if the block has offsets
	scoreSize  uint8 // at wordSize, the base and scoreShift are 0
	scoreShift uint8
	kind       memberKind
}

// A memberKind is the encoding of all members of a block. Only kindText allows a stride of 0.
type memberKind uint8

const (
	kindText memberKind = iota
	kindUint            // little-endian
	kindInt             // little-endian, two's complement
	kindUUID
)

// loadWord returns the word that ends before data[end]. A field that ends there is in
// its top bytes. It is in bounds for any row, because the base precedes the first.
func loadWord(data []byte, end int) uint64 { return loadWordAt(data, uint(end-wordSize)) }

func loadWordAt(data []byte, start uint) uint64 {
	start = uint(uint16(start)) // a block is smaller, and the bounds check needs no test for overflow
	return le.Uint64(data[start : start+wordSize : start+wordSize])
}

// unusedBits returns the number of bits below a field of size bytes in its word.
func unusedBits(size uint8) uint { return 64 - 8*uint(size) }

// memberSize returns the size of each member, if stride is not 0.
func (f *format) memberSize() uint8 { return f.stride - f.scoreSize }

// A scoreCodec converts between scores and the words that end with their deltas.
type scoreCodec struct {
	base     sortable
	mask     uint64 // the delta's bits in its word
	rotation int    // moves them to their position in a score
}

// deltaMasks has the scoreCodec.mask of each scoreSize, and a length that needs no bounds check.
var deltaMasks = func() (masks [2 * wordSize]uint64) {
	for size := range uint8(wordSize + 1) {
		masks[size] = math.MaxUint64 << unusedBits(size)
	}
	return masks
}()

func (f *format) newCodec(base sortable) scoreCodec {
	return scoreCodec{base, deltaMasks[f.scoreSize%(2*wordSize)], int(f.scoreShift + 8*f.scoreSize)}
}

func (c scoreCodec) decode(word uint64) sortable {
	return c.base + sortable(bits.RotateLeft64(word&c.mask, c.rotation))
}

// encode returns the word of a score that c accepts.
func (c scoreCodec) encode(score sortable) uint64 {
	return bits.RotateLeft64(uint64(score-c.base), -c.rotation)
}

// store writes the delta of a score that c accepts, so that it ends before data[end].
func (c scoreCodec) store(data []byte, end int, score sortable) {
	word := data[end-wordSize : end : end]
	le.PutUint64(word, le.Uint64(word)&^c.mask|c.encode(score))
}

// maxDelta returns the largest delta that fits in scoreSize.
func (f *format) maxDelta() uint64 {
	return bits.RotateLeft64(deltaMasks[f.scoreSize%(2*wordSize)], 8*int(f.scoreSize))
}

// decodeInt returns the integer of kindUint or kindInt whose bytes end before data[end].
func (f *format) decodeInt(data []byte, end int) int64 {
	word, unused := loadWord(data, end), unusedBits(f.memberSize())%64
	if f.kind == kindInt {
		return int64(word) >> unused
	}
	return int64(word >> unused)
}

// decodeMember returns the text of the binary member that ends before data[end]. The text
// ends at the end of buffer.
func (f *format) decodeMember(buffer *packed.Buffer, data []byte, end int) []byte {
	if f.kind == kindUUID {
		return packed.Decode(buffer, packed.UUID, data[end-packed.UUIDSize:end])
	}
	return number.FormatInt((*[number.MaxIntLen]byte)(buffer[len(buffer)-number.MaxIntLen:]), f.decodeInt(data, end))
}

// A binaryMember holds a member of any kind but kindText in its first memberSize bytes.
type binaryMember = [packed.UUIDSize]byte

// encodeMember writes the binary form of text to dst, and reports whether f, whose kind
// is not kindText, can represent it.
func (f *format) encodeMember(dst *binaryMember, text string) bool {
	if f.kind == kindUUID {
		return packed.ParseUUID(dst, text)
	}
	n, ok := number.ParseInt(text)
	le.PutUint64(dst[:], uint64(n))
	unused := unusedBits(f.memberSize()) % 64
	if f.kind == kindInt {
		return ok && n<<unused>>unused == n
	}
	return ok && n >= 0 && uint64(n)<<unused>>unused == uint64(n)
}
