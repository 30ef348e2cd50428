package scorelist

import (
	"cmp"
	"math"
	"math/bits"

	"github.com/minium/minium/internal/alloc"
	"github.com/minium/minium/internal/number"
	"github.com/minium/minium/internal/packed"
	"github.com/minium/minium/internal/unsafeconv"
)

// Packing limits the formats of leaves. A zero field means its default, and a negative
// one turns that packing off.
type Packing struct {
	ScoreBits    int8 // the width of the largest score difference to pack; 48
	MemberLength int8 // the length of the shortest member to store in binary; 1
}

// NewPacking clamps its arguments, which loses nothing: no difference is wider than
// 64 bits, and no member longer than 36 bytes has a binary form.
func NewPacking(scoreBits, memberLength int) Packing {
	clamp := func(n int) int8 { return int8(min(max(n, -1), math.MaxInt8)) }
	return Packing{clamp(scoreBits), clamp(memberLength)}
}

const defaultScoreBits = 48

// noPacking is for branches, which are few and are searched by every operation.
var noPacking = Packing{-1, -1}

func (p Packing) allowsMember(length int) bool {
	return p.MemberLength >= 0 && length >= int(p.MemberLength)
}

// A blockPlan describes the rows of a block that is about to be allocated.
type blockPlan struct {
	format
	base     sortable
	n        int
	rowBytes int
}

// addHeadroom returns the capacity for a block of n entries that may grow. Rounding up
// to a size class adds to it.
func addHeadroom(n int) int { return min(n+max(n/8, 4), nodeWidth) }

func (p *blockPlan) entryBytes() int { return p.rowBytes + p.n*p.slotSize() }

// blockSize returns the heap for capacity entries of the plan's average size. A search
// for a tag reads nodeWidth bytes.
func (p *blockPlan) blockSize(capacity int) int {
	return alloc.Size(max(p.entryBytes()*capacity/p.n+p.headerSize(), nodeWidth))
}

// rowStats summarizes entries, to choose the smallest format that represents them all.
type rowStats struct {
	n                    int
	minScore, maxScore   sortable
	differences          sortable // has as many trailing zeros as all differences between scores share
	minScoreSize         uint8
	textBytes            int // like the lengths, it counts a long member as empty
	minLength, maxLength int
	kinds                kindSet
	magnitudes           uint64 // the bitwise OR of the integers' magnitudes
}

// A kindSet has a bit for each [packed.Kind].
type kindSet uint8

const (
	hasText     kindSet = 1 << packed.Text
	hasUint     kindSet = 1 << packed.Uint
	hasNegative kindSet = 1 << packed.Negative
	hasUUID     kindSet = 1 << packed.UUID
)

func newRowStats(runs ...run) rowStats {
	s := rowStats{minScore: math.MaxUint64, minLength: math.MaxInt}
	for _, r := range runs {
		s.addRun(r)
	}
	return s
}

func (s *rowStats) addRun(r run) {
	if r.first < r.end {
		s.addRunScores(r)
		s.addRunMembers(r)
	}
}

func (s *rowStats) addRunScores(r run) {
	b := r.block
	codec, deltaEnd, lowest := b.codec(), b.deltaEnd(0), b.score(r.first)
	s.addScore(lowest)
	s.addScore(b.score(r.end - 1))
	// The scan ends early once the scores differ in the lowest bit that b stores.
	for i, lowestBit := r.first+1, sortable(1)<<b.scoreShift; i < r.end && s.differences&lowestBit == 0; i++ {
		s.differences |= codec.decode(loadWord(b.data, deltaEnd+b.offset(i))) - lowest
	}
}

func (s *rowStats) addRunMembers(r run) {
	b, n, textBytes := r.block, s.n, s.textBytes
	for i := r.first; i < r.end; i++ {
		switch start, end := b.memberSpan(i); b.kind {
		case kindText:
			s.addMember(unsafeconv.String(b.data[start:end]))
		case kindUUID:
			s.kinds |= hasUUID
			s.addLength(packed.UUIDTextLen)
		case kindUint, kindInt:
			value := b.decodeInt(b.data, end)
			s.addInt(value)
			s.addLength(number.IntLen(value))
		}
		// Once the kind is text, the other rows can only show that the lengths differ.
		if b.kind == kindText && s.kinds&hasText != 0 && (b.stride != 0 || s.minLength != s.maxLength) {
			s.n, s.textBytes = n+r.end-r.first, textBytes+b.storedMemberBytes(r.first, r.end)
			return
		}
	}
}

func (s *rowStats) addRecord(r *record) {
	s.addScore(r.score)
	s.addMember(r.inline)
}

func (s *rowStats) addScore(score sortable) {
	if s.minScore <= s.maxScore { // it is not the first
		s.differences |= score - s.minScore
	}
	s.minScore, s.maxScore = min(s.minScore, score), max(s.maxScore, score)
}

func (s *rowStats) addMember(text string) {
	s.addLength(len(text))
	if s.kinds&hasText != 0 {
		return
	}
	if n, ok := number.ParseInt(text); ok {
		s.addInt(n)
	} else if packed.ParseUUID(new(binaryMember), text) {
		s.kinds |= hasUUID
	} else {
		s.kinds |= hasText
	}
}

func (s *rowStats) addLength(length int) {
	s.n++
	s.textBytes += length
	s.minLength, s.maxLength = min(s.minLength, length), max(s.maxLength, length)
}

func (s *rowStats) addInt(n int64) {
	kind, magnitude, _ := packed.SplitInt(n)
	s.kinds |= 1 << kind
	s.magnitudes |= magnitude
}

// forbidNarrowing makes the planned format at least as wide as f in every respect.
func (s *rowStats) forbidNarrowing(f format) {
	s.minScoreSize = f.scoreSize
	switch f.kind {
	case kindText:
		s.kinds |= hasText
		if f.stride == 0 {
			s.maxLength = math.MaxInt
		}
	case kindInt:
		s.kinds |= hasNegative
		fallthrough
	case kindUint:
		s.magnitudes |= 1 << (8 * (f.memberSize() - 1))
	case kindUUID:
	}
}

// extrapolate makes the planned format represent the entries that are likely to follow
// in direction d, if they resemble those of previous.
func (s *rowStats) extrapolate(previous *rowStats, d direction) {
	if span := previous.maxScore - previous.minScore; d == up {
		s.maxScore += min(span, math.MaxUint64-s.maxScore)
	} else if span <= s.minScore {
		s.minScore -= span
	}
	s.differences |= previous.differences
	s.minLength, s.maxLength = min(s.minLength, previous.minLength), max(s.maxLength, previous.maxLength)
	s.kinds |= previous.kinds
	s.magnitudes |= previous.magnitudes
}

// planBlock returns the smallest format for the entries. It keeps the base and shift of
// source, which may be nil, if they are as good, so that rows are copied unchanged.
func (s *rowStats) planBlock(packing Packing, source *block) blockPlan {
	p := blockPlan{n: s.n}
	s.planScores(&p, int(cmp.Or(packing.ScoreBits, defaultScoreBits)))
	if source != nil && source.n > 0 && source.scoreSize == p.scoreSize && int(source.scoreShift) <= s.commonLowBits() &&
		source.acceptsScore(s.minScore) && source.acceptsScore(s.maxScore) {
		p.base, p.scoreShift = source.base(), source.scoreShift
	}
	kind, memberSize := s.planMembers(packing)
	p.kind = kind
	if kind != kindText || s.minLength == s.maxLength {
		p.stride = p.scoreSize + uint8(memberSize)
		p.rowBytes = s.n * int(p.stride)
	} else {
		p.rowBytes = s.n*int(p.scoreSize) + s.textBytes
	}
	return p
}

// commonLowBits returns the number of low bits in which no two scores differ, at most 63.
func (s *rowStats) commonLowBits() int {
	return bits.TrailingZeros64(uint64(s.differences) | signBit)
}

func (s *rowStats) planScores(p *blockPlan, maxBits int) {
	shift := s.commonLowBits()
	span := uint64(s.maxScore-s.minScore) >> shift
	// A margin of a quarter bounds how often a widening span needs a new base.
	usedBits := bits.Len64(span + min(span/4, math.MaxUint64-span))
	p.scoreSize = max(uint8(usedBits+7)/8, s.minScoreSize)
	if p.scoreSize == wordSize || bits.Len64(span) > maxBits {
		p.scoreSize = wordSize
		return
	}
	// Half of the spare bits allow finer scores, and the rest a wider span on both sides.
	finerBits := min((8*int(p.scoreSize)-usedBits)/2, shift)
	shift -= finerBits
	margin := min((p.maxDelta()-span<<finerBits)/2, uint64(s.minScore)>>shift)
	p.scoreShift, p.base = uint8(shift), s.minScore-sortable(margin<<shift)
}

// planMembers returns the members' kind, and their size if they have only one.
func (s *rowStats) planMembers(packing Packing) (kind memberKind, size int) {
	switch {
	case !packing.allowsMember(s.minLength):
	case s.kinds == hasUUID:
		return kindUUID, packed.UUIDSize
	case s.kinds&(hasText|hasUUID) == 0:
		kind, usedBits := kindUint, bits.Len64(s.magnitudes|1)
		if s.kinds&hasNegative != 0 {
			kind, usedBits = kindInt, usedBits+1
		}
		// One wide integer among narrow ones may make text the smaller form.
		if size := (usedBits + 7) / 8; size*s.n <= s.textBytes+offsetSize*s.n {
			return kind, size
		}
	}
	return kindText, s.minLength
}
