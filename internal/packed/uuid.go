package packed

// ParseUUID writes the binary form of text to dst, and reports whether text is a
// lower-case UUID. If it is not, dst is undefined.
func ParseUUID(dst *[UUIDSize]byte, text string) bool {
	return len(text) == UUIDTextLen && text[8] == '-' && text[13] == '-' && text[18] == '-' && text[23] == '-' && parseDigits(dst, text)
}

// FormatUUID writes the text of id to dst.
func FormatUUID(dst *Buffer, id *[UUIDSize]byte) { formatUUID(dst, id) }
