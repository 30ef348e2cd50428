package keyspace_test

import (
	"errors"
	"fmt"
	"hash/crc32"
	"math/rand/v2"
	"slices"
	"strconv"
	"sync/atomic"
	"time"

	"github.com/minium/minium/keyspace"
	"github.com/minium/minium/object"
)

const (
	stressMaxValueBytes  = 9 << 10
	stressPermanentCount = 8
	stressLargeSetKey    = "large set"
	stressLargeSetLen    = 3000
)

var stressFields = []string{"a", "b", "c"}

// A stressWorker makes random calls on keys that all workers share, and verifies each result.
type stressWorker struct {
	*rand.Rand
	db *keyspace.DB
	// flushSequence is odd from the start of a Flush until the permanent keys are stored again.
	flushSequence *atomic.Int64
	buffer        []byte
}

// stressOperations lists an operation more than once to weight it.
var stressOperations = []func(*stressWorker) error{
	(*stressWorker).readString, (*stressWorker).readString, (*stressWorker).readString, (*stressWorker).readString,
	(*stressWorker).writeString, (*stressWorker).writeString, (*stressWorker).writeString,
	(*stressWorker).readPermanent, (*stressWorker).readPermanent, (*stressWorker).writePermanent,
	(*stressWorker).readHash, (*stressWorker).writeHash,
	(*stressWorker).readSet, (*stressWorker).writeSet,
	(*stressWorker).readList, (*stressWorker).writeList,
	(*stressWorker).readLargeSet, (*stressWorker).writeLargeSet,
	(*stressWorker).removeKey,
}

// pickKey mostly returns one of a few keys, so that readers and writers collide.
func (w *stressWorker) pickKey(prefix string, keyCount int) string {
	if w.IntN(3) > 0 {
		keyCount = 3
	}
	return prefix + strconv.Itoa(w.IntN(keyCount))
}

func (w *stressWorker) pickStringKey() string {
	return w.pickKey([]string{"string", "0123abcd-4567-89ef-a0b1-c2d3e4f56789:"}[w.IntN(2)], 10_000)
}

// alignStressSize rounds size down to zero or to a residue that depends on key, so that Len can be verified.
func alignStressSize(key string, size int) int {
	const modulus = 7
	residue := int(crc32.ChecksumIEEE([]byte(key)) % modulus)
	return max(0, size-(size+modulus-residue)%modulus)
}

// makeString often repeats a size, because such an overwrite can be in place.
func (w *stressWorker) makeString(key string) string {
	size := 3000
	switch w.IntN(4) {
	case 0:
		size = w.IntN(80)
	case 1:
		size = w.IntN(stressMaxValueBytes + 1)
	}
	return makeChecksummed(key, w.Uint32(), alignStressSize(key, size))
}

func (w *stressWorker) writeString() error {
	key := w.pickStringKey()
	return w.db.Str(key).SetEx(w.makeString(key), time.Hour)
}

func (w *stressWorker) removeKey() error {
	key := w.pickKey([]string{"string", "string", "hash", "set", "list"}[w.IntN(5)], 64)
	switch w.IntN(3) {
	case 0:
		w.db.Key(key).Delete()
	case 1:
		w.db.Key(key).Expire(time.Millisecond)
	default:
		w.db.Key(key).Expire(time.Hour) // makes a collection evictable
	}
	return nil
}

// getVerified reads key through one of the calls that return a whole value.
func (w *stressWorker) getVerified(key string) (ok bool, err error) {
	var value string
	switch w.IntN(3) {
	case 0:
		value, ok, err = w.db.Str(key).Get()
	case 1:
		const prefix = "prefix"
		w.buffer, ok, err = w.db.Str(key).AppendValue(append(w.buffer[:0], prefix...))
		if !slices.Equal(w.buffer[:min(len(w.buffer), len(prefix))], []byte(prefix)) || !ok && len(w.buffer) > len(prefix) {
			return ok, fmt.Errorf("key %q: AppendValue to %q returned %.48q, ok=%t", key, prefix, w.buffer, ok)
		}
		value = string(w.buffer[len(prefix):])
	default:
		otherKey := w.pickStringKey()
		values, err := w.db.GetEach(otherKey, key)
		if err != nil {
			return false, err
		}
		return values[1].OK, errors.Join(verifyChecksummed(otherKey, values[0].Value), verifyChecksummed(key, values[1].Value))
	}
	return ok, errors.Join(err, verifyChecksummed(key, value))
}

func (w *stressWorker) readString() error {
	switch key := w.pickStringKey(); w.IntN(6) {
	case 0:
		size, err := w.db.Str(key).Len()
		if size > stressMaxValueBytes || size != alignStressSize(key, size) {
			return fmt.Errorf("key %q: Len is %d, which was never written", key, size)
		}
		return err
	case 1:
		offset, length := checksummedBlockBytes*w.IntN(64), checksummedBlockBytes*(1+w.IntN(256))
		text, err := w.db.Str(key).Range(offset, offset+length-1)
		return errors.Join(err, verifyChecksummedRange(key, text, offset, length))
	default:
		return getError(w.getVerified(key))
	}
}

// storePermanent stores the keys that only a Flush removes.
func (w *stressWorker) storePermanent(scope keyspace.Scope) error {
	members := make([]string, stressLargeSetLen)
	for i := range members {
		members[i] = "permanent" + strconv.Itoa(i)
	}
	err := getError(scope.Set(stressLargeSetKey).Add(members...))
	for _, key := range members[:stressPermanentCount] {
		err = errors.Join(err, scope.Str(key).Set(w.makeString(key)))
	}
	return err
}

// checkPresent returns an error if read finds nothing although no Flush overlapped it.
func (w *stressWorker) checkPresent(name string, read func() (bool, error)) error {
	sequence := w.flushSequence.Load()
	ok, err := read()
	if err == nil && !ok && sequence%2 == 0 && sequence == w.flushSequence.Load() {
		return fmt.Errorf("%q is missing, and was neither deleted nor evictable", name)
	}
	return err
}

func (w *stressWorker) readPermanent() error {
	key := w.pickKey("permanent", stressPermanentCount)
	return w.checkPresent(key, func() (bool, error) { return w.getVerified(key) })
}

func (w *stressWorker) writePermanent() error {
	key := w.pickKey("permanent", stressPermanentCount)
	return w.db.Str(key).Set(w.makeString(key))
}

func (w *stressWorker) readLargeSet() error {
	set, index := w.db.Set(stressLargeSetKey), strconv.Itoa(w.IntN(stressLargeSetLen))
	if ok, err := set.Has("absent" + index); ok || err != nil {
		return errors.Join(err, fmt.Errorf("key %q: Has is %t for a member that was never added", stressLargeSetKey, ok))
	}
	return w.checkPresent("member permanent"+index, func() (bool, error) { return set.Has("permanent" + index) })
}

func (w *stressWorker) writeLargeSet() error {
	set, member := w.db.Set(stressLargeSetKey), "transient"+strconv.Itoa(w.IntN(stressLargeSetLen))
	if w.IntN(3) == 0 {
		return getError(set.Remove(member))
	}
	return getError(set.Add(member))
}

// makeStressElement returns a value that is short enough for a compact encoding.
func makeStressElement(key string, version uint32) string {
	return makeChecksummed(key, version, checksummedBlockBytes+int(version%3)*12)
}

// writeHash gives all fields one version.
func (w *stressWorker) writeHash() error {
	key, version := w.pickKey("hash", 64), w.Uint32()
	var pairs []string
	for _, field := range stressFields {
		pairs = append(pairs, field, makeStressElement(key+field, version))
	}
	return getError(w.db.Hash(key).SetEach(pairs...))
}

func (w *stressWorker) readHash() error {
	key := w.pickKey("hash", 64)
	if w.IntN(2) == 0 {
		field := stressFields[w.IntN(len(stressFields))]
		value, ok, err := w.db.Hash(key).Get(field)
		if version, _ := parseChecksummedBlock(value); ok && value != makeStressElement(key+field, version) {
			return fmt.Errorf("key %q: field %q has the invalid value %x", key, field, value)
		}
		return err
	}
	all, err := w.db.Hash(key).GetAll()
	if len(all) == 0 {
		return err
	}
	version, _ := parseChecksummedBlock(all[stressFields[0]])
	for _, field := range stressFields {
		if len(all) != len(stressFields) || all[field] != makeStressElement(key+field, version) {
			return fmt.Errorf("key %q: GetAll returned %q, expected fields %q of one version", key, all, stressFields)
		}
	}
	return err
}

// writeSet adds or removes the members of versions 2n and 2n+1 together.
func (w *stressWorker) writeSet() error {
	key, version := w.pickKey("set", 64), 2*w.Uint32N(6)
	pair := []string{makeStressElement(key, version), makeStressElement(key, version+1)}
	if w.IntN(2) == 0 {
		return getError(w.db.Set(key).Remove(pair...))
	}
	return getError(w.db.Set(key).Add(pair...))
}

func (w *stressWorker) readSet() error {
	key := w.pickKey("set", 64)
	if w.IntN(2) == 0 {
		version := 2 * w.Uint32N(6)
		found, err := w.db.Set(key).HasEach(makeStressElement(key, version), makeStressElement(key, version+1), makeStressElement("set0", version))
		if err == nil && (found[0] != found[1] || found[2] && key != "set0") {
			return fmt.Errorf("key %q: HasEach of a pair and of a member of set0 returned %v", key, found)
		}
		return err
	}
	members, err := w.db.Set(key).Members()
	for i, member := range members {
		version, _ := parseChecksummedBlock(member)
		if member != makeStressElement(key, version) || slices.Index(members, member) != i || !slices.Contains(members, makeStressElement(key, version^1)) {
			return fmt.Errorf("key %q: member %d of %x is invalid, a duplicate or half of a pair", key, i, members)
		}
	}
	return err
}

// writeList adds and removes pairs of equal elements.
func (w *stressWorker) writeList() error {
	key := w.pickKey("list", 64)
	switch list := w.db.List(key); w.IntN(4) {
	case 0:
		return getError(list.PopN(object.Front, 2))
	case 1:
		return getError(list.Trim(-8, -1))
	default:
		element := makeStressElement(key, w.Uint32())
		return getError(list.PushBack(element, element))
	}
}

func (w *stressWorker) readList() error {
	key := w.pickKey("list", 64)
	elements, err := w.db.List(key).Range(0, -1)
	for pair := range slices.Chunk(elements, 2) {
		if version, _ := parseChecksummedBlock(pair[0]); len(pair) != 2 || pair[0] != pair[1] || pair[0] != makeStressElement(key, version) {
			return fmt.Errorf("key %q: Range returned %x, expected pairs of equal, valid elements", key, elements)
		}
	}
	last, _, getErr := w.db.List(key).Get(-1)
	return errors.Join(err, getErr, verifyChecksummed(key, last))
}
