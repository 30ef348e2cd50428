//go:build (amd64 || arm64) && !race && !purego

package seqlock

import "unsafe"

// Optimistic reports whether readers may run without the mutex in this build.
const Optimistic = true

// GoroutineHash returns a number below [MaxSlots] that tends to differ between
// goroutines and to repeat within one. It hashes the address of the stack.
func GoroutineHash() int {
	var local byte
	const minStackBits, goldenRatio = 11, 0x9e3779b97f4a7c15
	return int(uint64(uintptr(unsafe.Pointer(&local))) >> minStackBits * goldenRatio >> 58)
}
