package object

import (
	"encoding/binary"
	"errors"
	"fmt"
	"math/bits"

	"github.com/minium/minium/internal/alloc"
	"github.com/minium/minium/internal/hashtab"
	"github.com/minium/minium/internal/intblock"
	"github.com/minium/minium/internal/number"
	"github.com/minium/minium/internal/unsafeconv"
)

// setDeadlines orders the deadlines of a setTable. A [deadlineIndex] of all members would
// take more memory than the table does, so it has only the integers, which blocks hold in a
// few bytes. A text member's deadline is its value in the dict, and an [expiryMark] says
// which range of the dict to scan when it expires. No member moves, so reads and scans are
// unaffected.
type setDeadlines struct {
	ints      deadlineIndex
	marks     *intblock.Set // of expiryMarks; nil until the first one
	textCount int           // text members that have a deadline
}

var setDeadlinesBytes = alloc.Of[setDeadlines]()

// An expiryMark is a deadline, above the number of a bucket that has at least one text member
// with that deadline. The buckets are equal ranges of the dict's scan cursors.
//
// The bucket's bits are reversed, so that members with one deadline are deleted from all
// over the dict. In hash order, those that remain would cluster at one end of each shrinking
// segment.
type expiryMark int64

const (
	bucketBits  = 17 // what MaxFieldDeadline leaves of an int64
	bucketShift = hashtab.CursorBits - bucketBits

	marksPerBlock = 128
	deadlineSize  = 6 // as a value in the dict
)

func (t *setTable) makeMark(member string, deadline Instant) expiryMark {
	return expiryMark(deadline)<<bucketBits | expiryMark(reverseBucket(t.text.Cursor(member)>>bucketShift))
}

func (m expiryMark) getDeadline() Instant { return Instant(m >> bucketBits) }
func (m expiryMark) getBucket() uint64    { return reverseBucket(uint64(m)) }

// reverseBucket returns the lowest bucketBits of n in reverse order.
func reverseBucket(n uint64) uint64 { return bits.Reverse64(n) >> (64 - bucketBits) }

// decodeDeadline reads a value of the dict, which is empty for [NoDeadline].
func decodeDeadline(value []byte) Instant {
	var word [8]byte
	copy(word[:], value)
	return Instant(binary.LittleEndian.Uint64(word[:]))
}

func (d *setDeadlines) getLen() int { return d.textCount + d.ints.getLen() }

func (d *setDeadlines) getHeapBytes() int {
	return setDeadlinesBytes + d.ints.getHeapBytes() + d.marks.HeapBytes()
}

func (d *setDeadlines) clone() *setDeadlines {
	if d == nil {
		return nil
	}
	return &setDeadlines{d.ints.clone(), d.marks.Clone(), d.textCount}
}

// getFirstMark returns zero, which has [NoDeadline], if there is none.
func (d *setDeadlines) getFirstMark() expiryMark {
	var first [1]int64
	reader := d.marks.NewReader()
	reader.Read(first[:])
	return expiryMark(first[0])
}

func (d *setDeadlines) getEarliest() Instant {
	return minDeadline(d.getFirstMark().getDeadline(), d.ints.getEarliest())
}

func (d *setDeadlines) getLatest() Instant {
	return max(expiryMark(d.marks.Max()).getDeadline(), d.ints.getLatest())
}

func (t *setTable) getDeadline(member string) (deadline Instant, exists bool) {
	if n, isInt := t.parseInt(member); isInt {
		return t.deadlines.ints.get(member), t.ints.Has(n)
	}
	return t.getTextDeadline(member)
}

func (t *setTable) getTextDeadline(member string) (deadline Instant, exists bool) {
	var buf valueBuffer
	value, exists := t.text.ViewValue(member, buf[:])
	return decodeDeadline(value), exists
}

// putTimed adds or updates a member with a deadline other than [NoDeadline], and reports
// whether the table changed.
func (t *setTable) putTimed(f *Factory, member string, deadline Instant) (changed bool) {
	if t.deadlines == nil {
		t.deadlines = new(setDeadlines)
	}
	d := t.deadlines
	old, _ := t.getDeadline(member)
	if old == deadline {
		return false
	}
	if n, isInt := t.parseInt(member); isInt {
		t.ensureInts().Add(n)
		d.ints.set(f, member, deadline)
		return true
	}
	var word [8]byte
	binary.LittleEndian.PutUint64(word[:], uint64(deadline))
	t.text.Set(member, unsafeconv.String(word[:deadlineSize]))
	if old != NoDeadline {
		t.releaseMark(member, old)
	}
	if d.marks == nil {
		d.marks = intblock.New(marksPerBlock)
	}
	d.marks.Add(int64(t.makeMark(member, deadline)))
	d.textCount++
	return true
}

func (t *setTable) clearDeadline(member string) (hadDeadline bool) {
	defer t.releaseUnusedDeadlines()
	if _, isInt := t.parseInt(member); isInt {
		return t.deadlines.ints.remove(member)
	}
	old, _ := t.getTextDeadline(member)
	if old != NoDeadline {
		t.text.Set(member, "")
		t.releaseMark(member, old)
	}
	return old != NoDeadline
}

// removeTimed is [setTable.remove] for a table that has deadlines.
func (t *setTable) removeTimed(member string) bool {
	defer t.releaseUnusedDeadlines()
	if n, isInt := t.parseInt(member); isInt {
		t.deadlines.ints.remove(member)
		return t.ints.Remove(n)
	}
	old, exists := t.getTextDeadline(member)
	t.text.Delete(member)
	if old != NoDeadline {
		t.releaseMark(member, old)
	}
	return exists
}

func (t *setTable) releaseUnusedDeadlines() {
	if t.deadlines.getLen() == 0 {
		t.deadlines = nil
	}
}

// releaseMark accounts for a text member that no longer has a deadline. Its mark stays if another
// member shares it.
func (t *setTable) releaseMark(member string, deadline Instant) {
	mark, isShared := t.makeMark(member, deadline), false
	t.scanBucket(mark.getBucket(), func(other, value []byte) {
		isShared = isShared || decodeDeadline(value) == deadline && t.makeMark(unsafeconv.String(other), deadline) == mark
	})
	t.deadlines.textCount--
	if !isShared {
		t.deadlines.marks.Remove(int64(mark))
	}
}

// scanBucket visits the text members of a bucket, and a few that follow it.
func (t *setTable) scanBucket(bucket uint64, visit func(member, value []byte)) {
	count := t.text.Len()>>bucketBits + 1
	for cursor := bucket << bucketShift; ; {
		cursor = t.text.ScanViews(cursor, count, visit)
		if cursor == 0 || cursor>>bucketShift != bucket {
			return
		}
	}
}

func (t *setTable) purge(now Instant) (removed int) {
	d := t.deadlines
	if !d.getEarliest().Expired(now) {
		return 0
	}
	defer t.releaseUnusedDeadlines()
	removed = d.ints.purge(now, func(member string) {
		n, _ := number.ParseInt(member)
		t.ints.Remove(n)
	})
	var expired []string
	var copier unsafeconv.Copier // a deletion invalidates what the scan has yielded
	for mark := d.getFirstMark(); mark.getDeadline().Expired(now); mark = d.getFirstMark() {
		d.marks.Remove(int64(mark))
		// This may take members of other marks, which have expired too and are removed in turn.
		t.scanBucket(mark.getBucket(), func(member, value []byte) {
			if decodeDeadline(value).Expired(now) {
				expired = append(expired, copier.String(member))
			}
		})
		t.text.DeleteEach(expired)
		d.textCount -= len(expired)
		removed, expired = removed+len(expired), expired[:0]
	}
	return removed
}

func (t *setTable) forEachDeadline(yield func(member []byte, deadline Instant) bool) {
	for member, value := range t.text.ViewAll() {
		if len(value) > 0 && !yield(member, decodeDeadline(value)) {
			return
		}
	}
	t.deadlines.ints.forEach(yield)
}

func (t *setTable) validateDeadlines() error {
	d := t.deadlines
	if d == nil {
		d = new(setDeadlines)
	} else if d.getLen() == 0 {
		return errors.New("object: a set has an empty index of deadlines")
	}
	textCount, marks := 0, map[expiryMark]bool{}
	for member, value := range t.text.All() {
		if len(value) == 0 {
			continue
		}
		mark := t.makeMark(unsafeconv.String(member), decodeDeadline(value))
		if !d.marks.Has(int64(mark)) {
			return fmt.Errorf("object: set member %q has the deadline %d and no mark", member, mark.getDeadline())
		}
		textCount, marks[mark] = textCount+1, true
	}
	if textCount != d.textCount || len(marks) != d.marks.Len() {
		return fmt.Errorf("object: a set counts %d deadlines and %d marks, recomputed %d and %d", d.textCount, d.marks.Len(), textCount, len(marks))
	}
	return errors.Join(d.marks.Validate(), d.ints.validate(func(member string) bool {
		n, isInt := t.parseInt(member)
		return isInt && t.ints.Has(n)
	}))
}
