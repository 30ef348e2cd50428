package vectorset

import (
	"math"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/minium/minium/internal/dataset"
)

func exportNodes(s *Set) []StoredNode {
	nodes := make([]StoredNode, s.Len())
	for node := range uint32(s.Len()) {
		nodes[node] = StoredNode{ID: 3 * uint64(node), Name: s.Name(node), Attribute: s.Attribute(node), Vector: s.ViewEncoded(node)}
		for layer := range s.LayerCount(node) {
			var ids []uint64
			for _, link := range s.Links(node, layer) {
				ids = append(ids, 3*uint64(link.Node))
			}
			nodes[node].Links = append(nodes[node].Links, ids)
		}
	}
	return nodes
}

func buildSet(config Config, projection []byte, nodes []StoredNode) (*Set, error) {
	b, err := NewBuilder(config, projection)
	for i := 0; i < len(nodes) && err == nil; i++ {
		err = b.Add(nodes[i])
	}
	if err != nil {
		return nil, err
	}
	return b.Finish()
}

func TestBuilder_RestoresTheGraph(t *testing.T) {
	s := New(Config{Dimensions: 6, InputDimensions: 9, Quantization: Int8, M: 8})
	for i, vector := range dataset.ClusteredVectors(300, 9, 4) {
		putVector(t, s, string(rune(i)), vector, 30)
	}
	s.SetAttribute(7, "attribute")
	restored, err := buildSet(s.config, s.Projection(), exportNodes(s))
	require.NoError(t, err)
	require.NoError(t, restored.Validate())
	require.Equal(t, exportNodes(s), exportNodes(restored))
	require.Equal(t, s.projection, restored.projection)

	narrow := s.config
	narrow.M = MinM
	restored, err = buildSet(narrow, s.Projection(), exportNodes(s))
	require.NoError(t, err, "more links than M allows")
	require.NoError(t, restored.Validate())
	require.Equal(t, s.Len(), countReachable(restored))

	nodes := exportNodes(s)
	for i := range nodes {
		nodes[i].Links = [][]uint64{nil}
	}
	restored, err = buildSet(s.config, s.Projection(), nodes)
	require.NoError(t, err, "no links")
	require.Equal(t, s.Search(s.EncodeNode(9), Query{Count: 5, Exact: true}), restored.Search(s.EncodeNode(9), Query{Count: 5, EF: 5}))
}

func TestBuilder_RefusesInvalidNodes(t *testing.T) {
	for expected, mutate := range map[string]func(*StoredNode){
		"name is a duplicate":   func(n *StoredNode) { n.Name = "0" },
		"ID 0 is a duplicate":   func(n *StoredNode) { n.ID = 0 },
		"is in 0 layers":        func(n *StoredNode) { n.Links = nil },
		"is in 18 layers":       func(n *StoredNode) { n.Links = make([][]uint64, MaxLayers+1) },
		"is not mutual":         func(n *StoredNode) { n.Links[0] = n.Links[0][1:] },
		"a loop or a duplicate": func(n *StoredNode) { n.Links[0] = append(n.Links[0], n.Links[0][0]) },
		"links to ID 1,":        func(n *StoredNode) { n.Links[0][0] = 1 },
		"links to ID 3,":        func(n *StoredNode) { n.Links[0][0] = n.ID },
		"node of layer 16":      func(n *StoredNode) { n.Links = append(make([][]uint64, 16), []uint64{0}) },
		"has 3 bytes":           func(n *StoredNode) { n.Vector.Code = n.Vector.Code[1:] },
		"is -128":               func(n *StoredNode) { n.Vector.Code = []byte{0, 0, 128, 0} },
		"norm is +Inf":          func(n *StoredNode) { n.Vector.Norm = float32(math.Inf(+1)) },
		"range is NaN":          func(n *StoredNode) { n.Vector.Range = float32(math.NaN()) },
	} {
		s := newFilledSet(t, Config{Quantization: Int8}, dataset.ClusteredVectors(5, 4, 1), 10)
		nodes := exportNodes(s)
		mutate(&nodes[1])
		_, err := buildSet(s.config, nil, nodes)
		require.ErrorContains(t, err, expected)
	}
}
