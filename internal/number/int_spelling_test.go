package number

import (
	"strconv"
	"testing"
)

func TestParseInt_MatchesStrconvForEveryByteAtEveryIndex(t *testing.T) {
	const digits = "1234567890123456789"
	for length := 1; length <= len(digits); length++ {
		for index := range length {
			for replacement := range 256 {
				text := []byte(digits[:length])
				text[index] = byte(replacement)
				expected, err := strconv.ParseInt(string(text), 10, 64)
				isCanonical := err == nil && strconv.FormatInt(expected, 10) == string(text)
				if n, ok := ParseInt(text); ok != isCanonical || ok && n != expected {
					t.Fatalf("ParseInt(%q) = %d, %t", text, n, ok)
				}
			}
		}
	}
}
