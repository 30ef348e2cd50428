package bench

import (
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/minium/minium/bench/internal/abtest"
	"github.com/minium/minium/internal/dataset"
	"github.com/minium/minium/internal/dataset/load"
	"github.com/minium/minium/internal/layouts"
	"github.com/minium/minium/keyspace"
	"github.com/minium/minium/object"
	"github.com/minium/minium/stream"
)

// Here the peer is a keyspace with every layout turned off.

var layoutsOff = keyspace.Options{Thresholds: layouts.DisableAll(object.Thresholds{})}

// layoutOps is the number of operations in a round.
const layoutOps = 1 << 14

// collectWrites returns the data of row at scale, which -short reduces.
func collectWrites(row dataset.Row, scale float64) []dataset.Write {
	return slices.Collect(row.Writes(scale * float64(abtest.Large()) / 1e6))
}

// collectSiteWrites returns the data of the content site's row name.
func collectSiteWrites(name string) []dataset.Write {
	return collectWrites(dataset.FindRow(dataset.ContentSite(), name), 1)
}

func loadWrites(options keyspace.Options, writes []dataset.Write) *keyspace.DB {
	return abtest.Must(load.NewKeyspace(options, slices.Values(writes)))
}

// compareLayouts times op on each input, in a keyspace that holds writes.
func compareLayouts[T any](b *testing.B, name string, writes []dataset.Write, inputs []T, op func(*keyspace.DB, T)) {
	b.Run(name, func(b *testing.B) {
		newRound := func(options keyspace.Options) func() {
			db := loadWrites(options, writes)
			return forEach(inputs, func(input T) { op(db, input) })
		}
		abtest.Run(b, len(inputs), newRound(keyspace.Options{}), newRound(layoutsOff))
	})
}

// An element locates one string, member, field, list element or stream entry.
type element struct {
	command   dataset.Command
	key, name string
	index     int
	id        stream.ID
}

// listElements returns every element of writes. They share its strings.
func listElements(writes []dataset.Write) (elements []element) {
	listLengths := map[string]int{}
	for _, w := range writes {
		for i, arg := range w.Args {
			e := element{command: w.Command, key: w.Key, name: arg}
			switch {
			case w.Command == dataset.HSET && i%2 == 1, w.Command == dataset.ZADD && i%2 == 0, w.Command == dataset.XADD && i > 0:
				continue
			case w.Command == dataset.XADD:
				e.id = abtest.Must(stream.ParseID(arg))
			case w.Command == dataset.RPUSH:
				e.index = listLengths[w.Key]
				listLengths[w.Key]++
			}
			elements = append(elements, e)
		}
	}
	return elements
}

// drawElements returns copies of random elements, so that reading the inputs causes few cache misses.
func drawElements(elements []element) []element {
	random, drawn := rand.New(rand.NewPCG(1, 2)), make([]element, layoutOps)
	for i := range drawn {
		drawn[i] = elements[random.IntN(len(elements))]
		drawn[i].key, drawn[i].name = strings.Clone(drawn[i].key), strings.Clone(drawn[i].name)
	}
	return drawn
}

func readElement(db *keyspace.DB, e element) {
	switch e.command {
	case dataset.SET:
		abtest.Found(db.Str(e.key).Get())
	case dataset.HSET:
		abtest.Found(db.Hash(e.key).Get(e.name))
	case dataset.SADD:
		ok, err := db.Set(e.key).Has(e.name)
		abtest.Found(0, ok, err)
	case dataset.ZADD:
		abtest.Found(db.ZSet(e.key).Score(e.name))
	case dataset.RPUSH:
		abtest.Found(db.List(e.key).Get(e.index))
	case dataset.XADD:
		abtest.Found(db.Stream(e.key).Get(e.id))
	}
}

// compareRows times loading each row, by element, and reading a random element of it.
func compareRows(b *testing.B, rows []dataset.Row, scale float64) {
	for _, row := range rows {
		b.Run(row.Name, func(b *testing.B) {
			writes := collectWrites(row, scale)
			elements := listElements(writes)
			elementCount, queries := len(elements), drawElements(elements)
			b.Run("load", func(b *testing.B) {
				compareFills(b, elementCount, func() { loadWrites(keyspace.Options{}, writes) }, func() { loadWrites(layoutsOff, writes) })
			})
			compareLayouts(b, "read", writes, queries, readElement)
		})
	}
}

// BenchmarkLayoutsSite runs on a fifth of the content site's data. Nearly every read of
// the rows log and events is in a compressed block.
func BenchmarkLayoutsSite(b *testing.B) { compareRows(b, dataset.ContentSite(), 0.2) }

func BenchmarkLayoutsUnsuited(b *testing.B) { compareRows(b, dataset.Unsuited(), 1) }

// BenchmarkLayoutsHash runs on 150,000 hashes that have the same 10 fields.
func BenchmarkLayoutsHash(b *testing.B) {
	writes := collectSiteWrites("hashes")
	queries := drawElements(listElements(writes))
	compareLayouts(b, "HGET", writes, queries, readElement)
	writeCount := 0
	values := []string{"7", "1234567", "Valentina"} // 3 does not divide layoutOps, so each round changes the values
	compareLayouts(b, "HSET", writes, queries, func(db *keyspace.DB, e element) {
		writeCount++
		abtest.Must(db.Hash(e.key).Set(e.name, values[writeCount%len(values)]))
	})
	compareLayouts(b, "HGETALL", writes, queries, func(db *keyspace.DB, e element) {
		consumeBool(len(abtest.Must(db.Hash(e.key).Entries())) == 10)
	})
}

// BenchmarkLayoutsList runs on a list of 300,000 log lines, whose length stays constant.
func BenchmarkLayoutsList(b *testing.B) {
	writes, source, lines := collectSiteWrites("log"), dataset.NewSource("lines"), make([]string, layoutOps)
	for i := range lines {
		lines[i] = source.LogLine()
	}
	key := writes[0].Key
	for _, c := range []struct {
		name            string
		pushEnd, popEnd object.End
	}{
		{"LPUSH and LPOP", object.Front, object.Front},
		{"RPUSH and RPOP", object.Back, object.Back},
		{"RPUSH and LPOP", object.Back, object.Front}, // every node is compressed once and decompressed once
	} {
		compareLayouts(b, c.name, writes, lines, func(db *keyspace.DB, line string) {
			abtest.Must(db.List(key).Push(c.pushEnd, line))
			abtest.Found(db.List(key).Pop(c.popEnd))
		})
	}
	compareLayouts(b, "LRANGE of the last 10", writes, lines, func(db *keyspace.DB, _ string) {
		consumeBool(len(abtest.Must(db.List(key).Range(-10, -1))) == 10)
	})
	compareLayouts(b, "LINDEX in a compressed node", writes, drawElements(listElements(writes)), readElement)
}

// BenchmarkLayoutsStream runs on a stream of 600,000 entries.
func BenchmarkLayoutsStream(b *testing.B) {
	writes, source, events := collectSiteWrites("events"), dataset.NewSource("entries"), make([][]string, layoutOps)
	for i := range events {
		events[i] = source.Event()
	}
	key := writes[0].Key
	compareLayouts(b, "XADD", writes, events, func(db *keyspace.DB, fields []string) { abtest.Must(db.Stream(key).Add(fields...)) })
	compareLayouts(b, "XREVRANGE of the last 10", writes, events, func(db *keyspace.DB, _ []string) {
		consumeBool(len(abtest.Must(db.Stream(key).Range(stream.Range{}.Reverse().Limit(10)))) == 10)
	})
	compareLayouts(b, "XRANGE of 1 in a compressed block", writes, drawElements(listElements(writes)), readElement)
}
