package model_test

import (
	"slices"

	"github.com/minium/minium/object"
)

// layoutsByType has the layouts that a type may report, besides LayoutPlain.
var layoutsByType = map[object.Type][]object.Layout{
	object.TypeString: {object.LayoutPacked},
	object.TypeHash:   {object.LayoutTemplate, object.LayoutInline, object.LayoutPacked},
	object.TypeList:   {object.LayoutCompressed},
	object.TypeSet:    {object.LayoutInline, object.LayoutPacked, object.LayoutIntBlocks},
	object.TypeZSet:   {object.LayoutPackedScores, object.LayoutPacked},
}

// reportedLayouts has every layout that checkLayout has seen.
var reportedLayouts = map[object.Layout]bool{}

func (ms *modelState) checkLayout(t object.Type, layout object.Layout) {
	reportedLayouts[layout] = true
	if layout != object.LayoutPlain && !slices.Contains(layoutsByType[t], layout) {
		ms.fail(layoutsByType[t], layout)
	}
}
