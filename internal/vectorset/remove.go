package vectorset

import "slices"

// remove deletes a node, links its neighbors to each other, and gives its number to the
// last node.
func (g *graph) remove(node uint32) {
	s := g.acquireSearcher()
	for layer := range g.countLayers(node) {
		neighbors := slices.Clone(g.getLinks(layer, node))
		for _, neighbor := range neighbors {
			g.unlink(layer, node, neighbor)
		}
		for _, neighbor := range neighbors {
			s.replaceLink(layer, neighbor, neighbors)
		}
		s.joinComponents(layer, neighbors)
	}
	s.release()
	g.removeNode(node)
}

// replaceLink links a node that has lost a neighbor to the nearest of that neighbor's
// others that it cannot yet reach through a nearer link.
func (s *searcher) replaceLink(layer int, node uint32, others []uint32) {
	links := s.getLinks(layer, node)
	if len(links) == s.config.MaxLinks(layer) {
		return
	}
	s.visit([]uint32{node})
	s.visit(links)
	s.pending = s.appendDistances(s.pending[:0], s.getEncoded(node), s.visit(others))
	s.clearVisited()
	pending := s.pending
	if len(links) >= s.minLinks() {
		s.beam = s.appendDistances(s.beam[:0], s.getEncoded(node), links)
		for _, neighbor := range s.beam {
			pending = s.removeOccluded(pending, neighbor)
		}
	}
	slices.Sort(pending)
	for _, c := range pending {
		if s.freeLink(layer, c.Index(), c.Distance()) {
			s.link(layer, node, c.Index())
			return
		}
	}
}

// joinComponents adds links until nodes are connected to each other, as they were through
// their deleted neighbor. It reorders nodes.
func (s *searcher) joinComponents(layer int, nodes []uint32) {
	reachedCount := 1
	for next := 0; reachedCount < len(nodes); next++ {
		if next == reachedCount { // none of the reached nodes has a link to the rest
			s.joinNode(layer, nodes[next], nodes[:next])
			reachedCount++
		}
		s.visit(s.getLinks(layer, nodes[next]))
		for i := reachedCount; i < len(nodes); i++ {
			if s.isVisited(nodes[i]) {
				nodes[i], nodes[reachedCount] = nodes[reachedCount], nodes[i]
				reachedCount++
			}
		}
		s.clearVisited()
	}
}

// joinNode links node to the nearest of others, which are connected to each other. If both are
// full, it links either of them to a node that is connected to the other.
func (s *searcher) joinNode(layer int, node uint32, others []uint32) {
	nearest := slices.Min(s.measure(s.getEncoded(node), others)).Index()
	if s.forceLink(layer, node, nearest) {
		return
	}
	for _, other := range slices.Concat(others, s.getLinks(layer, nearest)) {
		if s.forceLink(layer, node, other) {
			return
		}
	}
	for _, neighbor := range slices.Clone(s.getLinks(layer, node)) {
		if s.forceLink(layer, neighbor, nearest) {
			return
		}
	}
}
