// Package alloc computes the heap size of a Go allocation, and sizes slices so
// that their capacity uses all of it.
//
// Go rounds every request up to a size class. A slice made here has the whole
// class as its capacity, so its capacity is its heap size.
package alloc

import (
	"math/bits"
	"reflect"
)

const (
	largestClass = 32 << 10
	pageSize     = 8 << 10

	// An object with pointers carries a header once it is too large for its
	// span's bitmap, and until it is large enough for a span of its own.
	headerSize        = 8
	maxHeaderlessSize = bits.UintSize * bits.UintSize / 8

	// Smaller objects share 16-byte blocks, and any one of them keeps its block alive.
	tinyBlock = 16
)

// classes are the runtime's size classes. A test compares them with the runtime.
var classes = [...]uint16{
	0, 8, 16, 24, 32, 48, 64, 80, 96, 112, 128, 144, 160, 176, 192, 208, 224, 240, 256,
	288, 320, 352, 384, 416, 448, 480, 512, 576, 640, 704, 768, 896, 1024, 1152, 1280,
	1408, 1536, 1792, 2048, 2304, 2688, 3072, 3200, 3456, 4096, 4864, 5376, 6144, 6528,
	6784, 6912, 8192, 9472, 9728, 10240, 10880, 12288, 13568, 14336, 16384, 18432, 19072,
	20480, 21760, 24576, 27264, 28672, 32768,
}

// classIndexBySize maps a size, in units of 8 bytes, to its index in classes.
var classIndexBySize = func() (table [largestClass/8 + 1]uint8) {
	class := uint8(0)
	for i := range table {
		if int(classes[class]) < i*8 {
			class++
		}
		table[i] = class
	}
	return table
}()

// Size returns the heap size of an allocation of n bytes without pointers.
func Size(n int) int {
	if n > largestClass {
		return (n + pageSize - 1) &^ (pageSize - 1)
	}
	return int(classes[classIndexBySize[(n+7)/8]])
}

// PointerSize returns the heap size of an allocation of n bytes with pointers.
func PointerSize(n int) int {
	if n > maxHeaderlessSize && n <= largestClass-headerSize {
		n += headerSize
	}
	return Size(n)
}

// Of returns the heap size of new(T), for a T that holds pointers or is small.
// Cache the result in a package variable.
func Of[T any]() int {
	return PointerSize(SizeOf[T]())
}

// SizeOf returns the size of one element of a []T, in bytes.
func SizeOf[T any]() int {
	return int(reflect.TypeFor[T]().Size())
}

// Bytes returns an empty slice whose capacity is at least n, and equals its heap size.
func Bytes(n int) []byte {
	if n == 0 {
		return nil
	}
	return make([]byte, 0, Size(max(n, tinyBlock)))
}

// Clone returns a copy of b whose capacity equals its heap size.
func Clone[B ~[]byte | ~string](b B) []byte {
	if len(b) < tinyBlock {
		return append(Bytes(len(b)), b...)
	}
	return append([]byte(nil), b...) // which rounds up to the class, and clears only the rest
}

// Reallocate returns a copy of b with the capacity of [Bytes] for n, which is len(b) or more.
func Reallocate(b []byte, n int) []byte {
	if n == 0 {
		return nil
	}
	moved := make([]byte, Size(max(n, tinyBlock))) // the compiler clears only what copy leaves
	copy(moved, b)
	return moved[:len(b)]
}

// Grow returns b with capacity for n more bytes. A reallocation grows it by
// about a tenth: append's doubling would waste up to half of the heap.
func Grow(b []byte, n int) []byte {
	if cap(b)-len(b) >= n {
		return b
	}
	return Reallocate(b, max(len(b)+n, WithHeadroom(len(b))))
}

// Shrink returns b, moved to a smaller allocation if a third or more of it is unused.
func Shrink(b []byte) []byte {
	if !ShouldShrink(len(b), cap(b)) {
		return b
	}
	return Reallocate(b, WithHeadroom(len(b)))
}

// WithHeadroom returns the size to allocate when n bytes are in use and more are
// expected. Rounding up to a class adds as much again on average.
func WithHeadroom(n int) int {
	return n + n/16
}

// ShouldShrink reports whether an allocation of capacity bytes, with used bytes in use,
// should be reallocated. The gap to [WithHeadroom] is hysteresis for a size that oscillates.
func ShouldShrink(used, capacity int) bool {
	const minSavedBytes = 32
	return capacity-used > max(capacity/3, minSavedBytes)
}

// CloneSize returns the heap that [Clone] takes for n bytes.
func CloneSize(n int) int {
	if n == 0 {
		return 0
	}
	return Size(max(n, tinyBlock))
}
