package object

import "github.com/minium/minium/dict"

// newTable returns an empty table for the hashtable encoding of a Hash or a Set.
func (f *Factory) newTable() *dict.Dict {
	limits := f.limits()
	return dict.NewWith(dict.Options{Seed: f.newTableSeed(), InlineBytes: limits.InlineBytes, PackedLength: limits.PackedLength})
}

// getTableLayout returns the layout of most of the entries of table. An entry can be both
// packed and inline, so a tie goes to packing, which saves more.
func getTableLayout(table *dict.Dict) Layout {
	switch half := table.Len() / 2; {
	case table.PackedLen() > half && table.PackedLen() >= table.InlineLen():
		return LayoutPacked
	case table.InlineLen() > half:
		return LayoutInline
	}
	return LayoutPlain
}
