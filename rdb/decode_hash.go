package rdb

import (
	"fmt"
	"math"
	"slices"

	"github.com/minium/minium/internal/number"
	"github.com/minium/minium/object"
)

func (d *decoder) batchField() {
	d.batchText()
	d.batchText()
}

// readTimedHash reads a hash whose fields may have deadlines.
func (d *decoder) readTimedHash(k kind) object.Value {
	hash, read := d.openCollection(object.TypeHash).(*object.Hash), 0
	d.deadlines = d.deadlines[:0]
	setField := func(element []string, deadline object.Instant) (err error) {
		if deadline == object.NoDeadline {
			_, err = hash.SetEach(element[:2]...)
		} else {
			_, err = hash.SetEx(minTimestamp.Time(), object.At(deadline.Time()), object.Always, element[:2]...)
		}
		return err
	}
	var prealloc preallocPlan
	add := func(texts []string) {
		read += len(d.deadlines)
		d.addTimed(texts, setField)
		d.deadlines = d.deadlines[:0]
		if prealloc.nextStepCount <= read && read < prealloc.declaredCount {
			hash.Grow(prealloc.nextCapacity(read, hash.Len()))
		}
	}
	switch {
	case k == kindValkeyTimedHash && d.version.isValkey():
		prealloc.declaredCount = d.readCount()
		d.readBatched(prealloc.declaredCount, func() {
			d.batchField()
			deadline := d.readMillis()
			d.batchDeadline(deadline, deadline != -1)
		}, add)
	case k == kindPreGATimedHash || k == kindTimedHash:
		var base int64
		if k == kindTimedHash {
			base = d.readDeadlineBase()
		}
		prealloc.declaredCount = d.readCount()
		d.readBatchedWithDeadlines(base, prealloc.declaredCount, d.batchField, add)
	default:
		if k == kindTimedPack {
			d.readMillis() // the earliest deadline, which may be stale
		}
		add(d.unpackTimed(3))
	}
	return d.finishTimed(hash, read)
}

// finishTimed checks a collection for duplicates, and only then removes what has expired.
func (d *decoder) finishTimed(value object.Value, read int) object.Value {
	d.checkDuplicates(value, read)
	if d.ok() {
		d.expiredFields = objectOps.Purge(value, d.now.Time())
	}
	return value
}

// readDeadlineBase reads a collection's earliest deadline, and returns the instant before it.
func (d *decoder) readDeadlineBase() int64 { return min(d.readMillis(), math.MaxInt64/2) - 1 }

// readBatchedWithDeadlines is [decoder.readBatched] for elements that each follow their deadline, which is
// an offset from base, or zero for none.
func (d *decoder) readBatchedWithDeadlines(base int64, n int, gatherElement func(), add func(texts []string)) {
	d.readBatched(n, func() {
		offset := int64(min(d.readLength(), math.MaxInt64/2))
		d.batchDeadline(base+offset, offset != 0)
		gatherElement()
	}, add)
}

// unpackTimed batches the deadlines of a listpack in which one ends every stride elements. It
// returns all elements, which are valid until the next read.
func (d *decoder) unpackTimed(stride int) []string {
	texts := d.unpackBlob(unpackListpack, d.readBlob(), stride)
	for i := stride - 1; i < len(texts); i += stride {
		deadline, ok := number.ParseInt(texts[i])
		if !ok {
			d.fail(newCorruptError("an element has the deadline %.64q", texts[i]))
		}
		d.batchDeadline(deadline, deadline != 0)
	}
	return texts
}

func (d *decoder) batchDeadline(millis int64, present bool) {
	deadline := object.NoDeadline
	if present {
		if millis < 0 {
			d.fail(newCorruptError("an element has the deadline %d", millis))
		} else if millis > int64(object.MaxFieldDeadline) { // which Valkey allows
			d.fail(fmt.Errorf("%w (%d ms after 1970); bring it forward or clear it, and save again", ErrFieldDeadline, millis))
		}
		// An expired deadline must be after minTimestamp, so that a duplicate element is detected.
		deadline = max(object.Instant(millis), minTimestamp+1)
	}
	d.deadlines = append(d.deadlines, deadline)
}

// minTimestamp is the earliest time.
const minTimestamp object.Instant = 1

// addTimed calls add with the texts of each element whose deadline has been batched, in the
// order that reproduces a listpackex: that inserts an element before others with the same
// deadline, and appends one that has none.
func (d *decoder) addTimed(texts []string, add func(element []string, deadline object.Instant) error) {
	if !d.ok() || len(texts) == 0 {
		return
	}
	stride := len(texts) / len(d.deadlines)
	for i, deadline := range slices.Backward(d.deadlines) {
		if deadline != object.NoDeadline {
			d.check(add(texts[i*stride:][:stride], deadline))
		}
	}
	for i, deadline := range d.deadlines {
		if deadline == object.NoDeadline {
			d.check(add(texts[i*stride:][:stride], deadline))
		}
	}
}
