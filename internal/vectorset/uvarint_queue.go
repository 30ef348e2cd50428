package vectorset

import "encoding/binary"

// A uvarintQueue is a FIFO queue of integers. An ID takes about 3 bytes in it rather than 8, and
// growth copies no more than one page.
type uvarintQueue struct{ pages [][]byte }

func (q *uvarintQueue) push(value uint64) {
	switch {
	case len(q.pages) == 0:
		q.pages = append(q.pages, nil) // it grows as needed, because most sets are small
	case len(q.pages[len(q.pages)-1]) > maxPageBytes-binary.MaxVarintLen64:
		q.pages = append(q.pages, make([]byte, 0, maxPageBytes))
	}
	last := &q.pages[len(q.pages)-1]
	*last = binary.AppendUvarint(*last, value)
}

// pop removes the oldest integer, and frees its page if that is then empty. There must be one.
func (q *uvarintQueue) pop() uint64 {
	value, size := binary.Uvarint(q.pages[0])
	if q.pages[0] = q.pages[0][size:]; len(q.pages[0]) == 0 {
		q.pages[0] = nil
		q.pages = q.pages[1:]
	}
	return value
}
