//go:build !purego

package packed

// These need only SSE2, which every amd64 processor has.

// parseDigits needs a text of [UUIDTextLen] bytes, and does not check its dashes.
//
//go:noescape
func parseDigits(dst *[UUIDSize]byte, text string) bool

//go:noescape
func formatUUID(dst *Buffer, id *[UUIDSize]byte)
