// Package typetest makes sample values for tests that must cover every type.
package typetest

import (
	"strconv"
	"testing"
	"time"

	"github.com/minium/minium/object"
)

// ForEachSample runs a subtest for a small and a large value of each type. It fails
// for a type that has no sample.
func ForEachSample(t *testing.T, test func(t *testing.T, valueType object.Type, newSample func(*object.Factory) object.Value)) {
	for valueType := object.TypeNone + 1; valueType < object.TypeCount; valueType++ {
		for _, count := range []int{1, 3000} {
			t.Run(valueType.String()+"/"+strconv.Itoa(count), func(t *testing.T) {
				test(t, valueType, func(factory *object.Factory) object.Value {
					value := factory.New(valueType)
					for i := range count {
						addElement(t, value, strconv.Itoa(i))
					}
					return value
				})
			})
		}
	}
}

func addElement(t *testing.T, value object.Value, text string) {
	var err error
	switch v := value.(type) {
	case *object.String:
		_, err = v.Append(text)
	case *object.Hash:
		_, err = v.Set(text, text)
	case *object.List:
		_, err = v.Push(object.Back, text)
	case *object.Set:
		_, err = v.Add(text)
	case *object.ZSet:
		_, err = v.Add(text, 1)
	case *object.Stream:
		_, err = v.Add(time.UnixMilli(1), "field", text)
	case *object.Array:
		_, err = v.Insert(text)
	case *object.VectorSet:
		vector := []float32{float32(v.Len() % 61), float32(v.Len() / 61), -30}
		_, err = v.AddWith(text, vector, object.VectorAddOptions{M: object.MinVectorM, EF: 2})
	case *object.TimeSeries:
		_, err = v.Add(int64(v.Len()), float64(len(text)))
	case *object.JSON:
		err = v.Merge(object.JSONPath{}, map[string]string{text: text})
	default:
		t.Fatalf("typetest: %T has no sample", value)
	}
	if err != nil {
		t.Fatal(err)
	}
}

// DescribeJSON returns the text of a document, or "" if it has no root.
func DescribeJSON(doc *object.JSON) string {
	text, _, _ := doc.AppendRaw(nil, object.JSONPath{}) // the root is a valid path
	return string(text)
}
