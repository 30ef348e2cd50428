package object

import (
	"errors"

	"github.com/minium/minium/internal/alloc"
	"github.com/minium/minium/internal/inline"
	"github.com/minium/minium/internal/intblock"
	"github.com/minium/minium/internal/number"
	"github.com/minium/minium/internal/unsafeconv"
	"github.com/minium/minium/intset"
	"github.com/minium/minium/listpack"
)

// A Set holds unique strings, in no order. A member may have a deadline; see [Set.Purge].
type Set struct {
	ints    intset.Set
	pack    listpack.Pack
	table   *setTable
	factory *Factory
	hasText bool // the encoding is no longer intset
	isTimed bool // pack is a [timedPack]
}

var setBytes = alloc.Of[Set]()

// Type returns [TypeSet].
func (*Set) Type() Type { return TypeSet }

// Encoding returns intset, listpack, listpackex once members were given deadlines, or hashtable.
func (s *Set) Encoding() Encoding {
	switch {
	case s.table != nil:
		return EncodingHashtable
	case s.isTimed:
		return EncodingListpackEx
	case s.hasText:
		return EncodingListpack
	}
	return EncodingIntset
}

// Len returns the number of members. SCARD, O(1).
func (s *Set) Len() int {
	switch {
	case s.table != nil:
		return s.table.getLen()
	case s.isTimed:
		return s.pack.Len() / 2
	case s.hasText:
		return s.pack.Len()
	}
	return s.ints.Len()
}

// stride returns the number of the pack's elements for each member.
func (s *Set) stride() int {
	if s.isTimed {
		return 2
	}
	return 1
}

// HeapBytes returns the heap that the set holds. O(1).
func (s *Set) HeapBytes() int {
	bytes := setBytes + s.factory.heapBytes()
	if s.table != nil {
		return bytes + s.table.getHeapBytes()
	}
	return bytes + s.ints.HeapBytes() + s.pack.HeapBytes()
}

// Memory reports what the set costs. MEMORY USAGE, O(1).
func (s *Set) Memory() Usage {
	if s.table != nil {
		usage := newUsage(s, s.table.getPayload())
		usage.Layout = s.table.getLayout()
		return usage
	}
	if s.isTimed {
		return newUsage(s, s.asTimedPack().getPayload())
	}
	return newUsage(s, s.ints.Payload()+s.pack.Payload())
}

// Validate checks the set's invariants. O(n).
func (s *Set) Validate() error {
	if s.table != nil {
		return s.table.validate()
	}
	if s.isTimed {
		return errors.Join(s.pack.Validate(), s.asTimedPack().validate(), validateNames(s))
	}
	return errors.Join(s.ints.Validate(), s.pack.Validate(), validateNames(s))
}

func (s *Set) clone() Value {
	c := &Set{hasText: s.hasText, isTimed: s.isTimed, factory: s.factory}
	switch {
	case s.table != nil:
		c.table = s.table.clone()
	case s.hasText:
		c.pack = s.pack.Clone()
	default:
		c.ints = s.ints.Clone()
	}
	return c
}

func (s *Set) viewInline() (inline.Format, []byte, bool) {
	switch {
	case s.table != nil:
		return 0, nil, false
	case s.isTimed:
		return inline.FormatTimedSet, s.pack.Bytes(), true
	case s.hasText:
		return inline.FormatSet, s.pack.Bytes(), true
	}
	return inline.FormatIntset, s.ints.Bytes(), true
}

// Has reports whether member is in the set. SISMEMBER, O(1).
func (s *Set) Has(member string) (ok bool) {
	switch {
	case s.table != nil:
		ok = s.table.has(member)
	case s.hasText:
		_, ok = s.pack.Find(s.pack.First(), member, s.stride()-1)
	default:
		n, isInt := number.ParseInt(member)
		ok = isInt && s.ints.Has(n)
	}
	return ok
}

func (s *Set) add(member string) bool {
	if s.table != nil {
		return s.table.add(member)
	}
	limits := s.factory.limits()
	n, isInt := number.ParseInt(member)
	if isInt && s.canAddToIntset() {
		return s.ints.Add(n)
	}
	if s.Has(member) {
		return false
	}
	fullIntset := isInt && !s.hasText && s.ints.Len() > 0
	if fullIntset || s.Len() >= limits.SetEntries || !fitsInPack(&s.pack, limits.SetValue, member, "") ||
		s.maxIntLen() > limits.SetValue {
		s.convertToHashtable()
		return s.table.add(member)
	}
	if !s.hasText {
		s.convertToListpack()
	}
	s.pack.Append(member)
	if s.isTimed {
		s.pack.AppendInt(int64(NoDeadline))
	}
	return true
}

// addInts is add for the text of each of values.
func (s *Set) addInts(values []int64) {
	var buf [number.MaxIntLen]byte
	for i, n := range values {
		switch {
		case s.canAddToIntset():
			s.ints.Add(n)
		case s.table != nil:
			s.table.addInts(values[i:])
			return
		default:
			s.add(unsafeconv.String(number.FormatInt(&buf, n)))
		}
	}
}

// An intReader reads the members of an intset or of a table's blocks in ascending order.
type intReader struct {
	ints   intset.Set
	index  int // in ints
	blocks intblock.Reader
}

func (s *Set) newIntReader() intReader {
	if s.table != nil {
		return intReader{blocks: s.table.ints.NewReader()}
	}
	return intReader{ints: s.ints}
}

// read is [intblock.Reader.Read].
func (r *intReader) read(buffer []int64) []int64 {
	batch := buffer[:min(len(buffer), r.ints.Len()-r.index)]
	if len(batch) == 0 {
		return r.blocks.Read(buffer)
	}
	for i := range batch {
		batch[i] = r.ints.At(r.index + i)
	}
	r.index += len(batch)
	return batch
}

// canAddToIntset reports whether the set is an intset with capacity for one more.
func (s *Set) canAddToIntset() bool {
	return !s.hasText && s.ints.Len() < min(s.factory.limits().IntsetEntries, intset.MaxLen)
}

func (s *Set) maxIntLen() int {
	if n := s.ints.Len(); n > 0 {
		return max(number.IntLen(s.ints.At(0)), number.IntLen(s.ints.At(n-1)))
	}
	return 0
}

func (s *Set) convertToListpack() {
	if s.ints.Len() > 0 {
		s.pack = listpack.Pack{} // an empty pack may share the intset's borrowed bytes
	}
	for n := range s.ints.All() {
		s.pack.AppendInt(n)
	}
	s.ints, s.hasText = intset.Set{}, true
}

func (s *Set) convertToHashtable() {
	table := s.factory.newSetTable()
	if s.hasText {
		for member := range s.forEach {
			table.add(unsafeconv.String(member))
		}
		for member, deadline := range s.forEachDeadline {
			table.putTimed(s.factory, unsafeconv.String(member), deadline)
		}
	} else {
		var buffer [intblock.BatchSize]int64
		reader := s.newIntReader()
		for batch := reader.read(buffer[:]); len(batch) > 0; batch = reader.read(buffer[:]) {
			table.addInts(batch)
		}
	}
	*s = Set{table: table, hasText: true, factory: s.factory}
}

func (s *Set) remove(member string) bool {
	switch {
	case s.table != nil:
		return s.table.remove(member)
	case s.hasText:
		pos, found := s.pack.Find(s.pack.First(), member, s.stride()-1)
		if found {
			s.pack.RemoveAt(pos, s.stride())
		}
		return found
	}
	n, isInt := number.ParseInt(member)
	return isInt && s.ints.Remove(n)
}

// forEach yields every member, which is valid until yield returns. The second value has no meaning.
func (s *Set) forEach(yield func(member, _ []byte) bool) {
	if s.table != nil {
		s.table.forEach(yield)
		return
	}
	var buf [listpack.MaxIntLen]byte
	for n := range s.ints.All() {
		if !yield(number.FormatInt(&buf, n), nil) {
			return
		}
	}
	for pos, end := s.pack.First(), s.pack.End(); pos != end; {
		var elem listpack.Elem
		elem, pos = s.pack.Read(pos)
		if s.isTimed {
			pos = s.pack.Next(pos)
		}
		if !yield(elem.View(&buf), nil) {
			return
		}
	}
}

func (*Set) copyElement(c *unsafeconv.Copier, member, _ []byte) string { return c.String(member) }

func (s *Set) textLen() int {
	if s.table != nil {
		return s.table.getPayload()
	}
	return s.pack.Size() + s.ints.Len()*s.maxIntLen()
}

func (s *Set) isCompact() bool { return s.table == nil }

func (s *Set) copyAll() []string {
	members := make([]string, s.Len())
	if s.isTimed {
		c := packOps.NewCopier(&s.pack, s.pack.First(), s.pack.End())
		for i := range members {
			members[i] = c.Next()
			c.Skip()
		}
		return members
	}
	if s.hasText {
		s.pack.CopyTo(members, 0)
		return members
	}
	c := newSizedCopier(s.textLen(), 1, 1)
	for i := range members {
		members[i] = s.copyAt(c, i)
	}
	return members
}

func (s *Set) copyAt(c *unsafeconv.Copier, i int) string {
	if s.hasText {
		return copyElem(c, s.pack.At(s.pack.Seek(i*s.stride())))
	}
	var buf [number.MaxIntLen]byte
	return c.String(number.FormatInt(&buf, s.ints.At(i)))
}

func (s *Set) randomElement() (member, _ []byte) { return s.table.randomMember(s.factory), nil }

func (s *Set) scanTable(cursor uint64, count int, visit func(member, _ []byte)) uint64 {
	return s.table.scan(cursor, count, visit)
}
