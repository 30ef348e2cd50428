package wire

import (
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

func drainToString(b *Buffer) string {
	p := make([]byte, b.Len()+1)
	return string(p[:b.Drain(p)])
}

func TestBuffer_IsAByteQueue(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	size := func() int {
		return []int{random.IntN(3), random.IntN(100), ChunkSize - 2 + random.IntN(5), random.IntN(3 * ChunkSize)}[random.IntN(4)]
	}
	var writer, queue Buffer
	var written, queued string
	for i := range 3000 {
		switch n := size(); random.IntN(7) {
		case 0, 1:
			text := strings.Repeat("abcdefg", n/7+2)[i%7:][:n]
			writer.write(text)
			written += text
		case 2:
			writer.reserve(min(n, ChunkSize))
		case 3:
			written = written[:max(len(written)-n, 0)]
			writer.Truncate(len(written))
		case 4:
			queue.MoveFrom(&writer)
			queued, written = queued+written, ""
		default:
			p := make([]byte, n)
			n = min(n, len(queued))
			require.True(t, queued[:n] == string(p[:queue.Drain(p)]), "step %d", i)
			queued = queued[n:]
		}
		require.Equal(t, []int{len(written), len(queued)}, []int{writer.Len(), queue.Len()})
	}
}
