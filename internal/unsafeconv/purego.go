//go:build purego

package unsafeconv

// String returns b as a string.
func String(b []byte) string { return string(b) }

// Bytes returns s as a byte slice.
func Bytes(s string) []byte { return []byte(s) }
