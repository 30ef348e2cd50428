//go:build race

package heaptest

// RaceEnabled says that allocations cannot be counted: with the race detector a
// [sync.Pool] drops items at random, and tiny allocations are not batched.
const RaceEnabled = true
