package typetest

import (
	"fmt"
	"strings"

	"github.com/minium/minium/object"
)

// DescribeVectorSet returns a line with the set's options, and one for each element. It omits
// the graph, which depends on the order of writes.
func DescribeVectorSet(set *object.VectorSet) string {
	var text strings.Builder
	info := set.Info()
	fmt.Fprintf(&text, "%s M=%d dimensions=%d input=%d", info.Quantization, info.M, info.Dimensions, info.InputDimensions)
	elements, _ := set.Range(object.Range{}) // the zero Range is valid
	for _, element := range elements {
		vector, _ := set.Quantized(element)
		attribute, _ := set.Attribute(element)
		fmt.Fprintf(&text, "\n%q=%x norm=%v range=%v %q", element, vector.Data, vector.Norm, vector.Range, attribute)
	}
	return text.String()
}
