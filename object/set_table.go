package object

import (
	"errors"
	"fmt"
	"slices"

	"github.com/minium/minium/dict"
	"github.com/minium/minium/internal/alloc"
	"github.com/minium/minium/internal/hashtab"
	"github.com/minium/minium/internal/intblock"
	"github.com/minium/minium/internal/number"
	"github.com/minium/minium/internal/unsafeconv"
)

// A setTable is the large encoding of a Set. A member's text alone decides which of
// its two parts stores it, so no member ever moves between them.
type setTable struct {
	text      dict.Dict     // the members that are not in ints; a value is a deadline, or empty
	ints      *intblock.Set // the canonical integers; nil until the first one
	deadlines *setDeadlines // nil while no member has one
	// blockEntries is [Thresholds.IntBlockEntries] at the table's creation. If it is
	// negative, integers are stored in text.
	blockEntries int
}

var setTableBytes = alloc.Of[setTable]() - alloc.Of[dict.Dict]() // the Dict counts itself

func (f *Factory) newSetTable() *setTable {
	return &setTable{text: *f.newTable(), blockEntries: f.limits().IntBlockEntries}
}

func (t *setTable) usesBlocks() bool { return t.blockEntries > 0 }

// ensureInts returns t.ints, which it creates if needed.
func (t *setTable) ensureInts() *intblock.Set {
	if t.ints == nil {
		t.ints = intblock.New(t.blockEntries)
	}
	return t.ints
}

// parseInt returns the value of member, if it belongs in t.ints.
func (t *setTable) parseInt(member string) (n int64, ok bool) {
	if t.usesBlocks() && number.MayBeInt(member) {
		n, ok = number.ParseInt(member)
	}
	return n, ok
}

func (t *setTable) getLen() int { return t.text.Len() + t.ints.Len() }

func (t *setTable) getPayload() int {
	payload := t.text.Payload() + t.ints.Payload()
	if t.deadlines != nil {
		payload -= deadlineSize * t.deadlines.textCount
	}
	return payload
}

func (t *setTable) getHeapBytes() int {
	bytes := setTableBytes + t.text.HeapBytes() + t.ints.HeapBytes()
	if t.deadlines != nil {
		bytes += t.deadlines.getHeapBytes()
	}
	return bytes
}

func (t *setTable) getLayout() Layout {
	if t.ints.Len() > t.text.Len() {
		return LayoutIntBlocks
	}
	return getTableLayout(&t.text)
}

func (t *setTable) validate() error {
	for member := range t.text.All() {
		if n, isInt := t.parseInt(unsafeconv.String(member)); isInt {
			return fmt.Errorf("object: set member %d is stored as text, expected in a block", n)
		}
	}
	return errors.Join(t.text.Validate(), t.ints.Validate(), t.validateDeadlines())
}

func (t *setTable) clone() *setTable {
	return &setTable{text: *t.text.Clone(), ints: t.ints.Clone(), deadlines: t.deadlines.clone(), blockEntries: t.blockEntries}
}

// grow reserves capacity for n members in all, with the current share of text.
func (t *setTable) grow(n int) { t.text.Grow(t.estimateTextCount(n)) }

func (t *setTable) estimateTextCount(n int) int {
	return int(float64(t.text.Len()) / float64(max(t.getLen(), 1)) * float64(n))
}

func (t *setTable) has(member string) bool {
	if t.ints != nil {
		if n, isInt := number.ParseInt(member); isInt {
			return t.ints.Has(n)
		}
	}
	return t.text.Has(member)
}

func (t *setTable) add(member string) bool {
	if n, isInt := t.parseInt(member); isInt {
		return t.ensureInts().Add(n)
	}
	if t.deadlines != nil && t.text.Has(member) { // Set would clear its deadline
		return false
	}
	return t.text.Set(member, "")
}

// addInts is add for the text of each of values.
func (t *setTable) addInts(values []int64) {
	if t.usesBlocks() && len(values) > 0 {
		t.ensureInts().AddEach(values)
		return
	}
	var digits [number.MaxIntLen]byte
	for _, n := range values {
		t.add(unsafeconv.String(number.FormatInt(&digits, n)))
	}
}

func (t *setTable) remove(member string) bool {
	if t.deadlines != nil {
		return t.removeTimed(member)
	}
	if n, isInt := t.parseInt(member); isInt {
		return t.ints.Remove(n)
	}
	return t.text.Delete(member)
}

// partitionSize is the number of members that one partition divides.
const partitionSize = 64

// A partition divides members by the part of a table that stores them, so that each part
// can process its members as one batch.
type partition struct {
	ints                    [partitionSize]int64
	texts                   [partitionSize]string
	intIndexes, textIndexes [partitionSize]uint8 // in the members
}

// splitByType divides the first partitionSize members, or all if there are fewer.
func (p *partition) splitByType(members []string) (ints []int64, texts []string) {
	intCount, textCount := 0, 0
	for i, member := range members[:min(len(members), partitionSize)] {
		if n, isInt := number.ParseInt(member); isInt {
			p.ints[intCount], p.intIndexes[intCount] = n, uint8(i)
			intCount++
		} else {
			p.texts[textCount], p.textIndexes[textCount] = member, uint8(i)
			textCount++
		}
	}
	return p.ints[:intCount], p.texts[:textCount]
}

func isInt(member string) bool {
	if !number.MayBeInt(member) {
		return false
	}
	_, ok := number.ParseInt(member)
	return ok
}

func (t *setTable) addEach(members []string) {
	if !t.usesBlocks() || !slices.ContainsFunc(members, isInt) {
		t.addEachText(members)
		return
	}
	var p partition
	for first := 0; first < len(members); first += partitionSize {
		ints, texts := p.splitByType(members[first:])
		t.addInts(ints)
		t.addEachText(texts)
	}
}

func (t *setTable) removeEach(members []string) {
	if t.ints.Len() == 0 {
		t.text.DeleteEach(members)
		return
	}
	var p partition
	for first := 0; first < len(members); first += partitionSize {
		ints, texts := p.splitByType(members[first:])
		for _, n := range ints {
			t.ints.Remove(n)
		}
		t.text.DeleteEach(texts)
	}
}

// findEach marks the members that are in the table, in a slice that starts false.
func (t *setTable) findEach(members []string, found []bool) {
	if t.ints.Len() == 0 {
		t.text.GetEach(members, func(i int, _ []byte) { found[i] = true })
		return
	}
	var p partition
	var hasInt [partitionSize]bool
	for first := 0; first < len(members); first += partitionSize {
		ints, texts := p.splitByType(members[first:])
		t.ints.HasEach(ints, hasInt[:])
		for i := range ints {
			found[first+int(p.intIndexes[i])] = hasInt[i]
		}
		t.text.GetEach(texts, func(i int, _ []byte) { found[first+int(p.textIndexes[i])] = true })
	}
}

func (t *setTable) addEachText(members []string) {
	t.text.SetEach(len(members), func(i int) (string, string) { return members[i], "" })
}

// forEach yields the text members and then the integers. That order lets a setBuilder
// size its dict from the first members of a file.
func (t *setTable) forEach(yield func(member, _ []byte) bool) {
	if t.ints.Len() == 0 {
		t.text.ViewAll()(yield)
		return
	}
	for member := range t.text.ViewKeys() {
		if !yield(member, nil) {
			return
		}
	}
	var buffer [intblock.BatchSize]int64
	var digits [number.MaxIntLen]byte
	reader := t.ints.NewReader()
	for batch := reader.Read(buffer[:]); len(batch) > 0; batch = reader.Read(buffer[:]) {
		for _, n := range batch {
			if !yield(number.FormatInt(&digits, n), nil) {
				return
			}
		}
	}
}

// randomMember returns a member, chosen uniformly at random, which is valid until the next
// write. The table must not be empty.
func (t *setTable) randomMember(f *Factory) []byte {
	if t.ints.Len() > 0 && (t.text.Len() == 0 || f.intN(t.getLen()) < t.ints.Len()) {
		return number.FormatInt(new([number.MaxIntLen]byte), t.ints.Random(f))
	}
	member, _, _ := t.text.Random(f)
	return member
}

// The cursors of the two parts must not overlap.
const _ uint64 = intblock.FirstCursor - 1<<hashtab.CursorBits

// scan visits the text members and then the integers.
func (t *setTable) scan(cursor uint64, count int, visit func(member, _ []byte)) (next uint64) {
	if cursor < intblock.FirstCursor {
		next = t.text.ScanViews(cursor, count, visit)
		if next != 0 || t.ints.Len() == 0 {
			return next
		}
		cursor, count = intblock.FirstCursor, count-t.text.Len()
		if count <= 0 {
			return cursor
		}
	}
	var digits [number.MaxIntLen]byte
	return t.ints.Scan(cursor, count, func(n int64) { visit(number.FormatInt(&digits, n), nil) })
}
