package vectorset

import (
	"fmt"
	"slices"
)

// A Builder restores a set and its graph from untrusted data, without a search.
type Builder struct {
	set       *Set
	nodesByID map[uint64]uint32
	// linkIDs has, for each layer of each node, the number of links and then their IDs.
	linkIDs uvarintQueue
}

// A StoredNode is a node as a file has it.
type StoredNode struct {
	ID              uint64 // any number that no other node has
	Name, Attribute string
	Vector          Encoded
	Links           [][]uint64 // the IDs of its neighbors in each layer, from 0 up
}

// NewBuilder starts a set that has the given result of [Set.Projection]. config must have
// passed [Config.Check].
func NewBuilder(config Config, projection []byte) (*Builder, error) {
	if len(projection) != config.ProjectionBytes() {
		return nil, fmt.Errorf("the projection matrix has %d bytes, expected %d", len(projection), config.ProjectionBytes())
	}
	b := &Builder{set: newSet(config), nodesByID: map[uint64]uint32{}}
	return b, b.set.loadProjection(projection)
}

// Partial returns the set as it is so far, for its size.
func (b *Builder) Partial() *Set { return b.set }

// Add copies a node.
func (b *Builder) Add(stored StoredNode) error {
	if b.set.config.Quantization != Int8 {
		stored.Vector.Range = 0 // Redis writes arbitrary bits
	}
	if err := b.checkNode(stored); err != nil {
		return fmt.Errorf("element %.64q: %w", stored.Name, err)
	}
	node := b.set.appendNode(stored.Vector, len(stored.Links))
	b.set.appendName(stored.Name)
	b.set.SetAttribute(node, stored.Attribute)
	b.nodesByID[stored.ID] = node
	for _, ids := range stored.Links {
		b.linkIDs.push(uint64(len(ids)))
		for _, id := range ids {
			b.linkIDs.push(id)
		}
	}
	return nil
}

func (b *Builder) checkNode(stored StoredNode) error {
	if node, found := b.set.Find(stored.Name); found {
		return fmt.Errorf("the name is a duplicate of that of node %d", node)
	}
	if _, found := b.nodesByID[stored.ID]; found {
		return fmt.Errorf("the ID %d is a duplicate", stored.ID)
	}
	if len(stored.Links) < 1 || len(stored.Links) > MaxLayers {
		return fmt.Errorf("the node is in %d layers, expected 1 to %d", len(stored.Links), MaxLayers)
	}
	return b.set.config.checkEncoded(stored.Vector)
}

type edge struct {
	layer    int
	from, to uint32
}

// Finish links the nodes, and returns the set.
func (b *Builder) Finish() (*Set, error) {
	excessLinks, err := b.resolveLinks()
	if err != nil {
		return nil, err
	}
	// Redis lets a node exceed its limit. Such links are removed at both ends, and added
	// again where no other short path joins them.
	g := &b.set.graph
	for _, e := range excessLinks {
		if g.isLinked(e.layer, e.to, e.from) && !g.isLinked(e.layer, e.from, e.to) {
			g.removeDirectedLink(e.layer, e.to, e.from)
		}
	}
	if err := g.validateLinks(); err != nil {
		return nil, err
	}
	s := g.acquireSearcher()
	for _, e := range excessLinks {
		if !s.haveCommonNeighbor(e.layer, e.from, e.to) {
			s.forceLink(e.layer, e.from, e.to)
		}
	}
	s.release()
	return b.set, nil
}

// resolveLinks writes the links into the layers, and returns those that do not fit.
func (b *Builder) resolveLinks() (excessLinks []edge, err error) {
	g := &b.set.graph
	for node := range g.codes.length {
		for layer := range g.countLayers(node) {
			for range b.linkIDs.pop() {
				id := b.linkIDs.pop()
				switch neighbor, found := b.nodesByID[id]; {
				case !found || neighbor == node || layer > 0 && layer >= g.countLayers(neighbor):
					return nil, fmt.Errorf("element %.64q links to ID %d, which is no other node of layer %d", b.set.Name(node), id, layer)
				case g.countFreeLinks(layer, node) > 0:
					g.addDirectedLink(layer, node, neighbor)
				default:
					excessLinks = append(excessLinks, edge{layer, node, neighbor})
				}
			}
		}
	}
	return excessLinks, nil
}

func (s *searcher) haveCommonNeighbor(layer int, a, b uint32) bool {
	s.visit(s.getLinks(layer, a))
	defer s.clearVisited()
	return slices.ContainsFunc(s.getLinks(layer, b), s.isVisited)
}
