package model_test

import (
	"math"
	"math/big"
	"regexp"
	"strconv"
	"strings"

	"github.com/zeebo/xxh3"

	"github.com/minium/minium/keyspace"
	"github.com/minium/minium/object"
)

var stringCalls = map[string]func(*modelState, keyspace.Str, *entry){
	"Get": func(ms *modelState, s keyspace.Str, e *entry) {
		if value, ok, err := s.Get(); ms.checkRead(err) {
			requireEqual(ms, e.text, newOptional(value, ok))
		}
	},
	"AppendValue": func(ms *modelState, s keyspace.Str, e *entry) {
		if value, ok, err := s.AppendValue([]byte(">")); ms.checkRead(err) {
			requireEqual(ms, newOptional(">"+e.text.Value, e.text.OK), newOptional(string(value), ok))
		}
	},
	"Len": func(ms *modelState, s keyspace.Str, e *entry) {
		if n, err := s.Len(); ms.checkRead(err) {
			requireEqual(ms, len(e.text.Value), n)
		}
	},
	"Range": func(ms *modelState, s keyspace.Str, e *entry) {
		start, stop := ms.drawIndex(), ms.drawIndex()
		if value, err := s.Range(start, stop); ms.checkRead(err) {
			if stop < -len(e.text.Value) && (start >= 0 || start <= stop) {
				stop = 0
			}
			if start < 0 && stop < start {
				start = math.MaxInt
			}
			requireEqual(ms, string(sliceRange([]byte(e.text.Value), start, stop)), value)
		}
	},
	"Digest": func(ms *modelState, s keyspace.Str, e *entry) {
		if digest, ok, err := s.Digest(); ms.checkRead(err) {
			requireEqual(ms, e.text.OK, ok)
			requireEqual(ms, ok, digest == xxh3.HashString(e.text.Value))
		}
	},
	"GetEx": func(ms *modelState, s keyspace.Str, e *entry) {
		x := ms.drawPositiveExpiry()
		if value, ok, err := s.GetEx(x.Expiry); ms.checkWrite(err) {
			requireEqual(ms, e.text, newOptional(value, ok))
			e.deadline = x.deadlineAfterUpdate(e.deadline)
		}
	},
	"Take": func(ms *modelState, s keyspace.Str, e *entry) {
		if value, ok, err := s.Take(); ms.checkWrite(err) {
			requireEqual(ms, e.text, newOptional(value, ok))
			e.text.OK = false
		}
	},
	"DeleteIf": func(ms *modelState, s keyspace.Str, e *entry) {
		guard, isSatisfied := ms.drawGuard(e)
		if deleted, err := s.DeleteIf(guard); ms.checkWrite(err) {
			requireEqual(ms, isSatisfied && e.text.OK, deleted)
			e.text.OK = e.text.OK && !isSatisfied
		}
	},
	"Set": func(ms *modelState, s keyspace.Str, _ *entry) {
		ms.allowAnyType()
		if value := ms.drawText(); ms.checkWrite(s.Set(value)) {
			ms.setString(ms.key, value, expiry{})
		}
	},
	"SetEx": func(ms *modelState, s keyspace.Str, _ *entry) {
		ms.allowAnyType()
		value, ttl := ms.drawText(), ms.drawTTL()
		if ms.expectErrorIf(ttl <= 0, object.ErrExpiry); ms.checkWrite(s.SetEx(value, ttl)) {
			ms.setString(ms.key, value, ms.newRelativeExpiry(ttl))
		}
	},
	"SetWith": func(ms *modelState, s keyspace.Str, e *entry) { setWithOptions(ms, e, false, s.SetWith) },
	"Swap": func(ms *modelState, s keyspace.Str, e *entry) {
		setWithOptions(ms, e, true, func(value string, options keyspace.SetOptions) (bool, error) {
			old, stored, err := s.Swap(value, options)
			requireEqual(ms, true, err != nil || old == e.text)
			return stored, err
		})
	},
	"Bitmap.Offsets": listBitOffsets,
	"Append": func(ms *modelState, s keyspace.Str, e *entry) {
		text := ms.drawText()
		if n, err := s.Append(text); ms.checkWrite(err) {
			e.text = object.Some(e.text.Value + text)
			requireEqual(ms, len(e.text.Value), n)
		}
	},
	"SetRange": func(ms *modelState, s keyspace.Str, e *entry) {
		offset, text := drawOneOf(ms, 0, 0, 1, 3, 255, 499, 1100, 40000, object.MaxLen, math.MaxInt, -1), ms.drawText()
		ms.expectErrorIf(offset < 0, object.ErrIndex)
		ms.expectErrorIf(offset >= object.MaxLen && text != "", object.ErrTooLarge)
		if n, err := s.SetRange(offset, text); ms.checkWrite(err) {
			if text != "" {
				padded := append([]byte(e.text.Value), make([]byte, max(offset+len(text)-len(e.text.Value), 0))...)
				copy(padded[offset:], text)
				e.text = object.Some(string(padded))
			}
			requireEqual(ms, len(e.text.Value), n)
		}
	},
	"IncrBy":        func(ms *modelState, s keyspace.Str, e *entry) { checkIncrBy(ms, &e.text, s.IncrBy) },
	"IncrByFloat":   func(ms *modelState, s keyspace.Str, e *entry) { checkIncrByFloat(ms, &e.text, s.IncrByFloat) },
	"IncrByDecimal": func(ms *modelState, s keyspace.Str, e *entry) { checkIncrByDecimal(ms, &e.text, s.IncrByDecimal) },
	"IncrWithin": func(ms *modelState, s keyspace.Str, e *entry) {
		checkIncrWithin(ms, e, ms.readInteger(e.text), s.IncrWithin, []string{"1", "-3", "1000", "9223372036854775807"},
			func(text string) int64 { n, _ := strconv.ParseInt(text, 10, 64); return n })
	},
	"IncrFloatWithin": func(ms *modelState, s keyspace.Str, e *entry) {
		checkIncrWithin(ms, e, ms.readDecimal(e.text), s.IncrFloatWithin, decimalDeltas, parseFloat)
	},
	"IncrDecimalWithin": func(ms *modelState, s keyspace.Str, e *entry) {
		checkIncrWithin(ms, e, ms.readDecimal(e.text), s.IncrDecimalWithin, decimalDeltas, strings.Clone)
	},
	"LCS": func(ms *modelState, s keyspace.Str, e *entry) {
		other := ms.drawKey(object.TypeString)
		a, b := e.text.Value, ms.getEntry(other, object.TypeString).text.Value
		cells := int64(len(a)) * int64(len(b))
		if ms.expectErrorIf(cells > 1<<27, object.ErrTooLarge); cells > 1<<18 && cells <= 1<<27 {
			return // too slow for the model
		}
		common, matches, err := s.LCS(other)
		if n, lenErr := s.LCSLen(other); ms.checkRead(err) && ms.checkRead(lenErr) {
			requireEqual(ms, computeLCSLength(a, b), n)
			requireEqual(ms, n, len(common))
			var inA, inB string
			for _, m := range matches {
				inA, inB = a[m.A:][:m.Len]+inA, b[m.B:][:m.Len]+inB
			}
			requireEqualSlices(ms, []string{common, common}, []string{inA, inB})
		}
	},
}

func (ms *modelState) setString(key, value string, x expiry) {
	ms.storeEntry(key, &entry{
		kind: object.TypeString, text: object.Some(value), deadline: x.deadlineAfterReplace(ms.getEntry(key, object.TypeNone).deadline),
	})
}

func (ms *modelState) drawGuard(e *entry) (guard object.Guard, isSatisfied bool) {
	text := drawOneOf(ms, e.text.Value, "a")
	switch drawOneOf(ms, "none", "none", "equals", "digest") {
	case "none":
		return guard, true
	case "equals":
		guard = object.Equals(text)
	default:
		guard = object.DigestEquals(xxh3.HashString(text))
	}
	if isSatisfied = e.text == object.Some(text); drawOneOf(ms, false, true) {
		return guard.Not(), !isSatisfied
	}
	return guard, isSatisfied
}

func setWithOptions(ms *modelState, e *entry, readsOld bool, set func(string, keyspace.SetOptions) (bool, error)) {
	guard, isSatisfied := ms.drawGuard(e)
	if !readsOld && guard == (object.Guard{}) {
		ms.allowAnyType()
	}
	value, when, x := ms.drawText(), ms.drawPresenceCondition(), ms.drawPositiveExpiry()
	if stored, err := set(value, keyspace.SetOptions{When: when.When, Guard: guard, Expiry: x.Expiry}); ms.checkWrite(err) {
		if requireEqual(ms, isSatisfied && when.allows(ms.keys[ms.key].exists()), stored); stored {
			ms.setString(ms.key, value, x)
		}
	}
}

func computeLCSLength(a, b string) int {
	row := make([]int, len(b)+1)
	for i := range len(a) {
		diagonal := 0
		for j := range len(b) {
			if a[i] == b[j] {
				diagonal++
			}
			diagonal, row[j+1] = row[j+1], max(diagonal, row[j], row[j+1])
		}
	}
	return row[len(b)]
}

var (
	decimalDeltas = []string{"1", "-0.25", "2.5", "1000"}
	decimalSyntax = regexp.MustCompile(`^[-+]?(\d+\.?\d*|\.\d+)$`)
)

// parseLongDouble has the 64 bits of precision of Redis's long double, which also
// hold any int64.
func parseLongDouble(text string) *big.Float {
	n, _, _ := big.ParseFloat(text, 10, 64, big.ToNearestEven)
	return n
}

func formatLongDouble(n *big.Float) string {
	if text := strings.TrimSuffix(strings.TrimRight(n.Text('f', 17), "0"), "."); text != "-0" {
		return text
	}
	return "0"
}

func parseFloat(text string) float64 {
	f, _ := strconv.ParseFloat(text, 64)
	return f
}

func addLongDouble(a, b *big.Float) *big.Float { return new(big.Float).SetPrec(64).Add(a, b) }

func overflowsInt64(n *big.Float) bool {
	_, accuracy := n.Int64()
	return accuracy != big.Exact
}

// readInteger and readDecimal parse a counter. They return zero if it is missing or malformed, and in
// the second case expect an error.
func (ms *modelState) readInteger(text object.Optional[string]) *big.Float {
	n, _ := strconv.ParseInt(text.Value, 10, 64)
	ms.expectErrorIf(text.OK && strconv.FormatInt(n, 10) != text.Value, object.ErrNotInteger)
	return new(big.Float).SetInt64(n)
}

func (ms *modelState) readDecimal(text object.Optional[string]) *big.Float {
	if decimalSyntax.MatchString(text.Value) {
		return parseLongDouble(text.Value)
	}
	ms.expectErrorIf(text.OK, object.ErrNotFloat)
	return parseLongDouble("0")
}

func checkIncrBy(ms *modelState, text *object.Optional[string], incr func(int64) (int64, error)) {
	delta := drawOneOf[int64](ms, 0, 1, 1, -5, 1000, math.MaxInt64, math.MinInt64)
	expected := addLongDouble(ms.readInteger(*text), new(big.Float).SetInt64(delta))
	ms.expectErrorIf(overflowsInt64(expected), object.ErrOverflow)
	if sum, err := incr(delta); ms.checkWrite(err) {
		*text = object.Some(formatLongDouble(expected))
		requireEqual(ms, text.Value, strconv.FormatInt(sum, 10))
	}
}

func checkIncrByDecimal(ms *modelState, text *object.Optional[string], incr func(string) (string, error)) {
	delta := drawOneOf(ms, "0.1", "1", "-0.25", "2.5", "a")
	expected := addLongDouble(ms.readDecimal(*text), ms.readDecimal(object.Some(delta)))
	if sum, err := incr(delta); ms.checkWrite(err) {
		*text = object.Some(formatLongDouble(expected))
		requireEqual(ms, text.Value, sum)
	}
}

func checkIncrByFloat(ms *modelState, text *object.Optional[string], incr func(float64) (float64, error)) {
	old, delta := ms.readDecimal(*text), drawOneOf(ms, 1, 1, -0.25, 2.5, math.Inf(1), math.NaN())
	ms.expectErrorIf(math.IsInf(delta, 0) || math.IsNaN(delta), object.ErrOverflow)
	if sum, err := incr(delta); ms.checkWrite(err) {
		*text = object.Some(formatLongDouble(addLongDouble(old, big.NewFloat(delta))))
		requireEqual(ms, parseFloat(text.Value), sum)
	}
}

func checkIncrWithin[N int64 | float64 | string](ms *modelState, e *entry, old *big.Float,
	incr func(N, keyspace.IncrOptions[N]) (object.Step[N], error), deltas []string, parse func(string) N,
) {
	delta, low, high := drawOneOf(ms, deltas...), drawOneOf(ms, "", "", "-2", "5"), drawOneOf(ms, "", "", "2", "100000")
	x, when := ms.drawPositiveExpiry(), ms.drawCondition()
	options := keyspace.IncrOptions[N]{Expiry: x.Expiry, ExpireWhen: when.When, Bounds: object.Bounds[N]{
		Min: newOptional(parse(low), low != ""), Max: newOptional(parse(high), high != ""), Saturate: drawOneOf(ms, false, true),
	}}
	ms.expectErrorIf(low == "5" && high == "2", object.ErrArgument)

	_, isInt := any(*new(N)).(int64)
	if isInt && low == "" {
		low = strconv.FormatInt(math.MinInt64, 10)
	}
	if isInt && high == "" {
		high = strconv.FormatInt(math.MaxInt64, 10)
	}
	sum, stored := addLongDouble(old, parseLongDouble(delta)), true
	if low != "" && sum.Cmp(parseLongDouble(low)) < 0 {
		sum, stored = parseLongDouble(low), options.Saturate
	} else if high != "" && sum.Cmp(parseLongDouble(high)) > 0 {
		sum, stored = parseLongDouble(high), options.Saturate
	}
	if !stored {
		sum = old
	}
	applied := addLongDouble(sum, new(big.Float).Neg(old))
	ms.expectErrorIf(isInt && overflowsInt64(applied), object.ErrOverflow)

	if step, err := incr(parse(delta), options); ms.checkWrite(err) {
		requireEqual(ms, object.Step[N]{Value: parse(formatLongDouble(sum)), Applied: parse(formatLongDouble(applied)), Stored: stored}, step)
		if stored {
			e.text = object.Some(formatLongDouble(sum))
		}
		if next := x.deadlineAfterUpdate(e.deadline); stored && when.allowsDeadline(e.deadline, next) {
			e.deadline = next
		}
	}
}
