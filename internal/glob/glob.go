// Package glob matches the patterns of Redis's KEYS and SCAN commands.
package glob

// Match reports whether all of text matches pattern, byte by byte:
//
//	?       any byte
//	*       any run of bytes
//	[a-cx]  one of these bytes
//	[^a-c]  any other byte
//	\x      x itself
//
// Every pattern is valid, and malformed ones match as in Redis: the pattern's
// end closes a class, a range may be descending, and empty text matches only ""
// and "*". Match takes O(len(pattern) × len(text)) at worst.
func Match(pattern, text string) bool {
	if text == "" {
		return pattern == "" || pattern == "*"
	}
	// Only the last star is backtracked: it can consume any text that an earlier one could.
	p, afterStar, starEnd := 0, -1, 0
	for t := 0; t < len(text); {
		if p < len(pattern) && pattern[p] == '*' {
			p++
			if p == len(pattern) {
				return true
			}
			afterStar, starEnd = p, t
		} else if width, ok := matchByte(pattern[p:], text[t]); ok {
			p, t = p+width, t+1
		} else if afterStar >= 0 {
			starEnd++
			p, t = afterStar, starEnd
		} else {
			return false
		}
	}
	for p < len(pattern) && pattern[p] == '*' {
		p++
	}
	return p == len(pattern)
}

// matchByte matches c against the first item of pattern, and returns its width.
func matchByte(pattern string, c byte) (width int, ok bool) {
	switch {
	case pattern == "":
		return 0, false
	case pattern[0] == '[':
		return matchClass(pattern, c)
	case pattern[0] == '\\' && len(pattern) > 1:
		return 2, pattern[1] == c
	}
	return 1, pattern[0] == c || pattern[0] == '?'
}

func matchClass(pattern string, c byte) (width int, ok bool) {
	rest := pattern[1:]
	negated := rest != "" && rest[0] == '^'
	if negated {
		rest = rest[1:]
	}
	for rest != "" && rest[0] != ']' {
		switch {
		case rest[0] == '\\' && len(rest) > 1:
			ok, rest = ok || rest[1] == c, rest[2:]
		case len(rest) > 2 && rest[1] == '-':
			// Redis on x86-64 orders the bytes of a range as signed.
			from, to := int8(rest[0]), int8(rest[2])
			ok, rest = ok || min(from, to) <= int8(c) && int8(c) <= max(from, to), rest[3:]
		default:
			ok, rest = ok || rest[0] == c, rest[1:]
		}
	}
	return min(len(pattern)-len(rest)+1, len(pattern)), ok != negated
}
