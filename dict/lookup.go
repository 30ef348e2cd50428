package dict

import (
	"github.com/minium/minium/internal/hashtab"
	"github.com/minium/minium/internal/packed"
)

// A hashedKey is a key in its stored form, with the hash of that form.
type hashedKey struct {
	element
	hash uint64
}

// hashKey encodes and hashes text. The result may alias buffer.
func (d *Dict) hashKey(buffer *packed.Buffer, text string) hashedKey {
	key := element{text, classText}
	if needsEncoding(text) {
		key = d.encode(buffer, text)
	}
	return hashedKey{key, d.hasher.Hash(key.data)}
}

// lookup returns the stored form of the value of text. In a large Dict, successive calls
// overlap their cache misses only if they are short, so it has the paths for a key that
// is stored as text, and leaves the other cases to find.
func (d *Dict) lookup(text string) (value []byte, c class, ok bool) {
	if d.len == 0 {
		return nil, 0, false
	}
	if needsEncoding(text) {
		var buffer packed.Buffer
		return d.findValue(d.hashKey(&buffer, text))
	}
	hash := d.hasher.Hash(text)
	s := d.directory.At(hash)
	switch {
	case !s.isInline():
		if _, start, ok := s.index.First(hash); ok {
			if e := readHeader(s.data, int(start)); e.classes <= classPair(classNegative) { // a text key, and no spill
				value, c = s.data[e.value:e.end:e.end], class(e.classes)
				if string(s.data[e.key:e.value]) == text {
					return value, c, true
				}
			}
		} else if s.next == nil {
			return nil, 0, false
		}
	case s.format.shape.hasTextKey(len(text)) && !s.format.hasHeaders:
		for slot := range s.tags.Matches(hash) {
			start := s.format.getOffset(slot)
			if data := s.data[start : start+int(s.format.width)]; string(data[:len(text)]) == text {
				sh := s.format.shape
				return data[len(text):][:sh.valueLen():sh.valueLen()], sh.classes().value(), true
			}
		}
		if s.next == nil {
			return nil, 0, false
		}
	}
	return d.findValue(hashedKey{element{text, classText}, hash})
}

func (d *Dict) findValue(key hashedKey) (value []byte, c class, ok bool) {
	s, _, e := d.find(key)
	if s == nil {
		return nil, 0, false
	}
	return s.getValue(e), e.classes.value(), true
}

// find returns a nil segment if key is absent. d must have a segment.
func (d *Dict) find(key hashedKey) (*segment, hashtab.Slot, entry) {
	s := d.directory.At(key.hash)
	if s.isInline() {
		for slot := range s.tags.Matches(key.hash) {
			start := s.format.getOffset(slot)
			e := s.format.shape.locate(start)
			if s.format.hasHeaders {
				e = readHeader(s.data, start)
			}
			if e.classes.key() == key.class && string(s.data[e.key:e.value]) == key.data {
				return s, slot, e
			}
		}
		s = s.next
	}
	for ; s != nil; s = s.next {
		for slot, start := range s.index.Matches(key.hash) {
			if e := readHeader(s.data, int(start)); e.classes.key() == key.class && string(s.getKey(e)) == key.data {
				return s, slot, e
			}
		}
	}
	return nil, 0, entry{}
}
