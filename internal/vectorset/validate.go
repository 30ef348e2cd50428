package vectorset

import (
	"fmt"
	"slices"
)

// Validate checks every invariant, in O(n log n).
func (s *Set) Validate() error {
	lengths := []uint32{s.codes.length, s.ranges.length, s.norms.length, s.layers[0].length, s.elements.length}
	if slices.Min(lengths) != slices.Max(lengths) {
		return fmt.Errorf("vectorset: the lengths of codes, ranges, norms, layer 0 and elements are %v", lengths)
	}
	for _, validate := range []func() error{s.validateRows, s.validateLinks, s.validateNames} {
		if err := validate(); err != nil {
			return fmt.Errorf("vectorset: %w", err)
		}
	}
	return nil
}

func (g *graph) validateRows() error {
	rowCounts := make([]uint32, len(g.layers))
	for node := range g.codes.length {
		if err := g.config.checkEncoded(g.getEncoded(node)); err != nil {
			return fmt.Errorf("node %d: %w", node, err)
		}
		for layer := range g.countLayers(node) {
			rowCounts[layer]++
			if owner := g.getRow(layer, node)[columnNode]; owner != node {
				return fmt.Errorf("the row of node %d in layer %d belongs to node %d", node, layer, owner)
			}
		}
	}
	for layer, count := range rowCounts {
		if count != g.layers[layer].length || count == 0 && layer > 0 {
			return fmt.Errorf("layer %d has %d rows for %d nodes", layer, g.layers[layer].length, count)
		}
	}
	return nil
}

func (g *graph) validateLinks() error {
	for node := range g.codes.length {
		for layer := range g.countLayers(node) {
			links := g.getLinks(layer, node)
			for i, neighbor := range links {
				if neighbor == node || slices.Contains(links[:i], neighbor) {
					return fmt.Errorf("the link from node %d to node %d in layer %d is a loop or a duplicate", node, neighbor, layer)
				}
				if neighbor >= g.codes.length || layer > 0 && layer >= g.countLayers(neighbor) || !g.isLinked(layer, neighbor, node) {
					return fmt.Errorf("the link from node %d to node %d in layer %d is not mutual", node, neighbor, layer)
				}
			}
		}
	}
	return nil
}

func (t *nameTable) validateNames() error {
	var recomputed nameTable
	var nameCount uint32
	previous := ""
	for _, block := range t.blocks {
		recomputed.blockBytes += 4 * cap(block)
		for _, node := range block {
			name, attribute := t.Name(node), t.Attribute(node)
			if nameCount++; nameCount > 1 && name <= previous {
				return fmt.Errorf("name %.64q follows %.64q in the index", name, previous)
			}
			previous = name
			recomputed.textBytes += textHeapBytes(name) + textHeapBytes(attribute)
			recomputed.textLength += len(name) + len(attribute)
			recomputed.attributeCount += boolToInt(attribute != "")
		}
	}
	if nameCount != t.elements.length {
		return fmt.Errorf("the index has %d names for %d elements", nameCount, t.elements.length)
	}
	listTotals := func(t *nameTable) [4]int { return [4]int{t.blockBytes, t.textBytes, t.textLength, t.attributeCount} }
	if listTotals(t) != listTotals(&recomputed) {
		return fmt.Errorf("blockBytes, textBytes, textLength and attributeCount are %v, recomputed %v", listTotals(t), listTotals(&recomputed))
	}
	return nil
}
