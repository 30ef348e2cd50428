package main

import (
	"fmt"

	"github.com/minium/minium/internal/heaptest"
	"github.com/minium/minium/keyspace"
)

const (
	tolerance = 0.03
	// noiseBytes is heap that is not the keyspace's, such as the runtime's for new threads.
	noiseBytes = 256 << 10
)

// A sample is the keyspace's count, and the live heap at the same moment.
type sample struct {
	keyspace.Stats
	live int64
}

// takeSample measures again if a key expired between the two readings.
func takeSample(db *keyspace.DB, baseline int64) sample {
	for {
		s := sample{db.Stats(), heaptest.Live() - baseline}
		if db.Stats().Bytes == s.Bytes {
			return s
		}
	}
}

func (s sample) check() error {
	if drift := s.live - s.Bytes; float64(max(drift, -drift)) > tolerance*float64(s.Bytes)+noiseBytes {
		return fmt.Errorf("drift: the live heap is %d bytes, and Stats counts %d", s.live, s.Bytes)
	}
	if float64(s.live) > (1+tolerance)*float64(s.MaxBytes)+noiseBytes {
		return fmt.Errorf("the live heap is %d bytes, past the limit of %d", s.live, s.MaxBytes)
	}
	return nil
}

func (s sample) checkEmpty() error {
	if max(s.live, s.Bytes) > keyspace.MinBytes+noiseBytes {
		return fmt.Errorf("leak: with no keys the live heap is %d bytes, and Stats counts %d", s.live, s.Bytes)
	}
	return nil
}
