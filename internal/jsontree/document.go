package jsontree

import (
	"errors"
	"fmt"
	"slices"

	"github.com/minium/minium/internal/alloc"
	"github.com/minium/minium/internal/errs"
)

// The limits of a document.
const (
	// MaxDepth is how many containers may be nested.
	MaxDepth = 127
	// MaxPayload limits [Value.Payload], so that the text of a document is below 512 MiB.
	MaxPayload = 64 << 20
	// MaxFlatSize bounds the bytes of a flat document.
	MaxFlatSize = 2 + 2*maxNameCount + maxNameBytes + headerSize + maxPackedSize
)

// Package object documents these.
var (
	ErrSyntax   = errs.NewSubtype(errs.ErrArgument, "invalid JSON")
	ErrDepth    = errs.NewSubtype(errs.ErrTooLarge, "JSON is nested deeper than the limit of 127 levels")
	ErrTooLarge = errs.NewSubtype(errs.ErrTooLarge, "JSON document exceeds the limit of 64 MiB")
)

// A Document is a JSON value. The zero value has no root. Reads may be concurrent.
type Document struct {
	data       []byte
	shared     *SharedNames // only in a flat document
	heap       *nodeHeap    // nil in a flat document
	isBorrowed bool         // only in a flat document
}

// Borrow makes d a view of the bytes of a flat document. Edits change them in place while
// they fit their capacity.
func (d *Document) Borrow(data []byte, shared *SharedNames) {
	d.data, d.shared, d.heap, d.isBorrowed = data, shared, nil, true
}

// IsBorrowed reports whether d uses bytes or names that it does not own.
func (d *Document) IsBorrowed() bool { return d.isBorrowed }

// Shared returns the shared names that d uses, or nil.
func (d *Document) Shared() *SharedNames { return d.shared }

// ViewFlat returns the bytes of a flat document, which need its shared names.
func (d *Document) ViewFlat() (data []byte, ok bool) { return d.data, d.heap == nil }

// IsEmpty reports whether d has no root.
func (d *Document) IsEmpty() bool { return len(d.data) == 0 }

func (d *Document) ownNames() nameList { return d.data[1:] }

func (d *Document) findRoot() (offset int) { return 1 + d.ownNames().size() }

// Root returns the root, or the zero Value.
func (d *Document) Root() Value {
	if d.IsEmpty() {
		return Value{}
	}
	return Value{d, d.data[d.findRoot():]}
}

// HeapBytes returns the heap that d holds, without its own struct. O(1).
func (d *Document) HeapBytes() int {
	switch {
	case d.isBorrowed:
		return len(d.data)
	case d.heap == nil:
		return cap(d.data)
	}
	return cap(d.data) + d.heap.heapBytes()
}

// Payload returns the root's [Value.Payload]. It visits at most a flat document.
func (d *Document) Payload() int {
	if d.heap != nil {
		return d.heap.payload
	}
	return d.Root().Payload()
}

// CheckGrowth returns [ErrTooLarge] unless the payload may grow by that much.
func (d *Document) CheckGrowth(growth int64) error {
	if d.heap == nil && growth < MaxPayload/2 {
		return nil
	}
	if payload := int64(d.Payload()) + growth; payload > MaxPayload {
		return fmt.Errorf("%w: it would have %d bytes", ErrTooLarge, payload)
	}
	return nil
}

// Clone returns an independent copy that shares no names. O(n).
func (d *Document) Clone() Document {
	switch {
	case d.shared != nil:
		return d.rebuild(nil)
	case d.heap == nil:
		return Document{data: alloc.Clone(d.data)}
	}
	return Document{data: alloc.Clone(d.data), heap: d.heap.clone()}
}

// rebuild returns a copy without unused names or nodes.
func (d *Document) rebuild(shared *SharedNames) Document {
	b := newBuilder(shared)
	b.appendValue(d.Root())
	return b.finish()
}

// Validate checks every invariant. O(n).
func (d *Document) Validate() error {
	switch {
	case d.IsEmpty():
		return nil
	case d.heap != nil && (d.shared != nil || d.isBorrowed):
		return errors.New("jsontree: a document with nodes is borrowed")
	case d.data[0] != d.shared.getNumber():
		return fmt.Errorf("jsontree: the number of the shared names is %d, expected %d", d.data[0], d.shared.getNumber())
	}
	root, nodeCount := d.Root(), 0
	if err := validateValue(root, &nodeCount); err != nil {
		return fmt.Errorf("jsontree: %w", err)
	}
	switch {
	case sizeOf(root.data) != len(root.data):
		return fmt.Errorf("jsontree: the root has %d bytes, expected %d", sizeOf(root.data), len(root.data))
	case root.Depth() > MaxDepth:
		return fmt.Errorf("jsontree: depth is %d, expected at most %d", root.Depth(), MaxDepth)
	case root.Payload() != d.Payload():
		return fmt.Errorf("jsontree: payload is %d, recomputed %d", d.Payload(), root.Payload())
	case d.heap != nil:
		return d.heap.validate(nodeCount)
	}
	return nil
}

func validateValue(v Value, nodeCount *int) error {
	if v.findNode() != nil {
		*nodeCount++
	}
	if !v.Kind().IsContainer() {
		return nil
	}
	for c, index := v.Iterate(), 0; c.Next(); index++ {
		if c.kind == Object {
			if member, found := v.Member(c.Name()); !member.Exists() || found != index {
				return fmt.Errorf("member %.64q has the index %d, but a look-up gives %d", c.Name(), index, found)
			}
		}
		if err := validateValue(c.Value(), nodeCount); err != nil {
			return err
		}
	}
	return nil
}

// A Position locates a value by the index of each entry on the way from the root.
type Position []int32

// Contains reports whether other is p or is inside it.
func (p Position) Contains(other Position) bool {
	return len(p) <= len(other) && slices.Equal(p, other[:len(p)])
}
