package lua

import (
	"fmt"
	"math"
	"slices"

	lunar "github.com/mmcdole/lunar"
)

// jsonOptions are the settings of one cjson table. A switch is an index into jsonSwitchNames.
type jsonOptions struct {
	convertSparse, sparseRatio, sparseSafe     int
	maxEncodeDepth, maxDecodeDepth             int
	precision                                  int
	keepBuffer                                 int // has no effect
	encodeInvalidNumbers, decodeInvalidNumbers int
	markArrays                                 int
}

const (
	switchOff = iota
	switchOn
	switchNull
)

// maxJSONDepth bounds Go's stack, whatever depth a script allows.
const maxJSONDepth = 4000

// jsonArrayMarker is the field of a metatable that makes its table an array, even if it is empty.
const jsonArrayMarker = "__is_cjson_array"

var (
	jsonSwitchNames    = []string{"off", "on", "null"}
	defaultJSONOptions = jsonOptions{
		sparseRatio: 2, sparseSafe: 10, maxEncodeDepth: 1000, maxDecodeDepth: 1000, precision: 14,
		keepBuffer: switchOn, decodeInvalidNumbers: switchOn,
	}
)

// newJSONLibrary returns a table with the API of Lua CJSON 2.1.
func (m *machine) newJSONLibrary(options *jsonOptions) *lunar.Table {
	return m.newLibrary(library{
		"encode": func(c call) lunar.Outcome { return encodeJSON(c, options) },
		"decode": func(c call) lunar.Outcome { return decodeJSON(c, options) },
		"new":    func(c call) lunar.Outcome { return c.ReturnValue(c.newJSONLibrary(new(defaultJSONOptions)).Value()) },

		"encode_sparse_array": newJSONAccessor(newSwitchSetting(&options.convertSparse, switchOn),
			newIntSetting(&options.sparseRatio, 0, math.MaxInt32), newIntSetting(&options.sparseSafe, 0, math.MaxInt32)),
		"encode_max_depth":           newJSONAccessor(newIntSetting(&options.maxEncodeDepth, 1, math.MaxInt32)),
		"decode_max_depth":           newJSONAccessor(newIntSetting(&options.maxDecodeDepth, 1, math.MaxInt32)),
		"encode_number_precision":    newJSONAccessor(newIntSetting(&options.precision, 1, 14)),
		"encode_keep_buffer":         newJSONAccessor(newSwitchSetting(&options.keepBuffer, switchOn)),
		"encode_invalid_numbers":     newJSONAccessor(newSwitchSetting(&options.encodeInvalidNumbers, switchNull)),
		"decode_invalid_numbers":     newJSONAccessor(newSwitchSetting(&options.decodeInvalidNumbers, switchOn)),
		"decode_array_with_array_mt": newJSONAccessor(newSwitchSetting(&options.markArrays, switchOn)),
	}, map[string]any{"null": m.null, "_NAME": "cjson", "_VERSION": "2.1.0"})
}

// A jsonSetting sets an option to the argument at index, unless that is nil, and returns the option.
type jsonSetting func(c call, index int) lunar.Value

func newJSONAccessor(settings ...jsonSetting) func(call) lunar.Outcome {
	return func(c call) lunar.Outcome {
		c.checkArgument(c.ArgumentCount() <= len(settings), len(settings), "found too many arguments")
		values := make([]lunar.Value, len(settings))
		for i, apply := range settings {
			values[i] = apply(c, i)
		}
		return c.ReturnValues(values...)
	}
}

func newIntSetting(option *int, low, high int) jsonSetting {
	return func(c call, index int) lunar.Value {
		n := c.getIntOr(index, *option)
		if n < low || n > high {
			c.checkArgument(false, 0, fmt.Sprintf("expected integer between %d and %d", low, high))
		}
		*option = n
		return lunar.Number(float64(n))
	}
}

func newSwitchSetting(option *int, high int) jsonSetting {
	return func(c call, index int) lunar.Value {
		switch isOn, isBool := c.Bool(index); {
		case isOn:
			*option = switchOn
		case isBool:
			*option = switchOff
		case !c.IsMissingOrNil(index):
			name := c.getString(index)
			n := slices.Index(jsonSwitchNames[:high+1], name)
			c.checkArgument(n >= 0, index, "invalid option '"+name+"'")
			*option = n
		}
		if *option == switchNull {
			return lunar.String(jsonSwitchNames[switchNull])
		}
		return lunar.Bool(*option == switchOn)
	}
}
