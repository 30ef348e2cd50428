package quicklist

import (
	"errors"
	"fmt"

	"github.com/minium/minium/internal/compress"
)

// Validate checks every node, and the running indexes and totals.
func (l *List) Validate() error {
	if l.nodeList == nil {
		return l.pack.Validate()
	}
	if l.pack.HeapBytes() > 0 || l.pack.Borrowed() {
		return errors.New("quicklist: the list has both a listpack and nodes")
	}
	return l.nodeList.validate()
}

func (c *nodeList) validate() error {
	nodes, firstIndexes := c.nodes.items(), c.firstIndexes.items()
	if len(nodes) != len(firstIndexes) {
		return fmt.Errorf("quicklist: %d nodes have %d running indexes", len(nodes), len(firstIndexes))
	}
	var total totals
	for k := range nodes {
		if err := c.validateNode(&nodes[k]); err != nil {
			return fmt.Errorf("quicklist: node %d: %w", k, err)
		}
		if first := firstIndexes[k] - firstIndexes[0]; first != total.count {
			return fmt.Errorf("quicklist: node %d starts at %d, but its running index is %d", k, total.count, first)
		}
		total.add(&nodes[k], +1)
	}
	if total != c.total {
		return fmt.Errorf("quicklist: totals are %+v, recomputed %+v", c.total, total)
	}
	for k, slot := range c.nodes.slots {
		if (k < c.nodes.low || k >= c.nodes.high) && (slot.pack.HeapBytes() > 0 || slot.compressed != nil) {
			return fmt.Errorf("quicklist: unused slot %d holds memory", k)
		}
	}
	for _, k := range c.edited {
		if k < 0 || k >= len(nodes) || nodes[k].compressed != nil {
			return fmt.Errorf("quicklist: edited node %d of %d is missing or compressed", k, len(nodes))
		}
	}
	if c.spare.Len() > 0 {
		return fmt.Errorf("quicklist: the spare node has %d elements, expected 0", c.spare.Len())
	}
	return nil
}

func (c *nodeList) validateNode(n *node) error {
	var scratch compress.Scratch
	defer scratch.Release()
	pack := n.view(&scratch)
	if err := pack.Validate(); err != nil {
		return err
	}
	switch count := pack.Len(); {
	case count == 0:
		return errors.New("the listpack is empty")
	case n.pack.Borrowed():
		return errors.New("the listpack is borrowed")
	case count > 1 && !c.limit.fits(pack.Size()-entryOverhead, count): // a packed list may exceed the limit by entryOverhead
		return fmt.Errorf("%d elements in %d bytes exceed the limit %d", count, pack.Size(), c.limit)
	case count != n.len() || pack.Size() != n.size() || n.compressed != nil && pack.Payload() != int(n.compressed.payload):
		return fmt.Errorf("decoded %d elements in %d bytes, expected %d in %d", count, pack.Size(), n.len(), n.size())
	case n.compressed != nil && newElementFilter(&pack)&^n.compressed.filter != 0:
		return fmt.Errorf("the filter %#x lacks an element", uint64(n.compressed.filter))
	}
	return nil
}
