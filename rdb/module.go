package rdb

import (
	"fmt"
	"slices"
	"strings"

	"github.com/minium/minium/object"
)

// A moduleType is a type that Redis implements in a module, and stores as kindModule: an
// ID, and then items that are tagged so that a reader without the module can skip them.
type moduleType struct {
	name           string
	valueType      object.Type
	writtenVersion int // the encoding version that encode writes
	readVersions   []int
	encode         func(e *encoder, value object.Value)
	decode         func(d *decoder, encodingVersion int) object.Value
}

var moduleTypes = []moduleType{
	{"ReJSON-RL", object.TypeJSON, jsonText, []int{jsonTextWithIndex, jsonText, jsonCBOR}, (*encoder).writeJSON, (*decoder).readJSON},
	{"vectorset", object.TypeVectorSet, 0, []int{0}, (*encoder).writeVectorSet, (*decoder).readVectorSet},
	{"TSDB-TYPE", object.TypeTimeSeries, seriesEncodingVersion, []int{seriesEncodingVersion}, (*encoder).writeTimeSeries, (*decoder).readTimeSeries},
}

// The tags of a module's items.
const (
	itemEnd = iota
	itemSigned
	itemUnsigned
	itemFloat
	itemDouble
	itemString
)

// A module's ID has its name in the top bits, six to a letter, and then the encoding version.
const (
	moduleAlphabet      = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789-_"
	encodingVersionBits = 10

	typeNameLen  = 9 // in the name of a module's type
	classNameLen = 4 // in the name of a class of key metadata
)

func decodeModuleName(id uint64, letters int) string {
	name := make([]byte, letters)
	for i := range name {
		name[i], id = moduleAlphabet[id>>58], id<<6
	}
	return string(name)
}

func (m *moduleType) formatID() (id uint64) {
	for _, letter := range m.name {
		id = id<<6 | uint64(strings.IndexRune(moduleAlphabet, letter))
	}
	return id<<encodingVersionBits | uint64(m.writtenVersion)
}

// findModuleByID returns nil unless it can read that type in that encoding version.
func findModuleByID(id uint64) (_ *moduleType, encodingVersion int) {
	name, encodingVersion := decodeModuleName(id, typeNameLen), int(id%(1<<encodingVersionBits))
	for i := range moduleTypes {
		if m := &moduleTypes[i]; m.name == name && slices.Contains(m.readVersions, encodingVersion) {
			return m, encodingVersion
		}
	}
	return nil, encodingVersion
}

// findModuleByType returns nil for a type that Redis has built in.
func findModuleByType(t object.Type) *moduleType {
	for i := range moduleTypes {
		if moduleTypes[i].valueType == t {
			return &moduleTypes[i]
		}
	}
	return nil
}

func (e *encoder) writeModuleValue(value object.Value) {
	m := findModuleByType(value.Type())
	e.writeLength(m.formatID())
	m.encode(e, value)
	e.writeLength(itemEnd)
}

func (out *output) writeModuleUint(n uint64) {
	out.writeLength(itemUnsigned)
	out.writeLength(n)
}

func (out *output) writeModuleDouble(f float64) {
	out.writeLength(itemDouble)
	out.writeFloat64(f)
}

func (out *output) writeModuleString(text []byte) {
	out.writeLength(itemString)
	out.writeText(text)
}

// readModuleItems reads what follows the ID of a value of type m.
func (d *decoder) readModuleItems(m *moduleType, encodingVersion int) object.Value {
	d.expiredFields = 0
	defer func() { d.currentValue = nil }()
	value := m.decode(d, encodingVersion)
	d.expectItem(itemEnd)
	return value
}

func (in *input) expectItem(expected uint64) {
	if tag := in.readLength(); tag != expected {
		in.fail(newCorruptError("a module's item has the tag %d, expected %d", tag, expected))
	}
}

func (in *input) readModuleUint() uint64 {
	in.expectItem(itemUnsigned)
	return in.readLength()
}

func (in *input) readModuleDouble() float64 {
	in.expectItem(itemDouble)
	return in.readFloat64()
}

// readModuleString returns bytes that are valid until the next read.
func (in *input) readModuleString() []byte {
	in.expectItem(itemString)
	return in.readBlob()
}

func (in *input) skipModuleItems() {
	for in.ok() {
		switch tag := in.readLength(); tag {
		case itemEnd:
			return
		case itemSigned, itemUnsigned:
			in.readLength()
		case itemFloat:
			in.readBytes(4)
		case itemDouble:
			in.readBytes(8)
		case itemString:
			in.readBlob()
		default:
			in.fail(newCorruptError("a module's data has the unknown tag %d", tag))
		}
	}
}

func newModuleError(what, name string) error {
	return fmt.Errorf("%w (%s %q); set SkipModules to skip it", ErrModule, what, name)
}

// describeUnknownModule names what cannot be read of a type whose ID has no moduleType.
func describeUnknownModule(encodingVersion int) string {
	return fmt.Sprintf("a value in encoding version %d of the type", encodingVersion)
}
