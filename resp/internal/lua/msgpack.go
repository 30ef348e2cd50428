package lua

import (
	"encoding/binary"
	"math"

	lunar "github.com/mmcdole/lunar"
)

var (
	msgpackLibrary = library{
		"pack":         packMessages,
		"unpack":       func(c call) lunar.Outcome { return c.unpackMessages(0, 0) },
		"unpack_one":   func(c call) lunar.Outcome { return c.unpackMessages(1, c.getIntOr(1, 0)) },
		"unpack_limit": func(c call) lunar.Outcome { return c.unpackMessages(c.getInt(1), c.getIntOr(2, 0)) },
	}
	msgpackConstants = map[string]any{"_NAME": "cmsgpack", "_VERSION": "lua-cmsgpack 0.4.0"}
)

// The first bytes of MessagePack's formats. Those for wider sizes follow each sized one.
const (
	msgpackFixMap    = 0x80
	msgpackFixArray  = 0x90
	msgpackFixString = 0xa0
	msgpackNil       = 0xc0
	msgpackFalse     = 0xc2
	msgpackTrue      = 0xc3
	msgpackFloat32   = 0xca
	msgpackFloat64   = 0xcb
	msgpackUint8     = 0xcc
	msgpackInt8      = 0xd0
	msgpackString8   = 0xd9
	msgpackArray16   = 0xdc
	msgpackMap16     = 0xde
	msgpackNegative  = 0xe0
)

const (
	maxPackDepth   = 16 // deeper tables are packed as nil
	maxUnpackDepth = 4000
)

func packMessages(c call) lunar.Outcome {
	c.checkArgument(c.ArgumentCount() > 0, -1, "MessagePack pack needs input.")
	var data []byte
	for _, value := range c.getValues() {
		data = c.appendMessage(data, value, 0)
	}
	return c.ReturnString(string(data))
}

func (c call) appendMessage(data []byte, value lunar.Value, depth int) []byte {
	c.requireSize(int64(len(data)))
	switch kind := value.Kind(); {
	case kind == lunar.BoolKind && value.Truth():
		return append(data, msgpackTrue)
	case kind == lunar.BoolKind:
		return append(data, msgpackFalse)
	case kind == lunar.NumberKind:
		n, _ := value.AsNumber()
		return appendMessageNumber(data, n)
	case kind == lunar.StringKind:
		text, _ := value.AsString()
		if len(text) < 32 {
			return append(append(data, msgpackFixString|byte(len(text))), text...)
		}
		return append(appendSized(data, msgpackString8, 1, uint64(len(text)), uint64(len(text))), text...)
	case kind != lunar.TableKind || depth == maxPackDepth:
		return append(data, msgpackNil)
	}

	table, _ := value.AsTable()
	count, maxIndex := measureArray(table)
	appendHeader := func(fixed, sized byte) []byte {
		if count < 16 {
			return append(data, fixed|byte(count))
		}
		return appendSized(data, sized, 2, uint64(count), uint64(count))
	}
	if maxIndex == float64(count) {
		data = appendHeader(msgpackFixArray, msgpackArray16)
		for i := range count {
			data = c.appendMessage(data, table.RawGetInt(i+1), depth+1)
		}
		return data
	}
	data = appendHeader(msgpackFixMap, msgpackMap16)
	for key, value := range iterateFields(table) {
		data = c.appendMessage(c.appendMessage(data, key, depth+1), value, depth+1)
	}
	return data
}

func appendMessageNumber(data []byte, n float64) []byte {
	integer := truncateToInt64(n)
	switch isInteger := float64(integer) == n; {
	case !isInteger && float64(float32(n)) == n:
		return binary.BigEndian.AppendUint32(append(data, msgpackFloat32), math.Float32bits(float32(n)))
	case !isInteger:
		return binary.BigEndian.AppendUint64(append(data, msgpackFloat64), math.Float64bits(n))
	case -32 <= integer && integer <= math.MaxInt8:
		return append(data, byte(integer))
	case integer > 0:
		return appendSized(data, msgpackUint8, 1, uint64(integer), uint64(integer))
	}
	return appendSized(data, msgpackInt8, 1, uint64(^integer)<<1, uint64(integer))
}

// appendSized appends bits in the narrowest format that holds magnitude. Format has
// size bytes, and each that follows it has twice as many.
func appendSized(data []byte, format byte, size int, magnitude, bits uint64) []byte {
	for magnitude>>(8*size) != 0 {
		format, size = format+1, 2*size
	}
	data = append(data, format)
	for i := size - 1; i >= 0; i-- {
		data = append(data, byte(bits>>(8*i)))
	}
	return data
}

// unpackMessages returns the next offset, or -1 at the end, and up to limit values. If
// limit and offset are 0, it returns all values and no offset.
func (c call) unpackMessages(limit, offset int) lunar.Outcome {
	data := c.getString(0)
	if offset < 0 || limit < 0 {
		c.throwf("Invalid request to unpack with offset of %d and limit of %d.", offset, len(data))
	}
	if offset > len(data) {
		c.throwf("Start offset %d greater than input length %d.", offset, len(data))
	}
	unpacksAll := limit == 0 && offset == 0
	d := messageDecoder{c, data[offset:]}
	results := []lunar.Value{lunar.Number(-1)}
	for d.rest != "" && (unpacksAll || len(results) <= limit) {
		c.chargeBytes(elementBytes)
		results = append(results, d.decodeValue(0))
	}
	if unpacksAll {
		results = results[1:]
	} else if d.rest != "" {
		results[0] = lunar.Number(float64(len(data) - len(d.rest)))
	}
	return c.ReturnValues(results...)
}

type messageDecoder struct {
	call
	rest string
}

func (d *messageDecoder) readBytes(count uint64) (data string) {
	if count > uint64(len(d.rest)) {
		d.throwf("Missing bytes in input.")
	}
	data, d.rest = d.rest[:count], d.rest[count:]
	return data
}

func (d *messageDecoder) readUint(size uint64) (n uint64) {
	for _, b := range []byte(d.readBytes(size)) {
		n = n<<8 | uint64(b)
	}
	return n
}

func (d *messageDecoder) decodeValue(depth int) lunar.Value {
	if depth > maxUnpackDepth {
		d.throwf("stack overflow (too many nested data structures)")
	}
	switch format := d.readUint(1); {
	case format < msgpackFixMap || format >= msgpackNegative:
		return lunar.Number(float64(int8(format)))
	case format < msgpackFixArray:
		return d.decodeMap(format-msgpackFixMap, depth)
	case format < msgpackFixString:
		return d.decodeArray(format-msgpackFixArray, depth)
	case format < msgpackNil:
		return d.newString(d.readBytes(format - msgpackFixString))
	case format == msgpackNil:
		return lunar.Nil()
	case format == msgpackFalse || format == msgpackTrue:
		return lunar.Bool(format == msgpackTrue)
	case format == msgpackFloat32:
		return lunar.Number(float64(math.Float32frombits(uint32(d.readUint(4)))))
	case format == msgpackFloat64:
		return lunar.Number(math.Float64frombits(d.readUint(8)))
	case format >= msgpackMap16:
		return d.decodeMap(d.readUint(2<<(format-msgpackMap16)), depth)
	case format >= msgpackArray16:
		return d.decodeArray(d.readUint(2<<(format-msgpackArray16)), depth)
	case format >= msgpackString8:
		return d.newString(d.readBytes(d.readUint(1 << (format - msgpackString8))))
	case msgpackInt8 <= format && format < msgpackInt8+4:
		size := uint64(1) << (format - msgpackInt8)
		return lunar.Number(float64(int64(d.readUint(size)) << (64 - 8*size) >> (64 - 8*size)))
	case msgpackUint8 <= format && format < msgpackInt8:
		return lunar.Number(float64(int64(d.readUint(1 << (format - msgpackUint8))))) // as in Redis, it wraps at 2^63
	}
	d.throwf("Bad data format in input.")
	return lunar.Nil()
}

func (d *messageDecoder) decodeArray(length uint64, depth int) lunar.Value {
	array := d.buildTable(0) // length is not yet known to be true
	for i := range length {
		d.setElement(array, int(i)+1, d.decodeValue(depth+1))
	}
	return array.Value()
}

func (d *messageDecoder) decodeMap(length uint64, depth int) lunar.Value {
	table := d.buildTable(0)
	for range length {
		d.setField(table, d.decodeValue(depth+1), d.decodeValue(depth+1))
	}
	return table.Value()
}
