package cacheformat_test

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/minium/minium/internal/cacheformat"
)

func TestIsLease_MatchesOnlyTheExactFormat(t *testing.T) {
	const lease = "\xff\x00mcl123456789012"
	for value, expected := range map[string]bool{
		lease: true, lease[:16]: false, lease + "3": false, "": false, cacheformat.Miss: false,
		cacheformat.ValuePrefix + lease: false, cacheformat.TTLPrefix + lease[5:]: false,
	} {
		assert.Equal(t, expected, cacheformat.IsLease(value), "%q", value)
		assert.Equal(t, expected, cacheformat.IsLease([]byte(value)), "%q", value)
	}
}
