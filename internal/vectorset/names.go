package vectorset

import (
	"iter"
	"slices"
	"sort"
	"strings"

	"github.com/minium/minium/internal/alloc"
)

const (
	// maxBlockLen is the most nodes in a block of the name index.
	maxBlockLen = 512
	// minTextBytes keeps a string out of the runtime's tiny blocks, whose cost cannot be known.
	minTextBytes = 16
)

type element struct{ name, attribute string }

// A nameTable has the elements by node, and the nodes in the order of their names. That
// one index serves look-ups and ranges, and holds no second copy of a name.
type nameTable struct {
	elements       table[element]
	blocks         [][]uint32 // none is empty
	blockBytes     int
	textBytes      int // the heap of the names and attributes
	textLength     int
	attributeCount int
}

func cloneText(text string) string {
	if text == "" {
		return ""
	}
	var builder strings.Builder
	builder.Grow(max(len(text), minTextBytes))
	builder.WriteString(text)
	return builder.String()
}

func textHeapBytes(text string) int {
	if text == "" {
		return 0
	}
	return alloc.Size(max(len(text), minTextBytes))
}

// assignText sets a name or an attribute to a copy of text.
func (t *nameTable) assignText(field *string, text string) {
	t.textBytes += textHeapBytes(text) - textHeapBytes(*field)
	t.textLength += len(text) - len(*field)
	*field = cloneText(text)
}

// Name returns the name of a node.
func (t *nameTable) Name(node uint32) string { return t.elements.row(node)[0].name }

// Attribute returns the attribute of a node, which is empty if it has none.
func (t *nameTable) Attribute(node uint32) string { return t.elements.row(node)[0].attribute }

// SetAttribute replaces the attribute of a node.
func (t *nameTable) SetAttribute(node uint32, attribute string) {
	field := &t.elements.row(node)[0].attribute
	t.attributeCount += boolToInt(attribute != "") - boolToInt(*field != "")
	t.assignText(field, attribute)
}

// AttributeCount returns the number of nodes that have an attribute.
func (t *nameTable) AttributeCount() int { return t.attributeCount }

// locate returns the position at which name is, or would be inserted. There must be a block.
func (t *nameTable) locate(name string) (block, offset int, found bool) {
	block = sort.Search(len(t.blocks)-1, func(i int) bool { return t.Name(t.blocks[i+1][0]) > name })
	offset, found = slices.BinarySearchFunc(t.blocks[block], name, func(node uint32, name string) int {
		return strings.Compare(t.Name(node), name)
	})
	return block, offset, found
}

// Find returns the node that has a name, in O(log n). Any removal may renumber it.
func (t *nameTable) Find(name string) (node uint32, ok bool) {
	if len(t.blocks) > 0 {
		if block, offset, found := t.locate(name); found {
			return t.blocks[block][offset], true
		}
	}
	return 0, false
}

// Ascend yields the names that are not less than first, in byte order.
func (t *nameTable) Ascend(first string) iter.Seq[string] {
	return func(yield func(string) bool) {
		if len(t.blocks) == 0 {
			return
		}
		for block, offset, _ := t.locate(first); block < len(t.blocks); block, offset = block+1, 0 {
			for _, node := range t.blocks[block][offset:] {
				if !yield(t.Name(node)) {
					return
				}
			}
		}
	}
}

// replaceBlocks replaces count blocks from start on.
func (t *nameTable) replaceBlocks(start, count int, blocks ...[]uint32) {
	for _, block := range t.blocks[start : start+count] {
		t.blockBytes -= 4 * cap(block)
	}
	for _, block := range blocks {
		t.blockBytes += 4 * cap(block)
	}
	if t.blocks = slices.Replace(t.blocks, start, start+count, blocks...); len(t.blocks) < cap(t.blocks)/4 {
		t.blocks = slices.Clone(t.blocks)
	}
}

// appendName adds the element of the next node. Its name must be new.
func (t *nameTable) appendName(name string) {
	node := t.elements.length
	t.assignText(&t.elements.appendRow()[0].name, name)
	if node == 0 {
		t.replaceBlocks(0, 0, []uint32{node})
		return
	}
	block, offset, _ := t.locate(name)
	if nodes := slices.Insert(t.blocks[block], offset, node); len(nodes) < maxBlockLen {
		t.replaceBlocks(block, 1, nodes)
	} else {
		t.replaceBlocks(block, 1, slices.Clone(nodes[:len(nodes)/2]), slices.Clone(nodes[len(nodes)/2:]))
	}
}

// removeName removes the element of a node, and gives its number to the last node.
func (t *nameTable) removeName(node uint32) {
	block, offset, _ := t.locate(t.Name(node))
	lastBlock, lastOffset, _ := t.locate(t.Name(t.elements.length - 1))
	t.blocks[lastBlock][lastOffset] = node
	switch nodes := slices.Delete(t.blocks[block], offset, offset+1); {
	case len(nodes) == 0:
		t.replaceBlocks(block, 1)
	case len(nodes) < cap(nodes)/4:
		t.replaceBlocks(block, 1, slices.Clone(nodes))
	default:
		t.blocks[block] = nodes
	}
	t.SetAttribute(node, "")
	t.assignText(&t.elements.row(node)[0].name, "")
	t.elements.removeRow(node)
}

func (t *nameTable) heapBytes() int {
	return t.elements.heapBytes() + alloc.PointerSize(cap(t.blocks)*alloc.SizeOf[[]uint32]()) + t.blockBytes + t.textBytes
}

// clone copies the strings too, so that each table holds the heap that it reports.
func (t *nameTable) clone() nameTable {
	cloned := *t
	cloned.elements, cloned.blocks, cloned.blockBytes = t.elements.clone(), nil, 0
	for node := range t.elements.length {
		cloned.elements.row(node)[0] = element{cloneText(t.Name(node)), cloneText(t.Attribute(node))}
	}
	for i, block := range t.blocks {
		cloned.replaceBlocks(i, 0, slices.Clone(block))
	}
	return cloned
}
