package hyperloglog

import (
	"github.com/minium/minium/internal/alloc"
	"github.com/minium/minium/internal/simd"
)

// Count estimates the number of distinct strings in all the sketches together.
func Count(sketches ...Sketch) int64 {
	var u union
	u.include(sketches...)
	return u.count()
}

// maxStackSketches is the most sketches that a merge takes without allocating.
const maxStackSketches = 8

// Merge adds the strings that the sources have counted. One of them may be s.
func (s *Sketch) Merge(sources ...Sketch) {
	all := append(append(make([]Sketch, 0, maxStackSketches), *s), sources...)
	if !s.tryMergeDense(all) {
		s.mergeAny(all)
	}
	(*s)[staleOffset] |= staleBit
}

// tryMergeDense merges without unpacking. It reports false unless some sketches
// are dense and the rest are empty.
func (s *Sketch) tryMergeDense(all []Sketch) bool {
	packed := make([][]byte, 0, maxStackSketches)
	for _, sketch := range all {
		if sketch.isDense() {
			packed = append(packed, sketch[headerSize:])
		} else if len(sketch) > len(Empty) {
			return false
		}
	}
	if len(packed) > 0 {
		simd.MaxPacked(s.resetDense(), packed)
	}
	return len(packed) > 0
}

// A union holds the maximum of each register over any number of sketches, one
// byte each. The zero value is empty.
type union struct {
	registers [registerCount]byte
	anyDense  bool
}

func (u *union) include(sketches ...Sketch) {
	for _, s := range sketches {
		if s.isDense() {
			simd.MaxSextets(u.registers[:], s[headerSize:])
			u.anyDense = true
		} else {
			u.includeSparse(s)
		}
	}
}

func (u *union) includeSparse(s Sketch) {
	for at := firstRun; at.offset < len(s); {
		r := s.runAt(at.offset)
		// Most runs of values have length one, and raising a register to zero has no effect.
		u.raise(at.index, r.rank)
		if int(r.rank)*(r.len-1) > 0 {
			for i := 1; i < r.len; i++ {
				u.raise(at.index+i, r.rank)
			}
		}
		at = at.after(r)
	}
}

func (u *union) raise(index int, rank byte) {
	u.registers[index] = byte(max(uint(u.registers[index]), uint(rank)))
}

func (s *Sketch) mergeAny(all []Sketch) {
	var u union
	u.include(all...)
	for index, at := 0, firstRun; !u.anyDense && !s.isDense(); index++ {
		index += simd.CountPrefix(u.registers[index:], 0)
		if index == registerCount {
			break
		}
		at, _ = s.raiseSparse(at, index, u.registers[index])
	}
	if u.anyDense || s.isDense() {
		s.storeDense(&u)
	}
}

func (s *Sketch) storeDense(u *union) { simd.PackSextets(s.resetDense(), u.registers[:]) }

// resetDense gives s the dense layout, and returns its registers for the caller to fill.
func (s *Sketch) resetDense() []byte {
	*s = alloc.Grow((*s)[:headerSize], denseSize-headerSize)[:denseSize]
	(*s)[layoutOffset] = dense
	return (*s)[headerSize:]
}
