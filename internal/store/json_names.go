package store

import (
	"github.com/minium/minium/internal/inline"
	"github.com/minium/minium/internal/jsontree"
	"github.com/minium/minium/internal/store/record"
	"github.com/minium/minium/object"
)

// A record in [inline.FormatJSON] may use names from its shard's table, which the shard's lock
// guards and its version validates. A document reads those in place, so nothing is decoded.

// minSharingDocuments is how many documents a shard has before it gets a table.
const minSharingDocuments = 2

const _ = uint(inline.MaxStringSize - jsontree.MaxFlatSize) // every flat document fits in scratch

// findJSONNames returns the shared names of a record, or nil if it has none.
func (s *shard) findJSONNames(e *entry) *jsontree.SharedNames {
	if e.Form() != inline.FormatJSON {
		return nil
	}
	return s.jsonNames.Load().Find(e.body())
}

// setDocument is [mutation.setValue] for a document. It returns the value to store, which is a copy
// if doc uses the names of another shard.
func (s *shard) setDocument(m *mutation, doc *object.JSON) object.Value {
	if !s.jsonNames.Load().CanStore(objectOps.JSONTree(doc)) {
		doc = object.Clone(doc)
	}
	if body, isFlat := objectOps.JSONTree(doc).ViewFlat(); isFlat {
		m.form, m.body = inline.FormatJSON, body
	} else {
		m.form, m.heapValue = record.FormHeap, doc
	}
	return doc
}

// putJSON is [shard.putHash] where the old or the new value is an inline document.
func (s *shard) putJSON(e *entry, key string, m *mutation) (addedBytes int64) {
	old, scratch := s.findJSONNames(e), getScratch()
	s.shareJSONNames(m, e.hash, scratch)
	addedBytes = s.putHash(e, key, m)
	s.releaseJSONNames(old)
	scratch.release()
	return addedBytes
}

// shareJSONNames may move m's body to scratch, and retains its shared names.
func (s *shard) shareJSONNames(m *mutation, hash uint64, scratch *scratchValue) {
	if m.form != inline.FormatJSON {
		return
	}
	table := s.jsonNames.Load()
	heapBytes := table.HeapBytes()
	if table == nil {
		if s.totals.getType(object.TypeJSON).keyCount < minSharingDocuments {
			return
		}
		table = new(jsontree.Table)
		s.jsonNames.Store(table)
	}
	m.body = table.Share(scratch.buffer[:0], m.body, uint8(hash))
	table.Retain(table.Find(m.body))
	if table.HeapBytes() != heapBytes {
		s.updateTableBytes()
	}
}

// releaseJSONNames follows the removal or replacement of a document with these names, or none.
func (s *shard) releaseJSONNames(names *jsontree.SharedNames) {
	table := s.jsonNames.Load()
	heapBytes := table.HeapBytes()
	table.Release(names)
	if s.totals.getType(object.TypeJSON).keyCount == 0 {
		table = nil
		s.jsonNames.Store(nil)
	}
	if table.HeapBytes() != heapBytes {
		s.updateTableBytes()
	}
}
