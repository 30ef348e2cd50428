//go:build !purego

package unsafeconv

import "unsafe"

// String returns a string that aliases b.
func String(b []byte) string { return unsafe.String(unsafe.SliceData(b), len(b)) }

// Bytes returns a byte slice that aliases s, and must not be written to.
func Bytes(s string) []byte { return unsafe.Slice(unsafe.StringData(s), len(s)) }
