//go:build (!amd64 && !arm64) || race || purego

package seqlock

import "math/rand/v2"

// Optimistic reports whether readers may run without the mutex in this build.
const Optimistic = false

// GoroutineHash returns a random number below [MaxSlots].
func GoroutineHash() int { return rand.IntN(MaxSlots) }
