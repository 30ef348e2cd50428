package rdb

import (
	"math"

	"github.com/minium/minium/internal/number"
	"github.com/minium/minium/object"
)

// An array is a count, its cursor, and then index, tag and data for each element.
const (
	tagText = iota
	tagInt
	tagFloat
	tagShortText
)

func (d *decoder) readArray() object.Value {
	array, count := d.openCollection(object.TypeArray).(*object.Array), d.readCount()
	var cursor uint64
	switch hasCursor := d.readLength(); hasCursor {
	case 0:
	case 1:
		cursor = d.readLength() + 1
	default:
		d.fail(newCorruptError("an array's cursor has the unknown tag %d", hasCursor))
	}

	// Consecutive indexes are stored in one call.
	var start, next uint64
	flush := func() {
		if run := d.batch.drain(); len(run) > 0 {
			_, err := array.Set(start, run...)
			d.check(err)
		}
	}
	for range d.repeatUntilError(count) {
		index := d.readLength()
		if index < next || index > object.MaxIndex {
			d.fail(newCorruptError("an array's index %d is out of order or range", index))
		}
		if index != next || d.batch.isFull() {
			flush()
			start = index
		}
		d.batchArrayElement()
		next = index + 1
	}
	flush()
	array.SetCursor(cursor)
	d.checkDuplicates(array, count)
	return array
}

func (d *decoder) batchArrayElement() {
	switch tag := d.readLength(); tag {
	case tagText, tagShortText:
		d.batchText()
	case tagInt:
		d.batch.addInt(int64(d.readUint64()))
	case tagFloat:
		f := d.readFloat64()
		if math.IsNaN(f) || math.IsInf(f, 0) {
			d.fail(newCorruptError("an array holds the number %v", f))
			return
		}
		var buf [number.MaxScoreLen]byte
		d.batch.add(appendArrayFloat(buf[:0], f))
	default:
		d.fail(newCorruptError("an array's element has the unknown tag %d", tag))
	}
}

func (e *encoder) writeArray(array *object.Array) {
	e.writeCount(array.Len())
	if cursor := array.Cursor(); cursor == 0 {
		e.writeLength(0)
	} else {
		e.writeLength(1)
		e.writeLength(cursor - 1)
	}
	for index, value := range array.ViewRange(0, object.MaxIndex) {
		e.writeLength(index)
		e.writeLength(tagText)
		e.writeText(value)
		if !e.ok() {
			return
		}
	}
}
