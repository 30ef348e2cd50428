package scorelist

import (
	"math"
	"sort"
)

// CountBelow returns the number of entries whose score is less than score, or
// with orEqual no greater, in O(log n).
func (l *List) CountBelow(score float64, orEqual bool) int {
	if l.length == 0 || math.IsNaN(score) {
		return 0
	}
	switch { // the bounds of an open range
	case math.IsInf(score, 1) && orEqual:
		return l.length
	case math.IsInf(score, -1) && !orEqual:
		return 0
	}
	k := key{score: toSortable(score)}
	if orEqual {
		k.score++
	}
	return l.RankAt(l.seek(k, equalIsAfter))
}

// CountBefore returns the number of entries that come before the given one,
// which need not be present, in O(log n). With orEqual it counts too.
func (l *List) CountBefore(member string, score float64, orEqual bool) int {
	if l.length == 0 || math.IsNaN(score) {
		return 0
	}
	return l.RankAt(l.seek(key{toSortable(score), member}, tieFor(orEqual)))
}

// CountBeforeMember returns the number of entries whose member is less than
// member, or with orEqual no greater. It assumes that the members are in order,
// as they are when all scores are equal, and then costs O(log n). With differing
// scores it is a binary search over ranks, in O(log² n).
func (l *List) CountBeforeMember(member string, orEqual bool) int {
	if l.length == 0 {
		return 0
	}
	first, last := l.open(new(block), l.firstLeaf()), l.open(new(block), l.lastLeaf())
	if score := first.score(0); score == last.score(last.len()-1) {
		return l.RankAt(l.seek(key{score, member}, tieFor(orEqual)))
	}
	return sort.Search(l.length, func(rank int) bool {
		p := l.locate(rank)
		return l.open(new(block), p.Leaf).compareMember(p.index, member) >= int(tieFor(orEqual))
	})
}

func tieFor(orEqual bool) tie {
	if orEqual {
		return equalIsBefore
	}
	return equalIsAfter
}

// findEntry returns the position that an entry has or would have, and whether it is present.
func (l *List) findEntry(member string, score float64) (p Pos, found bool) {
	if l.length == 0 || math.IsNaN(score) {
		return Pos{}, false
	}
	k := key{toSortable(score), member}
	p = l.seek(k, equalIsAfter)
	leaf := l.open(new(block), p.Leaf)
	return p, p.index < leaf.len() && leaf.score(p.index) == k.score && leaf.compareMember(p.index, member) == 0
}

// seek returns the position of k in a list that is not empty. It may be just past
// the end of a leaf.
func (l *List) seek(k key, t tie) Pos {
	id := l.descend(k)
	return Pos{id, l.open(new(block), id).search(k, t)}
}

// descend returns the leaf for k, and starts to load it.
func (l *List) descend(k key) Leaf {
	var b block
	id := uint32(0)
	for h := len(l.levels) - 1; h > 0; h-- {
		lv := &l.levels[h]
		id = lv.childTables[id].children[lv.open(&b, id).search(k, equalIsBefore)-1]
	}
	l.prefetch(Leaf(id))
	return Leaf(id)
}

// locate returns the position of a rank that is in the list.
func (l *List) locate(rank int) Pos {
	id, size := uint32(0), l.length
	for h := len(l.levels) - 1; h > 0; h-- {
		lv := &l.levels[h]
		f, slot := &lv.childTables[id], 0
		if rank < size/2 {
			for ; rank >= int(f.counts[slot]); slot++ {
				rank -= int(f.counts[slot])
			}
		} else {
			slot = lv.nodes[id].len()
			for rank -= size; rank < 0; rank += int(f.counts[slot]) {
				slot--
			}
		}
		id, size = f.children[slot], int(f.counts[slot])
	}
	return Pos{Leaf(id), rank}
}

func (l *List) firstLeaf() Leaf { return l.firstUnder(len(l.levels)-1, 0) }
func (l *List) lastLeaf() Leaf  { return l.lastUnder(len(l.levels)-1, 0) }

func (l *List) firstUnder(h int, id uint32) Leaf {
	for ; h > 0; h-- {
		id = l.levels[h].childTables[id].children[0]
	}
	return Leaf(id)
}

func (l *List) lastUnder(h int, id uint32) Leaf {
	for ; h > 0; h-- {
		id = l.levels[h].childTables[id].children[l.levels[h].nodes[id].n-1]
	}
	return Leaf(id)
}

// A direction is the step from one rank to the next.
type direction int8

const (
	up   direction = 1
	down direction = -1
)

// neighbour returns the leaf beside node id of level h, if there is one.
func (l *List) neighbour(h int, id uint32, d direction) (Leaf, bool) {
	for ; h+1 < len(l.levels); h++ {
		n, above := &l.levels[h].nodes[id], &l.levels[h+1]
		id = n.parent
		if slot := int(n.slot) + int(d); slot >= 0 && slot < above.nodes[id].len() {
			if d == up {
				return l.firstUnder(h, above.childTables[id].children[slot]), true
			}
			return l.lastUnder(h, above.childTables[id].children[slot]), true
		}
	}
	return 0, false
}
