package rdb

import (
	"github.com/minium/minium/internal/packio"
	"github.com/minium/minium/intset"
)

// An unpacker checks a blob and adds its elements to a batch.
type unpacker func(b *batch, blob []byte) error

func unpackListpack(b *batch, blob []byte) error {
	s := packio.Scan(blob)
	for s.More() {
		b.addElem(s.Next())
	}
	return s.Close()
}

func unpackIntset(b *batch, blob []byte) error {
	if len(blob) == 0 {
		return intset.ErrCorrupt
	}
	set := intset.Borrow(blob)
	if err := set.Validate(); err != nil {
		return err
	}
	for n := range set.All() {
		b.addInt(n)
	}
	return nil
}
