package listpack

import (
	"encoding/binary"
	"encoding/hex"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/minium/minium/internal/packentry"
	"github.com/minium/minium/internal/seqtest"
)

func fromHex(text string) []byte {
	data, err := hex.DecodeString(strings.ReplaceAll(text, " ", ""))
	if err != nil {
		panic(err)
	}
	return data
}

// frameEntries puts a header and a terminator around entries given in hex.
func frameEntries(count uint16, entries string) []byte {
	body := fromHex(entries)
	data := binary.LittleEndian.AppendUint32(nil, uint32(len(body)+EmptySize))
	return slices.Concat(binary.LittleEndian.AppendUint16(data, count), body, []byte{packentry.Terminator})
}

func repeatX(n int) string    { return strings.Repeat("x", n) }
func repeatHexX(n int) string { return strings.Repeat("78", n) }

// entries are what Redis 8.8 writes, on both sides of each change of width.
var entries = []struct{ value, hex string }{
	{"0", "00 01"},
	{"127", "7f 01"},
	{"128", "c080 02"},
	{"-1", "dfff 02"},
	{"4095", "cfff 02"},
	{"-4096", "d000 02"},
	{"4096", "f1 0010 03"},
	{"-4097", "f1 ffef 03"},
	{"32767", "f1 ff7f 03"},
	{"-32768", "f1 0080 03"},
	{"32768", "f2 008000 04"},
	{"8388607", "f2 ffff7f 04"},
	{"-8388608", "f2 000080 04"},
	{"8388608", "f3 00008000 05"},
	{"2147483647", "f3 ffffff7f 05"},
	{"-2147483648", "f3 00000080 05"},
	{"2147483648", "f4 0000008000000000 09"},
	{"-9223372036854775808", "f4 0000000000000080 09"},
	{"", "80 01"},
	{"07", "82 3037 03"},
	{repeatX(63), "bf" + repeatHexX(63) + "40"},
	{repeatX(64), "e040" + repeatHexX(64) + "42"},
	{repeatX(125), "e07d" + repeatHexX(125) + "7f"},
	{repeatX(126), "e07e" + repeatHexX(126) + "0180"},
	{repeatX(4095), "efff" + repeatHexX(4095) + "2081"},
	{repeatX(4096), "f0 00100000" + repeatHexX(4096) + "2085"},
	{repeatX(16378), "f0 fa3f0000" + repeatHexX(16378) + "7fff"},
	{repeatX(16379), "f0 fb3f0000" + repeatHexX(16379) + "018080"},
}

func TestAppend_EncodesAsRedisDoes(t *testing.T) {
	for _, entry := range entries {
		p, expected := newPack(entry.value), frameEntries(1, entry.hex)
		assert.Equal(t, expected, p.Bytes(), "%.24s", entry.value)

		decoded, err := Decode(expected)
		require.NoError(t, err)
		assert.Equal(t, []string{entry.value}, collectTexts(decoded.All()))
		assert.Equal(t, []string{entry.value}, collectTexts(decoded.Backward()))
		_, found := decoded.Find(decoded.First(), entry.value, 0)
		assert.True(t, found, "%.24s", entry.value)
	}
}

func TestDecode_CanonicalizesEncodings(t *testing.T) {
	for name, c := range map[string]struct {
		data     []byte
		expected []string
	}{
		"integer as text":    {frameEntries(1, "82 3132 03"), []string{"12"}},
		"wide integer":       {frameEntries(1, "f4 0700000000000000 09"), []string{"7"}},
		"wide string":        {frameEntries(2, "e001 61 03  f0 01000000 62 06"), []string{"a", "b"}},
		"count left unknown": {frameEntries(65535, "01 01 02 01"), []string{"1", "2"}},
		"empty and unknown":  {frameEntries(65535, ""), nil},
		"padded to 3 bytes":  {frameEntries(2, "f0 fa3f0000"+repeatHexX(16378)+"00ffff 01 01"), []string{repeatX(16378), "1"}},
		"padded to 4 bytes":  {frameEntries(1, "f0 faff1f00"+repeatHexX(1<<21-6)+"00ffffff"), []string{repeatX(1<<21 - 6)}},
	} {
		p, err := Decode(c.data)
		require.NoError(t, err, name)
		expected := newPack(c.expected...)
		assert.True(t, slices.Equal(expected.Bytes(), p.Bytes()), name)
		assert.NoError(t, p.Validate(), name)

		nonCanonical := Borrow(c.data)
		assert.ErrorIs(t, nonCanonical.Validate(), ErrCorrupt, name)
	}
}

var corruptions = []struct {
	data    []byte
	problem string
}{
	{nil, "truncated header at byte 0"},
	{fromHex("06000000 0000"), "truncated header at byte 6"},
	{fromHex("08000000 0000 ff"), "wrong total size (8, expected 7) at byte 0"},
	{fromHex("07000000 0000 00"), "wrong terminator (0x00, expected 0xff) at byte 6"},
	{frameEntries(2, "01 01"), "wrong count (2, expected 1) at byte 4"},
	{frameEntries(0, "01 01"), "wrong count (0, expected 1) at byte 4"},
	{frameEntries(2, "01 01 f5 01"), "unknown entry head 0xf5 at byte 8"},
	{frameEntries(1, "01 01 ff"), "unknown entry head 0xff at byte 8"},
	{frameEntries(1, "01"), "entry overruns the end at byte 6"},
	{frameEntries(1, "83 6162 03"), "entry overruns the end at byte 6"},
	{frameEntries(1, "e0"), "entry overruns the end at byte 6"},
	{frameEntries(1, "f0 0100"), "entry overruns the end at byte 6"},
	{frameEntries(1, "f0 ffffffff 61 06"), "entry overruns the end at byte 6"},
	{frameEntries(1, "f0 fcffff7f 61 06"), "entry overruns the end at byte 6"},
	{frameEntries(1, "f4 01 02"), "entry overruns the end at byte 6"},
	{frameEntries(1, "81 61 03"), "wrong back-length (expected 2) at byte 8"},
	{frameEntries(1, "81 61 0082"), "wrong back-length (expected 2) at byte 8"},
	{frameEntries(1, "e07d"+repeatHexX(125)+"00ff"), "wrong back-length (expected 127) at byte 133"},
	{frameEntries(1, "f0 fa3f0000"+repeatHexX(16378)+"00ff"), "wrong back-length (expected 16383) at byte 16389"},
}

func TestDecode_ReportsProblemAndOffset(t *testing.T) {
	for _, c := range corruptions {
		_, err := Decode(c.data)
		assert.ErrorIs(t, err, ErrCorrupt)
		assert.EqualError(t, err, "corrupt listpack: "+c.problem)
	}
}

func TestDecode_CopiesInput(t *testing.T) {
	data := frameEntries(1, "81 61 02")
	p, err := Decode(data)
	require.NoError(t, err)
	clear(data)
	assert.Equal(t, []string{"a"}, collectTexts(p.All()))
}

func TestLen_CountsBeyondHeaderField(t *testing.T) {
	p := newPack(slices.Repeat([]string{"a", "bb"}, 32767)...)
	requireCount := func(expected int) {
		t.Helper()
		require.NoError(t, p.Validate())
		require.Equal(t, expected, p.Len())
		require.EqualValues(t, min(expected, 65535), binary.LittleEndian.Uint16(p.Bytes()[countOffset:]))
	}
	requireCount(65534)
	p.AppendInt(1)
	requireCount(65535)
	p.AppendInt(2, 3)
	requireCount(65537)
	p.Replace(p.First(), "first")
	requireCount(65537)
	assert.Equal(t, "3", p.At(p.Seek(65536)).String())
	p.RemoveBack(1)
	requireCount(65536)
	assert.Equal(t, 32767, p.Remove("bb", MaxSize))
	requireCount(32769)
}

func TestValidate_DetectsWrongPayload(t *testing.T) {
	p := newPack("abc")
	p.payload++
	assert.ErrorContains(t, p.Validate(), "payload is 4, recomputed 3")
}

// Whatever Decode accepts must be safe to read and edit.
func FuzzDecode(f *testing.F) {
	for _, entry := range entries {
		f.Add(frameEntries(1, entry.hex), true)
	}
	for _, c := range corruptions {
		f.Add(c.data, false)
	}
	f.Fuzz(func(t *testing.T, data []byte, reframe bool) {
		if reframe && len(data) >= EmptySize { // lets most mutations get past the header
			data = slices.Clone(data)
			packentry.PutHeader(data, unknownCount)
		}
		p, err := Decode(data)
		if err != nil {
			require.ErrorIs(t, err, ErrCorrupt)
			return
		}
		require.NoError(t, p.Validate())
		all := collectTexts(p.All())
		rebuilt := newPack(all...)
		require.Equal(t, rebuilt.Bytes(), p.Bytes())
		if len(all) > 0 {
			value := all[len(all)/2]
			require.Equal(t, len(seqtest.Indexes(all, value)), p.RemoveBackward(value, len(all)))
		}
		p.Insert(p.First(), "a")
		p.Replace(p.Prev(p.End()), "12")
		require.NoError(t, p.Validate())
	})
}
