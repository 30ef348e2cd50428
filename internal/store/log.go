package store

import (
	"math/bits"

	"github.com/minium/minium/internal/alloc"
	"github.com/minium/minium/internal/pagealloc"
	"github.com/minium/minium/internal/store/record"
	"github.com/minium/minium/internal/unsafeconv"
	"github.com/minium/minium/object"
)

const (
	minPageSize       = 256
	minRecordsPerPage = 4
	maxSharedRecord   = maxPageSize / minRecordsPerPage
)

const _ = uint(record.MaxGap - maxSharedRecord) // any record of a shared page can become a gap

// classBytes returns the record bytes of a queue. The two evictable queues count as
// one, because records flow from one to the other.
func (s *shard) classBytes(id queueID) int64 {
	if id == permanentQueue {
		return s.queues[permanentQueue].recordBytes
	}
	return s.queues[smallQueue].recordBytes + s.queues[mainQueue].recordBytes
}

// pageSizeFor balances two kinds of waste: the unused part of the open pages, which
// grows with the page size, and each page's struct and tail, which shrink with it.
// Their sum is lowest near the geometric mean of classBytes and the waste of one page.
func pageSizeFor(classBytes int64, recordSize int) int {
	product := uint64(classBytes+int64(recordSize)) * uint64(2*pageStructBytes+int64(recordSize))
	return max(1<<min(bits.Len64(product)/2, offsetBits), minPageSize)
}

// fitPageSize shortens a page by whole units if records of one size then leave less of
// it unused.
func fitPageSize(pageSize, recordSize int) (best int) {
	const negligibleDivisor = 32
	best = pageSize
	for size := pageSize - pagealloc.Unit; size > pageSize/2 && best%recordSize*negligibleDivisor > best; size -= pagealloc.Unit {
		if int64(size%recordSize)*int64(best) < int64(best%recordSize)*int64(size) {
			best = size
		}
	}
	return best
}

// appendRecord sets e's location to size new bytes at the end of a queue.
func (s *shard) appendRecord(e *entry, id queueID, size int, dedicated bool) {
	q := &s.queues[id]
	p := q.open
	if dedicated || p == nil || size > min(len(p.data)-int(p.usedBytes), maxSharedRecord) {
		p = s.addPage(id, size, dedicated)
	}
	e.page, e.address, e.data = p, p.address+uint32(p.usedBytes), p.data[p.usedBytes:]
	p.usedBytes += int32(size)
	p.liveBytes += int32(size)
	p.sequence = s.store.eviction.sequence.Load()
	q.keyCount++
	q.recordBytes += int64(size)
}

// addPage returns an empty page that can hold a record of size bytes.
func (s *shard) addPage(id queueID, size int, dedicated bool) *page {
	q, p := &s.queues[id], &page{queue: id, nextExpiry: never}
	if pageSize := pageSizeFor(s.classBytes(id), size); dedicated || size > pageSize/minRecordsPerPage || s.pages.isFull() {
		p.data = allocHeapBlock(size)
		p.prefetchLines = countPrefetchLines(int64(size))
		s.pages.addDedicated(p)
		q.pushBack(p)
	} else {
		if q.hasAverageSize(size) { // otherwise the sizes vary, and whole powers of two fragment less
			pageSize = fitPageSize(pageSize, size)
		}
		p.data, p.mapped = s.store.allocBlock(pageSize)
		p.prefetchLines = countPrefetchLines((q.recordBytes + int64(size)) / int64(q.keyCount+1))
		s.pages.addShared(p)
		q.seal()
		q.open = p
		if id == smallQueue {
			s.store.eviction.openPageSize.Store(int64(len(p.data)))
		}
	}
	s.addQueueBytes(id, p.bytes())
	s.stampPage(p)
	s.updateTableBytes()
	return p
}

func (s *shard) addQueueBytes(id queueID, bytes int64) {
	s.queues[id].bytes += bytes
	s.store.usage.add(id, bytes)
}

// setHeapValue makes value, which may be nil, that of a page's record.
func (s *shard) setHeapValue(p *page, value object.Value) {
	p.value = value
	if value == nil {
		s.setValueBytes(p, 0)
		return
	}
	p.valueType = value.Type()
	s.setValueBytes(p, int64(value.HeapBytes()))
}

func (s *shard) setValueBytes(p *page, bytes int64) {
	if bytes != p.valueBytes {
		s.addQueueBytes(p.queue, bytes-p.valueBytes)
		p.valueBytes = bytes
	}
}

// freeRecord frees the bytes of a record that the index no longer refers to.
func (s *shard) freeRecord(e *entry) {
	p, size := e.page, e.Size()
	q := &s.queues[p.queue]
	q.keyCount--
	q.recordBytes -= int64(size)
	p.liveBytes -= int32(size)
	s.needsMaintenance = true
	if p == q.open && e.offset()+size == int(p.usedBytes) || p.isDedicated() {
		p.usedBytes -= int32(size)
	} else {
		record.WriteGap(e.data[:size])
		s.gapBytes += int64(size)
	}
	if p.liveBytes == 0 {
		s.freePage(p)
	}
}

func (s *shard) freePage(p *page) {
	s.gapBytes -= p.gapBytes()
	s.queues[p.queue].unlink(p)
	s.addQueueBytes(p.queue, -p.bytes())
	s.store.freeBlock(p.data, p.mapped)
	if !p.isDedicated() {
		s.pages.removeShared(p)
	} else if moved := s.pages.removeDedicated(p); moved != nil {
		s.index.Update(s.hashKey(record.Decode(moved.data), moved.data), moved.address, p.address)
		moved.address = p.address
	}
	s.updateTableBytes()
}

func (s *shard) hashKey(layout record.Layout, data []byte) uint64 {
	var buffer record.KeyBuffer
	return s.store.hasher.Hash(unsafeconv.String(layout.Key(data, &buffer)))
}

// findExtent reports whether a record can change its size where it is, and returns
// the offset up to which that takes the gaps after it.
func (s *shard) findExtent(e *entry, newSize int) (end int, ok bool) {
	p, newEnd := e.page, e.offset()+newSize
	end = e.offset() + e.Size()
	if p.isDedicated() {
		return end, newSize <= len(p.data) && !alloc.ShouldShrink(newSize, len(p.data))
	}
	// Where records grow in turn, the last of a page would keep it allocated, and the rest empty.
	if newEnd > end && p.gapBytes() > int64(p.liveBytes) && p != s.queues[p.queue].open {
		return 0, false
	}
	for end < newEnd && end < int(p.usedBytes) {
		gap := record.GapSize(p.data[end:])
		if gap == 0 {
			return 0, false
		}
		end += gap
	}
	return end, newEnd <= len(p.data) && newSize <= maxSharedRecord
}

// resizeRecord accounts for a record that now takes newSize of the bytes up to end.
func (s *shard) resizeRecord(e *entry, newSize, end int) {
	p, newEnd, grown := e.page, e.offset()+newSize, newSize-e.Size()
	q := &s.queues[p.queue]
	s.gapBytes -= p.gapBytes()
	if end == int(p.usedBytes) && (newEnd >= end || p == q.open || p.isDedicated()) {
		p.usedBytes = int32(newEnd)
	} else {
		record.WriteGap(p.data[newEnd:end])
	}
	p.liveBytes += int32(grown)
	s.gapBytes += p.gapBytes()
	q.recordBytes += int64(grown)
	s.needsMaintenance = s.needsMaintenance || grown < 0
}

// moveRecord moves a record, unchanged but for its frequency, to the end of a queue.
// Its page must not be open.
func (s *shard) moveRecord(e *entry, id queueID, frequency int) {
	record.SetFrequency(e.data, frequency)
	if e.page.isDedicated() {
		s.movePage(e.page, id)
		return
	}
	if s.snapshot != nil { // its walk may have passed the destination
		s.copyBeforeWrite(e)
	}
	var moved entry
	s.appendRecord(&moved, id, e.Size(), false)
	copy(moved.data, e.data[:e.Size()])
	s.index.Update(e.hash, e.address, moved.address)
	if e.HasDeadline() || e.hasFieldDeadlines() {
		s.trackExpiry(moved.page, e.nextExpiry())
	}
	s.freeRecord(e)
}

// movePage moves a dedicated page to the end of a queue.
func (s *shard) movePage(p *page, id queueID) {
	from, to := &s.queues[p.queue], &s.queues[id]
	from.unlink(p)
	to.pushBack(p)
	if from != to {
		from.keyCount, from.recordBytes = from.keyCount-1, from.recordBytes-int64(p.liveBytes)
		to.keyCount, to.recordBytes = to.keyCount+1, to.recordBytes+int64(p.liveBytes)
		s.addQueueBytes(p.queue, -p.bytes())
		s.addQueueBytes(id, p.bytes())
	}
	p.queue = id
	s.stampPage(p)
}

// sealPage closes p if it is open, so that its records can move.
func (s *shard) sealPage(p *page) {
	if q := &s.queues[p.queue]; q.open == p {
		q.seal()
	}
}
