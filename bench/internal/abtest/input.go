package abtest

import (
	"math/rand/v2"
	"strings"
	"testing"
)

// Large returns the size of a large collection: a million, or less with -short.
func Large() int {
	if testing.Short() {
		return 20_000
	}
	return 1_000_000
}

// Queries returns n of keys, drawn uniformly with repeats. They are separate
// copies: a Go map compares a key with its own string by address alone.
func Queries(keys []string, n int) []string {
	rng, queries := rand.New(rand.NewPCG(3, 4)), make([]string, n)
	for i := range queries {
		queries[i] = strings.Clone(keys[rng.IntN(len(keys))])
	}
	return queries
}

// Scores returns n fixed random numbers from 0 up to limit.
func Scores(n int, limit float64) []float64 {
	rng, scores := rand.New(rand.NewPCG(5, uint64(n))), make([]float64, n)
	for i := range scores {
		scores[i] = rng.Float64() * limit
	}
	return scores
}

// Must returns value, and panics if err is not nil. A benchmark of calls that
// fail would measure nothing.
func Must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// Found returns value, and panics unless it was found.
func Found[T any](value T, ok bool, err error) T {
	if !ok && err == nil {
		panic("abtest: a lookup found nothing")
	}
	return Must(value, err)
}
