//go:build !race && !purego

package seqlock

// loadBarrier completes earlier loads before later ones.
func loadBarrier()

// StoreBarrier makes earlier stores visible to optimistic readers before later ones.
func StoreBarrier()
