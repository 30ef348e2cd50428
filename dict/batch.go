package dict

import (
	"github.com/minium/minium/internal/packed"
	"github.com/minium/minium/internal/simd"
)

// BatchSize is the number of keys whose cache misses overlap in [Dict.GetEach],
// [Dict.SetEach] and [Dict.DeleteEach]. A call with more is no faster for each key.
const BatchSize = 32

// Below this size a Dict stays in the processor's L2 cache.
const minPrefetchBytes = 256 << 10

// GetEach calls found with the index and the value of each key that is present. The
// value is borrowed, as from [Dict.Get]. In a large Dict it is about twice as fast as
// one call for each key.
func (d *Dict) GetEach(keys []string, found func(i int, value []byte)) {
	if d.len == 0 {
		return
	}
	var dec decoder
	var buffer packed.Buffer
	d.forEachHash(len(keys), func(i int) string { return keys[i] }, func(i int, hash uint64) {
		if value, c, ok := d.findValue(hashedKey{d.encode(&buffer, keys[i]), hash}); ok {
			found(i, dec.decode(value, c))
		}
	})
}

// SetEach is [Dict.Set] for the entries 0 to count-1 in turn, and returns how many keys
// are new. It calls getEntry more than once for an index.
func (d *Dict) SetEach(count int, getEntry func(i int) (key, value string)) (added int) {
	if count <= 0 {
		return 0
	}
	d.initialize()
	oldLen := d.len
	var buffer packed.Buffer
	d.forEachHash(count, func(i int) string { key, _ := getEntry(i); return key }, func(i int, hash uint64) {
		key, value := getEntry(i)
		d.store(hashedKey{d.encode(&buffer, key), hash}, len(key), value)
	})
	return d.len - oldLen
}

// DeleteEach is [Dict.Delete] for each key, and returns how many were present.
func (d *Dict) DeleteEach(keys []string) (deleted int) {
	if d.len == 0 {
		return 0
	}
	oldLen := d.len
	var buffer packed.Buffer
	d.forEachHash(len(keys), func(i int) string { return keys[i] }, func(i int, hash uint64) {
		d.remove(hashedKey{d.encode(&buffer, keys[i]), hash})
	})
	return oldLen - d.len
}

// forEachHash calls visit with the hash of each of count keys in turn, having loaded the
// memory that its look-up needs. visit may write to d.
func (d *Dict) forEachHash(count int, getKey func(i int) string, visit func(i int, hash uint64)) {
	var buffer packed.Buffer
	var hashes [BatchSize]uint64
	for first := 0; first < count; first += BatchSize {
		batch := hashes[:min(BatchSize, count-first)]
		for i := range batch {
			batch[i] = d.hashKey(&buffer, getKey(first+i)).hash
		}
		if len(batch) > 1 && d.heapBytes > minPrefetchBytes {
			d.prefetchBatch(batch)
		}
		for i, hash := range batch {
			visit(first+i, hash)
		}
	}
}

// prefetchBatch loads the memory for up to [BatchSize] look-ups. Each has two dependent
// cache misses; a batch waits for all of its first misses together, then for its second.
func (d *Dict) prefetchBatch(hashes []uint64) {
	var segments [BatchSize]*segment
	for i, hash := range hashes {
		segments[i] = d.directory.At(hash)
	}
	for i, hash := range hashes {
		if s := segments[i]; s.isInline() {
			s.tags.Prefetch(hash)
		} else {
			s.index.Prefetch(hash)
		}
	}
	entryBytes := d.getPrefetchBytes()
	for i, hash := range hashes {
		if s := segments[i]; s.isInline() {
			if slot, _, ok := s.tags.First(hash); ok {
				simd.PrefetchBytes(s.data[s.format.getOffset(slot):][:s.format.width])
			}
		} else if _, start, ok := s.index.First(hash); ok {
			simd.PrefetchBytes(s.data[start:min(int(start)+entryBytes, len(s.data))])
		}
	}
}

// getPrefetchBytes returns how much of an average entry is worth prefetching.
func (d *Dict) getPrefetchBytes() int {
	const twoCacheLines = 128
	return min(d.payload/max(d.len, 1)+longHeaderSize, twoCacheLines)
}

// prefetchInsert loads the home group of hash in an arena's index, and the memory that a
// new entry would be written to.
func (d *Dict) prefetchInsert(hash uint64) {
	if s := d.directory.At(hash); !s.isInline() {
		s.index.Prefetch(hash)
		simd.PrefetchBytes(s.data[len(s.data):min(len(s.data)+d.getPrefetchBytes(), cap(s.data))])
	}
}
