package store

import (
	"github.com/minium/minium/internal/inline"
	"github.com/minium/minium/internal/template"
	"github.com/minium/minium/object"
)

// A record in [inline.FormatTemplateHash] is decoded to a listpack when it is opened, and
// encoded when it is committed, except under [AccessesFieldsByName]. Each shard has its own
// templates, which its lock guards and its version validates.

// minTemplateHashes is how many hashes a shard has before it gets a table.
const minTemplateHashes = 2

const _ = uint(template.MaxPack - inline.MaxCollectionSize) // every inline hash fits

// findTemplate returns the template of a record, or nil if it has none.
func (s *shard) findTemplate(e *entry) *template.Template {
	if e.Form() != inline.FormatTemplateHash {
		return nil
	}
	return s.templates.Load().Find(e.body())
}

// putHash is [shard.put] where the old or the new value may have a template.
func (s *shard) putHash(e *entry, key string, m *mutation) (addedBytes int64) {
	old := s.findTemplate(e)
	s.applyTemplate(m, e, old)
	addedBytes = s.put(e, key, m)
	s.releaseTemplate(old)
	return addedBytes
}

// applyTemplate moves m's body to its scratch if a template matches it, and retains that.
func (s *shard) applyTemplate(m *mutation, e *entry, old *template.Template) {
	if m.form == inline.FormatTemplateHash { // it was not decoded
		old.Retain()
	}
	if !m.form.IsUntimedHash() || m.scratch == nil {
		return
	}
	request := template.Request{
		Pack: m.body, Format: m.form, Current: old, KeyTag: uint8(e.hash), IsEdit: e.exists(),
		MaxFields: objectOps.MaxTemplateFields(s.store.factory),
	}
	table := s.templates.Load()
	if table == nil {
		if s.totals.getType(object.TypeHash).keyCount < minTemplateHashes || request.MaxFields < 0 {
			return
		}
		table = new(template.Table)
		s.templates.Store(table)
		s.updateTableBytes()
	}
	heapBytes := table.HeapBytes()
	if body := table.Encode(m.scratch.bodyBuffer(), m.scratch.packBuffer(), &request); body != nil {
		m.form, m.body = inline.FormatTemplateHash, body
	}
	if table.HeapBytes() != heapBytes {
		s.updateTableBytes()
	}
}

// releaseTemplate follows the removal or replacement of a record with template t, or none.
func (s *shard) releaseTemplate(t *template.Template) {
	table := s.templates.Load()
	if table == nil {
		return
	}
	heapBytes := table.HeapBytes()
	if s.totals.getType(object.TypeHash).keyCount == 0 {
		table = nil
		s.templates.Store(nil)
	} else if t != nil {
		table.Release(t)
	}
	if table.HeapBytes() != heapBytes {
		s.updateTableBytes()
	}
}

// applyTemplates gives a template to each hash that was stored before it had one.
func (s *shard) applyTemplates(scratch *scratchValue) {
	var keys []string
	walk := s.pages.startWalk()
	for p := walk.next(&s.pages); p != nil && s.templates.Load() != nil; p = walk.next(&s.pages) {
		for c := (cursor{page: p}); c.next(); {
			if c.Form().IsUntimedHash() {
				keys = append(keys, c.copyKey())
			}
		}
	}
	for _, key := range keys {
		e := entry{hash: s.store.hasher.Hash(key)}
		s.find(&e, key)
		s.commit(&e, key, &mutation{form: e.Form(), body: e.body(), deadline: e.Deadline, marks: e.Marks(), scratch: scratch}, nil)
	}
}
