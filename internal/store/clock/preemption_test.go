package clock

import (
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

func TestNow_PublishesNoOffsetAfterAPauseBetweenTheClocks(t *testing.T) {
	defer func() { readWall = time.Now }()
	readWall = func() time.Time {
		time.Sleep(2 * maxReadGap)
		return time.Now()
	}
	var c Clock
	c.Now()
	require.Zero(t, c.offset.Load())
}
