//go:build !arm64 || race || purego

package seqlock

// The processor keeps loads in order and stores in order, or else readers lock.

func loadBarrier() {}

// StoreBarrier makes earlier stores visible to optimistic readers before later ones.
func StoreBarrier() {}
