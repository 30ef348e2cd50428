package store

// A compressor is a value that an edit may decompress in part, or give spare capacity: a list or a stream.
type compressor interface{ Compress() }

// compressIfFull compresses an edited heap value again if it has grown by more than the
// operation's cost, and by more than is free or evictable. A removal thus needs no
// reservation for the blocks that it decompresses, and a full store can be drained.
func (o *operation) compressIfFull() {
	limit := o.store.maxBytes.Load()
	if limit == 0 {
		return
	}
	value, ok := o.value.(compressor)
	if !ok {
		return
	}
	grownBytes := int64(o.value.HeapBytes()) - o.page.valueBytes
	if grownBytes <= o.Bytes {
		return
	}
	r := request{bytes: grownBytes - o.reservedBytes}
	if o.page.queue != permanentQueue {
		r.retainedBytes = o.bytes()
	}
	if !o.store.hasCapacity(&r, limit, 0) {
		value.Compress()
	}
}
