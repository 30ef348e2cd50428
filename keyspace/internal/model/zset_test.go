package model_test

import (
	"cmp"
	"math"
	"slices"

	"github.com/minium/minium/keyspace"
	"github.com/minium/minium/object"
)

func toScored(name string, m member) object.Scored {
	return object.Scored{Member: name, Score: m.score}
}

func compareScored(a, b object.Scored) int {
	return cmp.Or(cmp.Compare(a.Score, b.Score), cmp.Compare(a.Member, b.Member))
}

func (e *entry) sortByScore() []object.Scored {
	entries := mapSlice(e.names(), func(name string) object.Scored { return toScored(name, e.members[name]) })
	slices.SortFunc(entries, compareScored)
	return entries
}

func (e *entry) getScore(name string) object.Optional[float64] {
	return newOptional(e.members[name].score, e.has(name))
}

// setScore reports whether when allowed the write.
func (e *entry) setScore(when condition, name string, score float64) bool {
	old := e.getScore(name)
	if !when.allows(old.OK) || old.OK && !when.allowsOrder(cmp.Compare(score, old.Value)) {
		return false
	}
	e.members[name] = member{score: score, deadline: e.members[name].deadline}
	return true
}

func (e *entry) removeScored(entries []object.Scored) []object.Scored {
	e.remove(mapSlice(entries, func(entry object.Scored) string { return entry.Member })...)
	return entries
}

func (e *entry) popScored(end object.End, count int) []object.Scored {
	return e.removeScored(takeFirst(orderFrom(end, e.sortByScore()), count))
}

func newZSetEntry(entries []object.Scored) *entry {
	e := newEntry(object.TypeZSet)
	for _, entry := range entries {
		e.members[entry.Member] = member{score: entry.Score}
	}
	return e
}

// drawScore expects ErrNaN if it returns NaN. The scores of the key "zset" are mostly equal, as
// lexicographic ranges require.
func (ms *modelState) drawScore() float64 {
	if ms.key == "zset" && !ms.chanceOneIn(10) {
		return 0
	}
	if ms.chanceOneIn(60) {
		ms.expectErrorIf(true, object.ErrNaN)
		return recordArgument(ms, math.NaN())
	}
	if ms.integerScores && !ms.chanceOneIn(20) { // at the edges of the widths of packed differences
		return drawOneOf[float64](ms, 0, 1, 2, 7, 8, -3, 255, 256, 511, 512, 1<<48-1, 1<<48, 1<<53, -1<<53)
	}
	return drawOneOf(ms, 0, math.Copysign(0, -1), 1, 1, 2, -3, 0.1, 2.5, 1e-70, 1<<53+2, 1e300, math.Inf(1), math.Inf(-1))
}

// drawRange returns a range and the members in it.
func (ms *modelState) drawRange(e *entry) (r object.Range, picked []object.Scored) {
	picked = e.sortByScore()
	reverse, openMin, openMax := drawOneOf(ms, false, true), drawOneOf(ms, false, true), drawOneOf(ms, false, true)
	keep := func(order func(object.Scored) (toMin, toMax int)) {
		picked = slices.DeleteFunc(picked, func(entry object.Scored) bool {
			toMin, toMax := order(entry)
			return toMin < 0 || toMin == 0 && openMin || toMax > 0 || toMax == 0 && openMax
		})
		if openMin {
			r = r.ExcludeMin()
		}
		if openMax {
			r = r.ExcludeMax()
		}
	}
	hasEqualScores := len(picked) == 0 || picked[0].Score == picked[len(picked)-1].Score
	switch kind := drawOneOf(ms, "all", "rank", "rank", "score", "score", "member", "from member", "beyond"); {
	case kind == "rank":
		start, stop, end := ms.drawIndex(), ms.drawIndex(), object.End(reverse)
		r, picked = object.ByRank(start, stop), orderFrom(end, sliceRange(orderFrom(end, picked), start, stop))
	case kind == "score":
		low, high := ms.drawScore(), ms.drawScore()
		r = object.ByScore(low, high)
		keep(func(s object.Scored) (int, int) { return cmp.Compare(s.Score, low), cmp.Compare(s.Score, high) })
	case kind == "member" && hasEqualScores:
		low, high := ms.drawName(e), ms.drawName(e)
		r = object.ByMember(low, high)
		keep(func(s object.Scored) (int, int) { return cmp.Compare(s.Member, low), cmp.Compare(s.Member, high) })
	case kind == "from member" && hasEqualScores:
		low := ms.drawName(e)
		r = object.FromMember(low)
		keep(func(s object.Scored) (int, int) { return cmp.Compare(s.Member, low), -1 })
	case kind == "beyond":
		last := object.Scored{Member: ms.drawName(e), Score: ms.drawScore()}
		r, picked = object.Beyond(last), slices.DeleteFunc(picked, func(s object.Scored) bool {
			return s == last || compareScored(s, last) < 0 != reverse
		})
	}
	if reverse {
		r, picked = r.Reverse(), reversed(picked)
	}
	if ms.chanceOneIn(3) {
		offset, count := drawOneOf(ms, 0, 0, 1, 3, math.MaxInt), ms.drawCount()
		r, picked = r.Limit(offset, count), takeFirst(sliceRange(picked, offset, -1), count)
	}
	return r, picked
}

// getScoredSources returns the models of keys, each a sorted set or a set.
func (ms *modelState) getScoredSources(keys ...string) []*entry {
	return mapSlice(keys, func(key string) *entry {
		if ms.peekEntry(key, object.TypeSet).exists() {
			ms.expectErrorIf(ms.peekEntry(key, object.TypeSet).hasDeadlines(), keyspace.ErrSetDeadlines)
			return ms.getEntry(key, object.TypeSet)
		}
		return ms.getEntry(key, object.TypeZSet)
	})
}

func (ms *modelState) drawScoredSourceKeys() []string {
	return drawSlice(ms, func() string { return ms.drawKey(drawOneOf(ms, object.TypeZSet, object.TypeZSet, object.TypeSet)) })
}

// drawCombination draws weights and an aggregate, and returns them with the expected result.
func (ms *modelState) drawCombination(includes setOperation, sources []*entry) (combine object.Combine, expected []object.Scored) {
	combine.Aggregate = drawOneOf(ms, object.AggregateSum, object.AggregateMin, object.AggregateMax, object.AggregateCount)
	weights := slices.Repeat([]float64{1}, len(sources))
	if ms.chanceOneIn(2) {
		weights = mapSlice(weights, func(float64) float64 { return drawOneOf(ms, 1, 2, 0, -0.5) })
		combine.Weights = weights
	}
	if ms.chanceOneIn(30) {
		combine.Weights = append(slices.Clone(weights), 1)
		ms.expectErrorIf(true, object.ErrArgument)
	}
	// Rounding depends on the order of a sum, and Redis adds the smallest source first.
	order := make([]int, len(sources))
	for i := range order {
		order[i] = i
	}
	slices.SortStableFunc(order, func(i, j int) int { return len(sources[i].members) - len(sources[j].members) })

	for name := range includes.apply(sources).members {
		var terms []float64
		for _, i := range order {
			if m, ok := sources[i].members[name]; ok && combine.Aggregate == object.AggregateCount {
				terms = append(terms, weights[i])
			} else if ok {
				terms = append(terms, float64(weights[i]*m.score))
			}
		}
		expected = append(expected, object.Scored{Member: name, Score: aggregateScores(combine.Aggregate, terms, includes([]bool{true, false}))})
	}
	slices.SortFunc(expected, compareScored)
	return combine, expected
}

// aggregateScores handles a NaN term (zero times infinity) as Redis does. A union treats it as zero.
// An intersection does so only for the first term: a later one resets a sum to zero, and is skipped by
// a minimum or a maximum.
func aggregateScores(kind object.Aggregate, terms []float64, isUnion bool) (total float64) {
	for i, term := range terms {
		if math.IsNaN(term) && (isUnion || i == 0) {
			term = 0
		}
		switch {
		case i == 0, kind == object.AggregateMin && term < total, kind == object.AggregateMax && term > total:
			total = term
		case kind == object.AggregateSum || kind == object.AggregateCount:
			if total += term; math.IsNaN(total) {
				total = 0
			}
		}
	}
	return total
}

func computeDiff(sources []*entry) []object.Scored {
	if len(sources) == 0 {
		return nil
	}
	remaining := setOperation(inDifference).apply(sources)
	return slices.DeleteFunc(sources[0].sortByScore(), func(entry object.Scored) bool { return !remaining.has(entry.Member) })
}

type zsetCall = func(*modelState, keyspace.ZSet, *entry)

func combineZSets(includes setOperation, call func(keyspace.ZSet, object.Combine, ...string) ([]object.Scored, error)) zsetCall {
	return func(ms *modelState, z keyspace.ZSet, _ *entry) {
		ms.allowAnyType()
		others := ms.drawScoredSourceKeys()
		combine, expected := ms.drawCombination(includes, append(ms.getScoredSources(ms.key), ms.getScoredSources(others...)...))
		if entries, err := call(z, combine, others...); ms.checkRead(err) {
			requireEqualSlices(ms, expected, entries)
		}
	}
}

func storeZSets(includes setOperation, chooseDeadline func([]int64) int64, call func(keyspace.ZSet, object.Combine, ...string) (int, error)) zsetCall {
	return func(ms *modelState, z keyspace.ZSet, _ *entry) {
		ms.allowAnyType()
		sources := ms.drawScoredSourceKeys()
		combine, expected := ms.drawCombination(includes, ms.getScoredSources(sources...))
		n, err := call(z, combine, sources...)
		ms.checkStoredZSet(newZSetEntry(expected).inheritDeadlines(chooseDeadline, ms.getScoredSources(sources...)...), n, err)
	}
}

func (ms *modelState) checkStoredZSet(expected *entry, n int, err error) {
	if ms.checkWrite(err) {
		requireEqual(ms, len(expected.members), n)
		ms.storeEntry(ms.key, expected)
	}
}

func checkZSetPop(ms *modelState, e *entry, end object.End, pop func() (object.Scored, bool, error)) {
	if entry, ok, err := pop(); ms.checkWrite(err) {
		requireEqual(ms, firstItem(e.popScored(end, 1)), newOptional(entry, ok))
	}
}

func checkZSetIncr(ms *modelState, e *entry, when condition, incr func(name string, delta float64) (float64, bool, error)) {
	name, delta := ms.drawName(e), ms.drawScore()
	sum := e.members[name].score + delta
	ms.expectErrorIf(math.IsNaN(sum) && when.allows(true), object.ErrNaN)
	if score, ok, err := incr(name, delta); ms.checkWrite(err) {
		requireEqual(ms, e.setScore(when, name, sum), ok)
		requireEqual(ms, true, !ok || score == sum)
	}
}

func (ms *modelState) drawScoredEntries(e *entry) []object.Scored {
	names := ms.drawNames(e)
	scores := mapSlice(takeFirst(names, 5), func(string) float64 { return ms.drawScore() })
	entries := make([]object.Scored, len(names))
	for i, name := range names {
		entries[i] = object.Scored{Member: name, Score: scores[i%len(scores)]}
	}
	return entries
}

func addToZSet(ms *modelState, z keyspace.ZSet, e *entry) {
	when, entries := ms.drawCondition(), ms.drawScoredEntries(e)
	if added, updated, err := z.AddEach(when.When, entries...); ms.checkWrite(err) {
		before, changed := len(e.members), 0
		for _, entry := range entries {
			if old := e.getScore(entry.Member); e.setScore(when, entry.Member, entry.Score) && old.OK && old.Value != entry.Score {
				changed++
			}
		}
		requireEqualSlices(ms, []int{len(e.members) - before, changed}, []int{added, updated})
	}
}

var zsetCalls = withCollectionCalls(toScored, map[string]zsetCall{
	// Many calls empty a sorted set, so AddEach has four times their weight.
	"AddEach": addToZSet, "AddEach again": addToZSet, "AddEach yet again": addToZSet, "AddEach once more": addToZSet,

	"Add": func(ms *modelState, z keyspace.ZSet, e *entry) {
		name, score := ms.drawName(e), ms.drawScore()
		if added, err := z.Add(name, score); ms.checkWrite(err) {
			requireEqual(ms, !e.has(name), added)
			e.setScore(condition{}, name, score)
		}
	},
	"IncrBy": func(ms *modelState, z keyspace.ZSet, e *entry) {
		checkZSetIncr(ms, e, condition{}, func(name string, delta float64) (float64, bool, error) {
			score, err := z.IncrBy(name, delta)
			return score, true, err
		})
	},
	"IncrIf": func(ms *modelState, z keyspace.ZSet, e *entry) {
		when := ms.drawCondition()
		checkZSetIncr(ms, e, when, func(name string, delta float64) (float64, bool, error) { return z.IncrIf(when.When, name, delta) })
	},
	"Score": func(ms *modelState, z keyspace.ZSet, e *entry) {
		name := ms.drawName(e)
		if score, ok, err := z.Score(name); ms.checkRead(err) {
			requireEqual(ms, e.getScore(name), newOptional(score, ok))
			requireEqual(ms, score < 0, math.Signbit(score))
		}
	},
	"ScoreEach": func(ms *modelState, z keyspace.ZSet, e *entry) {
		names := ms.drawNames(e)
		if scores, err := z.ScoreEach(names...); ms.checkRead(err) {
			requireEqualSlices(ms, mapSlice(names, e.getScore), scores)
		}
	},
	"Rank and Standing": func(ms *modelState, z keyspace.ZSet, e *entry) {
		name := ms.drawName(e)
		var expected object.Standing
		if i := slices.Index(e.sortByScore(), toScored(name, e.members[name])); i >= 0 {
			expected = object.Standing{Rank: i, ReverseRank: len(e.members) - 1 - i, Score: e.members[name].score}
		}
		if rank, ok, err := z.Rank(name); ms.checkRead(err) {
			requireEqual(ms, newOptional(expected.Rank, e.has(name)), newOptional(rank, ok))
		}
		if standing, ok, err := z.Standing(name); ms.checkRead(err) {
			requireEqual(ms, newOptional(expected, e.has(name)), newOptional(standing, ok))
		}
	},
	"Count": func(ms *modelState, z keyspace.ZSet, e *entry) {
		r, expected := ms.drawRange(e)
		if n, err := z.Count(r); ms.checkRead(err) {
			requireEqual(ms, len(expected), n)
		}
	},
	"Range": func(ms *modelState, z keyspace.ZSet, e *entry) {
		r, expected := ms.drawRange(e)
		if entries, err := z.Range(r); ms.checkRead(err) {
			requireEqualSlices(ms, expected, entries)
		}
	},
	"RemoveRange": func(ms *modelState, z keyspace.ZSet, e *entry) {
		r, expected := ms.drawRange(e)
		if removed, err := z.RemoveRange(r); ms.checkWrite(err) {
			requireEqual(ms, len(e.removeScored(expected)), removed)
		}
	},
	"PopMin": func(ms *modelState, z keyspace.ZSet, e *entry) { checkZSetPop(ms, e, object.Front, z.PopMin) },
	"PopMax": func(ms *modelState, z keyspace.ZSet, e *entry) { checkZSetPop(ms, e, object.Back, z.PopMax) },
	"WaitPop": func(ms *modelState, z keyspace.ZSet, e *entry) {
		end := ms.drawEnd()
		if entry, err := z.WaitPop(ms.newBlockingContext(e.exists()), end); ms.checkWrite(err) {
			requireEqual(ms, e.popScored(end, 1)[0], entry)
		}
	},
	"MoveRange": moveRange, "MoveN": moveFromEnd, "MoveMembers": moveMembers,
	"PopN": func(ms *modelState, z keyspace.ZSet, e *entry) {
		end, count := ms.drawEnd(), ms.drawCount()
		if entries, err := z.PopN(end, count); ms.checkWrite(err) {
			requireEqualSlices(ms, e.popScored(end, count), entries)
		}
	},
	"PopZSets": func(ms *modelState, _ keyspace.ZSet, _ *entry) {
		checkMultiKeyPop(ms, object.TypeZSet, (*entry).popScored, multiKeyPopFuncs[object.Scored]{ms.PopZSets, ms.WaitPopZSets})
	},
	"All and Backward": func(ms *modelState, z keyspace.ZSet, e *entry) {
		forward, err := collectSeq(z.All())
		if backward, backwardErr := collectSeq(z.Backward()); ms.checkRead(err) && ms.checkRead(backwardErr) {
			requireEqualSlices(ms, e.sortByScore(), forward)
			requireEqualSlices(ms, forward, reversed(backward))
		}
	},
	"Union":          combineZSets(inUnion, keyspace.ZSet.Union),
	"Intersect":      combineZSets(inIntersection, keyspace.ZSet.Intersect),
	"StoreUnion":     storeZSets(inUnion, slices.Max, keyspace.ZSet.StoreUnion),
	"StoreIntersect": storeZSets(inIntersection, slices.Min, keyspace.ZSet.StoreIntersect),
	"IntersectLen": func(ms *modelState, z keyspace.ZSet, _ *entry) {
		ms.allowAnyType()
		countCombined(ms, inIntersection, ms.getScoredSources, object.TypeZSet, z.IntersectLen)
	},
	"Diff": func(ms *modelState, z keyspace.ZSet, _ *entry) {
		ms.allowAnyType()
		others := ms.drawScoredSourceKeys()
		expected := computeDiff(append(ms.getScoredSources(ms.key), ms.getScoredSources(others...)...))
		if entries, err := z.Diff(others...); ms.checkRead(err) {
			requireEqualSlices(ms, expected, entries)
		}
	},
	"StoreDiff": func(ms *modelState, z keyspace.ZSet, _ *entry) {
		ms.allowAnyType()
		sources := ms.drawScoredSourceKeys()
		expected := computeDiff(ms.getScoredSources(sources...))
		n, err := z.StoreDiff(sources...)
		ms.checkStoredZSet(newZSetEntry(expected).inheritDeadlines(slices.Min, ms.getScoredSources(sources...)...), n, err)
	},
	"StoreRange": func(ms *modelState, z keyspace.ZSet, _ *entry) {
		ms.allowAnyType()
		source := ms.drawKey(object.TypeZSet)
		r, expected := ms.drawRange(ms.getEntry(source, object.TypeZSet))
		n, err := z.StoreRange(source, r)
		ms.checkStoredZSet(newZSetEntry(expected).inheritDeadlines(slices.Min, ms.peekEntry(source, object.TypeZSet)), n, err)
	},
})
