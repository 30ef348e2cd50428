package layouts

import (
	"slices"

	"github.com/minium/minium/internal/dataset"
	"github.com/minium/minium/object"
)

// An Example is data that suits a layout.
type Example struct {
	Layout object.Layout
	Row    dataset.Row
}

// ListExamples returns one example or more for each layout.
func ListExamples() []Example {
	rows := slices.Concat(dataset.ContentSite(), dataset.ShortMembers())
	return []Example{
		{object.LayoutTemplate, dataset.FindRow(rows, "hashes")},
		{object.LayoutInline, dataset.FindRow(rows, "short-set")},
		{object.LayoutInline, dataset.FindRow(rows, "short-hash")},
		{object.LayoutPacked, dataset.FindRow(rows, "uuid-set")},
		{object.LayoutIntBlocks, dataset.FindRow(dataset.Variants(), "int32-set")},
		{object.LayoutPackedScores, dataset.FindRow(rows, "short-zset")},
		{object.LayoutCompressed, dataset.FindRow(rows, "log")},
		{object.LayoutCompressed, dataset.FindRow(rows, "events")},
	}
}
