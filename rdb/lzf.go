package rdb

// maxLZFRatio bounds what compressed bytes can yield: three of them make at most 264.
const maxLZFRatio = 88

// expandLZF reports whether src decompresses to exactly fill dst.
func expandLZF(dst, src []byte) bool {
	const (
		maxLiteral = 32
		longMatch  = 7
	)
	at := 0
	for len(src) > 1 {
		control := int(src[0])
		src = src[1:]
		if control < maxLiteral {
			n := control + 1
			if n > len(src) || n > len(dst)-at {
				return false
			}
			at += copy(dst[at:], src[:n])
			src = src[n:]
			continue
		}

		n := control >> 5
		if n == longMatch && len(src) > 1 {
			n, src = n+int(src[0]), src[1:]
		} else if n == longMatch {
			return false
		}
		from := at - (control%maxLiteral<<8 + int(src[0]) + 1)
		n, src = n+2, src[1:]
		if from < 0 || n > len(dst)-at {
			return false
		}
		// A match may run into its own output, and then repeats it.
		for end := at + n; at < end; {
			at += copy(dst[at:end], dst[from:at])
		}
	}
	return len(src) == 0 && at == len(dst)
}
