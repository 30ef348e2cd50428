package object

import (
	"github.com/minium/minium/internal/inline"
	"github.com/minium/minium/intset"
	"github.com/minium/minium/listpack"
)

// These operations convert between a value and its inline bytes; see package inline.

var formatTypes = [inline.FormatCount]Type{
	inline.FormatString: TypeString, inline.FormatTimedHash: TypeHash, inline.FormatHash: TypeHash,
	inline.FormatList: TypeList, inline.FormatIntset: TypeSet, inline.FormatSet: TypeSet, inline.FormatZSet: TypeZSet,
	inline.FormatTimedSet: TypeSet, inline.FormatTimedZSet: TypeZSet, inline.FormatSortedHash: TypeHash,
	inline.FormatJSON: TypeJSON, inline.FormatTemplateHash: TypeHash,
}

// TypeOf returns the type of the values that have this format.
func (internalOps) TypeOf(format inline.Format) Type { return formatTypes[format] }

// InlineBytes returns a view of v's whole state, if v is small enough to store inline.
func (internalOps) InlineBytes(v Value) (format inline.Format, data []byte, ok bool) {
	format, data, ok = v.viewInline()
	return format, data, ok && len(data) <= types[formatTypes[format]].maxInlineSize
}

// EmptyFormat returns the format in which zero bytes are an empty value of type t, or
// false if t is never inline.
func (internalOps) EmptyFormat(t Type) (format inline.Format, ok bool) {
	if t >= TypeCount {
		return 0, false
	}
	return types[t].emptyFormat, types[t].maxInlineSize > 0
}

// Each Borrow makes a zero value a view of data. Most set single fields, which is much
// faster than assigning the struct.

func (internalOps) BorrowString(s *String, f *Factory, data []byte) {
	s.data, s.borrowed, s.factory = data, true, f
}

func (internalOps) BorrowHash(h *Hash, f *Factory, format inline.Format, data []byte) {
	h.borrow(f, format, data)
}

func (internalOps) BorrowList(l *List, f *Factory, data []byte) { *l = f.borrowList(data) }

func (internalOps) BorrowIntset(s *Set, f *Factory, data []byte) {
	s.ints, s.factory = intset.Borrow(data), f
}

func (internalOps) BorrowSet(s *Set, f *Factory, format inline.Format, data []byte) {
	s.pack, s.hasText, s.isTimed, s.factory = listpack.Borrow(data), true, format == inline.FormatTimedSet, f
}

func (internalOps) BorrowZSet(z *ZSet, f *Factory, format inline.Format, data []byte) {
	z.pack, z.factory = listpack.Borrow(data), f
	if format == inline.FormatTimedZSet {
		z.large = timedZSetMarker
	}
}

// ShareScratch lets an empty intset use scratch if its first member makes it a listpack.
func (internalOps) ShareScratch(s *Set, scratch []byte) { s.pack = listpack.Borrow(scratch) }

// Detach moves v to a new value that borrows no bytes. v must not be used again.
func (internalOps) Detach(v Value) Value {
	switch v := v.(type) {
	case *String:
		return detach(v, v.borrowed)
	case *Hash:
		return detach(v, v.pack.Borrowed())
	case *List:
		return detach(v, v.isBorrowed())
	case *Set:
		return detach(v, v.ints.Borrowed() || v.pack.Borrowed())
	case *ZSet:
		return detach(v, v.pack.Borrowed())
	case *JSON:
		return detach(v, v.tree.IsBorrowed())
	}
	return v
}

func detach[T any, V interface {
	*T
	Value
}](v V, borrowed bool) Value {
	if borrowed {
		return v.clone()
	}
	return V(new(*v))
}
