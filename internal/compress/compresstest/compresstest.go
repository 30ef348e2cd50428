// Package compresstest generates data that compresses as real data does, or not at all.
package compresstest

import (
	"fmt"
	"math/rand/v2"
	"strconv"
)

// A Source generates the same data in every run.
type Source struct {
	*rand.Rand
	millis int
}

// NewSource returns a Source at its start.
func NewSource() *Source { return &Source{Rand: rand.New(rand.NewPCG(1, 2))} }

func (s *Source) pickWord(words ...string) string { return words[s.IntN(len(words))] }

func (s *Source) newID() string { return strconv.Itoa(1_000_000 + s.IntN(9_000_000)) }

func (s *Source) newPath() string {
	return "/" + s.pickWord("articles", "users", "tags", "search") + "/" + s.newID()
}

// NewLogLine returns a line of an HTTP server's log, of about 110 bytes.
func (s *Source) NewLogLine() string {
	s.millis += s.IntN(50)
	return fmt.Sprintf("2026-01-01T%09dZ INFO http request method=%s path=%s status=%s duration=%dms user=%s",
		s.millis, s.pickWord("GET", "GET", "POST"), s.newPath(), s.pickWord("200", "200", "404"), s.IntN(100), s.newID())
}

// NewEvent returns the names and values of a stream entry: an event, two IDs and a path.
func (s *Source) NewEvent() []string {
	return []string{"event", s.pickWord("view", "click", "like", "share"), "user", s.newID(), "item", s.newID(), "path", s.newPath()}
}

// NewRandomBytes returns 100 incompressible bytes.
func (s *Source) NewRandomBytes() string {
	data := make([]byte, 100)
	for i := range data {
		data[i] = byte(s.Uint32())
	}
	return string(data)
}
