package stream

import (
	"iter"
	"slices"

	"github.com/minium/minium/internal/number"
	"github.com/minium/minium/internal/unsafeconv"
)

// An Entry is a copy of one of a stream's entries.
type Entry struct {
	ID     ID
	Fields Fields
}

// Fields holds an entry's alternating names and values, as they were added:
// name, value, name, value. A name may appear more than once.
type Fields []string

// Len returns the number of fields.
func (f Fields) Len() int { return len(f) / 2 }

// Get returns the value of the first field with this name.
func (f Fields) Get(name string) (value string, ok bool) {
	for n, v := range f.All() {
		if n == name {
			return v, true
		}
	}
	return "", false
}

// All yields each name with its value, in order.
func (f Fields) All() iter.Seq2[string, string] {
	return func(yield func(string, string) bool) {
		for i := 1; i < len(f) && yield(f[i-1], f[i]); {
			i += 2
		}
	}
}

// A View is an entry that borrows the stream's bytes. It is valid until the stream next changes.
type View struct {
	ID     ID
	block  *block
	count  int
	names  []byte // nil if they are interleaved with the values
	values []byte
}

// Len returns the number of fields.
func (v View) Len() int { return v.count }

// All yields each name with its value, in order. They are valid until the next iteration.
func (v View) All() iter.Seq2[[]byte, []byte] {
	return func(yield func(name, value []byte) bool) {
		var digits [number.MaxIntLen]byte
		names, values := v.names, v.values
		for range v.count {
			var name, value []byte
			if v.names != nil {
				name, names = cutText(names, &digits)
			} else {
				name, values = cutText(values, &digits)
			}
			value, values = cutText(values, &digits)
			if !yield(name, value) {
				return
			}
		}
	}
}

func (v View) payload() int { return textLen(v.names) + textLen(v.values) }

// A copier turns views into fields that share a few allocations.
type copier struct {
	text     unsafeconv.Copier
	slab     []string // the unused part of the current allocation
	names    []string // those of the last block, laid out as in Fields
	block    *block   // the block of names
	sizeHint int      // the number of entries still expected, if known
}

// slabStrings bounds what one retained entry keeps alive: 4 KiB of string headers.
const slabStrings = 255

// fields copies a block's names only once.
func (c *copier) fields(v *View) Fields {
	n := 2 * v.count
	if n > len(c.slab) {
		entries := min(max(c.sizeHint, 1), max(slabStrings/n, 1))
		c.slab = make([]string, entries*n)
		c.text.SetSizeHint(len(v.names) + entries*textLen(v.values))
	}
	fields := c.slab[:n:n]
	c.slab = c.slab[n:]
	c.sizeHint--
	if v.names == nil {
		c.unpack(fields, 0, 1, v.values)
		return fields
	}
	if c.block != v.block {
		c.names, c.block = slices.Grow(c.names[:0], n)[:n], v.block
		c.unpack(c.names, 0, 2, v.names)
	}
	for i := 0; i < n; i += 2 {
		fields[i] = c.names[i]
	}
	c.unpack(fields, 1, 2, v.values)
	return fields
}

// unpack sets fields[first], fields[first+stride] and so on.
func (c *copier) unpack(fields Fields, first, stride int, packed []byte) {
	var digits [number.MaxIntLen]byte
	for i, pos := first, 0; i < len(fields); i += stride {
		text, isInt, next := packedAt(packed, pos)
		if isInt {
			text = formatInt(&digits, text)
		}
		fields[i], pos = c.text.String(text), next
	}
}

func (c *copier) entry(v View) Entry { return Entry{v.ID, c.fields(&v)} }
