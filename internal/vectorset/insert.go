package vectorset

import (
	"math/bits"
	"math/rand/v2"
	"slices"
)

// chooseLayerCount lets a node rise each layer with a probability of 1/8.
func (g *graph) chooseLayerCount() int {
	const bitsPerLayer = 3
	random := rand.NewPCG(g.insertCount, g.insertCount).Uint64()
	return min(1+bits.TrailingZeros64(random)/bitsPerLayer, MaxLayers)
}

// insert adds a node, and links it to neighbors among the ef nearest that it finds.
func (g *graph) insert(encoded Encoded, ef int) (node uint32) {
	// Memory holds every link slot, but a saved node only its links. A loader bounds the
	// ratio of the two sizes, so a node must use a fraction of its slots.
	const maxMPerCandidate = 32
	ef = max(ef, g.config.M/maxMPerCandidate)
	layerCount := g.chooseLayerCount()
	if g.codes.length == 0 {
		return g.appendNode(encoded, layerCount)
	}
	entry, top := g.getEntryPoint(), len(g.layers)-1
	node = g.appendNode(encoded, layerCount)
	s := g.acquireSearcher()
	entry = s.descend(encoded, entry, top, layerCount-1)
	for layer := min(top, layerCount-1); layer >= 0; layer-- {
		var candidates []candidate
		if olderCount := g.layers[layer].length - 1; prefersScan(olderCount, ef) {
			candidates = s.scan(encoded, layer, olderCount, ef, nil)
		} else {
			candidates = s.searchBeam(encoded, entry, layer, ef)
		}
		entry = candidates[0].Index()
		s.connect(layer, node, candidates)
	}
	s.release()
	return node
}

// minLinks is the number of links below which a node takes any near neighbor, and not only
// those in new directions.
func (g *graph) minLinks() int { return g.config.M / 2 }

// connect links a new node to some of the candidates, which are sorted by distance.
func (s *searcher) connect(layer int, node uint32, candidates []candidate) {
	s.pending = append(s.pending[:0], candidates...)
	for pending := s.pending; len(pending) > 0 && s.countFreeLinks(layer, node) > 0; {
		c := pending[0]
		if pending = pending[1:]; s.freeLink(layer, c.Index(), c.Distance()) {
			s.link(layer, node, c.Index())
			pending = s.removeOccluded(pending, c)
		}
	}
	for _, c := range candidates {
		if len(s.getLinks(layer, node)) >= s.minLinks() {
			break
		}
		s.forceLink(layer, node, c.Index())
	}
}

// isOccluded reports whether a node needs no link to c, because its neighbor is nearer to c.
// Three equal distances count too: otherwise duplicates would spend all their links on
// each other.
func isOccluded(c candidate, neighborDistance, neighborToC float32) bool {
	return neighborToC < c.Distance() || neighborToC == c.Distance() && neighborToC == neighborDistance
}

// removeOccluded filters the candidates of a node that has been linked to neighbor.
func (s *searcher) removeOccluded(candidates []candidate, neighbor candidate) []candidate {
	s.nodes = s.nodes[:0]
	for _, c := range candidates {
		s.nodes = append(s.nodes, c.Index())
	}
	keptCount := 0
	for i, fromNeighbor := range s.measure(s.getEncoded(neighbor.Index()), s.nodes) {
		candidates[keptCount] = candidates[i]
		keptCount += boolToInt(!isOccluded(candidates[i], neighbor.Distance(), fromNeighbor.Distance()))
	}
	return candidates[:keptCount]
}

// freeLink reports whether node can take another link. If it is full, it drops its longest
// redundant link that is at least minDistance long. A link is redundant if its ends have a
// neighbor in common, or if it is of ordinary length, its other end has many more, and another
// short path joins its ends. Any other may be the only path to a cluster or to an outlier.
func (s *searcher) freeLink(layer int, node uint32, minDistance float32) bool {
	links := s.getLinks(layer, node)
	if len(links) < s.config.MaxLinks(layer) {
		return true
	}
	s.visit(links)
	defer s.clearVisited()
	for neighbors := s.measure(s.getEncoded(node), links); len(neighbors) > 0; {
		farthest := slices.Max(neighbors)
		if farthest.Distance() < minDistance {
			break
		}
		otherLinks := s.getLinks(layer, farthest.Index())
		isOrdinary := farthest.Distance() < 2*minDistance && len(otherLinks) > s.config.M
		if slices.ContainsFunc(otherLinks, s.isVisited) || isOrdinary && s.hasOtherPath(layer, node, farthest.Index()) {
			s.unlink(layer, node, farthest.Index())
			return true
		}
		neighbors[slices.Index(neighbors, farthest)] = neighbors[0]
		neighbors = neighbors[1:]
	}
	return false
}

// hasOtherPath reports whether a short breadth-first search from b reaches another neighbor
// of a. The visited nodes must be the neighbors of a.
func (s *searcher) hasOtherPath(layer int, a, b uint32) bool {
	const maxExpansionCount = 256
	s.nodes = append(s.nodes[:0], b)
	for next := 0; next < len(s.nodes); next++ {
		for _, node := range s.getLinks(layer, s.nodes[next]) {
			switch {
			case node == a || node == b:
			case s.isVisited(node):
				return true
			case len(s.nodes) < maxExpansionCount:
				s.nodes = append(s.nodes, node)
			}
		}
	}
	return false
}

// forceLink links two nodes, and disconnects no others. It reports false if that is
// impossible, because one has no free link, and the other fewer than two.
func (s *searcher) forceLink(layer int, a, b uint32) (linked bool) {
	if s.isLinked(layer, a, b) {
		return true
	}
	aHasSpace, bHasSpace := s.freeLink(layer, a, 0), s.freeLink(layer, b, 0)
	switch {
	case aHasSpace && bHasSpace:
		s.link(layer, a, b)
	case s.countFreeLinks(layer, a) >= 2:
		s.splice(layer, a, b)
	case s.countFreeLinks(layer, b) >= 2:
		s.splice(layer, b, a)
	default:
		return false
	}
	return true
}

// splice puts node in the middle of one of the links of full, which has none free.
func (s *searcher) splice(layer int, node, full uint32) {
	s.visit(s.getLinks(layer, node))
	other := slices.Min(s.measure(s.getEncoded(node), s.visit(s.getLinks(layer, full)))).Index()
	s.clearVisited()
	s.unlink(layer, full, other)
	s.link(layer, node, full)
	s.link(layer, node, other)
}
