package compress

import "sync"

// A Scratch decodes blocks for one reader. Its buffers are pooled together with their
// contents, so successive reads in one block usually share one decode. The zero value is
// ready to use, and costs nothing until the first decode.
type Scratch struct {
	// Retain keeps every result of [Scratch.Decode] valid indefinitely, at the cost of an
	// allocation for each decode.
	Retain bool
	cache  *blockCache
}

// A blockCache holds the blocks that were decoded last. It has several, for consumers at
// different positions that take turns.
type blockCache struct {
	entries    [8]cacheEntry
	evictIndex int
	filtered   []byte
}

type cacheEntry struct {
	// block identifies the compressed bytes. It keeps them reachable, so their address
	// cannot be reused for another block.
	block      *byte
	decoded    []byte
	isRetained bool // by a caller, so decoded must never be overwritten
}

var blockCaches = sync.Pool{New: func() any { return new(blockCache) }}

// Decode returns the contents of block, a result of [Codec.Encode] without its header. They
// are read-only, and valid until the next call on s.
func (s *Scratch) Decode(codec Codec, block []byte) []byte {
	entry := s.load(codec, block)
	entry.isRetained = entry.isRetained || s.Retain
	return entry.decoded
}

// DecodeMutable is [Scratch.Decode] for contents that the caller may overwrite.
func (s *Scratch) DecodeMutable(codec Codec, block []byte) []byte {
	entry := s.load(codec, block)
	if entry.isRetained {
		entry.decoded, entry.isRetained = append([]byte(nil), entry.decoded...), false
	}
	entry.block = nil
	return entry.decoded
}

func (s *Scratch) load(codec Codec, block []byte) *cacheEntry {
	if s.cache == nil {
		s.cache = blockCaches.Get().(*blockCache)
	}
	cache := s.cache
	for i := range cache.entries {
		if cache.entries[i].block == &block[0] {
			return &cache.entries[i]
		}
	}
	entry := &cache.entries[cache.evictIndex]
	cache.evictIndex = (cache.evictIndex + 1) % len(cache.entries)
	if entry.isRetained {
		entry.decoded = nil
	}
	*entry = cacheEntry{block: &block[0], decoded: codec.decode(entry.decoded, block, &cache.filtered)}
	return entry
}

// Release returns the buffers to the pool.
func (s *Scratch) Release() {
	if s.cache != nil {
		s.releaseCache()
	}
}

func (s *Scratch) releaseCache() {
	blockCaches.Put(s.cache)
	s.cache = nil
}
