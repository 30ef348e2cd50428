package vectorset

import (
	"math"
	"slices"

	"github.com/minium/minium/internal/alloc"
	"github.com/minium/minium/internal/simd"
)

// The columns of a row in a layer. The links follow them.
const (
	columnNode = iota
	columnUpperRow
	columnLinkCount
	rowHeader
)

// noRow is in columnUpperRow of a node's top layer.
const noRow = math.MaxUint32

// A graph has the vectors and their links. It has no empty layer except layer 0, in which
// a node's row has the node's number.
type graph struct {
	config      Config
	codes       table[byte]
	ranges      table[float32]
	norms       table[float32]
	layers      []table[uint32]
	insertCount uint64
}

func newGraph(config Config) graph {
	g := graph{
		config: config, codes: newTable[byte](padToBlock(config.CodeBytes())),
		ranges: newFlatTable[float32](), norms: newTable[float32](1),
	}
	g.appendLayer()
	return g
}

func (g *graph) appendLayer() {
	g.layers = append(g.layers, newTable[uint32](rowHeader+g.config.MaxLinks(len(g.layers))))
}

// getEncoded returns a view of a node's vector.
func (g *graph) getEncoded(node uint32) Encoded {
	return Encoded{g.codes.row(node)[:g.config.CodeBytes()], g.ranges.row(node)[0], g.norms.row(node)[0]}
}

// viewMatrix returns the vectors as the kernels take them, until a node is added or removed.
func (g *graph) viewMatrix() simd.Matrix {
	matrix := simd.Matrix{
		Pages: g.codes.pages, Width: g.codes.width, Shift: uint32(g.codes.shift),
		Dimensions: float32(g.config.Dimensions), Metric: metrics[g.config.Quantization],
	}
	if g.ranges.length > 0 {
		matrix.Ranges = g.ranges.pages[0][:g.ranges.length]
	}
	return matrix
}

// getEntryPoint returns a node of the top layer. The graph must not be empty.
func (g *graph) getEntryPoint() uint32 { return g.layers[len(g.layers)-1].row(0)[columnNode] }

// getRow needs a node that is in the layer.
func (g *graph) getRow(layer int, node uint32) []uint32 {
	row := g.layers[0].row(node)
	for upper := 1; upper <= layer; upper++ {
		row = g.layers[upper].row(row[columnUpperRow])
	}
	return row
}

func (g *graph) getLinks(layer int, node uint32) []uint32 {
	row := g.getRow(layer, node)
	return row[rowHeader:][:row[columnLinkCount]]
}

func (g *graph) countFreeLinks(layer int, node uint32) int {
	return g.config.MaxLinks(layer) - len(g.getLinks(layer, node))
}

func (g *graph) countLayers(node uint32) (count int) {
	for index := node; index != noRow; count++ {
		index = g.layers[count].row(index)[columnUpperRow]
	}
	return count
}

func (g *graph) isLinked(layer int, a, b uint32) bool {
	return slices.Contains(g.getLinks(layer, a), b)
}

func (g *graph) link(layer int, a, b uint32) {
	g.addDirectedLink(layer, a, b)
	g.addDirectedLink(layer, b, a)
}

func (g *graph) unlink(layer int, a, b uint32) {
	g.removeDirectedLink(layer, a, b)
	g.removeDirectedLink(layer, b, a)
}

func (g *graph) addDirectedLink(layer int, from, to uint32) {
	row := g.getRow(layer, from)
	row[rowHeader+row[columnLinkCount]] = to
	row[columnLinkCount]++
}

func (g *graph) removeDirectedLink(layer int, from, to uint32) {
	links := g.getLinks(layer, from)
	links[slices.Index(links, to)] = links[len(links)-1]
	g.getRow(layer, from)[columnLinkCount]--
}

// appendNode adds a node that has no links.
func (g *graph) appendNode(encoded Encoded, layerCount int) (node uint32) {
	node = g.codes.length
	copy(g.codes.appendRow(), encoded.Code)
	g.ranges.appendRow()[0], g.norms.appendRow()[0] = encoded.Range, encoded.Norm
	g.insertCount++
	var lowerRow []uint32
	for layer := range layerCount {
		if layer == len(g.layers) {
			g.appendLayer()
		}
		if layer > 0 {
			lowerRow[columnUpperRow] = g.layers[layer].length
		}
		lowerRow = g.layers[layer].appendRow()
		lowerRow[columnNode], lowerRow[columnUpperRow] = node, noRow
	}
	return node
}

// removeNode removes a node that has no links, and gives its number to the last node.
func (g *graph) removeNode(node uint32) {
	for layer := g.countLayers(node) - 1; layer > 0; layer-- {
		rows, index := &g.layers[layer], g.getRow(layer-1, node)[columnUpperRow]
		g.getRow(layer-1, rows.row(rows.length - 1)[columnNode])[columnUpperRow] = index
		if rows.removeRow(index); rows.length == 0 {
			g.layers = slices.Delete(g.layers, layer, layer+1)
		}
	}
	if last := g.codes.length - 1; last != node {
		for layer := range g.countLayers(last) {
			g.getRow(layer, last)[columnNode] = node
			for _, neighbor := range g.getLinks(layer, last) {
				links := g.getLinks(layer, neighbor)
				links[slices.Index(links, last)] = node
			}
		}
	}
	g.codes.removeRow(node)
	g.ranges.removeRow(node)
	g.norms.removeRow(node)
	g.layers[0].removeRow(node)
}

func (g *graph) heapBytes() int {
	total := g.codes.heapBytes() + g.ranges.heapBytes() + g.norms.heapBytes()
	total += alloc.PointerSize(cap(g.layers) * alloc.SizeOf[table[uint32]]())
	for i := range g.layers {
		total += g.layers[i].heapBytes()
	}
	return total
}

func (g *graph) clone() graph {
	cloned := graph{g.config, g.codes.clone(), g.ranges.clone(), g.norms.clone(), make([]table[uint32], len(g.layers)), g.insertCount}
	for i := range g.layers {
		cloned.layers[i] = g.layers[i].clone()
	}
	return cloned
}
