package checksum

import (
	"hash/crc64"
	"math/rand/v2"
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestDigest_MatchesPackageCRC64(t *testing.T) {
	assert.Equal(t, uint64(0xe9c6d914c4b8d9ca), Update(0, []byte("123456789")))

	data := make([]byte, 300_000)
	_, _ = rand.NewChaCha8([32]byte{}).Read(data)
	var sum Digest
	end := 0
	for _, size := range []int{0, 1, 15, 16, 17, 63, 64, 65, 96, 140_000, 33, 150_000} {
		sum.Add(data[end : end+size])
		end += size
		assert.Equal(t, ^crc64.Update(^uint64(0), crc64.MakeTable(0x95ac9329ac4bc9b5), data[:end]), sum.Wait(), end)
	}
}

func BenchmarkUpdate(b *testing.B) {
	data := make([]byte, 64<<10)
	_, _ = rand.NewChaCha8([32]byte{}).Read(data)
	b.SetBytes(int64(len(data)))
	for b.Loop() {
		Update(0, data)
	}
}
