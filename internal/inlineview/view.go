// Package inlineview presents the bytes of package inline as values of package object.
package inlineview

import (
	"github.com/minium/minium/internal/access"
	"github.com/minium/minium/internal/inline"
	"github.com/minium/minium/internal/jsontree"
	"github.com/minium/minium/internal/template"
	"github.com/minium/minium/object"
)

var objectOps = object.Internal(access.Token{})

// A View presents inline bytes as a value, one at a time, without allocating.
// The zero value is ready to use.
type View struct {
	openType object.Type
	str      object.String
	hash     object.Hash
	list     object.List
	set      object.Set
	zset     object.ZSet
	json     object.JSON

	templateOwner object.Hash
}

// Open returns the value for which InlineBytes returned format and data. It is valid
// until [View.Close]. Writes change data in place while they fit its capacity.
func (v *View) Open(f *object.Factory, format inline.Format, data []byte) object.Value {
	if v.openType != object.TypeNone {
		v.Close()
	}
	switch format {
	case inline.FormatString:
		v.openType = object.TypeString
		objectOps.BorrowString(&v.str, f, data)
		return &v.str
	case inline.FormatHash, inline.FormatSortedHash, inline.FormatTimedHash:
		v.openType = object.TypeHash
		objectOps.BorrowHash(&v.hash, f, format, data)
		return &v.hash
	case inline.FormatList:
		v.openType = object.TypeList
		objectOps.BorrowList(&v.list, f, data)
		return &v.list
	case inline.FormatIntset:
		v.openType = object.TypeSet
		objectOps.BorrowIntset(&v.set, f, data)
		return &v.set
	case inline.FormatSet, inline.FormatTimedSet:
		v.openType = object.TypeSet
		objectOps.BorrowSet(&v.set, f, format, data)
		return &v.set
	case inline.FormatJSON:
		return v.OpenJSON(data, nil)
	default:
		v.openType = object.TypeZSet
		objectOps.BorrowZSet(&v.zset, f, format, data)
		return &v.zset
	}
}

// OpenJSON is [View.Open] for a document that may use shared names.
func (v *View) OpenJSON(data []byte, names *jsontree.SharedNames) object.Value {
	v.Close()
	v.openType = object.TypeJSON
	objectOps.JSONTree(&v.json).Borrow(data, names)
	return &v.json
}

// OpenTemplateHash is [View.Open] for the arguments of [template.Fields.Open]. The value can
// only get, set, remove and count fields.
func (v *View) OpenTemplateHash(f *object.Factory, t *template.Template, body, scratch []byte) object.Value {
	if v.openType != object.TypeNone {
		v.Close()
	}
	v.openType = object.TypeHash
	objectOps.BorrowTemplateHash(&v.hash, &v.templateOwner, f).Open(t, body, scratch)
	return &v.hash
}

// OpenEmpty is [View.Open] for an empty value, which is stored in scratch as it grows.
// A type that is never inline gets a new value.
func (v *View) OpenEmpty(f *object.Factory, t object.Type, scratch []byte) object.Value {
	format, ok := objectOps.EmptyFormat(t)
	if !ok {
		return f.New(t)
	}
	value := v.Open(f, format, scratch[:0])
	if t == object.TypeSet {
		objectOps.ShareScratch(&v.set, scratch[:0])
	}
	return value
}

// OpenHash is [View.Open] for an untrusted listpack, and for reading only. It reports
// false unless a hash under f's thresholds could have exactly these bytes.
func (v *View) OpenHash(f *object.Factory, data []byte) (object.Value, bool) {
	return v.openUntrusted(f, inline.FormatHash, data)
}

// OpenSet is [View.OpenHash] for a set's listpack, which must not be all integers.
func (v *View) OpenSet(f *object.Factory, data []byte) (object.Value, bool) {
	return v.openUntrusted(f, inline.FormatSet, data)
}

// OpenIntset is [View.OpenHash] for a set's intset.
func (v *View) OpenIntset(f *object.Factory, data []byte) (object.Value, bool) {
	return v.openUntrusted(f, inline.FormatIntset, data)
}

func (v *View) openUntrusted(f *object.Factory, format inline.Format, data []byte) (object.Value, bool) {
	if !objectOps.IsValidCompact(f, format, data) {
		return nil, false
	}
	return v.Open(f, format, data), true
}

// Detach returns value in a form that outlives the view and its bytes. The open value
// is moved, and must not be used again; any other is returned as it is.
func (v *View) Detach(value object.Value) object.Value {
	switch value {
	case &v.str, &v.hash, &v.list, &v.set, &v.zset, &v.json:
		return objectOps.Detach(value)
	}
	return value
}

// Close resets the open value, so that the view retains no memory.
func (v *View) Close() {
	switch v.openType {
	case object.TypeString:
		v.str = object.String{}
	case object.TypeHash:
		v.hash = object.Hash{}
	case object.TypeList:
		v.list = object.List{}
	case object.TypeSet:
		v.set = object.Set{}
	case object.TypeZSet:
		v.zset = object.ZSet{}
	case object.TypeJSON:
		v.json = object.JSON{}
	}
	v.openType = object.TypeNone
}
