package store

// A queueID names one of a shard's logs.
type queueID uint8

const (
	permanentQueue queueID = iota // keys that the policy does not evict
	smallQueue                    // evictable keys on probation
	mainQueue                     // evictable keys that were used again
	queueCount
)

// A queue is a log of pages, oldest first.
type queue struct {
	head, tail *page
	open       *page // takes new records, and is not yet in the list

	keyCount    int
	recordBytes int64
	bytes       int64 // the sum of [page.bytes]
}

func (q *queue) pushBack(p *page) {
	p.previous, p.next = q.tail, nil
	if q.tail == nil {
		q.head = p
	} else {
		q.tail.next = p
	}
	q.tail = p
}

func (q *queue) unlink(p *page) {
	if p == q.open {
		q.open = nil
		return
	}
	if p.previous == nil {
		q.head = p.next
	} else {
		p.previous.next = p.next
	}
	if p.next == nil {
		q.tail = p.previous
	} else {
		p.next.previous = p.previous
	}
	p.previous, p.next = nil, nil
}

// seal closes the open page, if there is one.
func (q *queue) seal() {
	if p := q.open; p != nil {
		q.open = nil
		q.pushBack(p)
	}
}

// hasAverageSize reports whether size is within 1/64 of the average of the records.
func (q *queue) hasAverageSize(size int) bool {
	difference := int64(q.keyCount)*int64(size) - q.recordBytes
	return max(difference, -difference) <= q.recordBytes/64
}

// oldestPage returns nil if the queue is empty.
func (q *queue) oldestPage() *page {
	if q.head == nil || q.open != nil && q.open.sequence < q.head.sequence {
		return q.open
	}
	return q.head
}
