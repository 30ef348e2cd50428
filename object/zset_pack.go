package object

import (
	"encoding/binary"
	"iter"
	"math"
	"math/bits"

	"github.com/minium/minium/internal/number"
	"github.com/minium/minium/internal/unsafeconv"
	"github.com/minium/minium/listpack"
)

// A ZSet's pack holds member, score, ... in order. A whole score is an integer
// element. Any other is the bytes of its float64, most significant first and
// without trailing zeros, so that reading it parses nothing. If the member has a
// deadline, the score is all eight bytes, and the deadline follows in seven more. The
// first of those is zero, so the pack never encodes the element as an integer.

func decodeScore(elem listpack.Elem) float64 {
	if n, ok := elem.Int(); ok {
		return float64(n)
	}
	var buf [scoreBufferSize]byte
	packed := elem.View(&buf)
	if len(packed) >= 8 {
		return math.Float64frombits(binary.BigEndian.Uint64(packed))
	}
	var word uint64
	for i, b := range packed {
		word |= uint64(b) << (56 - 8*uint(i))
	}
	return math.Float64frombits(word)
}

const scoreBufferSize = listpack.MaxIntLen

func packScore(buf *[scoreBufferSize]byte, score float64) string {
	if score == math.Trunc(score) && math.Abs(score) <= 1<<53 {
		return unsafeconv.String(number.FormatInt(buf, int64(score)))
	}
	word := math.Float64bits(score)
	packed := binary.BigEndian.AppendUint64(buf[:0], word)[:8-bits.TrailingZeros64(word)/8]
	if '-' <= packed[0] && packed[0] <= '9' {
		packed = append(packed, 0) // or the pack might encode it as an integer
	}
	return unsafeconv.String(packed)
}

const timedScoreSize = 15

// packTimedScore is [packScore] for a member that may have a deadline.
func packTimedScore(buf *[scoreBufferSize]byte, score float64, deadline Instant) string {
	if deadline == NoDeadline {
		return packScore(buf, score)
	}
	binary.BigEndian.PutUint64(buf[timedScoreSize-8:], uint64(deadline))
	binary.BigEndian.PutUint64(buf[:], math.Float64bits(normalizeScore(score)))
	return unsafeconv.String(buf[:timedScoreSize])
}

// decodeScoreDeadline returns the deadline in a score's element, or [NoDeadline].
func decodeScoreDeadline(score listpack.Elem) Instant {
	if _, isInt := score.Int(); isInt || score.Len() != timedScoreSize {
		return NoDeadline
	}
	return Instant(binary.BigEndian.Uint64(score.View(nil)[timedScoreSize-8:])) & MaxFieldDeadline
}

// readPackedAt returns the member and score at pos, and the position of the next.
func (z *ZSet) readPackedAt(pos listpack.Pos) (member listpack.Elem, score float64, next listpack.Pos) {
	member, pos = z.pack.Read(pos)
	elem, next := z.pack.Read(pos)
	return member, decodeScore(elem), next
}

// searchStride is how many members a search skips at a time without decoding them.
const searchStride = 8

// countPacked returns the number of members for which before holds, all of
// which come first, and the position after them.
func (z *ZSet) countPacked(before func(member listpack.Elem, score float64) bool) (count int, pos listpack.Pos) {
	pos = z.pack.First()
	n := z.Len()
	for count+searchStride <= n {
		member, score, next := z.readPackedAt(packOps.SkipPairs(&z.pack, pos, searchStride-1))
		if !before(member, score) {
			break
		}
		count, pos = count+searchStride, next
	}
	for ; count < n; count++ {
		member, score, next := z.readPackedAt(pos)
		if !before(member, score) {
			break
		}
		pos = next
	}
	return count, pos
}

// findPackedRank returns the rank of the member at target.
func (z *ZSet) findPackedRank(target listpack.Pos) (rank int) {
	pos := z.pack.First()
	for ; pos.Less(target); rank += searchStride {
		next := packOps.SkipPairs(&z.pack, pos, searchStride)
		if target.Less(next) {
			break
		}
		pos = next
	}
	for ; pos.Less(target); rank++ {
		pos = packOps.SkipPairs(&z.pack, pos, 1)
	}
	return rank
}

func precedes(member listpack.Elem, score float64, bound Scored, orEqual bool) bool {
	if score != bound.Score {
		return score < bound.Score
	}
	order := member.Compare(bound.Member)
	return order < 0 || order == 0 && orEqual
}

// precedesPack reports whether the pack has members, all of which come after entry.
func (z *ZSet) precedesPack(entry Scored) bool {
	if z.pack.Len() == 0 {
		return false
	}
	member, score, _ := z.readPackedAt(z.pack.First())
	return !precedes(member, score, entry, true)
}

func (z *ZSet) insertPacked(entry Scored, deadline Instant) {
	pos := z.pack.End()
	if z.pack.Len() > 0 {
		// Scores often rise, and then the new member goes last.
		if member, score, _ := z.readPackedAt(z.pack.Prev(z.pack.Prev(pos))); !precedes(member, score, entry, false) {
			_, pos = z.countPacked(func(member listpack.Elem, score float64) bool { return precedes(member, score, entry, false) })
		}
	}
	var buf [scoreBufferSize]byte
	z.pack.Insert(pos, entry.Member, packTimedScore(&buf, entry.Score, deadline))
}

// movePacked gives the member at pos a new score, and keeps its deadline.
func (z *ZSet) movePacked(pos listpack.Pos, entry Scored) {
	scorePos, deadline := z.pack.Next(pos), NoDeadline
	if z.isTimed() {
		deadline = decodeScoreDeadline(z.pack.At(scorePos))
	}
	stays := true
	if pos != z.pack.First() {
		member, score, _ := z.readPackedAt(z.pack.Prev(z.pack.Prev(pos)))
		stays = precedes(member, score, entry, false)
	}
	if next := z.pack.Next(scorePos); stays && next != z.pack.End() {
		member, score, _ := z.readPackedAt(next)
		stays = !precedes(member, score, entry, false)
	}
	if stays {
		var buf [scoreBufferSize]byte
		z.pack.Replace(scorePos, packTimedScore(&buf, entry.Score, deadline))
		return
	}
	z.pack.RemoveAt(pos, 2)
	z.insertPacked(entry, deadline)
}

// packAll fills an empty pack with n unique members that come in order, and
// reports false, leaving it empty, if they exceed its thresholds.
func (z *ZSet) packAll(n int, members iter.Seq2[[]byte, float64]) (ok bool) {
	longest := z.factory.limits().ZSetValue
	members(func(text []byte, score float64) bool {
		member := unsafeconv.String(text)
		ok = fitsInPack(&z.pack, longest, member, "")
		if !ok {
			return false
		}
		var buf [scoreBufferSize]byte
		packed := packScore(&buf, score)
		if z.pack.Len() == 0 { // the rest are likely to be alike
			const maxCapacity = 16 << 10
			size := listpack.EncodedSize(member) + listpack.EncodedSize(packed)
			z.pack.Reserve(min(n, maxCapacity/size) * size)
		}
		return z.pack.Append(member, packed)
	})
	if !ok {
		z.pack = listpack.Pack{}
	}
	z.pack.Clip()
	return ok
}

// walkPacked yields views of count members starting at rank, in either direction.
func (z *ZSet) walkPacked(rank, count int, reverse bool, yield func([]byte, float64) bool) {
	var buf [listpack.MaxIntLen]byte
	for pos := z.pack.Seek(2 * rank); count > 0; count-- {
		member, score, next := z.readPackedAt(pos)
		if !yield(member.View(&buf), score) {
			return
		}
		if reverse {
			next = z.pack.Prev(z.pack.Prev(pos))
		}
		pos = next
	}
}
