package pagealloc

// A maxTree is a segment tree of maxima with one leaf for each chunk. Node 1 is
// the root, node i has children 2i and 2i+1, and the second half holds the leaves.
type maxTree []uint8

// growLeaves allocates capacity for leafCount leaves. New leaves are zero.
func (t *maxTree) growLeaves(leafCount int) {
	old := (*t)[len(*t)/2:]
	if leafCount <= len(old) {
		return
	}
	width := 1
	for width < leafCount {
		width *= 2
	}
	*t = make(maxTree, 2*width)
	for index, value := range old {
		t.setLeaf(index, int(value))
	}
}

func (t *maxTree) setLeaf(index, value int) {
	nodes, maximum := *t, uint8(value)
	for node := len(nodes)/2 + index; node > 0 && nodes[node] != maximum; node /= 2 {
		nodes[node] = maximum
		maximum = max(maximum, nodes[node^1])
	}
}

func (t *maxTree) getMax() int {
	if len(*t) == 0 {
		return 0
	}
	return int((*t)[1])
}

// findFirst returns the index of the first leaf that is at least minimum, or -1.
// minimum must be positive.
func (t *maxTree) findFirst(minimum int) int { return t.findLeaf(minimum, 0) }

// findLast is like findFirst, but returns the index of the last such leaf.
func (t *maxTree) findLast(minimum int) int { return t.findLeaf(minimum, 1) }

// findLeaf descends through preferredChild (0 left, 1 right) where it can.
func (t *maxTree) findLeaf(minimum, preferredChild int) int {
	if t.getMax() < minimum {
		return -1
	}
	nodes, node := *t, 1
	for node < len(nodes)/2 {
		node = 2*node + preferredChild
		if int(nodes[node]) < minimum {
			node ^= 1
		}
	}
	return node - len(nodes)/2
}
