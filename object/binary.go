package object

import (
	"encoding/binary"
	"errors"
	"fmt"
	"hash/crc32"
	"math"
	"slices"
)

// The binary format is a stored one: every later release must read version 1, of which
// testdata has fixtures. It lists elements, so it is independent of encodings, layouts and
// thresholds.
//
//	value   version (1), type tag, body, CRC-32C of all that (little-endian)
//	text    uvarint length, bytes
//	list(x) uvarint count, x...
//	deadlines  nothing if no member has one, else list(member text, uvarint Unix ms)
//
//	's' String  text
//	'h' Hash    list(field text, value text, uvarint deadline in Unix ms or 0)
//	'l' List    list(text)
//	'e' Set     list(text), deadlines
//	'z' ZSet    list(text, little-endian IEEE 754 score), lowest first, deadlines
//	'a' Array   uvarint cursor, list(uvarint count of empty slots before it, text)
//	'j' JSON    text, which is compact JSON, or empty without a root
//	'x' Stream  see binary_stream.go
//	'v' VectorSet  see vectorset_marshal.go
//	't' TimeSeries  see time_series_marshal.go
//
// It is not the RDB format. Package rdb decodes through this package, omits
// expired fields, and needs a parser for each layout that Redis ever wrote.
const (
	binaryVersion      = 1
	binaryHeaderSize   = 2
	binaryChecksumSize = 4
)

func computeChecksum(data []byte) uint32 {
	return crc32.Checksum(data, crc32.MakeTable(crc32.Castagnoli)) // MakeTable caches this table
}

// beginBinary returns the header of v's binary form, with capacity for a typical body.
func beginBinary(v Value) []byte {
	usage := v.Memory()
	capacity := min(usage.Payload, usage.Bytes) + 3*int64(usage.Elements) + 16
	return append(make([]byte, 0, capacity), binaryVersion, types[v.Type()].binaryTag)
}

func finishBinary(data []byte) ([]byte, error) {
	return binary.LittleEndian.AppendUint32(data, computeChecksum(data)), nil
}

func appendCount(data []byte, count int) []byte { return binary.AppendUvarint(data, uint64(count)) }

func appendText[Text string | []byte](data []byte, text Text) []byte {
	return append(appendCount(data, len(text)), text...)
}

// MarshalBinary returns the string in the package's binary format. O(n).
func (s *String) MarshalBinary() ([]byte, error) {
	return finishBinary(appendText(beginBinary(s), s.data))
}

// UnmarshalBinary replaces the text with that of [String.MarshalBinary], or returns
// [ErrCorrupt]. O(n).
func (s *String) UnmarshalBinary(data []byte) error {
	r := newBinaryReader(TypeString, data)
	text := r.readText()
	if err := r.finish(); err != nil {
		return err
	}
	return s.Set(text)
}

// MarshalBinary returns the fields and their deadlines, expired or not, in the
// package's binary format. O(n).
func (h Hash) MarshalBinary() ([]byte, error) {
	data := appendCount(beginBinary(&h), h.Len())
	for field := range h.viewTimed() {
		data = binary.AppendUvarint(appendText(appendText(data, field.Name), field.Value), uint64(field.Deadline))
	}
	return finishBinary(data)
}

// UnmarshalBinary replaces the fields with those of [Hash.MarshalBinary], or returns
// [ErrCorrupt]. O(n), and O(log n) for each deadline.
func (h *Hash) UnmarshalBinary(data []byte) error {
	type timedField struct {
		name, value string
		deadline    Instant
	}
	var timedFields []timedField
	r, decoded := newBinaryReader(TypeHash, data), Hash{factory: h.factory}
	putField := func(name, value string, deadline Instant) {
		if !decoded.put(name, value, deadline) {
			r.fail(newDuplicateError("field", name))
		}
	}
	for range r.readList() {
		switch name, value, deadline := r.readText(), r.readText(), r.readUint(); {
		case deadline > uint64(MaxFieldDeadline):
			r.fail(fmt.Errorf("deadline %d of field %.64q exceeds MaxFieldDeadline", deadline, name))
		case Instant(deadline) == NoDeadline:
			putField(name, value, NoDeadline)
		default:
			timedFields = append(timedFields, timedField{name, value, Instant(deadline)})
		}
	}
	// A listpack inserts a field before those with an equal deadline, so only the
	// reverse order reproduces the original one.
	for _, field := range slices.Backward(timedFields) {
		decoded.convertToTimed()
		putField(field.name, field.value, field.deadline)
	}
	return assignIfValid(h, decoded, r.finish())
}

// MarshalBinary returns the elements in the package's binary format. O(n).
func (l List) MarshalBinary() ([]byte, error) {
	data := appendCount(beginBinary(&l), l.Len())
	for element := range l.All() {
		data = appendText(data, element)
	}
	return finishBinary(data)
}

// UnmarshalBinary replaces the elements with those of [List.MarshalBinary], or returns
// [ErrCorrupt]. O(n).
func (l *List) UnmarshalBinary(data []byte) error {
	r := newBinaryReader(TypeList, data)
	// A list has no Factory with which to make another, so it is validated in a
	// first pass and refilled in a second.
	validator := *r
	for range validator.readList() {
		validator.readText()
	}
	if err := validator.finish(); err != nil {
		return err
	}
	l.Trim(1, 0)
	for range r.readList() {
		l.items.PushBack(r.readText())
	}
	return nil
}

// MarshalBinary returns the members and their deadlines, expired or not, in the package's
// binary format. O(n).
func (s Set) MarshalBinary() ([]byte, error) {
	data := appendCount(beginBinary(&s), s.Len())
	for member := range s.ViewAll() {
		data = appendText(data, member)
	}
	return finishBinary(appendMemberDeadlines(data, &s))
}

func appendMemberDeadlines(data []byte, c expiringCollection) []byte {
	if !hasDeadlines(c) {
		return data
	}
	count := 0
	for range c.forEachDeadline {
		count++
	}
	data = appendCount(data, count)
	for member, deadline := range c.forEachDeadline {
		data = binary.AppendUvarint(appendText(data, member), uint64(deadline))
	}
	return data
}

func readMemberDeadlines(r *binaryReader, c expiringCollection) {
	if r.offset == len(r.data) {
		return
	}
	for range r.readList() {
		member, deadline := r.readText(), r.readUint()
		switch old, exists := c.lookupDeadline(member); {
		case deadline == 0 || deadline > uint64(MaxFieldDeadline):
			r.fail(fmt.Errorf("deadline %d of member %.64q is not from 1 to MaxFieldDeadline", deadline, member))
		case !exists:
			r.fail(fmt.Errorf("the missing member %.64q has a deadline", member))
		case old != NoDeadline:
			r.fail(newDuplicateError("deadline of member", member))
		default:
			c.setDeadline(member, Instant(deadline))
		}
	}
	if !hasDeadlines(c) {
		r.fail(errors.New("trailing bytes list no deadline"))
	}
}

// UnmarshalBinary replaces the members with those of [Set.MarshalBinary], or returns
// [ErrCorrupt]. O(n).
func (s *Set) UnmarshalBinary(data []byte) error {
	r, decoded := newBinaryReader(TypeSet, data), Set{factory: s.factory}
	for range r.readList() {
		if member := r.readText(); !decoded.add(member) {
			r.fail(newDuplicateError("member", member))
		}
	}
	readMemberDeadlines(r, &decoded)
	return assignIfValid(s, decoded, r.finish())
}

// MarshalBinary returns the members, their scores and their deadlines, expired or not, in
// the package's binary format. O(n).
func (z ZSet) MarshalBinary() ([]byte, error) {
	data := appendCount(beginBinary(&z), z.Len())
	for member, score := range z.forEach {
		data = binary.LittleEndian.AppendUint64(appendText(data, member), math.Float64bits(score))
	}
	return finishBinary(appendMemberDeadlines(data, &z))
}

// UnmarshalBinary replaces the members with those of [ZSet.MarshalBinary], or returns
// [ErrCorrupt]. O(n).
func (z *ZSet) UnmarshalBinary(data []byte) error {
	r, decoded := newBinaryReader(TypeZSet, data), ZSet{factory: z.factory}
	entryCount := 0
	r.fail(decoded.AddAll(func(yield func(string, float64) bool) {
		for range r.readList() {
			entryCount++
			if !yield(r.readText(), r.readFloat()) {
				return
			}
		}
	}))
	if decoded.Len() != entryCount {
		r.fail(fmt.Errorf("%d of %d members are duplicates", entryCount-decoded.Len(), entryCount))
	}
	readMemberDeadlines(r, &decoded)
	return assignIfValid(z, decoded, r.finish())
}

// MarshalBinary returns the elements and the cursor in the package's binary format. O(n).
func (a Array) MarshalBinary() ([]byte, error) {
	data := appendCount(binary.AppendUvarint(beginBinary(&a), a.cursor), a.Len())
	var nextIndex uint64
	for index, value := range a.ViewRange(0, MaxIndex) {
		data, nextIndex = appendText(binary.AppendUvarint(data, index-nextIndex), value), index+1
	}
	return finishBinary(data)
}

// UnmarshalBinary replaces the elements and the cursor with those of
// [Array.MarshalBinary], or returns [ErrCorrupt]. O(n).
func (a *Array) UnmarshalBinary(data []byte) error {
	r := newBinaryReader(TypeArray, data)
	decoded := Array{cursor: r.readUint()}
	var nextIndex uint64
	for range r.readList() {
		holeCount, value := r.readUint(), r.readText()
		if holeCount >= math.MaxUint64-nextIndex {
			r.fail(fmt.Errorf("index %d + %d exceeds MaxIndex", nextIndex, holeCount))
			break
		}
		decoded.elements.Set(nextIndex+holeCount, value)
		nextIndex += holeCount + 1
	}
	return assignIfValid(a, decoded, r.finish())
}

// assignIfValid assigns decoded to *target if err is nil, and returns err.
func assignIfValid[T any](target *T, decoded T, err error) error {
	if err == nil {
		*target = decoded
	}
	return err
}

func newDuplicateError(kind, name string) error { return fmt.Errorf("duplicate %s %.64q", kind, name) }
