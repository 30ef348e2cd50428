package roaring_test

import (
	"bytes"
	"encoding/binary"
	"encoding/hex"
	"math/bits"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/minium/minium/internal/bitmap"
	"github.com/minium/minium/internal/roaring"
)

const containerBytes = 8192

func appendUint16(dst []byte, values ...int) []byte {
	for _, value := range values {
		dst = binary.LittleEndian.AppendUint16(dst, uint16(value))
	}
	return dst
}

// encodeContainer returns the container of 8 KiB of a string.
func encodeContainer(text []byte, asRuns bool) (container []byte, cardinality int) {
	var values, runs []int
	for value := range 8 * len(text) {
		if !bitmap.Get(text, int64(value)) {
			continue
		}
		if len(values) > 0 && values[len(values)-1] == value-1 {
			runs[len(runs)-1]++
		} else {
			runs = append(runs, value, 0)
		}
		values = append(values, value)
	}
	switch {
	case asRuns:
		return appendUint16(appendUint16(nil, len(runs)/2), runs...), len(values)
	case len(values) <= 4096:
		return appendUint16(nil, values...), len(values)
	}
	container = make([]byte, containerBytes)
	for i, b := range text {
		container[i] = bits.Reverse8(b)
	}
	return container, len(values)
}

// encodeBitmap writes zeros for the offsets, which the decoder skips.
func encodeBitmap(random *rand.Rand, text []byte) []byte {
	var headers, containers []byte
	count, runFlags := 0, 0
	for key := 0; key*containerBytes < len(text); key++ {
		asRuns := random.IntN(3) == 0
		container, cardinality := encodeContainer(text[key*containerBytes:min(len(text), (key+1)*containerBytes)], asRuns)
		if cardinality == 0 {
			continue
		}
		if asRuns {
			runFlags |= 1 << count
		}
		headers, containers, count = appendUint16(headers, key, cardinality-1), append(containers, container...), count+1
	}
	data := appendUint16(nil, 1, 0, 0, 0, 0, 0) // one bucket, of high half zero
	if runFlags == 0 {
		data = appendUint16(data, 12346, 0, count, 0)
	} else {
		data = append(appendUint16(data, 12347, count-1), byte(runFlags))
	}
	data = append(data, headers...)
	if runFlags == 0 || count >= 4 {
		data = append(data, make([]byte, 4*count)...)
	}
	return append(data, containers...)
}

func generateText(random *rand.Rand) []byte {
	text := make([]byte, 1+random.IntN(6*containerBytes))
	for range random.IntN(12) {
		first := random.Int64N(8 * int64(len(text)))
		last := min(first+random.Int64N(1<<random.IntN(17)), 8*int64(len(text))-1)
		for offset, stride := first, 1+random.Int64N(3); offset <= last; offset += stride {
			bitmap.Set(text, offset, true)
		}
	}
	return text
}

func TestExpand_InvertsAnEncoder(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	for range 100 {
		expected := generateText(random)
		data, actual := encodeBitmap(random, expected), make([]byte, len(expected))
		require.NoError(t, roaring.Expand(actual, data))
		require.True(t, bytes.Equal(expected, actual))
		if size := uint64(len(bytes.TrimRight(expected, "\x00"))); size > 0 {
			require.NoError(t, roaring.Validate(data, size))
			require.ErrorContains(t, roaring.Validate(data, size-1), "has bit")
		}
		require.Error(t, roaring.Validate(data[:random.IntN(len(data))], uint64(len(expected))))
	}
}

func TestValidate_RefusesMalformedBitmaps(t *testing.T) {
	const bucket, one, runs = "0100000000000000 00000000 ", "3a300000 01000000 ", "3b300000 01 "
	for data, expected := range map[string]string{
		"ffffffffffffffff":           "truncated",
		bucket + "3a300000 ffffffff": "truncated",
		bucket + "3a300100":          "unknown cookie",
		"0000000000000000 00":        "1 more bytes",
		"0200000000000000" + strings.Repeat("00000000 3a300000 00000000", 2):      "bucket 0 after 0",
		bucket + "3a300000 02000000 01000000 01000000 0000000000000000 0100 0200": "container 1 after 1",
		bucket + one + "00000100 00000000 0900 0900":                              "out of order",
		bucket + runs + "00000100 0100 ffff0100":                                  "past its end",
		bucket + runs + "00000300 0200 00000100 01000100":                         "out of order",
		bucket + runs + "00000500 0100 00000100":                                  "of 2 values declares 6",
		bucket + one + "00000010 00000000" + strings.Repeat("00", containerBytes): "of 0 values declares 4097",
		"0100000000000000 ffffffff" + one + "ffff0000 00000000 ffff":              "has bit 18446744073709551615",
	} {
		decoded, err := hex.DecodeString(strings.ReplaceAll(data, " ", ""))
		require.NoError(t, err)
		require.ErrorContains(t, roaring.Validate(decoded, 1<<60), expected, "%.80s", data)
	}
}

func FuzzExpand(f *testing.F) {
	random := rand.New(rand.NewPCG(2, 2))
	for range 12 {
		text := generateText(random)
		f.Add(encodeBitmap(random, text), uint16(len(text)))
	}
	f.Fuzz(func(t *testing.T, data []byte, size uint16) {
		require.Equal(t, roaring.Validate(data, uint64(size)), roaring.Expand(make([]byte, size), data))
	})
}
