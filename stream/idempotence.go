package stream

import (
	"cmp"
	"encoding/binary"
	"fmt"
	"math/bits"
	"strings"
	"time"

	"github.com/zeebo/xxh3"

	"github.com/minium/minium/internal/alloc"
)

// The defaults and bounds of [Idempotence], which are Redis's.
const (
	DefaultTokenLifetime     = 100 * time.Second
	MaxTokenLifetime         = 24 * time.Hour
	DefaultTokensPerProducer = 100
	MaxTokensPerProducer     = 10_000
)

// Idempotence limits the tokens of idempotent additions that a stream stores.
type Idempotence struct {
	Lifetime    time.Duration // of a token, from its entry's ID; whole seconds
	PerProducer int           // tokens; beyond that the oldest is removed
}

var defaultIdempotence = Idempotence{DefaultTokenLifetime, DefaultTokensPerProducer}

// IdempotenceInfo describes a stream's idempotent additions.
type IdempotenceInfo struct {
	Idempotence
	Producers, Tokens int   // stored now
	Added, Duplicates int64 // since the stream was created
}

// Idempotence is that part of [Stream.Info].
func (s *Stream) Idempotence(now time.Time) IdempotenceInfo { return s.tokens.info(millis(now)) }

// SetIdempotence changes the settings that are not zero in i (XCFGSET). If any
// then differs, the stream deletes all tokens.
func (s *Stream) SetIdempotence(i Idempotence) error {
	old := s.tokens.settings()
	i = Idempotence{cmp.Or(i.Lifetime, old.Lifetime), cmp.Or(i.PerProducer, old.PerProducer)}
	if err := i.check(); err != nil || i == old {
		return err
	}
	t := s.ensureTokens()
	s.tokens = newTokenSet(i, t.added, t.duplicates)
	return nil
}

func (i Idempotence) check() error {
	if i.Lifetime <= 0 || i.Lifetime > MaxTokenLifetime || i.Lifetime%time.Second != 0 {
		return fmt.Errorf("%w: Lifetime is %v, and must be whole seconds from 1s to %v", ErrOption, i.Lifetime, MaxTokenLifetime)
	}
	if i.PerProducer <= 0 || i.PerProducer > MaxTokensPerProducer {
		return fmt.Errorf("%w: PerProducer is %d, and must be from 1 to %d", ErrOption, i.PerProducer, MaxTokensPerProducer)
	}
	return nil
}

// A tokenSet stores the tokens of idempotent additions. A nil one is empty.
type tokenSet struct {
	Idempotence
	added, duplicates int64

	producers pagedMap[stringKey, *producer]
	byAge     pagedMap[deliveryTime, *producer] // every token, for expiry
	serial    uint64
	heap      int
}

// A producer has one or more tokens.
type producer struct {
	name  string
	ids   pagedMap[stringKey, ID]
	byAge pagedMap[deliveryTime, stringKey] // a tick is the Ms of the token's entry
}

var (
	tokenSetBytes = alloc.Of[tokenSet]()
	producerBytes = alloc.Of[producer]()
)

func newTokenSet(i Idempotence, added, duplicates int64) *tokenSet {
	t := &tokenSet{Idempotence: i, added: added, duplicates: duplicates, heap: tokenSetBytes}
	t.producers.heapBytesCounter, t.byAge.heapBytesCounter = &t.heap, &t.heap
	return t
}

func (s *Stream) ensureTokens() *tokenSet {
	if s.tokens == nil {
		s.tokens = newTokenSet(defaultIdempotence, 0, 0)
	}
	return s.tokens
}

func (t *tokenSet) settings() Idempotence {
	if t == nil {
		return defaultIdempotence
	}
	return t.Idempotence
}

// isExpired reports whether the token of an entry with this Ms has expired.
func (t *tokenSet) isExpired(ms uint64, now int64) bool {
	oldest := now - t.Lifetime.Milliseconds()
	return oldest >= 0 && ms <= uint64(oldest)
}

// findDuplicate returns the ID of an unexpired token, and counts the duplicate.
func (t *tokenSet) findDuplicate(producer, token string, now int64) (ID, bool) {
	id := t.find(producer, token)
	if id == nil || t.isExpired(id.Ms, now) {
		return ID{}, false
	}
	t.duplicates = increment(t.duplicates)
	return *id, true
}

func (t *tokenSet) find(producer, token string) *ID {
	if t != nil {
		if p := getValue(&t.producers, stringKey(producer)); p != nil {
			return findValue(&p.ids, stringKey(token))
		}
	}
	return nil
}

// add counts and stores a token that the set does not have.
func (t *tokenSet) add(producer, token string, id ID) {
	t.added = increment(t.added)
	if p := t.insert(producer, token, id); p.ids.len > t.PerProducer {
		t.dropOldest(p)
	}
}

func (t *tokenSet) insert(name, token string, id ID) *producer {
	p := getValue(&t.producers, stringKey(name))
	if p == nil {
		p = &producer{name: strings.Clone(name)}
		p.ids.heapBytesCounter, p.byAge.heapBytesCounter = &t.heap, &t.heap
		insertRecord(&t.producers, stringKey(p.name), p)
		t.heap += producerBytes + alloc.Size(len(name))
	}
	t.serial++
	age, kept := deliveryTime{id.Ms, t.serial}, stringKey(strings.Clone(token))
	insertRecord(&p.ids, kept, id)
	insertRecord(&p.byAge, age, kept)
	insertRecord(&t.byAge, age, p)
	t.heap += alloc.Size(len(token))
	return p
}

func (t *tokenSet) dropOldest(p *producer) {
	oldest := getFirstRecord(&p.byAge)
	removeRecord(&p.ids, oldest.value)
	removeRecord(&p.byAge, oldest.key)
	removeRecord(&t.byAge, oldest.key)
	t.heap -= alloc.Size(len(oldest.value))
	if p.ids.len == 0 {
		removeRecord(&t.producers, stringKey(p.name))
		t.heap -= producerBytes + alloc.Size(len(p.name))
	}
}

// expire frees the expired tokens.
func (t *tokenSet) expire(now int64) {
	for t.byAge.len > 0 {
		oldest := getFirstRecord(&t.byAge)
		if !t.isExpired(oldest.key.tick, now) {
			return
		}
		t.dropOldest(oldest.value)
	}
}

func (t *tokenSet) info(now int64) IdempotenceInfo {
	if t == nil {
		return IdempotenceInfo{Idempotence: defaultIdempotence}
	}
	info := IdempotenceInfo{t.Idempotence, t.producers.len, t.byAge.len, t.added, t.duplicates}
	for age, p := range iterateRecords(&t.byAge) {
		if !t.isExpired(age.tick, now) {
			break
		}
		info.Tokens--
		if age == getLastKey(p.byAge.pages.tail) {
			info.Producers--
		}
	}
	return info
}

func (t *tokenSet) clone() *tokenSet {
	if t == nil {
		return nil
	}
	clone := newTokenSet(t.Idempotence, t.added, t.duplicates)
	for age, p := range iterateRecords(&t.byAge) {
		token := getValue(&p.byAge, age)
		clone.insert(p.name, string(token), getValue(&p.ids, token))
	}
	return clone
}

// contentToken returns a token that depends on the fields but not on their
// order. It is the one that Redis derives, so it survives a move either way.
func contentToken(fields []string) string {
	var sum, xor xxh3.Uint128
	buf := make([]byte, 0, 256)
	for name, value := range Fields(fields).All() {
		buf = binary.LittleEndian.AppendUint64(append(buf[:0], name...), uint64(len(name)))
		buf = append(buf, value...)
		h := xxh3.Hash128(buf)
		sum.Lo, sum.Hi = sum.Lo+h.Lo, sum.Hi+h.Hi
		xor.Lo, xor.Hi = xor.Lo^h.Lo, xor.Hi^h.Hi
	}
	buf = binary.LittleEndian.AppendUint64(buf[:0], sum.Lo^bits.RotateLeft64(xor.Hi, 1))
	return string(binary.LittleEndian.AppendUint64(buf, sum.Hi^bits.RotateLeft64(xor.Lo, 1)))
}
