package main

import (
	"errors"
	"math/rand/v2"
	"strconv"
	"strings"
	"time"

	"github.com/minium/minium/keyspace"
	"github.com/minium/minium/object"
	"github.com/minium/minium/stream"
)

var filler = strings.Repeat("v", 40_000)

// A writer makes random calls. All writers draw from the same keys.
type writer struct {
	*rand.Rand
	db *keyspace.DB
}

func newWriter(db *keyspace.DB, seed uint64) *writer {
	return &writer{rand.New(rand.NewPCG(seed, 1)), db}
}

// run makes at most rate operations in a second, or any number if that is zero.
func (w *writer) run(period time.Duration, rate float64) (operations int64, err error) {
	const batch = 32
	for start := time.Now(); err == nil && time.Since(start) < period; {
		for i := 0; i < batch && err == nil; i++ {
			err = w.runRandomOperation()
			operations++
		}
		if rate > 0 {
			dueSeconds := min(float64(operations)/rate, period.Seconds())
			time.Sleep(time.Duration(dueSeconds*float64(time.Second)) - time.Since(start) + 1)
		}
	}
	return operations, err
}

// typeWriters are the operations on each type, whose keys begin with its name.
var typeWriters = []struct {
	name  string
	write func(w *writer, key string) error
}{
	{"string", (*writer).writeString},
	{"hash", (*writer).writeHash},
	{"list", (*writer).writeList},
	{"set", (*writer).writeSet},
	{"zset", (*writer).writeZSet},
	{"stream", (*writer).writeStream},
}

func (w *writer) runRandomOperation() error {
	kind := typeWriters[w.IntN(len(typeWriters))]
	key := w.drawKey(kind.name)
	switch w.IntN(4096) {
	case 0:
		w.db.Key(key).Delete()
	case 1:
		w.db.Key(key).Persist()
	case 2:
		return ignoreError(w.db.Key(key).Rename(w.drawKey(kind.name)), keyspace.ErrNoKey)
	case 3:
		_, err := w.db.Key(key).Copy(w.drawKey(kind.name), object.Always)
		return ignoreError(err, object.ErrArgument) // to itself
	}
	err := kind.write(w, key)
	if w.IntN(4) == 0 {
		w.db.Key(key).Expire(w.drawTTL())
	}
	return err
}

// drawLogUniform returns a number below 2^bits, each bit length as often as any other.
func (w *writer) drawLogUniform(bits int) int { return w.IntN(2 << w.IntN(bits)) }

// drawKey draws a few keys often enough to exceed their compact encodings, and most keys rarely.
func (w *writer) drawKey(kind string) string { return kind + ":" + strconv.Itoa(w.drawLogUniform(24)) }

func (w *writer) drawTTL() time.Duration { return time.Duration(1+w.IntN(30_000)) * time.Millisecond }

func (w *writer) drawMember() string { return "m" + strconv.Itoa(w.drawLogUniform(14)) }

func (w *writer) drawText() string { return filler[:w.drawLogUniform(7)] }

func (w *writer) writeString(key string) (err error) {
	switch s := w.db.Str(key); w.IntN(16) {
	case 0:
		err = s.SetEx(filler[:w.IntN(len(filler))], w.drawTTL())
	case 1, 2:
		_, err = s.Append(w.drawText())
	case 3, 4, 5:
		_, _, err = s.Get()
	default:
		err = s.Set(w.drawText())
	}
	return err
}

func (w *writer) writeHash(key string) (err error) {
	switch h := w.db.Hash(key); w.IntN(8) {
	case 0:
		_, err = h.Remove(w.drawMember(), w.drawMember())
	case 1:
		_, err = h.SetEx(object.After(w.drawTTL()), object.Always, w.drawMember(), w.drawText())
	case 2:
		_, _, err = h.Get(w.drawMember())
	default:
		_, err = h.SetEach(w.drawMember(), w.drawText(), w.drawMember(), w.drawText())
	}
	return err
}

func (w *writer) writeList(key string) (err error) {
	switch l := w.db.List(key); w.IntN(8) {
	case 0:
		_, err = l.Trim(-2000, -1)
	case 1:
		_, _, err = l.Move(object.Front, w.drawKey("list"), object.Back)
	case 2:
		_, err = l.PopN(object.Front, 3)
	default:
		_, err = l.PushBack(w.drawText(), w.drawText())
	}
	return err
}

func (w *writer) writeSet(key string) (err error) {
	switch s := w.db.Set(key); w.IntN(8) {
	case 0:
		_, _, err = s.Pop()
	case 1:
		_, err = s.Add(w.drawMember())
	default:
		_, err = s.Add(strconv.Itoa(w.drawLogUniform(14)), strconv.Itoa(w.drawLogUniform(14)))
	}
	return err
}

func (w *writer) writeZSet(key string) (err error) {
	switch z := w.db.ZSet(key); w.IntN(8) {
	case 0:
		_, _, err = z.PopMin()
	case 1:
		_, err = z.Range(object.ByRank(0, 9))
	default:
		_, err = z.IncrBy(w.drawMember(), w.Float64())
	}
	return err
}

// writeStream leaves some entries pending, and later acknowledges the oldest.
func (w *writer) writeStream(key string) error {
	return w.db.Atomic([]string{key}, func(tx *keyspace.Tx) error {
		s := tx.Stream(key)
		_, err := s.AddWith(stream.AddOptions{Trim: stream.MaxLen(1000)}, "field", w.drawText())
		if err != nil || w.IntN(4) != 0 {
			return err
		}
		g := s.Group("group")
		if _, err := g.Create(stream.Start{}); err != nil {
			return err
		}
		if _, err := g.Read("consumer", stream.ReadOptions{Count: 4}); err != nil {
			return err
		}
		pending, err := g.Pending(stream.PendingQuery{Range: stream.Range{}.Limit(w.IntN(10))})
		for i := 0; i < len(pending) && err == nil; i++ {
			_, err = g.Ack(pending[i].ID)
		}
		return err
	})
}

func ignoreError(err, expected error) error {
	if errors.Is(err, expected) {
		return nil
	}
	return err
}
