package template

import (
	"bytes"

	"github.com/minium/minium/internal/alloc"
)

// A pendingTemplate collects the names of similar hashes, for a schema whose fields are so often
// missing that no list of names repeats.
type pendingTemplate struct {
	names  []byte // listpack entries; each hash so far is a subsequence of them
	keyTag uint8
	// votes rises with each similar hash and falls with each other, so that the most
	// common schema keeps the pending template.
	votes        uint8
	coveredCount uint8 // of the hashes in a row that added no name
}

const maxVotes = 8

// addNames adds a hash's names, and returns how many hashes in a row d has covered.
func (d *pendingTemplate) addNames(names []byte, r *Request) (coveredCount int) {
	if d.keyTag == r.KeyTag && d.names != nil {
		return 0
	}
	d.keyTag = r.KeyTag
	var buffer [2 * MaxPack]byte
	merged, addedCount := mergeNames(buffer[:0], d.names, names)
	isSimilar := addedCount < countFields(r.Pack)*3/4
	switch {
	case addedCount == 0:
		d.coveredCount++
		return int(d.coveredCount)
	case isSimilar && len(merged) <= MaxPack && countEntries(merged) <= r.MaxFields:
		d.votes = min(d.votes+1, maxVotes)
	case d.votes > 0:
		d.votes--
		return 0
	default:
		merged = append(buffer[:0], names...)
	}
	d.coveredCount = 0
	if len(merged) > cap(d.names) {
		d.names = alloc.Bytes(len(merged))
	}
	d.names = append(d.names[:0], merged...)
	return 0
}

// mergeNames appends a list of which both base and names are subsequences, and returns how
// many names it has beyond base. A name occurs twice if the two disagree on its order.
func mergeNames(dst, base, names []byte) (merged []byte, addedCount int) {
	for len(names) > 0 {
		name, offset := names[:entrySize(names)], 0
		for offset < len(base) && !bytes.HasPrefix(base[offset:], name) {
			offset += entrySize(base[offset:])
		}
		if offset < len(base) {
			dst, base = append(dst, base[:offset]...), base[offset+len(name):]
		} else {
			addedCount++
		}
		dst, names = append(dst, name...), names[len(name):]
	}
	return append(dst, base...), addedCount
}

func countEntries(entries []byte) (count int) {
	for ; len(entries) > 0; count++ {
		entries = entries[entrySize(entries):]
	}
	return count
}
