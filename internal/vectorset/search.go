package vectorset

import (
	"math"
	"slices"
	"sync"

	"github.com/minium/minium/internal/simd"
)

// A candidate is a node and its distance from some vector.
type candidate = simd.Neighbor

// expandedBit marks a candidate whose links a search has followed.
const expandedBit candidate = 1

// A searcher has the working memory of one operation on a graph. The candidates that its
// methods return are valid until its next search.
type searcher struct {
	*graph
	matrix       simd.Matrix
	visitedFlags []uint8  // for each node; a bit set would make successive updates depend on each other
	visitedNodes []uint32 // those whose flags are 1
	distances    []candidate
	beam         []candidate
	frontier     minHeap
	nearest      nearestSet

	// For choosing links.
	pending []candidate
	nodes   []uint32
}

var searcherPool = sync.Pool{New: func() any { return new(searcher) }}

func (g *graph) acquireSearcher() *searcher {
	s := searcherPool.Get().(*searcher)
	s.graph, s.matrix = g, g.viewMatrix()
	if nodeCount := int(g.codes.length); len(s.visitedFlags) < nodeCount {
		s.visitedFlags = make([]uint8, nodeCount+nodeCount/4)
	}
	return s
}

func (s *searcher) release() {
	s.graph, s.matrix = nil, simd.Matrix{}
	searcherPool.Put(s)
}

// visit marks nodes, and returns those that were not marked before.
func (s *searcher) visit(nodes []uint32) []uint32 {
	start := len(s.visitedNodes)
	visited, end, flags := slices.Grow(s.visitedNodes, len(nodes))[:start+len(nodes)], start, s.visitedFlags
	for _, node := range nodes {
		visited[end] = node
		end += int(flags[node] ^ 1) // without a branch, which would be unpredictable
		flags[node] = 1
	}
	s.visitedNodes = visited[:end]
	return visited[start:end]
}

func (s *searcher) isVisited(node uint32) bool { return s.visitedFlags[node] != 0 }

func (s *searcher) clearVisited() {
	flags := s.visitedFlags
	for _, node := range s.visitedNodes {
		flags[node] = 0
	}
	s.visitedNodes = s.visitedNodes[:0]
}

func (s *searcher) appendDistances(dst []candidate, from Encoded, nodes []uint32) []candidate {
	return s.matrix.AppendNeighbors(dst, from.Code, from.Range, nodes)
}

// measure returns a candidate for each node. They are valid until its next call.
func (s *searcher) measure(from Encoded, nodes []uint32) []candidate {
	s.distances = s.appendDistances(s.distances[:0], from, nodes)
	return s.distances
}

// descend returns a node of the layer that is near to query, by a greedy walk through the
// layers from top down to the one above it.
func (s *searcher) descend(query Encoded, entry uint32, top, layer int) uint32 {
	for ; top > layer; top-- {
		entry = s.searchBeam(query, entry, top, 1)[0].Index()
	}
	return entry
}

// expansionBatchLen is how many nodes a full beam expands at once. By then each has few
// unvisited neighbors, and a larger batch of distances overlaps more cache misses.
const expansionBatchLen = 4

// searchBeam returns the ef nearest nodes that it finds in a layer, nearest first. It
// expands the nearest ones that it has not expanded, until none is left.
func (s *searcher) searchBeam(query Encoded, entry uint32, layer, ef int) []candidate {
	beam := s.appendDistances(s.beam[:0], query, s.visit([]uint32{entry}))
	for next := 0; next < len(beam); {
		start, expansionCount := len(s.visitedNodes), 1
		if len(beam) == ef {
			expansionCount = expansionBatchLen
		}
		for ; expansionCount > 0 && next < len(beam); expansionCount-- {
			s.visit(s.getLinks(layer, beam[next].Index()))
			beam[next] |= expandedBit
			next = skipExpanded(beam, next)
		}
		if next < len(beam) && layer == 0 {
			simd.Prefetch((*[prefetchedColumns]uint32)(s.layers[0].row(beam[next].Index())))
		}
		neighbors := s.measure(query, s.visitedNodes[start:])
		if len(beam) == ef {
			neighbors = keepNearer(neighbors, beam[ef-1])
		}
		for _, c := range neighbors {
			if len(beam) < ef {
				beam = append(beam, math.MaxUint64)
			}
			next = min(next, insertSorted(beam, c))
		}
		next = skipExpanded(beam, next)
	}
	s.clearVisited()
	s.beam = beam
	return beam
}

// prefetchedColumns is the width of the narrowest row of layer 0.
const prefetchedColumns = rowHeader + 2*MinM

func skipExpanded(beam []candidate, index int) int {
	for index < len(beam) && beam[index]&expandedBit != 0 {
		index++
	}
	return index
}

// keepNearer removes the candidates that are not nearer than limit, without a branch.
func keepNearer(candidates []candidate, limit candidate) []candidate {
	keptCount := 0
	for _, c := range candidates {
		candidates[keptCount] = c
		keptCount += boolToInt(c < limit)
	}
	return candidates[:keptCount]
}

// insertSorted inserts c, and drops the farthest candidate. It returns an index before which
// nothing has changed. It searches as it shifts, four at a time, and finishes with min and
// max: a binary search and a copy would cause more mispredicted branches.
func insertSorted(sorted []candidate, c candidate) int {
	for len(sorted) > 4 {
		window := (*[5]candidate)(sorted[len(sorted)-5:])
		if window[0] < c {
			window[4], window[3] = max(window[3], min(window[4], c)), max(window[2], min(window[3], c))
			window[2], window[1] = max(window[1], min(window[2], c)), min(window[1], c)
			return len(sorted) - 4
		}
		window[4], window[3], window[2], window[1] = window[3], window[2], window[1], window[0]
		sorted = sorted[:len(sorted)-4]
	}
	for i, other := range sorted {
		sorted[i], c = min(other, c), max(other, c)
	}
	return 0
}

// prefersScan reports whether comparing with all of nodeCount nodes is about as fast as
// searchBeam. The quadratic term is the cost of keeping the beam sorted.
func prefersScan(nodeCount uint32, ef int) bool {
	return int64(nodeCount)/int64(ef) < 2+int64(ef)/128
}

// scan returns the nearest count among the first rowCount nodes of a layer, nearest first.
// accept, unless nil, selects nodes.
func (s *searcher) scan(query Encoded, layer int, rowCount uint32, count int, accept func(node uint32) bool) []candidate {
	s.nearest.reset(count)
	const batchLen = 32
	var nodes [batchLen]uint32
	for start := uint32(0); start < rowCount; start += batchLen {
		batch := nodes[:min(batchLen, rowCount-start)]
		for i := range batch {
			if batch[i] = start + uint32(i); layer > 0 {
				batch[i] = s.layers[layer].row(batch[i])[columnNode]
			}
		}
		for _, c := range s.measure(query, batch) {
			if s.nearest.admits(c) && (accept == nil || accept(c.Index())) {
				s.nearest.add(c)
			}
		}
	}
	return s.nearest.drain()
}

// searchFiltered is searchBeam in layer 0 for the nodes that q accepts. It tests them in
// order of distance, so that it parses as few attributes as it can. After q.FilterEF
// expansions it tests only the nodes that it has already reached.
func (s *searcher) searchFiltered(query Encoded, entry uint32, q Query) []candidate {
	s.nearest.reset(q.Count)
	s.frontier = s.appendDistances(s.frontier[:0], query, s.visit([]uint32{entry}))
	for expansionCount := 0; len(s.frontier) > 0; expansionCount++ {
		c := s.frontier.pop()
		if admitted := s.nearest.admits(c); !admitted && expansionCount >= min(q.EF, q.FilterEF) {
			break
		} else if admitted && q.Accept(c.Index()) {
			s.nearest.add(c)
		}
		if expansionCount < q.FilterEF {
			for _, neighbor := range s.measure(query, s.visit(s.getLinks(0, c.Index()))) {
				s.frontier.push(neighbor)
			}
		}
	}
	s.clearVisited()
	return s.nearest.drain()
}

// A Query describes a search. Count and EF must be positive.
type Query struct {
	Count int
	// EF is the number of candidates to keep, if that is more than Count.
	EF int
	// Exact compares with every node.
	Exact bool
	// Accept, unless nil, selects nodes.
	Accept func(node uint32) bool
	// FilterEF is the most nodes whose links are followed to find those that Accept selects.
	// Zero means 100 times Count, and then an exact search if that has found too few.
	FilterEF int
}

// A Match is a node and its distance, 1 - cosine, from some vector.
type Match struct {
	Node     uint32
	Distance float32
}

// Search returns the nearest nodes that it finds, nearest first.
func (g *graph) Search(query Encoded, q Query) []Match {
	s := g.acquireSearcher()
	found := s.search(query, q)
	matches := toMatches(found[:min(len(found), q.Count)])
	s.release()
	return matches
}

func (s *searcher) search(query Encoded, q Query) []candidate {
	const filterEFPerResult = 100
	nodeCount, ef, isBounded := s.codes.length, max(q.EF, q.Count), q.FilterEF > 0
	if !isBounded {
		q.FilterEF = min(q.Count, math.MaxInt/filterEFPerResult) * filterEFPerResult
	}
	if !q.Exact && !prefersScan(nodeCount, ef) && (q.Accept == nil || q.FilterEF < int(nodeCount)) {
		entry := s.descend(query, s.getEntryPoint(), len(s.layers)-1, 0)
		if q.Accept == nil {
			// The beam stays short only in a disconnected graph, which a file may contain.
			if found := s.searchBeam(query, entry, 0, ef); len(found) == ef {
				return found
			}
		} else if found := s.searchFiltered(query, entry, q); len(found) == q.Count || isBounded {
			return found
		}
	}
	return s.scan(query, 0, nodeCount, q.Count, q.Accept)
}

// Links returns the neighbors of a node in one of its layers.
func (g *graph) Links(node uint32, layer int) []Match {
	s := g.acquireSearcher()
	matches := toMatches(s.measure(g.getEncoded(node), g.getLinks(layer, node)))
	s.release()
	return matches
}

func toMatches(candidates []candidate) []Match {
	matches := make([]Match, len(candidates))
	for i, c := range candidates {
		matches[i] = Match{c.Index(), c.Distance()}
	}
	return matches
}
