package hashtab

import (
	"encoding/binary"
	"hash/maphash"

	"github.com/cespare/xxhash/v2"
)

// A Hasher is one hash function. The zero value must not be used.
type Hasher struct {
	random maphash.Seed

	// Factor, unless zero, multiplies the key's xxhash instead of maphash. An odd
	// factor only reorders the hashes; 1<<63 makes them collide.
	Factor uint64
}

// NewHasher returns a randomly seeded function if seed is zero, and otherwise
// one that is the same for this seed in every process.
func NewHasher(seed uint64) Hasher {
	if seed == 0 {
		return Hasher{random: maphash.MakeSeed()}
	}
	const goldenRatio = 0x9e3779b97f4a7c15
	return Hasher{Factor: (seed<<1 | 1) * goldenRatio}
}

// Hash returns the hash of key.
func (h Hasher) Hash(key string) uint64 {
	if h.Factor != 0 {
		return xxhash.Sum64String(key) * h.Factor
	}
	if fitsWord(len(key)) {
		return maphash.Comparable(h.random, loadWord(key))
	}
	return maphash.Comparable(h.random, key)
}

// fitsWord reports whether a key is hashed as one word, which takes the runtime half
// the instructions of a string.
func fitsWord(keyLen int) bool { return uint(keyLen-4) <= 4 }

// loadWord combines the first and the last four bytes of key, and its length.
func loadWord(key string) uint64 {
	first, last := binary.LittleEndian.Uint32([]byte(key[:4])), binary.LittleEndian.Uint32([]byte(key[len(key)-4:]))
	return (uint64(first) | uint64(last)<<32) ^ uint64(len(key))<<61
}
