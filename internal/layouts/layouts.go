// Package layouts pairs each layout with its threshold, for the tests, benchmarks and
// examples that turn layouts on and off.
package layouts

import "github.com/minium/minium/object"

// Disable returns t with the given layouts turned off.
func Disable(t object.Thresholds, layouts ...object.Layout) object.Thresholds {
	fields := map[object.Layout][]*int{
		object.LayoutTemplate:     {&t.TemplateFields},
		object.LayoutInline:       {&t.InlineBytes},
		object.LayoutPacked:       {&t.PackedLength},
		object.LayoutIntBlocks:    {&t.IntBlockEntries},
		object.LayoutPackedScores: {&t.ScoreBits},
		object.LayoutCompressed:   {&t.ListCompressDepth, &t.StreamCompressDepth},
	}
	for _, layout := range layouts {
		for _, field := range fields[layout] {
			*field = -1
		}
	}
	return t
}

// DisableAll returns t with every layout turned off.
func DisableAll(t object.Thresholds) object.Thresholds { return Disable(t, All()...) }

// All returns every layout but [object.LayoutPlain].
func All() []object.Layout {
	return []object.Layout{
		object.LayoutTemplate, object.LayoutInline, object.LayoutPacked,
		object.LayoutIntBlocks, object.LayoutPackedScores, object.LayoutCompressed,
	}
}
