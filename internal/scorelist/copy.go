package scorelist

import (
	"github.com/minium/minium/internal/packed"
	"github.com/minium/minium/internal/unsafeconv"
)

// An Entry is any struct of just a member and a score.
type Entry interface {
	~struct {
		Member string
		Score  float64
	}
}

// maxRunRows is the most rows that always fit one shared allocation.
const maxRunRows = unsafeconv.MaxSharedBytes / (wordSize + maxInline)

// Copy returns the entries with ranks from from up to, but not including, to.
// Their members are safe to keep, and may share allocations of up to 4 KiB.
// It is faster than a loop, because it copies the rows of a leaf all at once.
func Copy[E Entry](l *List, from, to int) []E {
	from, to = max(from, 0), min(to, l.length)
	if from >= to {
		return []E{}
	}
	p := l.locate(from)
	l.prefetchRun(p, to-from) // the leaves load while the result is allocated
	dst := make([]E, to-from)
	var copier unsafeconv.Copier
	var batch [nodeWidth]decodedRow
	for rest := dst; ; {
		b := l.open(new(block), p.Leaf)
		n := min(len(rest), b.len()-p.index)
		if b.offset(p.index+n)-b.offset(p.index) > unsafeconv.MaxSharedBytes {
			n = maxRunRows
		}
		rows := batch[:n]
		b.decodeRows(rows, p.index)
		copier.SetSizeHint(min(len(rest), 1<<12) * l.estimateCopySize(b))
		fillEntries(rest[:n], rows, b.copyMembers(rows, &copier))
		if b.long != nil {
			for i, member := range b.long.members[p.index:][:n] {
				if member != "" { // it needs no copy: no edit ever writes to it
					rest[i] = E{member, rows[i].score}
				}
			}
		}
		rest = rest[n:]
		if len(rest) == 0 {
			return dst
		}
		p.index += n
		if p.index == b.len() {
			p.Leaf, _ = l.neighbour(0, uint32(p.Leaf), up)
			p.index = 0
			if len(rest) > 2*nodeWidth {
				l.prefetchBeyond(p.Leaf, up)
			}
		}
	}
}

func fillEntries[E Entry](dst []E, rows []decodedRow, text string) {
	first := rows[0].start
	for i, row := range rows[:len(dst)] {
		dst[i] = E{text[row.start-first : row.end-first], row.score}
	}
}

// estimateCopySize returns the bytes that [block.copyMembers] takes for a row of a leaf like b.
func (l *List) estimateCopySize(b *block) int {
	size := min(l.memberBytes/l.length+1, maxInline)
	if b.kind == kindText {
		size += int(b.scoreSize)
	}
	return size
}

// copyMembers returns a string that contains the members of rows, which is not empty, and
// leaves each row's span at its member, counted from the start of the first.
func (b *block) copyMembers(rows []decodedRow, copier *unsafeconv.Copier) string {
	if b.kind == kindText {
		// The deltas are copied too: one long copy is faster than many short ones.
		return copier.String(b.data[rows[0].start:rows[len(rows)-1].end])
	}
	// From the last member down, each is decoded directly before the one that follows it.
	var scratch [nodeWidth * packed.UUIDTextLen]byte
	start := len(scratch)
	for i := len(rows) - 1; i >= 0; i-- {
		row, end := &rows[i], start
		start -= len(b.decodeMember((*packed.Buffer)(scratch[end-packed.UUIDTextLen:end]), b.data, int(row.end)))
		row.start, row.end = uint16(start), uint16(end)
	}
	return copier.String(scratch[start:])
}
