package object

import "github.com/minium/minium/internal/template"

// A keyspace stores a small hash without its names, which are in a template. For a call that
// only gets, sets, removes or counts fields, it opens that form as it is. No other method of
// Hash may be called on it.

// BorrowTemplateHash makes a zero Hash a view of the result, which the caller then opens.
// Owner keeps what the first call allocates, for the later ones.
func (internalOps) BorrowTemplateHash(h, owner *Hash, f *Factory) *template.Fields {
	if owner.table == nil {
		owner.table = &hashTable{isMarker: true, templateFields: new(template.Fields)}
	}
	h.table, h.factory = owner.table, f
	return owner.table.templateFields
}

func (h *Hash) hasTemplate() bool { return h.table != nil && h.table.templateFields != nil }

// tryPutInTemplate is [Hash.put] for a hash with a template. If ok is false, it has instead
// converted the hash to a listpack.
func (h *Hash) tryPutInTemplate(field, value string) (added, ok bool) {
	fields := h.table.templateFields
	if limits := h.factory.limits(); max(len(field), len(value)) <= limits.HashValue {
		added, ok = fields.TrySet(field, value, limits.HashEntries)
	}
	if !ok {
		format, pack := fields.Decode()
		h.table = nil
		h.borrow(h.factory, format, pack)
	}
	return added, ok
}
