// Package dataset generates the seeded data on which minium's memory is measured: that
// of a content site, and variants of it. It imports no other package of minium, so the
// tests of any layer can use it.
package dataset

import (
	"iter"
	"math"
	"time"
)

// A Command is the name of the Redis command that stores a [Write].
type Command string

// The commands, each with the meaning of [Write.Args].
const (
	SET   Command = "SET"   // the value
	HSET  Command = "HSET"  // fields and values
	SADD  Command = "SADD"  // members
	ZADD  Command = "ZADD"  // scores and members
	RPUSH Command = "RPUSH" // elements
	XADD  Command = "XADD"  // the ID, then fields and values
)

// A Write adds data to one key.
type Write struct {
	Command Command
	Key     string
	Args    []string
	TTL     time.Duration // only for SET; zero is none
}

// A Row is one kind of data, and one line of a table.
type Row struct {
	Name        string // selects the row on a command line
	Description string // at scale 1
	generate    func(g *generator)
}

// Writes returns the row's data, which is the same in every run. scale multiplies the
// number of keys, or the size of a row's only key. Nothing is retained between writes.
func (r Row) Writes(scale float64) iter.Seq[Write] {
	return func(yield func(Write) bool) {
		r.generate(&generator{Source: NewSource(r.Name), scale: scale, yield: yield})
	}
}

// FindRow returns the row of rows that has name. It panics if there is none.
func FindRow(rows []Row, name string) Row {
	for _, row := range rows {
		if row.Name == name {
			return row
		}
	}
	panic("dataset: no row has the name " + name)
}

// Combine returns a row that has the data of all rows.
func Combine(name, description string, rows []Row) Row {
	return Row{name, description, func(g *generator) {
		for _, r := range rows {
			for w := range r.Writes(g.scale) {
				g.emit(w)
				if g.stopped {
					return
				}
			}
		}
	}}
}

// A generator is the state of one iteration over a row.
type generator struct {
	*Source
	scale   float64
	yield   func(Write) bool
	stopped bool // yield has returned false
}

func (g *generator) emit(w Write) { g.stopped = g.stopped || !g.yield(w) }

// scaleCount returns count times the scale, and at least 1.
func (g *generator) scaleCount(count int) int {
	return max(1, int(math.Round(float64(count)*g.scale)))
}

// emitEach emits the scaled count of writes.
func (g *generator) emitEach(count int, newWrite func(index int) Write) {
	for i := 0; i < g.scaleCount(count) && !g.stopped; i++ {
		g.emit(newWrite(i))
	}
}

// maxBatchLength is the most elements of a collection in one write.
const maxBatchLength = 100

// emitCollection emits length elements for key, in batches. newElement returns the
// arguments for one element.
func (g *generator) emitCollection(command Command, key string, length int, newElement func(index int) []string) {
	for start := 0; start < length && !g.stopped; start += maxBatchLength {
		var args []string
		for i := start; i < min(start+maxBatchLength, length); i++ {
			args = append(args, newElement(i)...)
		}
		g.emit(Write{Command: command, Key: key, Args: args})
	}
}

// newCollectionRow returns a row whose only key has the scaled length of elements.
func newCollectionRow(name, description string, command Command, length int, newElement func(g *generator, index int) []string) Row {
	return Row{name, description, func(g *generator) {
		g.emitCollection(command, name, g.scaleCount(length), func(i int) []string { return newElement(g, i) })
	}}
}

// newWritesRow returns a row of the scaled count of writes.
func newWritesRow(name, description string, count int, newWrite func(g *generator, index int) Write) Row {
	return Row{name, description, func(g *generator) {
		g.emitEach(count, func(i int) Write { return newWrite(g, i) })
	}}
}
