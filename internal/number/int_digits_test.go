package number

import (
	"encoding/binary"
	"strconv"
	"strings"
	"testing"
)

func TestCountTrailingDigits_MatchesStrconvForEveryByteAtEveryIndex(t *testing.T) {
	for index := range 8 {
		for replacement := range 256 {
			text := []byte("90817269")
			text[index] = byte(replacement)
			digits := string(text[len(strings.TrimRight(string(text), "0123456789")):])
			expected, _ := strconv.ParseUint("0"+digits, 10, 64)
			word := binary.LittleEndian.Uint64(text)
			count := CountTrailingDigits(word)
			if actual := ParseTrailingDigits(word, count); count != len(digits) || actual != expected {
				t.Fatalf("%q ends with %d digits of value %d, expected %q", text, count, actual, digits)
			}
		}
	}
}
