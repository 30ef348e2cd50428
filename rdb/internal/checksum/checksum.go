// Package checksum computes the CRC-64 that ends RDB files and DUMP payloads.
package checksum

import (
	"encoding/binary"
	"hash/crc64"
	"sync"

	"github.com/minium/minium/internal/simd"
)

// Size is the length of a checksum in bytes.
const Size = 8

const jonesPolynomial = 0x95ac9329ac4bc9b5

// A wordTable gives the effect of each byte of a word on the sum, a fixed distance after it.
type wordTable [8]crc64.Table

func (t *wordTable) apply(w uint64) uint64 {
	return t[0][byte(w)] ^ t[1][byte(w>>8)] ^ t[2][byte(w>>16)] ^ t[3][byte(w>>24)] ^
		t[4][byte(w>>32)] ^ t[5][byte(w>>40)] ^ t[6][byte(w>>48)] ^ t[7][w>>56]
}

// A row is the words that are summed in parallel, so that none depends on another.
const rowSize = 4 * 8

// getTables carry a word to the next word, and to its position in the next row.
var getTables = sync.OnceValues(func() (nextWord, nextRow *wordTable) {
	nextWord, nextRow = new(wordTable), new(wordTable)
	last := crc64.MakeTable(jonesPolynomial)
	table := *last
	for following := range rowSize {
		if following < 8 {
			nextWord[7-following] = table
		} else if following >= rowSize-8 {
			nextRow[rowSize-1-following] = table
		}
		for b, sum := range table {
			table[b] = last[byte(sum)] ^ sum>>8
		}
	}
	return nextWord, nextRow
})

var folder = simd.NewCRC64Folder(jonesPolynomial)

// Update is a CRC-64 with no inversions, so that bytes which end with their
// own checksum sum to zero.
func Update(sum uint64, b []byte) uint64 {
	for {
		var folded [simd.CRC64BlockSize]byte
		done := folder.Fold(&folded, sum, b)
		if done == 0 {
			return updateByTable(sum, b)
		}
		sum, b = updateByTable(0, folded[:]), b[done:]
	}
}

// updateByTable replaces crc64.Update, which for this polynomial builds 16 KiB
// of tables on every call. That garbage would be most of a save's memory.
func updateByTable(sum uint64, b []byte) uint64 {
	nextWord, nextRow := getTables()
	words := binary.LittleEndian
	if len(b) >= 2*rowSize {
		s0, s1, s2, s3 := sum, uint64(0), uint64(0), uint64(0)
		for ; len(b) >= 2*rowSize; b = b[rowSize:] {
			s0 = nextRow.apply(s0 ^ words.Uint64(b))
			s1 = nextRow.apply(s1 ^ words.Uint64(b[8:]))
			s2 = nextRow.apply(s2 ^ words.Uint64(b[16:]))
			s3 = nextRow.apply(s3 ^ words.Uint64(b[24:]))
		}
		sum = 0
		for _, lane := range [...]uint64{s0, s1, s2, s3} {
			sum, b = nextWord.apply(sum^lane^words.Uint64(b)), b[8:]
		}
	}
	for ; len(b) >= 8; b = b[8:] {
		sum = nextWord.apply(sum ^ words.Uint64(b))
	}
	for _, c := range b {
		sum = nextWord[7][byte(sum)^c] ^ sum>>8
	}
	return sum
}

// A Digest sums one buffer on another core while its owner uses the same bytes,
// unless the processor has a kernel, which is faster than waking a thread.
type Digest struct {
	sum     uint64
	running sync.WaitGroup
}

// Add reads b, which must not change until the next call of any method.
func (d *Digest) Add(b []byte) {
	const minAsyncBytes = 96 << 10
	if sum := d.Wait(); len(b) < minAsyncBytes || simd.CanFoldCRC64() {
		d.sum = Update(sum, b)
	} else {
		d.running.Go(func() { d.sum = Update(sum, b) })
	}
}

// Wait returns the checksum of all that was added.
func (d *Digest) Wait() uint64 {
	d.running.Wait()
	return d.sum
}

// Reset starts a new checksum.
func (d *Digest) Reset() {
	d.running.Wait()
	d.sum = 0
}
