package rdb

import (
	"github.com/minium/minium/dict"
	"github.com/minium/minium/internal/unsafeconv"
	"github.com/minium/minium/object"
)

// A collectionBuilder is a set or a hash that is being filled.
type collectionBuilder struct {
	value        object.Value
	stride       int // texts in each element
	elementCount int // elements
}

func (d *decoder) newCollectionBuilder(t object.Type) collectionBuilder {
	if t == object.TypeHash {
		return collectionBuilder{value: d.openCollection(t), stride: 2}
	}
	return collectionBuilder{value: d.openCollection(t), stride: 1}
}

func (k *collectionBuilder) add(texts []string) (err error) {
	k.elementCount += len(texts) / k.stride
	if hash, ok := k.value.(*object.Hash); ok {
		_, err = hash.SetEach(texts...)
	} else {
		_, err = k.value.(*object.Set).Add(texts...)
	}
	return err
}

// readPacked reads a set or a hash that is one blob. Open, unless nil, may use the blob
// without decoding it.
func (d *decoder) readPacked(t object.Type, unpack unpacker, open func(*object.Factory, []byte) (object.Value, bool)) object.Value {
	blob := d.readBlob()
	if open != nil {
		if value, ok := open(d.factory, blob); ok {
			return value
		}
	}
	k := d.newCollectionBuilder(t)
	d.check(k.add(d.unpackBlob(unpack, blob, k.stride)))
	d.checkDuplicates(k.value, k.elementCount)
	return k.value
}

// readElements reads a set or a hash that comes element by element.
func (d *decoder) readElements(t object.Type) object.Value {
	n := d.readCount()
	if !objectOps.MayBeCompact(d.factory, t, n) {
		if t == object.TypeSet {
			return d.readSetTable(n)
		}
		return d.readHashTable(n)
	}
	k := d.newCollectionBuilder(t)
	d.readBatched(n, func() {
		for range k.stride {
			d.batchText()
		}
	}, func(texts []string) { d.check(k.add(texts)) })
	d.checkDuplicates(k.value, k.elementCount)
	return k.value
}

// tableSampleSize is the number of elements from which the size of the rest is estimated.
const tableSampleSize = 32

// A tableBuilder fills a set or a hash in its large encoding.
type tableBuilder interface {
	Grow(n int)
	Finish()
}

// readSetTable reads the n members of a set that is too long to be compact.
func (d *decoder) readSetTable(n int) object.Value {
	set, b := objectOps.NewSetBuilder(d.factory)
	return d.fillTable(set, b, n, func() { b.Add(unsafeconv.String(d.readText())) })
}

// readHashTable reads the n fields of a hash that is too long to be compact.
func (d *decoder) readHashTable(n int) object.Value {
	hash, table := objectOps.NewLargeHash(d.factory)
	return d.fillTable(hash, hashBuilder{table}, n, func() { table.Set(d.readName(), unsafeconv.String(d.readText())) })
}

// A hashBuilder is the tableBuilder of a hash.
type hashBuilder struct{ *dict.Dict }

func (b hashBuilder) Finish() { b.Shrink() }

// fillTable calls readElement n times to add to value through b.
func (d *decoder) fillTable(value object.Value, b tableBuilder, n int, readElement func()) object.Value {
	d.currentValue = value
	prealloc := preallocPlan{declaredCount: n, nextStepCount: tableSampleSize}
	for read := 1; read <= n && d.ok(); read++ {
		readElement()
		if read >= prealloc.nextStepCount {
			b.Grow(prealloc.nextCapacity(read, read))
		}
	}
	b.Finish()
	d.checkDuplicates(value, n)
	return value
}
