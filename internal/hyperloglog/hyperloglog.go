// Package hyperloglog estimates the number of distinct strings in at most 12 KiB,
// with a standard error of 0.81%. Its bytes and its counts are those of Redis.
//
// A string's hash picks one of 16384 registers, which keeps the longest run of
// zeros seen in the rest of the hash. This is the sketch of "a":
//
//	48 59 4c 4c | 01     | 00 00 00 | 00 00 00 00 00 00 00 80 | 71 a6       | 84    | 4e 57
//	"HYLL"      | sparse |          | cached count, now stale | 12711 zeros | one 2 | 3672 zeros
//
// The sparse layout lists runs of equal registers. Above 3000 bytes, or a register value
// of 32, it is converted permanently to the dense layout: six bits for each register.
package hyperloglog

import (
	"encoding/binary"
	"errors"
	"fmt"
	"math/bits"

	"github.com/minium/minium/internal/unsafeconv"
)

const (
	indexBits     = 14
	registerCount = 1 << indexBits
	registerBits  = 6
	maxRank       = 64 - indexBits + 1

	magic        = "HYLL"
	layoutOffset = 4
	cacheOffset  = 8
	headerSize   = 16
	staleOffset  = headerSize - 1
	staleBit     = 0x80

	dense     = 0
	sparse    = 1
	denseSize = headerSize + registerCount*registerBits/8

	// Empty is the sketch of no strings.
	Empty = magic + "\x01\x00\x00\x00" + "\x00\x00\x00\x00\x00\x00\x00\x80" + "\x7f\xff"
)

// Errors, for use with [errors.Is].
var (
	ErrInvalid = errors.New("the string is not a HyperLogLog")
	ErrCorrupt = fmt.Errorf("%w: its runs do not add up to %d registers", ErrInvalid, registerCount)
)

// A Sketch is a HyperLogLog's bytes. A write changes them in place while they
// fit its capacity.
type Sketch []byte

// Open returns b as a Sketch, if it is one. It takes O(1) for the dense layout.
func Open(b []byte) (Sketch, error) {
	switch {
	case len(b) < headerSize || string(b[:len(magic)]) != magic:
	case b[layoutOffset] == dense && len(b) == denseSize:
		return b, nil
	case b[layoutOffset] == sparse && Sketch(b).hasValidRuns():
		return b, nil
	case b[layoutOffset] == sparse:
		return nil, ErrCorrupt
	}
	return nil, ErrInvalid
}

func (s Sketch) isDense() bool { return s[layoutOffset] == dense }

// Add counts a string, and reports whether that changed a register.
func (s *Sketch) Add(element string) (changed bool) {
	hash := murmurHash64A(unsafeconv.Bytes(element))
	index, rank := int(hash%registerCount), byte(bits.TrailingZeros64(hash>>indexBits|1<<(maxRank-1))+1)
	if s.isDense() {
		changed = s.raiseDense(index, rank)
	} else {
		_, changed = s.raiseSparse(firstRun, index, rank)
	}
	if changed {
		(*s)[staleOffset] |= staleBit
	}
	return changed
}

// murmurHash64A is MurmurHash64A, with Redis's seed.
func murmurHash64A(b []byte) uint64 {
	const seed, multiplier, shift = 0xadc83b19, 0xc6a4a7935bd1e995, 47
	hash := seed ^ uint64(len(b))*multiplier
	for ; len(b) >= 8; b = b[8:] {
		word := binary.LittleEndian.Uint64(b) * multiplier
		hash = (hash ^ (word^word>>shift)*multiplier) * multiplier
	}
	if len(b) > 0 {
		for i, tail := range b {
			hash ^= uint64(tail) << (8 * i)
		}
		hash *= multiplier
	}
	hash = (hash ^ hash>>shift) * multiplier
	return hash ^ hash>>shift
}

func (s Sketch) raiseDense(index int, rank byte) bool {
	// The two bytes that end with the register: for the first, one is the header's.
	end := headerSize*8 + (index+1)*registerBits
	at := (end+7)/8 - 2
	pair, shift := binary.LittleEndian.Uint16(s[at:]), uint(end-registerBits-8*at)
	old := byte(pair >> shift % (1 << registerBits))
	if old >= rank {
		return false
	}
	binary.LittleEndian.PutUint16(s[at:], pair^uint16(old^rank)<<shift)
	return true
}

// IsCountStale reports whether b, if it is a sketch, has changed since [Sketch.CacheCount].
func IsCountStale(b []byte) bool { return len(b) > staleOffset && b[staleOffset]&staleBit != 0 }

// CacheCount stores count in the header, where it is valid until a register changes.
func (s Sketch) CacheCount(count int64) {
	binary.LittleEndian.PutUint64(s[cacheOffset:], uint64(count))
}
