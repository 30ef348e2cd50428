package template

import (
	"slices"

	"github.com/minium/minium/internal/access"
	"github.com/minium/minium/internal/inline"
	"github.com/minium/minium/internal/packentry"
	"github.com/minium/minium/listpack"
)

var packOps = listpack.Internal(access.Token{})

// Fields reads and edits a body by name, without decoding it. Even its reads are for one
// goroutine only.
type Fields struct {
	template *Template
	body     []byte
	scratch  []byte
	count    int // of the fields, or unknownCount
}

const unknownCount = -1

// Open makes f a view of a body that was encoded with t. It may overwrite body and scratch up
// to their capacities, which must each be at least that of a [Buffer].
func (f *Fields) Open(t *Template, body, scratch []byte) {
	f.template, f.body, f.scratch, f.count = t, body, scratch, unknownCount
}

// Body returns a view of the body.
func (f *Fields) Body() []byte { return f.body }

// Decode returns the hash as a listpack, in scratch, and the format of that.
func (f *Fields) Decode() (format inline.Format, pack []byte) {
	return f.template.format, f.template.Decode(f.scratch, f.body)
}

// skipEntries skips count entries from offset on, or as many as there are. It returns how many
// of count are left, and how many of the skipped ones are absent.
func skipEntries(body []byte, offset, count int) (next, leftCount, absentCount int) {
	for ; count > 0 && uint(offset) < uint(len(body)); count-- {
		if size := packentry.ShortSizes[body[offset]]; size != 0 {
			offset += int(size) - 1 // it has no back-length
		} else if body[offset] == absent {
			offset, absentCount = offset+1, absentCount+1
		} else {
			head, length := packentry.LongString(body, offset)
			offset += head + length
		}
	}
	return offset, count, absentCount
}

func skipEntry(body []byte, offset int) int {
	next, _, _ := skipEntries(body, offset, 1)
	return next
}

// Len returns the number of fields.
func (f *Fields) Len() int {
	if f.count == unknownCount {
		nameCount := int(f.template.nameCount)
		_, leftCount, absentCount := skipEntries(f.body, numberSize, nameCount)
		f.count = nameCount - leftCount - absentCount
	}
	return f.count
}

// find returns the offset of a field's value. For a missing field it returns how many absent
// entries would precede its value at the end of the body, or -1 if it cannot come last.
func (f *Fields) find(name string) (offset, absentCount int, found bool) {
	body, names := f.body, listpack.Borrow(f.template.namePack)
	offset, position := numberSize, 0
	for index := range names.Indexes(name) { // a name may occur twice
		offset, absentCount, _ = skipEntries(body, offset, index-position)
		if offset == len(body) {
			return offset, absentCount, false
		}
		position = index
		if body[offset] != absent {
			return offset, 0, true
		}
	}
	return 0, -1, false
}

// Get returns a view of a field's value.
func (f *Fields) Get(name string) (value listpack.Elem, found bool) {
	offset, _, found := f.find(name)
	if !found {
		return value, false
	}
	return packOps.ReadNth(f.body, offset, 0), true
}

// TrySet sets a field, which comes last if it is new. It changes nothing, and ok is false, if
// the template may not suit the result, or if that would have more than maxFields fields.
func (f *Fields) TrySet(name, value string, maxFields int) (added, ok bool) {
	start, absentCount, found := f.find(name)
	end := start
	if found {
		end = skipEntry(f.body, start)
	} else if absentCount < 0 || absentCount > len(name) || f.template.format != inline.FormatHash || f.Len() >= maxFields {
		return false, false
	}
	if len(value) > MaxPack || f.template.maxPackSize(len(f.body)-(end-start)+packentry.StringSize(len(value))) > MaxPack {
		return false, false
	}
	entries := f.scratch[:cap(f.scratch)]
	for i := range absentCount {
		entries[i] = absent
	}
	size := packentry.Put(entries[absentCount:], value)
	f.replace(start, end, entries[:absentCount+size-backlenSize(size)])
	if !found {
		f.count++
	}
	return !found, true
}

func (f *Fields) replace(start, end int, entries []byte) {
	if len(entries) == end-start {
		copy(f.body[start:], entries)
	} else {
		f.body = slices.Replace(f.body, start, end, entries...)
	}
}

// Remove removes a field, and reports whether it existed.
func (f *Fields) Remove(name string) bool {
	start, _, found := f.find(name)
	if !found {
		return false
	}
	f.replace(start, skipEntry(f.body, start), []byte{absent})
	end := numberSize // of the last value
	f.count = 0
	for offset := end; offset < len(f.body); {
		isPresent := f.body[offset] != absent
		offset = skipEntry(f.body, offset)
		if isPresent {
			end, f.count = offset, f.count+1
		}
	}
	f.body = f.body[:end]
	return true
}
