//go:build (!amd64 && !arm64) || purego

package simd

// Prefetch does nothing here.
func Prefetch[T any](*T) {}

// PrefetchBytes does nothing here.
func PrefetchBytes([]byte) {}
