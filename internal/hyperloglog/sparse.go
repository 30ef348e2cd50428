package hyperloglog

import (
	"slices"

	"github.com/minium/minium/internal/alloc"
	"github.com/minium/minium/internal/simd"
)

// The sparse layout is a sequence of the codes that [simd.SumRuns] reads.
const (
	longZerosCode = simd.LongZerosCode
	valueCode     = simd.ValueCode

	maxShortZeros = 64
	maxValueRun   = 4
	maxSparseRank = 32
	maxSparseSize = 3000
)

// A run is len registers of one rank, coded in size bytes.
type run struct {
	rank      byte
	len, size int
}

// A position is where a run's code starts, and the run's first register.
type position struct{ offset, index int }

var firstRun = position{offset: headerSize}

func (p position) after(r run) position { return position{p.offset + r.size, p.index + r.len} }

// ranks has the rank of each first byte of a code. Zeros and values alternate
// with no pattern, so a table is faster than a branch.
var ranks = func() (ranks [256]byte) {
	for code := valueCode; code < len(ranks); code++ {
		ranks[code] = byte(code-valueCode)/maxValueRun + 1
	}
	return ranks
}()

func (s Sketch) runAt(offset int) run {
	code := s[offset]
	if simd.IsLongZeros(code) {
		return run{0, int(simd.RunLens[code]) + int(s[offset+1]), 2}
	}
	return run{ranks[code], int(simd.RunLens[code]), 1}
}

func appendRun(dst []byte, rank byte, length int) []byte {
	switch {
	case length == 0:
		return dst
	case rank > 0:
		return append(dst, valueCode+(rank-1)*maxValueRun+byte(length-1))
	case length > maxShortZeros:
		return append(dst, longZerosCode+byte((length-1)>>8), byte(length-1))
	}
	return append(dst, byte(length-1))
}

func (s Sketch) hasValidRuns() bool {
	codes := s[headerSize:]
	if len(codes) > 2*registerCount { // a register takes two bytes at most
		return false
	}
	registers, size := simd.SumRuns(codes)
	return registers == registerCount && size == len(codes)
}

// skipStrides advances from a run by stride bytes at a time, without passing register index.
func (s Sketch) skipStrides(at position, index, stride int) position {
	for at.offset+stride <= len(s) && index-at.index >= stride {
		registers, size := simd.SumRuns(s[at.offset:][:stride])
		if at.index+registers > index {
			break
		}
		at = position{at.offset + size, at.index + registers}
	}
	return at
}

// seek advances from a run to the one that contains register index.
func (s Sketch) seek(from position, index int) position {
	const longStride, shortStride = 256, 32
	for at := s.skipStrides(s.skipStrides(from, index, longStride), index, shortStride); ; {
		next := at.after(s.runAt(at.offset))
		if next.index > index {
			return at
		}
		at = next
	}
}

// previousRun returns the run before at, or the first run itself.
func (s Sketch) previousRun(at position) position {
	if at == firstRun {
		return at
	}
	// A byte that cannot start a long run ends a code, and pairs follow it.
	pairsFrom := at.offset - 1
	for pairsFrom > headerSize && simd.IsLongZeros(s[pairsFrom-1]) {
		pairsFrom--
	}
	offset := at.offset - 1 - (at.offset-1-pairsFrom)%2
	return position{offset, at.index - s.runAt(offset).len}
}

// raiseSparse raises register index to rank, and may convert the sketch to dense. It
// searches from the run from, and returns a run from which to search for a higher index.
func (s *Sketch) raiseSparse(from position, index int, rank byte) (_ position, changed bool) {
	at := s.seek(from, index)
	target := s.runAt(at.offset)
	if target.rank >= rank {
		return at, false
	}
	split := appendRun(make([]byte, 0, 5), target.rank, index-at.index)
	split = appendRun(split, rank, 1)
	split = appendRun(split, target.rank, at.index+target.len-1-index)

	growth := len(split) - target.size
	if rank > maxSparseRank || growth > 0 && len(*s)+growth > maxSparseSize {
		s.convertToDense()
		return at, s.raiseDense(index, rank)
	}
	previous := s.previousRun(at)
	*s = slices.Replace(alloc.Grow(*s, growth), at.offset, at.offset+target.size, split...)
	s.mergeRuns(previous.offset)
	return previous, true
}

func (s *Sketch) convertToDense() {
	var u union
	u.include(*s)
	s.storeDense(&u)
}

// mergeRuns merges adjacent runs of one rank, in five steps as Redis does, so
// that the same strings in the same order give the same bytes.
func (s *Sketch) mergeRuns(offset int) {
	for step := 0; step < 5 && offset < len(*s)-1; step++ {
		r := s.runAt(offset)
		if r.rank > 0 {
			if next := s.runAt(offset + 1); next.rank == r.rank && r.len+next.len <= maxValueRun {
				(*s)[offset] += byte(next.len)
				*s = slices.Delete(*s, offset+1, offset+2)
				continue
			}
		}
		offset += r.size
	}
}
