package object

import "github.com/minium/minium/internal/intblock"

// A setBuilder fills a Set in its large encoding with members that should be distinct,
// such as those of a file. Until Finish, the Set may only be asked for its sizes.
type setBuilder struct {
	table *setTable
	ints  []int64 // not yet added to the table
}

// newSetBuilder returns an empty Set and the builder that fills it.
func (f *Factory) newSetBuilder() (*Set, *setBuilder) {
	table := f.newSetTable()
	return &Set{table: table, hasText: true, factory: f}, &setBuilder{table: table}
}

// Add adds a copy of member. A duplicate is dropped.
func (b *setBuilder) Add(member string) {
	n, isInt := b.table.parseInt(member)
	if !isInt {
		b.table.text.Set(member, "")
		return
	}
	if b.ints == nil {
		b.ints = make([]int64, 0, intblock.BatchSize)
	}
	b.ints = append(b.ints, n)
	if len(b.ints) == cap(b.ints) {
		b.flushInts()
	}
}

func (b *setBuilder) flushInts() {
	b.table.addInts(b.ints)
	b.ints = b.ints[:0]
}

// Grow is [Set.Grow].
func (b *setBuilder) Grow(n int) {
	b.flushInts()
	b.table.grow(n)
}

// Finish makes the Set ready for use.
func (b *setBuilder) Finish() {
	b.flushInts()
	b.table.text.Shrink()
}
