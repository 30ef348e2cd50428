package object

import (
	"errors"
	"fmt"
	"math"

	"github.com/minium/minium/internal/alloc"
	"github.com/minium/minium/internal/inline"
	"github.com/minium/minium/internal/unsafeconv"
	"github.com/minium/minium/listpack"
	"github.com/minium/minium/sortedset"
)

// A ZSet is a sorted set: unique members in order of their scores, and of
// their bytes where scores are equal. A score is never NaN, and -0 is 0. A member
// may have a deadline; see [ZSet.Purge].
type ZSet struct {
	pack    listpack.Pack
	large   *zsetTable // nil or timedZSetMarker while the sorted set is compact
	factory *Factory
}

// A zsetTable is the large encoding of a ZSet.
type zsetTable struct {
	sortedset.Set
	deadlines deadlineIndex
}

// timedZSetMarker marks a pack whose members may have deadlines, and is never written to. A
// flag of its own would put every ZSet in the next size class.
var timedZSetMarker = new(zsetTable)

var (
	zsetBytes      = alloc.Of[ZSet]()
	zsetTableBytes = alloc.Of[zsetTable]() - alloc.Of[sortedset.Set]() // the Set counts itself
)

func (z *ZSet) isCompact() bool { return z.large == nil || z.isTimed() }
func (z *ZSet) isTimed() bool   { return z.large == timedZSetMarker }

// Type returns [TypeZSet].
func (*ZSet) Type() Type { return TypeZSet }

// Encoding returns listpack, listpackex once members were given deadlines, or skiplist.
func (z *ZSet) Encoding() Encoding {
	switch {
	case !z.isCompact():
		return EncodingSkiplist
	case z.isTimed():
		return EncodingListpackEx
	}
	return EncodingListpack
}

// Len returns the number of members. ZCARD, O(1).
func (z *ZSet) Len() int {
	if !z.isCompact() {
		return z.large.Len()
	}
	return z.pack.Len() / 2
}

// HeapBytes returns the heap that the sorted set holds. O(1).
func (z *ZSet) HeapBytes() int {
	bytes := zsetBytes + z.factory.heapBytes()
	if !z.isCompact() {
		return bytes + zsetTableBytes + z.large.HeapBytes() + z.large.deadlines.getHeapBytes()
	}
	return bytes + z.pack.HeapBytes()
}

// Memory reports what the sorted set costs. MEMORY USAGE, O(1).
func (z *ZSet) Memory() Usage {
	if !z.isCompact() {
		usage := newUsage(z, z.large.Payload())
		usage.Layout = z.largeLayout()
		return usage
	}
	payload := 0
	for member := range z.forEach {
		payload += len(member) + 8
	}
	return newUsage(z, payload)
}

// largeLayout returns the layout that holds the most members, if that is over half of them.
func (z *ZSet) largeLayout() Layout {
	switch scores, members := z.large.CountPacked(); {
	case max(scores, members) <= z.large.Len()/2:
		return LayoutPlain
	case members > scores:
		return LayoutPacked
	}
	return LayoutPackedScores
}

// Validate checks the sorted set's invariants. O(n log n).
func (z *ZSet) Validate() error {
	if !z.isCompact() {
		return errors.Join(z.large.Validate(), z.large.deadlines.validate(z.Has))
	}
	previous := Scored{Score: math.Inf(-1)}
	for rank, pos := 0, z.pack.First(); rank < z.Len(); rank++ {
		member, score, next := z.readPackedAt(pos)
		if precedes(member, score, previous, false) {
			return fmt.Errorf("object: a sorted set's member %d is out of order", rank)
		}
		previous, pos = Scored{member.String(), score}, next
	}
	if z.pack.Len()%2 != 0 {
		return errors.New("object: a sorted set's last member has no score")
	}
	if !z.isTimed() && z.earliestDeadline() != NoDeadline {
		return errors.New("object: a sorted set's listpack has a deadline, and is not marked as timed")
	}
	return errors.Join(z.pack.Validate(), validateNames(z))
}

func (z *ZSet) clone() Value {
	if !z.isCompact() {
		return &ZSet{large: &zsetTable{*z.large.Clone(), z.large.deadlines.clone()}, factory: z.factory}
	}
	return &ZSet{pack: z.pack.Clone(), large: z.large, factory: z.factory}
}

func (z *ZSet) viewInline() (inline.Format, []byte, bool) {
	switch {
	case !z.isCompact():
		return 0, nil, false
	case z.isTimed():
		return inline.FormatTimedZSet, z.pack.Bytes(), true
	}
	return inline.FormatZSet, z.pack.Bytes(), true
}

// Score returns a member's score. ZSCORE, O(1).
func (z *ZSet) Score(member string) (score float64, ok bool) {
	if !z.isCompact() {
		return z.large.Score(member)
	}
	pos, ok := z.pack.Find(z.pack.First(), member, 1)
	if ok {
		score = decodeScore(z.pack.At(z.pack.Next(pos)))
	}
	return score, ok
}

// Standing returns a member's rank, from both ends, and its score. ZRANK and ZREVRANK, O(log n).
func (z *ZSet) Standing(member string) (standing Standing, ok bool) {
	if !z.isCompact() {
		standing.Rank, standing.Score, ok = z.large.Rank(member)
	} else if found, isMember := z.pack.Find(z.pack.First(), member, 1); isMember {
		standing.Rank = z.findPackedRank(found)
		standing.Score, ok = decodeScore(z.pack.At(z.pack.Next(found))), true
	}
	if ok {
		standing.ReverseRank = z.Len() - 1 - standing.Rank
	}
	return standing, ok
}

// swapScore sets a member's score, and returns the one that it had.
func (z *ZSet) swapScore(member string, score float64) (old float64, found bool) {
	if !z.isCompact() {
		z.applyPacking(z.large)
		return z.large.Swap(member, score)
	}
	z.updateScore(member, func(had float64, present bool) (float64, bool) {
		old, found = had, present
		return score, true
	})
	return old, found
}

// updateScore looks a member up once, and lets decide choose its score.
func (z *ZSet) updateScore(member string, decide func(old float64, found bool) (score float64, store bool)) {
	if !z.isCompact() {
		z.applyPacking(z.large)
		z.large.Update(member, decide)
		return
	}
	var old float64
	pos, found := z.pack.Find(z.pack.First(), member, 1)
	if found {
		old = decodeScore(z.pack.At(z.pack.Next(pos)))
	}
	switch score, store := decide(old, found); {
	case !store || found && score == old:
	case found:
		z.movePacked(pos, Scored{member, score})
	case z.fitsInPack(member):
		z.insertPacked(Scored{member, score}, NoDeadline)
	default:
		z.convertToSkiplist()
		z.large.Add(member, score)
	}
}

func (z *ZSet) fitsInPack(member string) bool {
	limits := z.factory.limits()
	return z.Len() < limits.ZSetEntries && fitsInPack(&z.pack, limits.ZSetValue, member, "")
}

func (z *ZSet) newLarge() *zsetTable {
	large := &zsetTable{Set: *sortedset.New(z.factory.newTableSeed())}
	z.applyPacking(large)
	return large
}

// applyPacking precedes each addition, because [Factory.SetThresholds] may have been called.
func (z *ZSet) applyPacking(large *zsetTable) {
	limits := z.factory.limits()
	large.SetPacking(sortedset.Packing{ScoreBits: limits.ScoreBits, MemberLength: limits.PackedLength})
}

func (z *ZSet) convertToSkiplist() {
	large := z.newLarge()
	large.AddAll(asStrings(z.forEach))
	for member, deadline := range z.forEachDeadline {
		large.deadlines.set(z.factory, unsafeconv.String(member), deadline)
	}
	z.pack, z.large = listpack.Pack{}, large
}

func (z *ZSet) remove(member string) bool {
	if !z.isCompact() {
		if z.hasTableDeadlines() {
			z.large.deadlines.remove(member)
		}
		return z.large.Remove(member)
	}
	pos, found := z.pack.Find(z.pack.First(), member, 1)
	if found {
		z.pack.RemoveAt(pos, 2)
	}
	return found
}

func (z *ZSet) removeRanks(from, to int) {
	if z.hasTableDeadlines() {
		z.walkRanks(from, to, false, func(member []byte, _ float64) bool {
			z.large.deadlines.remove(unsafeconv.String(member))
			return true
		})
	}
	if !z.isCompact() {
		z.large.RemoveRanks(from, to)
	} else if from < to {
		z.pack.RemoveAt(z.pack.Seek(2*from), 2*(to-from))
	}
}

// walkRanks yields views of the members with ranks in [from, to), in either direction.
func (z *ZSet) walkRanks(from, to int, reverse bool, yield func(member []byte, score float64) bool) {
	first, left := from, to-from
	if reverse {
		first = to - 1
	}
	switch {
	case left <= 0:
	case z.isCompact():
		z.walkPacked(first, left, reverse, yield)
	case reverse:
		z.large.ViewDescend(first)(limitYield(yield, left, first+1))
	default:
		z.large.ViewAscend(first)(limitYield(yield, left, z.Len()-first))
	}
}

// limitYield returns a yield function that stops after limit of the available members.
func limitYield(yield func([]byte, float64) bool, limit, available int) func([]byte, float64) bool {
	if limit >= available {
		return yield
	}
	return func(member []byte, score float64) bool {
		limit--
		return yield(member, score) && limit > 0
	}
}

func (z *ZSet) forEach(yield func(member []byte, score float64) bool) {
	z.walkRanks(0, z.Len(), false, yield)
}

func (*ZSet) copyElement(c *unsafeconv.Copier, member []byte, score float64) Scored {
	return Scored{c.String(member), score}
}

func (z *ZSet) textLen() int {
	if !z.isCompact() {
		return z.large.Payload() - 8*z.large.Len()
	}
	return z.pack.Size()
}

func (z *ZSet) copyAll() []Scored { return z.copyRanks(0, z.Len(), false) }

func (z *ZSet) copyAt(c *unsafeconv.Copier, rank int) Scored {
	member, score, _ := z.readPackedAt(z.pack.Seek(2 * rank))
	return Scored{copyElem(c, member), score}
}

func (z *ZSet) randomElement() ([]byte, float64) {
	member, score, _ := z.large.ViewAt(z.factory.intN(z.large.Len()))
	return member, score
}

func (z *ZSet) scanTable(cursor uint64, count int, visit func([]byte, float64)) uint64 {
	return z.large.ViewScan(cursor, count, visit)
}
