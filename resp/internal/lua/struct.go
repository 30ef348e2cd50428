package lua

import (
	"iter"
	"math"
	"slices"
	"strconv"
	"strings"

	lunar "github.com/mmcdole/lunar"
)

// structLibrary packs values as C does on amd64, whatever the platform.
var structLibrary = library{"pack": packStruct, "unpack": unpackStruct, "size": measureStruct}

// A structField is one option of a format that stands for data.
type structField struct {
	option      byte
	size        int // 0 for s and c0, whose data gives their size
	alignment   int
	isBigEndian bool
}

var structFieldSizes = map[byte]int{'b': 1, 'B': 1, 'h': 2, 'H': 2, 'l': 8, 'L': 8, 'T': 8, 'f': 4, 'd': 8, 'x': 1, 's': 0}

// parseStructFormat yields the fields of format.
func (c call) parseStructFormat(format string) iter.Seq[structField] {
	const maxIntegerSize = 32
	format = truncateAtNUL(format)
	readSize := func(fallback int) int {
		rest := strings.TrimLeft(format, "0123456789")
		if len(rest) == len(format) {
			return fallback
		}
		size, err := strconv.ParseInt(format[:len(format)-len(rest)], 10, 32)
		format = rest
		if err != nil {
			c.throwf("integral size overflow")
		}
		return int(size)
	}
	return func(yield func(structField) bool) {
		maxAlignment, isBigEndian := 1, false
		for format != "" {
			option := format[0]
			format = format[1:]
			size, isFixed := structFieldSizes[option]
			switch {
			case isFixed:
			case option == 'c':
				size = readSize(1)
			case option == 'i' || option == 'I':
				size = readSize(4)
				if size > maxIntegerSize {
					c.throwf("integral size %d is larger than limit of %d", size, maxIntegerSize)
				}
			case option == '!':
				maxAlignment = readSize(8)
				if maxAlignment == 0 || maxAlignment&(maxAlignment-1) != 0 {
					c.throwf("alignment %d is not a power of 2", maxAlignment)
				}
				continue
			case option == '<' || option == '>':
				isBigEndian = option == '>'
				continue
			default:
				c.checkArgument(option == ' ', 0, "invalid format option '"+string([]byte{option})+"'")
				continue
			}
			field := structField{option, size, min(size, maxAlignment), isBigEndian}
			if size == 0 || option == 'c' {
				field.alignment = 1
			}
			if !yield(field) {
				return
			}
		}
	}
}

func (f structField) computePadding(offset int) int {
	mask := f.alignment - 1
	return (f.alignment - offset&mask) & mask
}

func (f structField) appendNumber(data []byte, n float64) []byte {
	var bits uint64
	switch {
	case f.option == 'f':
		bits = uint64(math.Float32bits(float32(n)))
	case f.option == 'd':
		bits = math.Float64bits(n)
	case n >= 1<<64:
	case n >= 1<<63:
		bits = uint64(n)
	default:
		bits = uint64(truncateToInt64(n))
	}
	for i := range f.size {
		data = append(data, byte(bits>>(8*i)))
	}
	if f.isBigEndian {
		slices.Reverse(data[len(data)-f.size:])
	}
	return data
}

func (f structField) decodeNumber(data string) float64 {
	var bits uint64
	for i := range f.size {
		if !f.isBigEndian {
			i = f.size - 1 - i
		}
		bits = bits<<8 | uint64(data[i])
	}
	switch f.option {
	case 'f':
		return float64(math.Float32frombits(uint32(bits)))
	case 'd':
		return math.Float64frombits(bits)
	case 'b', 'h', 'i', 'l':
		unusedBits := 64 - 8*min(f.size, 8)
		return float64(int64(bits) << unusedBits >> unusedBits)
	}
	return float64(bits)
}

func packStruct(c call) lunar.Outcome {
	var data []byte
	index := 1
	for field := range c.parseStructFormat(c.getString(0)) {
		c.requireSize(int64(len(data)))
		data = append(data, make([]byte, field.computePadding(len(data)))...)
		if field.option == 'x' {
			data = append(data, 0)
			continue
		}
		if field.option == 'c' || field.option == 's' {
			text := c.getString(index)
			c.checkArgument(len(text) >= field.size, index+1, "string too short")
			if field.size > 0 {
				text = text[:field.size]
			}
			data = append(data, text...)
			if field.option == 's' {
				data = append(data, 0)
			}
		} else {
			data = field.appendNumber(data, c.getNumber(index))
		}
		index++
	}
	return c.ReturnString(string(data))
}

func unpackStruct(c call) lunar.Outcome {
	format, data, position := c.getString(0), c.getString(1), c.getIntOr(2, 1)
	c.checkArgument(position != 0, 2, "offset must be 1 or greater")
	offset := position - 1
	var results []lunar.Value
	for field := range c.parseStructFormat(format) {
		c.chargeBytes(elementBytes)
		offset += field.computePadding(offset)
		size := field.size
		c.checkArgument(0 <= offset && offset <= len(data)-size, 1, "data string too short")
		switch rest := data[offset:]; field.option {
		case 'x':
		case 's':
			text, _, found := strings.Cut(rest, "\x00")
			if !found {
				c.throwf("unfinished string in data")
			}
			results, size = append(results, c.newString(text)), len(text)+1
		case 'c':
			if size == 0 {
				results, size = c.popStructSize(results, len(rest))
			}
			results = append(results, c.newString(rest[:size]))
		default:
			results = append(results, lunar.Number(field.decodeNumber(rest)))
		}
		offset += size
	}
	return c.ReturnValues(append(results, lunar.Number(float64(offset+1)))...)
}

// popStructSize removes the last result, which is the size of a c0 field.
func (c call) popStructSize(results []lunar.Value, maxSize int) (rest []lunar.Value, size int) {
	var text string
	if len(results) > 0 {
		text, _ = coerceString(results[len(results)-1])
	}
	n, err := strconv.ParseFloat(strings.TrimSpace(text), 64)
	if err != nil {
		c.throwf("format 'c0' needs a previous size")
	}
	c.checkArgument(n > -1 && n < float64(maxSize)+1, 1, "data string too short")
	return results[:len(results)-1], int(n)
}

func measureStruct(c call) lunar.Outcome {
	var size int64
	for field := range c.parseStructFormat(c.getString(0)) {
		c.requireSize(0)
		c.checkArgument(field.option != 's', 0, "option 's' has no fixed size")
		c.checkArgument(field.option != 'c' || field.size > 0, 0, "option 'c0' has no fixed size")
		size += int64(field.computePadding(int(size))) + int64(field.size)
	}
	return c.ReturnNumber(float64(size))
}
