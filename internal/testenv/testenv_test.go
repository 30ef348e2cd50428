package testenv

import (
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestChoose_FollowsTheVariable(t *testing.T) {
	for value, expected := range map[string]string{"": "quick", "0": "quick", "1": "full"} {
		t.Setenv(fullVariable, value)
		assert.Equal(t, expected, Choose("quick", "full"), "%s=%s", fullVariable, value)
	}
}

var garbage []byte

func TestCountAllocs_IgnoresPoolRefills(t *testing.T) {
	SkipIfBuildAllocates(t)
	pool := sync.Pool{New: func() any { return new([64]byte) }}
	assert.Equal(t, 1.0, CountAllocs(4, func() {
		garbage = make([]byte, 16<<20) // enough to start a collection
		pool.Put(pool.Get())
	}))
}
