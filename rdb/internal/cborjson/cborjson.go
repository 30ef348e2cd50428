// Package cborjson converts the CBOR form of a stored JSON document to text.
package cborjson

import (
	"encoding/binary"
	"fmt"
	"math"

	"github.com/fxamacker/cbor/v2"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/x448/float16"

	"github.com/minium/minium/internal/jsontree"
	"github.com/minium/minium/object"
)

// The major types of CBOR (RFC 8949).
const (
	cborUnsigned = iota
	cborNegative
	cborBytes
	cborText
	cborArray
	cborMap
	cborTag
	cborSimple
)

// A converter writes well-formed CBOR as JSON text. Package cbor would lose the order of members.
type converter struct {
	data []byte
	text []byte
}

// Convert returns the JSON text of data, or an error if data is malformed or has a value that JSON lacks.
func Convert(data []byte) ([]byte, error) {
	mode, err := cbor.DecOptions{MaxNestedLevels: object.MaxJSONDepth + 1, MaxArrayElements: math.MaxInt32, MaxMapPairs: math.MaxInt32}.DecMode()
	if err == nil {
		err = mode.Wellformed(data)
	}
	if err != nil {
		return nil, err
	}
	c := converter{data: data}
	err = c.convertItem()
	return c.text, err
}

// readHead returns an item's argument, and the number of bytes that it took after the first.
// That width is -1 for an indefinite length.
func (c *converter) readHead() (major byte, argument uint64, width int) {
	const firstWide, indefinite = 24, 31
	major, argument, c.data = c.data[0]>>5, uint64(c.data[0]&31), c.data[1:]
	switch {
	case argument == indefinite:
		return major, 0, -1
	case argument >= firstWide:
		width, argument = 1<<(argument-firstWide), 0
		for _, b := range c.readBytes(uint64(width)) {
			argument = argument<<8 | uint64(b)
		}
	}
	return major, argument, width
}

func (c *converter) readBytes(length uint64) (content []byte) {
	content, c.data = c.data[:length], c.data[length:]
	return content
}

func (c *converter) convertItem() (err error) {
	const simpleFalse, simpleNull = 20, 22
	if len(c.text) > object.MaxLen {
		return object.ErrJSONSize
	}
	switch major, argument, width := c.readHead(); {
	case major == cborUnsigned:
		return c.appendNumber(jsontree.NewUint(argument))
	case major == cborNegative && argument <= math.MaxInt64:
		return c.appendNumber(jsontree.NewInt(^int64(argument)))
	case major == cborText && width >= 0:
		c.text, err = jsontext.AppendQuote(c.text, c.readBytes(argument))
		return err
	case major == cborArray || major == cborMap:
		return c.convertContainer(major == cborMap, argument, width < 0)
	case major == cborTag:
		return c.convertTypedArray(argument)
	case major == cborSimple && width > 1:
		return c.appendNumber(decodeFloatBits(argument, width))
	case major == cborSimple && simpleFalse <= argument && argument <= simpleNull:
		c.text = append(c.text, [...]string{"false", "true", "null"}[argument-simpleFalse]...)
		return nil
	default:
		return fmt.Errorf("a CBOR item of major type %d with the argument %d is not a JSON value", major, argument)
	}
}

func (c *converter) convertContainer(isMap bool, count uint64, isIndefinite bool) error {
	const breakCode = 0xff
	brackets, separators := "[]", ",,"
	if isMap {
		brackets, separators, count = "{}", ",:", 2*count
	}
	c.text = append(c.text, brackets[0])
	for i := uint64(0); i < count || isIndefinite && c.data[0] != breakCode; i++ {
		if i > 0 {
			c.text = append(c.text, separators[i%2])
		}
		if err := c.convertItem(); err != nil {
			return err
		}
	}
	if isIndefinite {
		c.readBytes(1)
	}
	c.text = append(c.text, brackets[1])
	return nil
}

// convertTypedArray reads the little-endian arrays of RFC 8746, and Redis's array of bfloat16.
func (c *converter) convertTypedArray(tag uint64) error {
	var size int
	var decode func(bits uint64) jsontree.Number
	switch tag {
	case 64, 69, 70, 71:
		size, decode = 1<<(tag&3), jsontree.NewUint
	case 72, 77, 78, 79:
		size = 1 << (tag & 3)
		decode = func(bits uint64) jsontree.Number { return jsontree.NewInt(int64(bits<<(64-8*size)) >> (64 - 8*size)) }
	case 84, 85, 86:
		size = 2 << (tag & 3)
		decode = func(bits uint64) jsontree.Number { return decodeFloatBits(bits, size) }
	case 65536:
		size, decode = 2, func(bits uint64) jsontree.Number { return decodeFloatBits(bits<<16, 4) }
	default:
		return fmt.Errorf("CBOR tag %d is not that of a typed array", tag)
	}
	major, length, width := c.readHead()
	if major != cborBytes || width < 0 || length%uint64(size) != 0 {
		return fmt.Errorf("CBOR tag %d has major type %d and length %d, expected a multiple of %d bytes", tag, major, length, size)
	}
	if length/uint64(size) > object.MaxJSONSize/4 {
		return object.ErrJSONSize
	}
	c.text = append(c.text, '[')
	for elements, offset := c.readBytes(length), 0; offset < len(elements); offset += size {
		if offset > 0 {
			c.text = append(c.text, ',')
		}
		var word [8]byte
		copy(word[:size], elements[offset:])
		if err := c.appendNumber(decode(binary.LittleEndian.Uint64(word[:]))); err != nil {
			return err
		}
	}
	c.text = append(c.text, ']')
	return nil
}

func decodeFloatBits(bits uint64, size int) jsontree.Number {
	switch size {
	case 2:
		return jsontree.NewFloat(float64(float16.Frombits(uint16(bits)).Float32()))
	case 4:
		return jsontree.NewFloat(float64(math.Float32frombits(uint32(bits))))
	}
	return jsontree.NewFloat(math.Float64frombits(bits))
}

func (c *converter) appendNumber(n jsontree.Number) error {
	if f := n.Float(); math.IsNaN(f) || math.IsInf(f, 0) {
		return fmt.Errorf("%v is not a JSON number", f)
	}
	c.text = n.Append(c.text)
	return nil
}
