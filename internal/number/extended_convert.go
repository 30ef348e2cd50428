package number

import "math/big"

// Int64 drops x's fraction, and reports whether the rest fits in an int64.
func (x Extended) Int64() (int64, bool) {
	if x.exponent > 0 {
		return 0, false
	}
	magnitude := x.significand >> -x.exponent
	if x.negative {
		return -int64(magnitude), magnitude <= 1<<63
	}
	return int64(magnitude), magnitude < 1<<63
}

// AppendGeneral appends x as C's %.17Lg does: 17 significant digits, no trailing
// zeros, and an exponent only if x is very large or small.
func (x Extended) AppendGeneral(dst []byte) []byte {
	if x.IsInf() {
		return x.Append(dst)
	}
	if x.negative {
		dst = append(dst, '-')
	}
	magnitude := new(big.Float).SetUint64(x.significand)
	return magnitude.SetMantExp(magnitude, int(x.exponent)).Append(dst, 'g', 17)
}
