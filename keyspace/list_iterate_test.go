package keyspace_test

import (
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/minium/minium/keyspace"
	"github.com/minium/minium/object"
)

func TestListAll_YieldsEachInitialElementOnce(t *testing.T) {
	for name, edit := range map[string]func(keyspace.List, object.End) error{
		"pop":  func(list keyspace.List, end object.End) error { _, _, err := list.Pop(end); return err },
		"push": func(list keyspace.List, end object.End) error { return getError(list.Push(end, "new")) },
	} {
		for _, length := range []int{0, 1, 256, 257, 1000} {
			for _, end := range []object.End{object.Front, object.Back} {
				db, expected := openDB(t, keyspace.Options{}), generateKeys(length)
				for _, element := range expected {
					pushValues(t, db, "k", element)
				}
				elements, actual := db.List("k").All(), []string{}
				if end == object.Back {
					elements = db.List("k").Backward()
					slices.Reverse(expected)
				}
				for element, err := range elements {
					require.NoError(t, err)
					require.Less(t, len(actual), length, name)
					actual = append(actual, element)
					require.NoError(t, edit(db.List("k"), end))
				}
				assert.True(t, slices.Equal(expected, actual), "%s at end %v of %d elements", name, end, length)
			}
		}
	}
}
