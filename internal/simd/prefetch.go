//go:build (amd64 || arm64) && !purego

package simd

import "unsafe"

// Prefetch starts to bring *p into the cache. A load would do that too, but it
// stalls the processor once the reorder buffer is full.
func Prefetch[T any](p *T) { prefetch(unsafe.Pointer(p), unsafe.Sizeof(*p)) }

// PrefetchBytes is [Prefetch] for all of b.
func PrefetchBytes(b []byte) { prefetch(unsafe.Pointer(unsafe.SliceData(b)), uintptr(len(b))) }

//go:noescape
func prefetch(p unsafe.Pointer, n uintptr)
