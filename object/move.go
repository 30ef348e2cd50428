package object

import "slices"

// The semantics of the commands that move several elements. A keyspace edits one value at
// a time, so each is in steps.

// MoveOptions qualify a move of several elements from one list to another.
type MoveOptions struct {
	// Exactly moves nothing unless the source has the full count (EXACTLY).
	Exactly bool
	// KeepOrder leaves the elements in the order that they had in the source (BULK).
	// Otherwise each is pushed in the order in which it was popped (OBO).
	KeepOrder bool
}

// CountMoved returns how many of length elements a move of count takes.
func (internalOps) CountMoved(options MoveOptions, count, length int) (int, error) {
	if err := checkCount(count); err != nil || options.Exactly && length < count {
		return 0, err
	}
	return min(count, length), nil
}

// PushMoved pushes the result of [List.PopN], and leaves it in the order that l has it in.
func (internalOps) PushMoved(l *List, from, to End, popped []string, options MoveOptions) error {
	if options.KeepOrder && from == to {
		slices.Reverse(popped)
	}
	_, err := l.Push(to, popped...)
	if to == Front {
		slices.Reverse(popped)
	}
	return err
}

// SelectOutermost returns the range of count members at one end, outermost first.
func (internalOps) SelectOutermost(end End, count int) Range { return selectOutermost(end, count) }

func selectOutermost(end End, count int) Range {
	outermost := ByRank(0, -1).Limit(0, count)
	if end == Back {
		return outermost.Reverse()
	}
	return outermost
}

// SelectMovable returns, once each, the members that source has and whose presence in
// destination meets the condition.
func (internalOps) SelectMovable(source, destination *ZSet, when When, members []string) (entries []Scored) {
	isSelected := map[string]bool{}
	for i, score := range source.ScoreEach(members...) {
		if member := members[i]; score.OK && !isSelected[member] && (when == Always || when.allows(destination.Has(member))) {
			isSelected[member], entries = true, append(entries, Scored{member, score.Value})
		}
	}
	return entries
}
