package store

import (
	"sync"

	"github.com/minium/minium/internal/inline"
	"github.com/minium/minium/internal/inlineview"
	"github.com/minium/minium/internal/jsontree"
	"github.com/minium/minium/internal/template"
	"github.com/minium/minium/object"
)

// A scratchValue presents an inline value, or a private copy of one, without allocating.
type scratchValue struct {
	entry      Entry // for a callback, which would move one on the stack to the heap
	inlineView inlineview.View
	buffer     [inline.MaxStringSize]byte
}

// maxEditedInline is the size up to which a value that is edited stays in its record.
// Each edit copies it out and back, so a larger one moves to the Go heap.
const maxEditedInline = inline.MaxCollectionSize

// editCapacity is how far an edit can grow a value in scratch before it allocates.
const editCapacity = 2 * maxEditedInline

var scratchPool = sync.Pool{New: func() any { return new(scratchValue) }}

func getScratch() *scratchValue { return scratchPool.Get().(*scratchValue) }

func (s *scratchValue) release() {
	s.entry.Value = nil
	s.inlineView.Close()
	scratchPool.Put(s)
}

// sharedNames are what an inline value needs besides its body. At most one is set.
type sharedNames struct {
	template *template.Template
	json     *jsontree.SharedNames
}

func mayShareNames(form inline.Format) bool {
	return form == inline.FormatTemplateHash || form == inline.FormatJSON
}

func (s *shard) findSharedNames(e *entry) (names sharedNames) {
	if mayShareNames(e.Form()) {
		names = sharedNames{s.findTemplate(e), s.findJSONNames(e)}
	}
	return names
}

// openInline presents the body of a record. With needsCopy, the value does not alias body.
func (s *scratchValue) openInline(factory *object.Factory, form inline.Format, body []byte, names sharedNames, flags Flags, needsCopy bool) object.Value {
	if t := names.template; t != nil {
		body = s.stageBody(body)
		if flags&AccessesFieldsByName != 0 {
			return s.inlineView.OpenTemplateHash(factory, t, body, s.buffer[:0:editCapacity])
		}
		form, body = t.Format(), t.Decode(s.buffer[:0:editCapacity], body)
	} else if needsCopy {
		body = append(s.buffer[:0:max(len(body), editCapacity)], body...)
	}
	if names.json != nil {
		return s.inlineView.OpenJSON(body, names.json)
	}
	return s.inlineView.Open(factory, form, body)
}

func (s *scratchValue) packBuffer() *template.Buffer { return (*template.Buffer)(s.buffer[:]) }

func (s *scratchValue) bodyBuffer() *template.Buffer {
	return (*template.Buffer)(s.buffer[editCapacity:])
}

// stageBody copies a body to bodyBuffer.
func (s *scratchValue) stageBody(body []byte) []byte {
	return append(s.buffer[editCapacity:editCapacity], body...)
}

func (s *scratchValue) openEmpty(factory *object.Factory, t object.Type) object.Value {
	return s.inlineView.OpenEmpty(factory, t, s.buffer[:0:editCapacity])
}

// A scratchStack holds the scratch values of a command on several keys, so that its
// small sources and results need no allocation.
type scratchStack struct {
	values [4]*scratchValue
	length int
}

func (s *scratchStack) isFull() bool { return s.length == len(s.values) }

func (s *scratchStack) push(value *scratchValue) {
	s.values[s.length] = value
	s.length++
}

// truncate releases all but the first length values.
func (s *scratchStack) truncate(length int) {
	for ; s.length > length; s.length-- {
		s.values[s.length-1].release()
	}
}

// detach returns value in a form that outlives the stack.
func (s *scratchStack) detach(value object.Value) object.Value {
	for _, scratch := range s.values[:s.length] {
		value = scratch.inlineView.Detach(value)
	}
	return value
}
