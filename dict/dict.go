package dict

import (
	"bytes"

	"github.com/minium/minium/internal/alloc"
	"github.com/minium/minium/internal/hashtab"
	"github.com/minium/minium/internal/packed"
)

// A Dict maps keys to values. The zero value is empty and ready to use.
// Do not copy a Dict that has entries; use [Dict.Clone].
type Dict struct {
	directory hashtab.Directory[segment]
	hasher    hashtab.Hasher
	len       int
	inlineLen int
	packedLen int
	payload   int
	heapBytes int // of the segments and their spills
	segments  []*segment

	maxIndexSlots    int32 // see updateMaxIndexSlots
	maxIndexSlotsAge int32
	listBytes        int32
	limits           limits
}

var dictBytes = alloc.Of[Dict]()

// New returns an empty Dict with the given [Options.Seed].
func New(seed uint64) *Dict { return NewWith(Options{Seed: seed}) }

// NewWith returns an empty Dict with the given options.
func NewWith(options Options) *Dict {
	return &Dict{hasher: hashtab.NewHasher(options.Seed), limits: makeLimits(options)}
}

// Len returns the number of entries.
func (d *Dict) Len() int { return d.len }

// InlineLen returns the number of entries that are in inline slots.
func (d *Dict) InlineLen() int { return d.inlineLen }

// PackedLen returns the number of entries whose key or value is stored in binary.
func (d *Dict) PackedLen() int { return d.packedLen }

// Payload returns the total length of the keys and values, as text.
func (d *Dict) Payload() int { return d.payload }

// HeapBytes returns the heap that d holds, its own fields included, in O(1).
func (d *Dict) HeapBytes() int { return dictBytes + d.heapBytes + int(d.listBytes) }

// Has reports whether key is present.
func (d *Dict) Has(key string) bool {
	_, _, ok := d.lookup(key)
	return ok
}

// Get returns the value of key, borrowed until the next write. It allocates only for
// a packed value. [Dict.GetString] and [Dict.AppendValue] return copies.
func (d *Dict) Get(key string) (value []byte, ok bool) {
	data, c, ok := d.lookup(key)
	return new(decoder).decode(data, c), ok
}

// GetString returns a copy of the value of key.
func (d *Dict) GetString(key string) (value string, ok bool) {
	data, c, ok := d.lookup(key)
	return copyText(data, c), ok
}

// AppendValue appends the value of key to dst.
func (d *Dict) AppendValue(dst []byte, key string) (_ []byte, ok bool) {
	data, c, ok := d.lookup(key)
	if c == classText {
		return append(dst, data...), ok
	}
	return appendText(dst, data, c), ok
}

// ViewValue is [Dict.Get] that decodes a packed value into buffer. It never allocates
// if buffer has the capacity for a UUID, 36 bytes.
func (d *Dict) ViewValue(key string, buffer []byte) (value []byte, ok bool) {
	data, c, ok := d.lookup(key)
	if c.isPacked() {
		return appendText(buffer[:0], data, c), true
	}
	return data, ok
}

// Set stores a copy of key and value, and reports whether the key is new.
func (d *Dict) Set(key, value string) (added bool) {
	d.initialize()
	stored := element{key, classText}
	if needsEncoding(key) { // hashKey does not inline
		stored = d.encode(new(packed.Buffer), key)
	}
	hash := d.hasher.Hash(stored.data)
	if d.heapBytes > minPrefetchBytes && d.inlineLen < d.len {
		d.prefetchInsert(hash)
	}
	return d.store(hashedKey{stored, hash}, len(key), value)
}

// Delete removes key and reports whether it was present.
func (d *Dict) Delete(key string) bool {
	var buffer packed.Buffer
	return d.len > 0 && d.remove(d.hashKey(&buffer, key))
}

// Clear removes every entry and releases their memory. It keeps the options.
func (d *Dict) Clear() { *d = Dict{hasher: d.hasher, limits: d.limits} }

// Clone returns an independent copy with the same options and order.
func (d *Dict) Clone() *Dict {
	c := &Dict{hasher: d.hasher, limits: d.limits, len: d.len, packedLen: d.packedLen, payload: d.payload}
	if len(d.segments) == 0 {
		return c
	}
	for _, s := range d.segments {
		clone := *s
		clone.data, clone.index, clone.tags, clone.spills = alloc.Reallocate(s.data, len(s.data)), s.index.Clone(), s.tags.Clone(), nil
		for _, spill := range s.spills {
			clone.spills = append(clone.spills, bytes.Clone(spill)[:len(spill):len(spill)])
			c.heapBytes += alloc.Size(len(spill))
		}
		c.addSegment(&clone)
	}
	for _, s := range c.segments {
		if s.next != nil {
			s.next = c.segments[s.next.listIndex]
		}
	}
	c.directory = d.directory.Clone(func(s *segment) *segment { return c.segments[s.listIndex] })
	c.updateListBytes()
	return c
}
