package template

import (
	"bytes"
	"fmt"
	"slices"
	"sync/atomic"

	"github.com/cespare/xxhash/v2"

	"github.com/minium/minium/internal/alloc"
	"github.com/minium/minium/internal/inline"
)

const (
	maxTemplates = 256 // a body has one byte for the number
	minFields    = 2
	// maxAttempts bounds the templates that one write tries.
	maxAttempts = 16

	// After this many hashes in a row whose names were new, only one in sampleInterval is examined.
	maxMissStreak  = 64
	sampleInterval = 32
	// Of the edits that find no template, only one in editSampleInterval is examined.
	editSampleInterval = 8
)

// A Table holds templates and counts their hashes. The zero value is empty. Only
// [Table.Find] may run during another method.
type Table struct {
	// templates is indexed by number, has nil for a free one, and is copied on write.
	templates atomic.Pointer[[]*Template]
	bytes     int32 // of the templates and their slice

	candidates [16]candidate
	pending    pendingTemplate
	missStreak uint16
	editSample uint8 // the state of a generator, because a fixed stride could match a field count
	// hasFreedTemplate suggests that hashes outgrow their templates. Extending one for its
	// only hash would then be wasted.
	hasFreedTemplate bool
}

// A candidate is a list of names that has been seen, and has no template yet.
type candidate struct {
	namesHash uint16
	keyTag    uint8 // of the last hash, because one that is written often needs no template
	hashCount uint8
}

var tableBytes = alloc.Of[Table]()

// HeapBytes returns the heap that the table holds. A nil table holds none.
func (table *Table) HeapBytes() int {
	if table == nil {
		return 0
	}
	return tableBytes + int(table.bytes) + cap(table.pending.names)
}

func (table *Table) list() []*Template {
	if templates := table.templates.Load(); templates != nil {
		return *templates
	}
	return nil
}

// Find returns the template of a body. If the table is nil or is changing, or body is
// arbitrary, the result is nil or any template.
func (table *Table) Find(body []byte) *Template {
	if table == nil || len(body) == 0 {
		return nil
	}
	if templates := table.list(); int(body[0]) < len(templates) {
		return templates[body[0]]
	}
	return nil
}

// A Request asks for the body of one hash.
type Request struct {
	Pack      []byte
	Format    inline.Format // of Pack; a template serves only one
	Current   *Template     // that the hash has used until now, or nil
	KeyTag    uint8         // some bits of the hash of its key
	IsEdit    bool          // of a key that exists
	MaxFields int
}

// Encode returns the body of a hash, in dst, or nil if it is better off as a listpack. It
// overwrites scratch. The body's template stays in the table until it is released.
func (table *Table) Encode(dst, scratch *Buffer, r *Request) []byte {
	tryTemplate := func(t *Template) (body []byte) {
		if size := t.encode(dst, scratch, copy(scratch[:], r.Pack)); size > 0 {
			t.Retain()
			body = dst[:size]
		}
		return body
	}
	fieldCount := countFields(r.Pack)
	if fieldCount == 0 {
		return nil
	}
	// A new field comes last, so that one's name alone rules out most templates.
	signature := computeSignature(lastFieldOf(r.Pack), true)
	mayMatch := func(t *Template) bool {
		return t != nil && t.format == r.Format && fieldCount <= int(t.nameCount) && signature&^t.signature == 0
	}
	if mayMatch(r.Current) {
		if body := tryTemplate(r.Current); body != nil {
			return body
		}
	}
	if fieldCount < minFields || fieldCount > r.MaxFields {
		return nil
	}
	attemptCount := 0
	for _, t := range slices.Backward(table.list()) { // a later one may have more names
		if t == r.Current || !mayMatch(t) {
			continue
		}
		if body := tryTemplate(t); body != nil {
			return body
		}
		attemptCount++
		switch attemptCount {
		case 1:
			signature = computeSignature(entriesOf(r.Pack), true)
		case maxAttempts:
			return nil
		}
	}
	if t := table.extend(dst, r); t != nil {
		return tryTemplate(t)
	}
	if !table.isSampled(r) {
		return nil
	}
	if t := table.addIfRepeated(appendNames(dst[:0], r.Pack), r); t != nil {
		return tryTemplate(t)
	}
	return nil
}

// extend adds a hash's last name to the template that has exactly its other names, if there is
// one. It overwrites scratch. The template's bodies stay valid, so hashes that grow field by field
// keep it throughout. A name that no other hash gets is stored once, as it would be in a listpack.
func (table *Table) extend(scratch *Buffer, r *Request) *Template {
	var names []byte
	otherNameCount := countFields(r.Pack) - 1
	for _, t := range table.list() {
		if t == nil || t.format != r.Format || int(t.nameCount) != otherNameCount {
			continue
		}
		if table.hasFreedTemplate && t == r.Current && t.hashCount == 1 {
			return nil
		}
		if names == nil {
			names = appendNames(scratch[:0], r.Pack)
		}
		if bytes.HasPrefix(names, entriesOf(t.namePack)) {
			extended := newTemplate(names, t.number, t.format)
			extended.hashCount = t.hashCount
			table.store(int(t.number), extended)
			return extended
		}
	}
	return nil
}

// isSampled reports whether to examine a hash that has found no template.
func (table *Table) isSampled(r *Request) bool {
	// A hash that grows field by field passes many lists of names that none keeps.
	table.editSample = table.editSample*77 + 1
	if r.IsEdit && table.editSample >= 256/editSampleInterval {
		return false
	}
	table.missStreak++
	return table.missStreak <= maxMissStreak || table.missStreak%sampleInterval == 0
}

// addIfRepeated adds a template once the hashes that have lacked it would have saved
// its size, so that names which rarely repeat cost at most twice their best.
func (table *Table) addIfRepeated(names []byte, r *Request) *Template {
	savedBytes := len(names) + countFields(r.Pack) + packHeaderSize
	isRepaid := func(hashCount int, names []byte) bool {
		if hashCount > 1 {
			table.missStreak = 0
		}
		return hashCount > 1 && hashCount*savedBytes >= templateBytes+len(names)+2*chunkSize
	}
	namesHash := xxhash.Sum64(names)
	c := &table.candidates[namesHash>>16%uint64(len(table.candidates))]
	if isRepaid(c.offer(uint16(namesHash), r.KeyTag), names) {
		*c = candidate{}
		if bytes.HasPrefix(names, table.pending.names) {
			table.pending = pendingTemplate{}
		}
		return table.add(names, r.Format)
	}
	if d := &table.pending; isRepaid(d.addNames(names, r), d.names) {
		names, *d = d.names, pendingTemplate{}
		return table.add(names, r.Format)
	}
	return nil
}

// offer returns how many hashes have had these names, or zero for the last one again.
func (c *candidate) offer(namesHash uint16, keyTag uint8) (hashCount int) {
	switch {
	case c.namesHash != namesHash:
		*c = candidate{namesHash: namesHash}
	case c.keyTag == keyTag:
		return 0
	}
	c.keyTag, c.hashCount = keyTag, c.hashCount+1
	return int(c.hashCount)
}

// add returns nil if the table is full.
func (table *Table) add(names []byte, format inline.Format) *Template {
	templates := table.list()
	number := slices.Index(templates, nil)
	if number < 0 {
		number = len(templates)
		if number == maxTemplates {
			return nil
		}
	}
	t := newTemplate(names, uint8(number), format)
	table.store(number, t)
	return t
}

// store sets one element, or appends it, and trims the free numbers at the end.
func (table *Table) store(number int, t *Template) {
	old := table.list()
	length := max(len(old), number+1)
	for t == nil && length > 0 && (length-1 == number || old[length-1] == nil) {
		length--
	}
	templates := make([]*Template, length)
	copy(templates, old)
	if number < length {
		templates[number] = t
	}
	heapBytes := alloc.Of[[]*Template]() + alloc.PointerSize(length*alloc.SizeOf[*Template]())
	for _, t := range templates {
		if t != nil {
			heapBytes += t.heapBytes()
		}
	}
	table.bytes = int32(heapBytes)
	table.templates.Store(&templates)
}

// Retain counts one more hash that uses t.
func (t *Template) Retain() { t.hashCount++ }

// Release undoes an Encode or a Retain, and frees t if no other hash uses it.
func (table *Table) Release(t *Template) {
	t = table.list()[t.number] // it may have been extended
	t.hashCount--
	if t.hashCount == 0 {
		table.store(int(t.number), nil)
		table.hasFreedTemplate = true
	}
}

// Validate checks the table against the number of hashes that use each template.
func (table *Table) Validate(hashCounts map[*Template]int) error {
	if table == nil {
		return nil
	}
	for number, t := range table.list() {
		if t != nil && (t.hashCount == 0 || int(t.hashCount) != hashCounts[t]) {
			return fmt.Errorf("template %d counts %d hashes, recomputed %d", number, t.hashCount, hashCounts[t])
		}
	}
	return nil
}
