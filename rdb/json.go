package rdb

import (
	"encoding/json"

	"github.com/minium/minium/object"
	"github.com/minium/minium/rdb/internal/cborjson"
)

// The encoding versions of ReJSON-RL. Each stores a document as one string. Valkey's module reads
// only the text.
const (
	jsonTextWithIndex = 2 // followed by a flag and, if that is set, two strings of a search index
	jsonText          = 3
	jsonCBOR          = 4
)

func (e *encoder) writeJSON(value object.Value) {
	text, _ := value.MarshalJSON() // a document's cannot fail
	e.writeModuleString(text)
}

func (d *decoder) readJSON(encodingVersion int) object.Value {
	text := d.readModuleString()
	var doc *object.JSON
	var err error
	if encodingVersion == jsonCBOR {
		text, err = cborjson.Convert(text)
	}
	if err == nil {
		doc, err = object.NewJSON(json.RawMessage(text))
	}
	if err != nil {
		d.fail(newCorruptError("a JSON document: %v", err))
		return new(object.JSON)
	}
	if encodingVersion == jsonTextWithIndex && d.readModuleUint() != 0 {
		d.readModuleString()
		d.readModuleString()
	}
	return doc
}
