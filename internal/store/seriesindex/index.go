// Package seriesindex finds time series by their labels, and the keys that compaction rules
// link to a key.
//
// It stores a label as a hash, called a term, so a caller must check the series that it finds.
package seriesindex

import (
	"encoding/binary"
	"math"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/minium/minium/dict"
	"github.com/minium/minium/internal/alloc"
	"github.com/minium/minium/internal/unsafeconv"
	"github.com/minium/minium/skiplist"
)

// An Index is safe for concurrent use, and takes no other lock. The zero value is empty, and an
// empty one holds no heap.
type Index struct {
	mu       sync.RWMutex
	tables   *tables
	hasLinks atomic.Bool
}

// A series with labels has an ID, so that its key is not repeated for each of them.
type tables struct {
	postings skiplist.List // an ID, with a term as its score
	records  *dict.Dict    // key → ID and terms
	keys     *dict.Dict    // ID → key
	links    *dict.Dict    // hash of a key → hashes of the linked keys
	lastID   uint64
}

const wordSize = 8

var tablesBytes = alloc.Of[tables]()

func (t *tables) heapBytes() int64 {
	if t == nil {
		return 0
	}
	return int64(tablesBytes + t.postings.HeapBytes() + t.records.HeapBytes() + t.keys.HeapBytes() + t.links.HeapBytes())
}

// EstimateBytes returns about what the index takes for a series.
func EstimateBytes(keyLength, termCount int) int64 {
	if termCount == 0 {
		return 0
	}
	return 2*int64(keyLength) + 3*wordSize*int64(termCount+1)
}

func encodeWords(words ...uint64) string {
	data := make([]byte, 0, len(words)*wordSize)
	for _, word := range words {
		data = binary.LittleEndian.AppendUint64(data, word)
	}
	return unsafeconv.String(data)
}

func appendWords(words []uint64, data []byte) []uint64 {
	for ; len(data) > 0; data = data[wordSize:] {
		words = append(words, binary.LittleEndian.Uint64(data))
	}
	return words
}

func formatID(id uint64) string { return string(binary.AppendUvarint(nil, id)) }

func convertToScore(term uint64) float64 { return float64(term >> 11) }

// An Entry is what the index knows of a key. The zero value stands for an absent one.
type Entry struct {
	Terms        []uint64
	LinkedHashes []uint64
}

// Set replaces the entry of a key, and returns by how much the index's heap has grown.
// O(log n) for each term.
func (x *Index) Set(key string, keyHash uint64, entry Entry) (addedBytes int64) {
	x.mu.Lock()
	defer x.mu.Unlock()
	previousBytes := x.tables.heapBytes()
	if x.tables == nil {
		if len(entry.Terms) == 0 && len(entry.LinkedHashes) == 0 {
			return 0
		}
		x.tables = &tables{records: dict.New(0), keys: dict.New(0), links: dict.New(0)}
	}
	t := x.tables
	t.setTerms(key, entry.Terms)
	if len(entry.LinkedHashes) > 0 {
		t.links.Set(encodeWords(keyHash), encodeWords(entry.LinkedHashes...))
	} else {
		t.links.Delete(encodeWords(keyHash))
	}
	x.hasLinks.Store(t.links.Len() > 0)
	if t.records.Len() == 0 && t.links.Len() == 0 {
		x.tables = nil
	}
	return x.tables.heapBytes() - previousBytes
}

func (t *tables) setTerms(key string, terms []uint64) {
	if data, ok := t.records.Get(key); ok {
		record := appendWords(nil, data)
		if slices.Equal(record[1:], terms) {
			return
		}
		id := formatID(record[0])
		for _, term := range record[1:] {
			t.postings.Remove(id, convertToScore(term))
		}
		t.records.Delete(key)
		t.keys.Delete(id)
	}
	if len(terms) == 0 {
		return
	}
	t.lastID++
	id := formatID(t.lastID)
	t.records.Set(key, encodeWords(t.lastID)+encodeWords(terms...))
	t.keys.Set(id, key)
	for _, term := range terms {
		t.postings.Insert(id, convertToScore(term))
	}
}

// Get returns the entry of a key.
func (x *Index) Get(key string, keyHash uint64) (entry Entry) {
	entry.LinkedHashes = x.ListLinked([]uint64{keyHash})
	x.mu.RLock()
	defer x.mu.RUnlock()
	if x.tables != nil {
		if data, ok := x.tables.records.Get(key); ok {
			entry.Terms = appendWords(nil, data[wordSize:])
		}
	}
	return entry
}

// Count returns the number of keys that have terms, and of those that have links.
func (x *Index) Count() (labeledCount, linkedCount int) {
	x.mu.RLock()
	defer x.mu.RUnlock()
	if x.tables == nil {
		return 0, 0
	}
	return x.tables.records.Len(), x.tables.links.Len()
}

// Clear removes every entry, and returns the heap that this frees. O(1).
func (x *Index) Clear() (freedBytes int64) {
	x.mu.Lock()
	defer x.mu.Unlock()
	freedBytes, x.tables = x.tables.heapBytes(), nil
	x.hasLinks.Store(false)
	return freedBytes
}

// HasLinks reports whether any key has a link. It takes no lock.
func (x *Index) HasLinks() bool { return x.hasLinks.Load() }

// ListLinked returns the hashes of the keys that are linked to some keys.
func (x *Index) ListLinked(keyHashes []uint64) (linkedHashes []uint64) {
	x.mu.RLock()
	defer x.mu.RUnlock()
	if x.tables == nil {
		return nil
	}
	var buffer [wordSize]byte
	for _, hash := range keyHashes {
		binary.LittleEndian.PutUint64(buffer[:], hash)
		data, _ := x.tables.links.Get(unsafeconv.String(buffer[:]))
		linkedHashes = appendWords(linkedHashes, data)
	}
	return linkedHashes
}

// FindCandidates takes conditions, each of which is met by any of its terms. It returns the keys
// that meet the most selective one, sorted. O(terms × log n + keys × log keys).
func (x *Index) FindCandidates(conditions [][]uint64) []string {
	keys := x.findUnsorted(conditions)
	slices.Sort(keys)
	return slices.Compact(keys)
}

func (x *Index) findUnsorted(conditions [][]uint64) (keys []string) {
	x.mu.RLock()
	defer x.mu.RUnlock()
	t := x.tables
	if t == nil {
		return nil
	}
	var selected []uint64
	leastCount := math.MaxInt
	for _, terms := range conditions {
		terms, count := slices.Compact(slices.Sorted(slices.Values(terms))), 0
		for _, term := range terms {
			count += t.postings.CountBelow(convertToScore(term), true) - t.postings.CountBelow(convertToScore(term), false)
		}
		if count < leastCount {
			selected, leastCount = terms, count
		}
	}
	for _, term := range selected {
		for id, score := range t.postings.ViewAscend(t.postings.CountBelow(convertToScore(term), false)) {
			if score != convertToScore(term) {
				break
			}
			key, _ := t.keys.GetString(unsafeconv.String(id))
			keys = append(keys, key)
		}
	}
	return keys
}
