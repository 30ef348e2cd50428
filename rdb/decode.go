package rdb

import (
	"fmt"
	"math"

	"github.com/minium/minium/internal/inline"
	"github.com/minium/minium/internal/inlineview"
	"github.com/minium/minium/internal/number"
	"github.com/minium/minium/internal/streamops"
	"github.com/minium/minium/internal/unsafeconv"
	"github.com/minium/minium/object"
)

// A decoder turns the input into values, which follow the factory's thresholds
// whatever the file's were.
//
// A small value is built in scratch and is valid until the next, which leaves no
// garbage; see [decoder.detachValue].
type decoder struct {
	input
	version     Version
	factory     *object.Factory
	now         object.Instant
	detachesAll bool // so building in scratch saves nothing

	templates map[uint64]hashTemplate // by ID

	currentValue  object.Value // the collection that is being filled, if any
	expiredFields int          // in the last value
	inlineView    inlineview.View
	scratch       []byte
	nameBuffer    []byte
	batch         batch
	deadlines     []object.Instant  // of the batch's fields
	streams       streamops.Builder // nil until the first stream
}

// readValue reads a value of one kind. After an error, the result must not be used.
// A collection is returned empty if all its elements have expired.
func (d *decoder) readValue(k kind) object.Value {
	d.expiredFields = 0
	defer func() { d.currentValue = nil }()
	switch k {
	case kindString:
		return d.inlineView.Open(d.factory, inline.FormatString, d.readText())
	case kindList, kindListZiplist, kindListZiplists, kindListListpacks:
		return d.readList(k)
	case kindSet:
		return d.readElements(object.TypeSet)
	case kindSetIntset:
		return d.readPacked(object.TypeSet, unpackIntset, d.inlineView.OpenIntset)
	case kindSetListpack:
		return d.readPacked(object.TypeSet, unpackListpack, d.inlineView.OpenSet)
	case kindTimedSetPack, kindTimedSet:
		return d.readTimedSet(k)
	case kindTimedZSet:
		return d.readTimedZSet()
	case kindZSet, kindZSetText, kindZSetZiplist, kindZSetListpack:
		return d.readZSet(k)
	case kindHash:
		return d.readElements(object.TypeHash)
	case kindHashZipmap:
		return d.readPacked(object.TypeHash, unpackZipmap, nil)
	case kindHashZiplist:
		return d.readPacked(object.TypeHash, unpackZiplist, nil)
	case kindHashListpack:
		return d.readPacked(object.TypeHash, unpackListpack, d.inlineView.OpenHash)
	case kindPreGATimedHash, kindPreGATimedPack, kindTimedHash, kindTimedPack:
		return d.readTimedHash(k)
	case kindStream, kindStreamCounters, kindStreamActive, kindStreamTokens, kindStreamReleased:
		return d.readStream(k)
	case kindArray:
		return d.readArray()
	case kindHashNamesPack, kindHashTemplatePack, kindHashNames, kindHashTemplate:
		return d.readTemplateHash(k)
	}
	d.fail(d.version.explainUnknownKind(k))
	return nil
}

// explainUnknownKind returns the error for a kind that is not [Version.hasKind].
func (v Version) explainUnknownKind(k kind) error {
	if k == kindGCRA && v.isRedis810OrLater() {
		return fmt.Errorf("%w: Redis's type GCRA, which cannot be skipped; delete those keys and save again", ErrUnsupported)
	}
	return newCorruptError("unknown type %d (byte %#02x)", k, byte(k))
}

// detachValue returns the last value in a form that the caller owns.
func (d *decoder) detachValue(value object.Value) object.Value { return d.inlineView.Detach(value) }

// scratchSize is enough for a collection that is compact by default.
const scratchSize = 72 << 10

// openCollection returns an empty collection.
func (d *decoder) openCollection(t object.Type) object.Value {
	if size := min(cap(d.buf), scratchSize/2) * 2; cap(d.scratch) < size {
		d.scratch = make([]byte, 0, size)
	}
	d.currentValue = d.inlineView.OpenEmpty(d.factory, t, d.scratch)
	return d.currentValue
}

// checkDuplicates checks a finished collection against the number of elements read.
func (d *decoder) checkDuplicates(value object.Value, read int) {
	if duplicateCount := read - value.Len(); duplicateCount != 0 {
		d.fail(newCorruptError("a %v of %d elements has %d duplicates", value.Type(), read, duplicateCount))
	}
}

// wasStoredEmpty reports whether the last value is a collection that had no
// element in the input, expired or not.
func (d *decoder) wasStoredEmpty(value object.Value) bool {
	return d.expiredFields == 0 && objectOps.IsEmptyCollection(value)
}

// unpackBlob returns the elements of a blob, whose count must be a multiple of group. They
// are valid until the next read.
func (d *decoder) unpackBlob(unpack unpacker, blob []byte, group int) []string {
	d.check(unpack(&d.batch, blob))
	texts := d.batch.drain()
	if len(texts)%group != 0 {
		d.fail(newCorruptError("%d packed elements do not make groups of %d", len(texts), group))
	}
	if !d.ok() {
		return nil
	}
	return texts
}

// readBatched calls read n times, to add an element to the batch, and passes the
// elements to add, many at a time.
func (d *decoder) readBatched(n int, read func(), add func(texts []string)) {
	for i := range d.repeatUntilError(n) {
		read()
		if i == n-1 || d.batch.isFull() {
			add(d.batch.drain())
		}
	}
}

func (d *decoder) batchText() { d.batch.add(d.readText()) }

// readName reads a string that is valid until the next call, whatever numbers are read in between.
func (d *decoder) readName() string {
	d.nameBuffer = append(d.nameBuffer[:0], d.readText()...)
	return unsafeconv.String(d.nameBuffer)
}

func (d *decoder) readZSet(k kind) object.Value {
	zset := d.openCollection(object.TypeZSet).(*object.ZSet)
	var read int
	var next func(i int) (member string, score float64)
	if k == kindZSet || k == kindZSetText {
		read = d.readCount()
		next = func(int) (string, float64) { return d.readName(), d.readScore(k) }
	} else {
		unpack := unpackListpack
		if k == kindZSetZiplist {
			unpack = unpackZiplist
		}
		texts := d.unpackBlob(unpack, d.readBlob(), 2)
		read = len(texts) / 2
		next = func(i int) (string, float64) { return texts[2*i], d.parseScore(texts[2*i+1]) }
	}

	if read <= d.factory.Thresholds().ZSetEntries {
		for i := range d.repeatUntilError(read) {
			_, err := zset.Add(next(i))
			d.check(err)
		}
	} else {
		d.check(objectOps.AddAllSized(zset, read, func(yield func(string, float64) bool) {
			for i := 0; i < read && d.ok() && yield(next(i)); {
				i++
			}
		}))
	}
	d.checkDuplicates(zset, read)
	return zset
}

func (d *decoder) readScore(k kind) float64 {
	if k == kindZSet {
		return d.readFloat64()
	}
	const nan, positiveInfinity, negativeInfinity = 253, 254, 255
	switch size := d.readByte(); size {
	case nan:
		return math.NaN()
	case positiveInfinity:
		return math.Inf(+1)
	case negativeInfinity:
		return math.Inf(-1)
	default:
		return d.parseScore(unsafeconv.String(d.readBytes(int(size))))
	}
}

func (d *decoder) parseScore(text string) float64 {
	score, ok := number.ParseScore(text)
	if !ok {
		d.check(fmt.Errorf("%w: %.64q", object.ErrNaN, text))
	}
	return score
}
