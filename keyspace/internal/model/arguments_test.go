package model_test

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/minium/minium/internal/layouts"
	"github.com/minium/minium/keyspace"
	"github.com/minium/minium/object"
)

// allKeys has two keys for each type, in object.Type order. Two keys differ only in the case of a UUID.
var allKeys = []string{
	"str:a", "str:" + layouts.UUID, "hash:a", "hash:" + layouts.UUID, "str:" + strings.ToUpper(layouts.UUID), "",
	layouts.UUID, "7", "zset", "z" + repeatX(300),
}

func repeatX(n int) string { return strings.Repeat("x", n) }

var (
	shortTexts = []string{"a", "b", "c", "", "0", "1", "2", "-7", "07", "1.5", "70000", "5000000000", "9223372036854775807", "m3"}
	// longTexts has lengths on both sides of each storage threshold: the default encoding thresholds, the
	// largest value inline in a record, and the largest operation under the shard lock.
	longTexts = []string{repeatX(64), repeatX(65), repeatX(240), repeatX(256), repeatX(257), repeatX(480), repeatX(500), repeatX(501), repeatX(5000), repeatX(17000)}
)

func (ms *modelState) chanceOneIn(n int) bool { return ms.IntN(n) == 0 }

// recordArgument adds an argument to the transcript.
func recordArgument[T any](ms *modelState, argument T) T {
	if text, ok := any(argument).(string); ok && len(text) > 20 {
		ms.callText += fmt.Sprintf(" %.2q×%d", text, len(text))
	} else {
		ms.callText += fmt.Sprintf(" %#v", argument)
	}
	return argument
}

func drawOneOf[T any](ms *modelState, options ...T) T {
	return recordArgument(ms, options[ms.IntN(len(options))])
}

func drawSlice[T any](ms *modelState, draw func() T) []T {
	items := make([]T, [...]int{0, 1, 1, 2, 2, 3, 3, 5}[ms.IntN(8)])
	for i := range items {
		items[i] = draw()
	}
	return items
}

// drawKey usually returns one of the two keys for type t.
func (ms *modelState) drawKey(t object.Type) string {
	if t == object.TypeNone || ms.chanceOneIn(15) {
		return drawOneOf(ms, allKeys...)
	}
	return drawOneOf(ms, allKeys[2*t-2:2*t]...)
}

func (ms *modelState) drawKeys(t object.Type) []string {
	return drawSlice(ms, func() string { return ms.drawKey(t) })
}

func (ms *modelState) drawText() string {
	if ms.chanceOneIn(10) {
		return drawOneOf(ms, longTexts...)
	}
	if ms.chanceOneIn(6) {
		return drawOneOf(ms, layouts.EdgeElements...)
	}
	return drawOneOf(ms, shortTexts...)
}

// drawName often returns an existing member of e.
func (ms *modelState) drawName(e *entry) string {
	if n := len(e.members); n > 0 && n < 20 && ms.chanceOneIn(2) {
		return drawOneOf(ms, slices.Sorted(slices.Values(e.names()))...)
	}
	return ms.drawText()
}

// drawNames occasionally returns enough names to exceed an encoding threshold.
func (ms *modelState) drawNames(e *entry) []string {
	if !ms.chanceOneIn(6) {
		return drawSlice(ms, func() string { return ms.drawName(e) })
	}
	count := drawOneOf(ms, 8, 8, 30, 30, 30, 70, 130, 130, 300, 520)
	if ms.chanceOneIn(25) {
		count = recordArgument(ms, 2100)
	}
	return ms.formatNames(count)
}

// nameFormats has the formats that trigger a layout, and as many formats of short names.
var nameFormats = slices.Concat(layouts.ElementFormats,
	slices.Repeat([]func(int) string{strconv.Itoa, func(i int) string { return "m" + strconv.Itoa(i) }}, 3))

// formatNames returns the first count names of one format.
func (ms *modelState) formatNames(count int) []string {
	format, names := nameFormats[recordArgument(ms, ms.IntN(len(nameFormats)))], make([]string, count)
	for i := range names {
		names[i] = format(i)
	}
	return names
}

// drawPairs returns alternating names and values, occasionally with an odd length, which expects ErrArgument.
func (ms *modelState) drawPairs(names []string) (pairs []string) {
	for i, name := range names {
		if i < 5 {
			pairs = append(pairs, name, ms.drawText())
		} else {
			pairs = append(pairs, name, name)
		}
	}
	if ms.chanceOneIn(20) {
		ms.expectErrorIf(true, object.ErrArgument)
		return append(pairs, ms.drawText())
	}
	return pairs
}

func (ms *modelState) drawIndex() int {
	return drawOneOf(ms, 0, 0, 0, 1, 2, 3, 7, 100, 600, -1, -1, -1, -2, -3, -8, -300, math.MaxInt, math.MinInt)
}

// drawCount expects ErrArgument if it returns a negative count.
func (ms *modelState) drawCount() int {
	count := drawOneOf(ms, 0, 1, 1, 2, 2, 3, 10, 100, 3000, math.MaxInt, -1)
	ms.expectErrorIf(count < 0, object.ErrArgument)
	return count
}

func (ms *modelState) drawEnd() object.End { return drawOneOf(ms, object.Front, object.Back) }

func (ms *modelState) drawPattern() string {
	return drawOneOf(ms, "", "", "*", "m1*", "?", "[a-c]", "*:a", "*4abc")
}

// A condition is the model of an object.When.
type condition struct{ object.When }

func (ms *modelState) drawPresenceCondition() condition {
	when := drawOneOf(ms, object.Always, object.Always, object.Always, object.IfAbsent, object.IfPresent)
	if ms.chanceOneIn(25) {
		when = drawOneOf(ms, object.IfGreater, object.IfAbsent|object.IfPresent)
		ms.expectErrorIf(true, object.ErrArgument)
	}
	return condition{when}
}

func (ms *modelState) drawCondition() condition {
	if ms.chanceOneIn(25) {
		ms.expectErrorIf(true, object.ErrArgument)
		return condition{drawOneOf(ms, object.IfGreater|object.IfLess, object.IfAbsent|object.IfPresent, object.IfAbsent|object.IfLess, 16)}
	}
	return condition{drawOneOf(ms, object.Always, object.Always, object.Always, object.IfAbsent, object.IfPresent,
		object.IfGreater, object.IfLess, object.IfPresent|object.IfGreater, object.IfPresent|object.IfLess)}
}

func (c condition) has(flag object.When) bool { return c.When&flag != 0 }

func (c condition) allows(present bool) bool {
	return !c.has(object.IfAbsent) && present || !c.has(object.IfPresent) && !present
}

// allowsOrder takes the result of cmp.Compare(new value, old value).
func (c condition) allowsOrder(order int) bool {
	return (!c.has(object.IfGreater) || order > 0) && (!c.has(object.IfLess) || order < 0)
}

func (c condition) allowsDeadline(old, next int64) bool {
	if old == 0 || next == 0 { // zero means no deadline, which sorts last
		return c.allows(old != 0) && c.allowsOrder(cmp.Compare(old, next))
	}
	return c.allows(true) && c.allowsOrder(cmp.Compare(next, old))
}

// An expiry is the model of an object.Expiry.
type expiry struct {
	object.Expiry
	deadline                               int64 // in Unix milliseconds, or zero
	hasNonPositiveTTL, keepsTTL, clearsTTL bool
}

// farFuture exceeds the largest field deadline, and needs the wide deadline format in a key's record.
const farFuture = 1<<47 + 5

func (ms *modelState) drawTTL() time.Duration {
	return drawOneOf(ms, time.Microsecond, 5*time.Millisecond, 50*time.Millisecond, 50*time.Millisecond,
		2*time.Second, 2*time.Second, time.Hour, time.Hour, time.Hour, math.MaxInt64, 0, -time.Second)
}

func (ms *modelState) newRelativeExpiry(ttl time.Duration) expiry {
	millis := ttl.Milliseconds()
	if ttl > ttl.Truncate(time.Millisecond) {
		millis++
	}
	return expiry{Expiry: object.After(ttl), deadline: ms.now + millis, hasNonPositiveTTL: ttl <= 0}
}

func (ms *modelState) drawDeadline() int64 {
	return drawOneOf(ms, ms.now-1, ms.now, ms.now+1, ms.now+50, ms.now+50, ms.now+1e6, ms.now+1e6, farFuture, math.MaxInt64)
}

func (ms *modelState) drawExpiry() expiry {
	switch drawOneOf(ms, "default", "never", "keep", "at", "at", "after", "after", "after") {
	case "default":
		return expiry{}
	case "never":
		return expiry{Expiry: object.Never(), clearsTTL: true}
	case "keep":
		return expiry{Expiry: object.KeepTTL(), keepsTTL: true}
	case "at":
		deadline := ms.drawDeadline()
		return expiry{Expiry: object.At(time.UnixMilli(deadline)), deadline: deadline}
	}
	return ms.newRelativeExpiry(ms.drawTTL())
}

// drawPositiveExpiry is drawExpiry for a call that returns ErrExpiry if the TTL is not positive.
func (ms *modelState) drawPositiveExpiry() expiry {
	x := ms.drawExpiry()
	ms.expectErrorIf(x.hasNonPositiveTTL, object.ErrExpiry)
	return x
}

// deadlineAfterUpdate returns the deadline of a value that is modified in place.
func (x expiry) deadlineAfterUpdate(old int64) int64 {
	if x.deadline == 0 && !x.clearsTTL {
		return old
	}
	return x.deadline
}

// deadlineAfterReplace returns the deadline of a value that is overwritten.
func (x expiry) deadlineAfterReplace(old int64) int64 {
	if x.keepsTTL {
		return old
	}
	return x.deadline
}

// newBlockingContext returns the context for a blocking call, which must fail unless ready.
func (ms *modelState) newBlockingContext(ready bool) context.Context {
	if blocks := !ready && len(ms.expectedErrors) == 0; ms.inAtomic {
		ms.expectErrorIf(blocks, keyspace.ErrWouldBlock)
	} else {
		ms.expectErrorIf(blocks, context.DeadlineExceeded)
	}
	ctx, cancel := context.WithTimeout(context.Background(), time.Second)
	ms.t.Cleanup(cancel)
	return ctx
}

// findFirstExisting returns the first of keys that exists. It does not check the types of later keys.
func (ms *modelState) findFirstExisting(t object.Type, keys []string) (string, *entry) {
	ms.allowAnyType()
	for _, key := range keys {
		if e := ms.getEntry(key, t); e.exists() {
			return key, e
		} else if len(ms.expectedErrors) > 0 {
			break
		}
	}
	return "", newEntry(t)
}
