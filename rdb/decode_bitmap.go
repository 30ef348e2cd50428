package rdb

import (
	"fmt"

	"github.com/minium/minium/internal/roaring"
	"github.com/minium/minium/object"
)

// A roaringBitmap is a valid value of kindRoaringBitmap. It is borrowed until the next read.
type roaringBitmap struct {
	size uint64 // of the equivalent string, in bytes
	data []byte
}

func (d *decoder) readBitmap() roaringBitmap {
	const maxSize = 1<<60 - 1
	b := roaringBitmap{d.readLength(), d.readBlob()}
	if b.size > maxSize {
		d.fail(newCorruptError("a Roaring bitmap has a size of %d bytes", b.size))
	}
	if d.ok() {
		d.check(roaring.Validate(b.data, b.size))
	}
	return b
}

// checkSize returns an error unless a string can hold the bitmap.
func (b roaringBitmap) checkSize() error {
	if b.size > object.MaxLen {
		return fmt.Errorf("%w: a Roaring bitmap of %d bytes is past a string's limit of 512 MiB", ErrUnsupported, b.size)
	}
	return nil
}

// expandInto replaces text by the bitmap, whose size has been checked.
func (b roaringBitmap) expandInto(text *object.String) error {
	if err := text.Set(""); err != nil {
		return err
	}
	return roaring.Expand(objectOps.EditString(text, int(b.size)), b.data)
}

// expandBitmap returns a bitmap whose size has been checked as a string. It returns nil
// after an error, or if r.canAllocate rejects the size.
func (r *Reader) expandBitmap(b roaringBitmap) object.Value {
	if !r.ok() || r.canAllocate != nil && !r.canAllocate(int64(b.size)) || !r.addExpansion(int64(b.size)) {
		return nil
	}
	text := r.factory.New(object.TypeString).(*object.String)
	r.check(b.expandInto(text))
	return text
}
