//go:build !purego

package clock

// readTick returns the cycle counter in units of 2²¹ cycles, about a millisecond.
func readTick() uint32
