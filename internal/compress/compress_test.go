package compress

import (
	"bytes"
	"math/rand/v2"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestEncode_AppliesGoalAndSizeLimit(t *testing.T) {
	random := make([]byte, 8000)
	_, err := rand.NewChaCha8([32]byte{}).Read(random)
	require.NoError(t, err)
	for name, c := range map[string]struct {
		src                    []byte
		savesQuarter, savesAny bool
	}{
		"zeros":             {make([]byte, 8000), true, true},
		"random":            {random, false, false},
		"mostly random":     {append(make([]byte, 1500), random[:6500]...), false, true},
		"short":             {make([]byte, 200), false, true},
		"empty":             {nil, false, false},
		"at MaxBlockSize":   {make([]byte, MaxBlockSize), true, true},
		"past MaxBlockSize": {make([]byte, MaxBlockSize+1), false, false},
	} {
		assert.Equal(t, c.savesQuarter, Codec{}.Encode(nil, c.src, SaveQuarter) != nil, name)
		block := Codec{}.Encode([]byte("head"), c.src, SaveAny)
		assert.Equal(t, c.savesAny, block != nil, name)
		if block != nil {
			assert.Equal(t, "head", string(block[:4]), name)
			assert.Equal(t, c.src, new(Scratch).Decode(Codec{}, block[4:]), name)
		}
	}
}

func TestEncodeSplit_DecodesWholeOrInParts(t *testing.T) {
	const prefixLen = 6
	src := bytes.Repeat([]byte("0123456789"), 800)
	for _, offset := range []int{prefixLen, prefixLen + 1, 4003, len(src)} {
		var scratch Scratch
		block := EncodeSplit(src, prefixLen, offset, SaveQuarter)
		assert.Equal(t, src, scratch.Decode(SplitCodec, block))
		assert.Equal(t, string(src[prefixLen:offset]), string(scratch.Decode(Codec{}, GetPart(block, Head))))
		assert.Equal(t, string(src[offset:]), string(scratch.Decode(Codec{}, GetPart(block, Tail))))
		scratch.Release()
	}
}

func TestReplacePart_KeepsTheOtherPart(t *testing.T) {
	var scratch Scratch
	defer scratch.Release()
	a, b, c := bytes.Repeat([]byte("a"), 2000), bytes.Repeat([]byte("b"), 2000), bytes.Repeat([]byte("c"), 2000)
	block := EncodeSplit(bytes.Join([][]byte{[]byte("old"), a, b}, nil), 3, 2003, SaveQuarter)
	for part, expected := range map[Part]string{Head: "new" + string(c) + string(b), Tail: "new" + string(a) + string(c)} {
		assert.Equal(t, expected, string(scratch.Decode(SplitCodec, ReplacePart(block, []byte("new"), part, c, len(expected), SaveQuarter))))
	}
}

func TestScratch_NeverOverwritesRetainedContents(t *testing.T) {
	newContents := func(i int) []byte { return bytes.Repeat([]byte{byte(i)}, 1000) }
	block := Codec{}.Encode(nil, newContents(1), SaveAny)
	scratch := Scratch{Retain: true}
	defer scratch.Release()
	retained := scratch.Decode(Codec{}, block)
	scratch.Retain = false

	for range 2 { // the second time, the contents are not retained
		clear(scratch.DecodeMutable(Codec{}, block))
		assert.Equal(t, newContents(1), scratch.Decode(Codec{}, block))
	}
	for i := range 30 {
		assert.Equal(t, newContents(i), scratch.Decode(Codec{}, Codec{}.Encode(nil, newContents(i), SaveAny)))
	}
	assert.Equal(t, newContents(1), retained)
}

func TestScratch_DecodesARecentBlockOnce(t *testing.T) {
	decodeCount := 0
	codec := Codec{Unfilter: func(dst, src []byte) []byte { decodeCount++; return append(dst[:0], src...) }}
	blocks := [][]byte{codec.Encode(nil, make([]byte, 1000), SaveAny), codec.Encode(nil, make([]byte, 2000), SaveAny)}
	var scratch Scratch
	defer scratch.Release()
	for i := range 10 {
		assert.Len(t, scratch.Decode(codec, blocks[i%2]), 1000*(1+i%2))
	}
	assert.Equal(t, 2, decodeCount)
}

func TestBackoff_SkipsAfterFailuresAndRecovers(t *testing.T) {
	var backoff Backoff
	countAttempts := func(succeeds bool) (count int) {
		for range 1000 {
			backoff.Try(func() bool { count++; return succeeds })
		}
		return count
	}
	assert.Equal(t, 36, countAttempts(false))
	assert.GreaterOrEqual(t, countAttempts(true), 1000-31)
}

func TestEditSet_EvictsTheOldest(t *testing.T) {
	var set EditSet[int]
	for i := range 2 * MaxEdited {
		_, ok := set.Add(i % MaxEdited)
		assert.False(t, ok)
	}
	set.Remove(0)
	set.Add(100)
	evicted, ok := set.Add(101)
	assert.True(t, ok)
	assert.Equal(t, 1, evicted)
}
