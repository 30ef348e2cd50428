package packio_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/minium/minium/internal/packentry"
	"github.com/minium/minium/internal/packio"
	"github.com/minium/minium/listpack"
)

var scannedTexts = []string{"", "a", "0", "127", "128", "-1", "-9223372036854775808", "07", strings.Repeat("x", 64), strings.Repeat("y", 4096)}

func TestAppend_MatchesListpack(t *testing.T) {
	var buf []byte
	var p listpack.Pack
	for range 2 {
		buf = packio.Begin(buf, 0)
		p.Reset()
		for _, text := range scannedTexts {
			buf = packio.AppendText(buf, []byte(text))
			p.Append(text)
		}
		for _, n := range []int64{0, 127, 128, -1, 1 << 40} {
			buf = packio.AppendInt(buf, n)
			p.AppendInt(n)
		}
		written, ok := packio.End(buf, p.Len())
		require.True(t, ok)
		assert.Equal(t, p.Bytes(), written)
	}
}

func TestScanner_ReadsIntegers(t *testing.T) {
	s := packio.Scan([]byte("\x12\x00\x00\x00\x04\x00" + "\x05\x01" + "\xdf\xff\x02" + "\x817\x02" + "\x81a\x02" + "\xff"))
	assert.Equal(t, []int64{5, -1, 7}, []int64{s.Int(), s.Int(), s.Int()})
	require.NoError(t, s.Err())
	assert.Zero(t, s.Int())
	require.ErrorContains(t, s.Close(), `text "a" instead of an integer at byte 14`)

	var p listpack.Pack
	p.AppendInt(1)
	s = packio.Scan(p.Bytes())
	require.ErrorContains(t, s.Close(), "too many elements")
	s = packio.Scan(p.Bytes())
	assert.Equal(t, []int64{1, 0}, []int64{s.Int(), s.Int()})
	require.ErrorContains(t, s.Close(), "too few elements")
}

func TestScanner_SkipsValidatedEntries(t *testing.T) {
	var p listpack.Pack
	p.Append("1", "2", "3", "fourteen bytes", "tail")
	s := packio.Scan(p.Bytes())
	a, b, c, ok := s.Peek().SmallInts()
	assert.Equal(t, []any{int64(1), int64(2), int64(3), true}, []any{a, b, c, ok})
	s.Skip(3*packentry.SmallIntSize, 3)
	length, ok := s.Peek().ShortText()
	assert.Equal(t, []any{14, true}, []any{length, ok})
	s.Skip(length+2, 1)
	_, ok = s.Peek().ShortText()
	assert.False(t, ok, "less than a window remains")
	assert.Equal(t, "tail", s.Next().String())
	require.NoError(t, s.Close())
}

func FuzzScanner_MatchesDecode(f *testing.F) {
	var p listpack.Pack
	f.Add([]byte{})
	for _, text := range scannedTexts {
		p.Append(text)
		whole := string(p.Bytes())
		f.Add([]byte(whole))
		f.Add([]byte(whole[:len(whole)-2] + "\x7e\xff"))
		f.Add([]byte(whole[:4] + "\x63" + whole[5:]))
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		var scanned listpack.Pack
		s := packio.Scan(data)
		for s.More() {
			scanned.Append(s.Next().String())
		}
		decoded, err := listpack.Decode(data)
		require.Equal(t, err, s.Close())
		if err == nil {
			require.Equal(t, decoded.Bytes(), scanned.Bytes())
		}
	})
}
