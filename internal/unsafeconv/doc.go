// Package unsafeconv converts between strings and byte slices without copying.
// The build tag purego selects a fallback implementation that copies.
//
// While a result is in use, the bytes that it aliases must not change, and it must not be written
// to. An alias of stored data reaches a user only if those bytes will never change again.
package unsafeconv
