package listpack_test

import (
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/minium/minium/listpack"
)

func TestPos_IsNotConvertibleFromAnIndex(t *testing.T) {
	assert.False(t, reflect.TypeFor[int]().ConvertibleTo(reflect.TypeFor[listpack.Pos]()))
	assert.Equal(t, reflect.TypeFor[int]().Size(), reflect.TypeFor[listpack.Pos]().Size())
}

func TestPos_ZeroValueCannotCorruptAPack(t *testing.T) {
	var p listpack.Pack
	p.Append("a", "b")
	assert.Panics(t, func() { p.Insert(listpack.Pos{}, "c") })
	assert.Panics(t, func() { p.Replace(listpack.Pos{}, "c") })
	assert.Panics(t, func() { p.RemoveAt(listpack.Pos{}, 1) })
	require.NoError(t, p.Validate())
	assert.Equal(t, []string{"a", "b"}, slices.Collect(p.Values()))
}

func TestPack_ReturnsCopiesByIndex(t *testing.T) {
	expected := []string{"", "7", strings.Repeat("x", 5000), "7", "007"}
	var p listpack.Pack
	p.Append(expected[2:]...)
	p.Prepend(expected[:2]...)
	values := slices.Collect(p.Values())
	for index := -1; index <= len(expected); index++ {
		value, ok := p.Get(index)
		require.Equal(t, index >= 0 && index < len(expected), ok)
		if ok {
			assert.Equal(t, expected[index], value)
			assert.Equal(t, slices.Index(expected, value), p.Index(value))
		}
	}
	assert.Equal(t, -1, p.Index("missing"))

	var popped []string
	for _, pop := range []func() (string, bool){p.PopFront, p.PopBack, p.PopFront, p.PopBack, p.PopBack, p.PopBack, p.PopFront} {
		if value, ok := pop(); ok {
			popped = append(popped, value)
		}
		require.NoError(t, p.Validate())
	}
	assert.Equal(t, []string{"", "007", "7", "7", expected[2]}, popped)
	assert.Equal(t, expected, values)
	assert.Empty(t, slices.Collect(p.Values()))
}

func TestPack_MarshalsACopy(t *testing.T) {
	var original, decoded listpack.Pack
	original.Append("a", "7")
	data, err := original.MarshalBinary()
	require.NoError(t, err)
	original.Replace(original.First(), "b")
	require.NoError(t, decoded.UnmarshalBinary(data))
	require.ErrorIs(t, decoded.UnmarshalBinary(data[1:]), listpack.ErrCorrupt)
	assert.Equal(t, []string{"a", "7"}, slices.Collect(decoded.Values()))
}
