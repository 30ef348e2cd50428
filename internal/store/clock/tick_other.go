//go:build !amd64 || purego

package clock

// readTick returns the monotonic time in units of 2²⁰ ns.
func readTick() uint32 { return uint32(Monotonic() >> 20) }
