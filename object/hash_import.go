package object

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/minium/minium/internal/alloc"
	"github.com/minium/minium/internal/number"
	"github.com/minium/minium/internal/packentry"
	"github.com/minium/minium/internal/unsafeconv"
	"github.com/minium/minium/listpack"
)

// A Fieldset is a list of field names, checked and sorted once for many calls of
// [Hash.Import]. It never changes, so goroutines may share it.
type Fieldset struct {
	fields    []indexedField // by compareFields
	nameBytes int
}

type indexedField struct {
	name       string
	valueIndex int
}

// compareFields is the order of a Redis hash template: by length, and then by bytes.
func compareFields(a, b string) int {
	if len(a) != len(b) {
		return cmp.Compare(len(a), len(b))
	}
	return strings.Compare(a, b)
}

// CompareFields is compareFields.
func (internalOps) CompareFields(a, b string) int { return compareFields(a, b) }

// NewFieldset returns a Fieldset of at least one field, or [ErrArgument] if one is
// repeated. HIMPORT PREPARE, O(n log n).
func NewFieldset(fields ...string) (Fieldset, error) {
	if err := cmp.Or(checkLen(fields...), checkElementCount(TypeHash, len(fields))); err != nil {
		return Fieldset{}, err
	}
	set := Fieldset{fields: make([]indexedField, len(fields))}
	for i, name := range fields {
		set.fields[i] = indexedField{strings.Clone(name), i}
		set.nameBytes += len(name)
	}
	slices.SortFunc(set.fields, func(a, b indexedField) int { return compareFields(a.name, b.name) })
	for i := 1; i < len(fields); i++ {
		if name := set.fields[i].name; name == set.fields[i-1].name {
			return Fieldset{}, fmt.Errorf("%w: fields has %.64q more than once", ErrArgument, name)
		}
	}
	return set, nil
}

// Len returns the number of fields.
func (s Fieldset) Len() int { return len(s.fields) }

// HeapBytes returns about the heap that the fieldset holds. O(1).
func (s Fieldset) HeapBytes() int { return s.nameBytes + len(s.fields)*alloc.SizeOf[indexedField]() }

// Import replaces the fields of h by those of a fieldset. Values come in the order that
// [NewFieldset] was given. From then on, until a field gets a deadline, h lists its fields
// by length and then by bytes. HIMPORT SET, O(n).
func (h *Hash) Import(fieldset Fieldset, values ...string) error {
	if len(values) != fieldset.Len() || len(values) == 0 {
		return fmt.Errorf("%w: there are %d values for a fieldset of %d fields", ErrArgument, len(values), fieldset.Len())
	}
	if err := checkLen(values...); err != nil {
		return err
	}
	*h = Hash{table: sortedHashMarker, factory: h.factory}
	limits, packSize := h.factory.limits(), fieldset.nameBytes
	for i := 0; i < len(values) && packSize < maxImportReserve; i++ {
		packSize += len(values[i]) + 2*packentry.StringSize(0)
	}
	if len(values) <= limits.HashEntries {
		h.pack.Reserve(min(packSize, maxImportReserve))
	} else {
		h.convertToHashtable()
	}
	for _, field := range fieldset.fields {
		if value := values[field.valueIndex]; h.isCompact() && fitsInPack(&h.pack, limits.HashValue, field.name, value) {
			h.pack.Append(field.name, value) // which needs no search
		} else {
			h.put(field.name, value, NoDeadline)
		}
	}
	return nil
}

const maxImportReserve = 8 << 10

// sortedHashMarker marks a pack as sorted, as timedHashMarker marks one as timed.
var sortedHashMarker = &hashTable{isMarker: true, isSorted: true}

// isSorted reports whether the fields are listed in the order of compareFields.
func (h *Hash) isSorted() bool { return h.table != nil && h.table.isSorted }

// sortsOnRead reports whether the order of the fields is not that of their storage.
func (h *Hash) sortsOnRead() bool { return h.isSorted() && !h.isCompact() }

// findSortedPos returns where a new field belongs in a sorted pack.
func (h *Hash) findSortedPos(field string) listpack.Pos {
	var digits [number.MaxIntLen]byte
	pos := h.pack.First()
	for pos != h.pack.End() && compareFields(unsafeconv.String(h.pack.At(pos).View(&digits)), field) < 0 {
		pos = h.pack.Next(h.pack.Next(pos))
	}
	return pos
}

func (h *Hash) collectSorted() []Field {
	fields := collectElements(h)
	slices.SortFunc(fields, func(a, b Field) int { return compareFields(a.Name, b.Name) })
	return fields
}
