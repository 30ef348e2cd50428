package record

import (
	"bytes"
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/minium/minium/internal/inline"
	"github.com/minium/minium/object"
)

var testDeadlines = []object.Instant{
	object.NoDeadline, 1, 1_700_000_000_000, farDeadline - 1, farDeadline, farDeadline + 1, 2*farDeadline + 5, math.MaxInt64,
}

func encodeRecord(form inline.Format, key, body string, deadline object.Instant, marks Marks, epoch bool) (Layout, []byte) {
	layout := NewLayout(NewHeader(form, len(key), len(body), deadline, marks, epoch), len(key), deadline)
	data := bytes.Repeat([]byte{0xaa}, layout.Size()) // a reused page is not zeroed
	layout.WriteKey(data, key)
	layout.WriteValue(data, []byte(body))
	return layout, data
}

func TestLayout_WritesDocumentedBytes(t *testing.T) {
	_, data := encodeRecord(1, "ann", "hi", object.NoDeadline, 0, false)
	require.Equal(t, "\x10\x03\x02\x00"+"ann"+"hi", string(data))

	_, data = encodeRecord(2, "ann", "hi", 0x060504030201, Pinned, true)
	SetFrequency(data, 1)
	require.Equal(t, "\x2d\x03\x02\x80"+"ann"+"\x01\x02\x03\x04\x05\x06"+"hi", string(data))

	key := strings.Repeat("k", 258)
	_, data = encodeRecord(1, key, "hi", 3<<47|7, Evictable, false)
	require.Equal(t, "\x18\xff\x02\x40"+"\x02\x01\x00\x00"+key+"\x07\x00\x00\x00\x00\x80\x03\x00"+"hi", string(data))
	require.Len(t, data, len(key)+len("hi")+MaxOverhead)
}

func TestDecode_RoundTrips(t *testing.T) {
	caseIndex := 0
	for _, keyLength := range []int{0, 1, 2, 253, 254, 255, 256, 70_000} {
		for _, bodyLength := range []int{0, 1, 255, 256, MaxBody} {
			for _, deadline := range testDeadlines {
				caseIndex++
				key, body := strings.Repeat("k", keyLength), strings.Repeat("b", bodyLength)
				form, marks, epoch := inline.Format(caseIndex)%(FormHeap+1), Marks(caseIndex/3%4), caseIndex%5 < 2
				expected, data := encodeRecord(form, key, body, deadline, marks, epoch)

				layout := Decode(data)
				require.True(t, layout.Valid())
				require.Equal(t, expected, layout)
				require.Equal(t, []any{form, marks, epoch, deadline != object.NoDeadline, 0},
					[]any{layout.Form(), layout.Marks(), layout.Epoch(), layout.HasDeadline(), layout.Frequency()})
				require.Equal(t, key, string(layout.Key(data, new(KeyBuffer))))
				require.Equal(t, body, string(layout.Body(data)))
				require.Zero(t, GapSize(data))
				require.Zero(t, Decode(data[:len(data)-1]), "a truncated record")

				require.Equal(t, expected, Match(data, key))
				require.Zero(t, Match(data[:len(data)-1], key), "a truncated record")
				data = append(data, make([]byte, nearDeadlineSize)...)
				require.Equal(t, expected, Match(data, key))
				require.Zero(t, Match(data, key+"b"))
				if keyLength > 0 {
					require.Zero(t, Match(data, key[1:]))
					require.Zero(t, Match(data, key[1:]+"x"))
				}
			}
		}
	}
}

func TestSetFrequency_ChangesNoOtherField(t *testing.T) {
	layout, data := encodeRecord(FormHeap, "key", "body", 5, Evictable|Pinned, true)
	for frequency := MaxFrequency; frequency >= 0; frequency-- {
		SetFrequency(data, frequency)
		require.Equal(t, frequency, Decode(data).Frequency())
		require.Equal(t, layout.WithFrequency(frequency), Decode(data).Header)
	}
	require.Equal(t, layout, Decode(data))
}

func TestFlipEpoch_ChangesNoOtherField(t *testing.T) {
	_, data := encodeRecord(FormHeap, "key", "body", 5, Pinned, true)
	_, expected := encodeRecord(FormHeap, "key", "body", 5, Pinned, false)
	FlipEpoch(data)
	require.Equal(t, expected, data)
}

func TestOverwrite_MatchesNewRecord(t *testing.T) {
	for _, oldDeadline := range testDeadlines {
		for _, deadline := range testDeadlines {
			layout, data := encodeRecord(1, "key", "old", oldDeadline, Evictable, false)
			isAllowed := (oldDeadline == object.NoDeadline) == (deadline == object.NoDeadline) && max(oldDeadline, deadline) < farDeadline
			require.Equal(t, isAllowed, layout.CanOverwrite(1, 3, deadline, Evictable))
			require.False(t, layout.CanOverwrite(2, 3, deadline, Evictable))
			require.False(t, layout.CanOverwrite(1, 4, deadline, Evictable))
			require.False(t, layout.CanOverwrite(1, 3, deadline, 0))
			if isAllowed {
				layout.Overwrite(data, []byte("new"), deadline)
				_, expected := encodeRecord(1, "key", "new", deadline, Evictable, false)
				require.Equal(t, expected, data)
			}
		}
	}
}

func TestWriteValue_AcceptsAliasedBody(t *testing.T) {
	const body = "0123456789abcdef"
	for _, oldDeadline := range testDeadlines {
		for _, deadline := range testDeadlines {
			old, data := encodeRecord(1, "key", body, oldDeadline, 0, false)
			data = append(data, make([]byte, farDeadlineSize)...)
			layout, expected := encodeRecord(1, "key", body, deadline, 0, false)
			layout.WriteValue(data, old.Body(data))
			require.Equal(t, expected, data[:layout.Size()])
		}
	}
}

func TestWriteGap_IsSkippedExactly(t *testing.T) {
	_, following := encodeRecord(1, "key", "body", 5, 0, false)
	for _, size := range []int{0, 1, 2, 3, 4, 5, 259, 260, MaxGap} {
		data := append(bytes.Repeat([]byte{0xaa}, size), following...)
		WriteGap(data[:size])
		offset := 0
		for GapSize(data[offset:]) > 0 {
			offset += GapSize(data[offset:])
		}
		require.Equal(t, size, offset)
		require.Equal(t, following, data[offset:])
	}
}

func FuzzDecode(f *testing.F) {
	for _, key := range []string{"", "k", "key", strings.Repeat("k", 254), strings.Repeat("k", 255)} {
		for _, deadline := range testDeadlines {
			_, data := encodeRecord(1, key, "a value", deadline, 0, false)
			f.Add(data, key)
			f.Add(data[:len(data)-8], key)
		}
	}
	f.Add(bytes.Repeat([]byte{0xff}, 300), "\xff")
	f.Fuzz(func(t *testing.T, data []byte, key string) {
		data = slices.Clip(data) // so that slicing past the end panics
		layout := Decode(data)
		if matched := Match(data, key); matched.Valid() {
			require.Equal(t, layout, matched)
			require.Equal(t, key, string(matched.Key(data, new(KeyBuffer))))
		}
		if !layout.Valid() {
			require.Zero(t, layout)
			return
		}
		require.LessOrEqual(t, layout.Size(), len(data))
		require.Len(t, layout.Body(data), layout.BodyLength())
		if matched := Match(data, string(layout.Key(data, new(KeyBuffer)))); matched.Valid() {
			require.Equal(t, layout, matched)
		}
	})
}
