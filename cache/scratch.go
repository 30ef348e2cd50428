package cache

import (
	"sync"

	"github.com/minium/minium/internal/unsafeconv"
)

// A scratch holds the buffers of one call, so that only its codec allocates.
type scratch struct {
	name  []byte   // the prefix and the key, or several such names
	names []string // alias name
	data  []byte   // an entry
}

var scratchPool = sync.Pool{New: func() any { return &scratch{data: make([]byte, 0, 512)} }}

func getScratch() *scratch { return scratchPool.Get().(*scratch) }

func (s *scratch) release() {
	const maxPooledBytes = 64 << 10 // the pool does not count towards the keyspace's memory limit
	if cap(s.name)+cap(s.data) <= maxPooledBytes {
		scratchPool.Put(s)
	}
}

// borrowEntry aliases s.data, and is valid until that next changes.
func (s *scratch) borrowEntry() entry { return entry(unsafeconv.String(s.data)) }
