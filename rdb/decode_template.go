package rdb

import (
	"math"
	"strings"

	"github.com/minium/minium/internal/number"
	"github.com/minium/minium/internal/unsafeconv"
	"github.com/minium/minium/object"
)

// A hashTemplate is the field names that some hashes share. Their values come in its order.
type hashTemplate struct {
	names     []string
	nameBytes int64
}

// How a payload stores the names.
const (
	namesPacked = 0
	namesPlain  = 1
)

// defineTemplate reads the record of opHashTemplate.
func (d *decoder) defineTemplate() {
	id := d.readLength()
	if _, isDefined := d.templates[id]; isDefined || id > math.MaxInt64 {
		d.fail(newCorruptError("the hash template ID %d is repeated or negative", int64(id)))
	}
	if d.templates == nil {
		d.templates = map[uint64]hashTemplate{}
	}
	d.templates[id] = d.readTemplate(namesPlain)
}

func (d *decoder) readTemplate(format uint64) (t hashTemplate) {
	add := func(name string) {
		if count := len(t.names); count > 0 && objectOps.CompareFields(t.names[count-1], name) >= 0 {
			d.fail(newCorruptError("a hash template has the field %.64q after %.64q", name, t.names[count-1]))
		}
		t.names, t.nameBytes = append(t.names, strings.Clone(name)), t.nameBytes+int64(len(name))
	}
	switch format {
	case namesPacked:
		for _, name := range d.unpackBlob(unpackListpack, d.readBlob(), 1) {
			add(name)
		}
	case namesPlain:
		for range d.repeatUntilError(d.readCount()) {
			add(unsafeconv.String(d.readText()))
		}
	default:
		d.fail(newCorruptError("a hash has its field names in the unknown format %d", format))
	}
	if len(t.names) == 0 {
		d.fail(newCorruptError("a hash template has no fields"))
	}
	return t
}

func (d *decoder) findTemplate(id uint64) hashTemplate {
	t, isDefined := d.templates[id]
	if !isDefined {
		d.fail(newCorruptError("a hash has the undefined template %d", int64(id)))
	}
	return t
}

// readTemplateHash reads a hash whose names are stored separately from its values.
func (d *decoder) readTemplateHash(k kind) object.Value {
	var t hashTemplate
	switch k {
	case kindHashNames, kindHashNamesPack:
		t = d.readTemplate(d.readLength())
	case kindHashTemplate:
		t = d.findTemplate(d.readLength())
	}
	readValue := func(int) string { return unsafeconv.String(d.readText()) }
	if k == kindHashNamesPack || k == kindHashTemplatePack {
		id, values := d.unpackTemplateValues()
		if k == kindHashTemplatePack {
			t = d.findTemplate(id)
		}
		if len(values) != len(t.names) {
			d.fail(newCorruptError("a hash has %d values for a template of %d fields", len(values), len(t.names)))
		}
		readValue = func(index int) string { return values[index] }
	}
	hash := d.openCollection(object.TypeHash).(*object.Hash)
	d.addExpansion(t.nameBytes)
	for index := range d.repeatUntilError(len(t.names)) {
		_, err := hash.Set(t.names[index], readValue(index))
		d.check(err)
	}
	return hash
}

// unpackTemplateValues reads a listpack of a template's ID and the values, which it borrows.
func (d *decoder) unpackTemplateValues() (id uint64, values []string) {
	if texts := d.unpackBlob(unpackListpack, d.readBlob(), 1); len(texts) > 0 {
		if id, ok := number.ParseInt(texts[0]); ok {
			return uint64(id), texts[1:]
		}
	}
	d.fail(newCorruptError("a hash's values do not start with the ID of a template"))
	return 0, nil
}
