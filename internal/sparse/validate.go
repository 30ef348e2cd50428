package sparse

import (
	"cmp"
	"fmt"

	"github.com/minium/minium/internal/alloc"
)

// Validate checks every invariant, in O(n).
func (a *Array) Validate() (err error) {
	var counted Array
	a.root.visit(func(n *node) {
		if !n.isSlice() {
			err = cmp.Or(err, n.validate(), n.validateBranch())
			counted.heapBytes += n.heapBytes()
			counted.layout.Branches++
			return
		}
		err = cmp.Or(err, n.validate(), n.validateSlice())
		counted.updateTotals(n, +1)
		counted.payload += n.textLen(n.filled)
		for _, long := range n.children {
			counted.payload += len(long.data)
			counted.heapBytes += cap(long.data)
		}
	})
	if err == nil && (counted.layout != a.layout || counted.payload != a.payload || counted.heapBytes != a.heapBytes) {
		err = fmt.Errorf("it holds %+v with %d bytes in %d of heap, but reports %+v with %d in %d",
			counted.layout, counted.payload, counted.heapBytes, a.layout, a.payload, a.heapBytes)
	}
	if err != nil {
		return fmt.Errorf("sparse: %w", err)
	}
	return nil
}

func (n *node) validate() error {
	switch {
	case n.linked.len() != len(n.children) || n.linked&n.filled != 0 || n.filled&^n.stored != 0:
		return fmt.Errorf("the node at %d has %d children for the slots linked %#x, filled %#x and stored %#x",
			n.base(), len(n.children), n.linked, n.filled, n.stored)
	case n.shift()%slotBits != 0 || n.base()&(SliceLen<<n.shift()-1) != 0:
		return fmt.Errorf("the node at %d is misaligned for shift %d", n.base(), n.shift())
	case alloc.ShouldShrink(n.size(), cap(n.data)) || len(n.children) < cap(n.children)/3:
		return fmt.Errorf("the node at %d uses only %d of %d bytes and %d of %d children", n.base(), n.size(), cap(n.data), len(n.children), cap(n.children))
	}
	return nil
}

func (n *node) validateBranch() error {
	if len(n.children) < 2 || n.stored != 0 {
		return fmt.Errorf("the branch at %d has values, or fewer than two children", n.base())
	}
	for rank, child := range n.children {
		slot, covered := n.slot(child.base())
		if !covered || !n.linked.has(slot) || n.linked.rank(slot) != rank || child.shift() >= n.shift() || child.used() == 0 {
			return fmt.Errorf("the node at %d is empty or misplaced", child.base())
		}
	}
	return nil
}

func (n *node) validateSlice() error {
	if n.start(n.stored.len()) != len(n.text()) {
		return fmt.Errorf("the slice at %d has %d bytes of text, expected %d", n.base(), len(n.text()), n.start(n.stored.len()))
	}
	for rank := range n.stored.len() {
		if length := n.start(rank+1) - n.start(rank); length < 0 || length > maxPacked {
			return fmt.Errorf("the slice at %d packs a value of %d bytes", n.base(), length)
		}
	}
	return nil
}
