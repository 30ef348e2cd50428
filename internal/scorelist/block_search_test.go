package scorelist

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestCountBelow_InLeavesOfEverySize(t *testing.T) {
	for name, member := range map[string]func(i int) string{
		"rows of one size":   func(int) string { return "m" },
		"the longest rows":   func(int) string { return strings.Repeat("m", maxInline) },
		"rows of many sizes": func(i int) string { return strings.Repeat("m", i) },
	} {
		var l List
		for n := 1; n < nodeWidth; n++ {
			l.Insert(member(n), float64(n))
			for expected := range n + 1 {
				require.Equal(t, expected, l.CountBelow(float64(expected+1), false), "%d %s", n, name)
			}
		}
	}
}
