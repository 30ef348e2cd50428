package store

import (
	"github.com/minium/minium/internal/alloc"
	"github.com/minium/minium/object"
)

// firstRareType and the types after it are counted outside the shard, whose size
// therefore does not depend on the number of types.
const firstRareType = object.TypeStream

// totals describe a shard's keys.
type totals struct {
	keyCount         int32
	expiringCount    int32 // keys with a deadline
	timedFieldsCount int32 // keys with fields that have a deadline
	pinnedCount      int32
	common           [firstRareType - object.TypeString]typeTotals
	rare             *rareTotals // nil until the first such key
}

type typeTotals struct{ keyCount, bytes int64 }

type rareTotals [object.TypeCount - firstRareType]typeTotals

var rareTotalsBytes = alloc.Of[rareTotals]()

// getType returns the totals of one type.
func (t *totals) getType(valueType object.Type) typeTotals {
	if valueType == object.TypeNone || valueType >= firstRareType && t.rare == nil {
		return typeTotals{}
	}
	return *t.editType(valueType)
}

// editType is getType for a change.
func (t *totals) editType(valueType object.Type) *typeTotals {
	if valueType < firstRareType {
		return &t.common[valueType-object.TypeString]
	}
	if t.rare == nil {
		t.rare = new(rareTotals)
	}
	return &t.rare[valueType-firstRareType]
}

// add counts a key in, or with a sign of -1 out, and returns the change in bytes.
func (t *totals) add(e *entry, sign int) (addedBytes int64) {
	t.keyCount += int32(sign)
	addedBytes = int64(sign) * e.bytes()
	ofType := t.editType(e.valueType())
	ofType.keyCount += int64(sign)
	ofType.bytes += addedBytes
	if e.HasDeadline() {
		t.expiringCount += int32(sign)
	}
	if e.hasFieldDeadlines() {
		t.timedFieldsCount += int32(sign)
	}
	if e.Marks()&Pinned != 0 {
		t.pinnedCount += int32(sign)
	}
	return addedBytes
}

// addToTotals counts a key in, and returns its bytes.
func (s *shard) addToTotals(e *entry) int64 {
	rare := s.totals.rare
	addedBytes := s.totals.add(e, +1)
	if s.totals.rare != rare {
		s.updateTableBytes()
	}
	return addedBytes
}

// trimTotals frees the rare totals if they count no key.
func (s *shard) trimTotals() {
	if rare := s.totals.rare; rare != nil && *rare == (rareTotals{}) {
		s.totals.rare = nil
		s.updateTableBytes()
	}
}

// entryBytes returns the sum of [entry.bytes].
func (t *totals) entryBytes() (bytes int64) {
	for valueType := range object.Type(object.TypeCount) {
		bytes += t.getType(valueType).bytes
	}
	return bytes
}

func (t *totals) heapBytes() int {
	if t.rare == nil {
		return 0
	}
	return rareTotalsBytes
}
