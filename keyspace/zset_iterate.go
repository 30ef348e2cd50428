package keyspace

import (
	"iter"

	"github.com/minium/minium/internal/rankscan"
	"github.com/minium/minium/object"
)

// All yields the members, lowest score first, or an error. Each member that exists for the
// whole loop is yielded exactly once; one whose score changes meanwhile may be out of order.
// O(n) time and memory; [ZSet.Scan] needs O(1) memory and has no order.
func (z ZSet) All() iter.Seq2[object.Scored, error] { return z.iterate(object.Range{}) }

// Backward is [ZSet.All] from the highest score.
func (z ZSet) Backward() iter.Seq2[object.Scored, error] { return z.iterate(object.Range{}.Reverse()) }

func (z ZSet) iterate(order object.Range) iter.Seq2[object.Scored, error] {
	readPrefix := func(count int) ([]object.Scored, error) { return z.Range(order.Limit(0, count)) }
	return func(yield func(object.Scored, error) bool) {
		for batch, err := range rankscan.Batches(readPrefix, func(entry object.Scored) string { return entry.Member }) {
			for start := 0; err == nil && start < len(batch); start += iterationPageSize {
				page := batch[start:min(start+iterationPageSize, len(batch))]
				if start > 0 { // the loop's body has run since the batch was read
					page, err = z.refreshScores(page)
				}
				for _, entry := range page {
					if !yield(entry, nil) {
						return
					}
				}
			}
			if err != nil {
				yield(object.Scored{}, err)
				return
			}
		}
	}
}

// refreshScores returns the entries that still exist, with their current scores.
func (z ZSet) refreshScores(entries []object.Scored) ([]object.Scored, error) {
	members := make([]string, len(entries))
	for i, entry := range entries {
		members[i] = entry.Member
	}
	scores, err := z.ScoreEach(members...)
	current := make([]object.Scored, 0, len(scores))
	for i, score := range scores {
		if score.OK {
			current = append(current, object.Scored{Member: members[i], Score: score.Value})
		}
	}
	return current, err
}
