package resp

import (
	"math"

	"github.com/minium/minium/object"
)

// A sampler is a handle that selects elements at random.
type sampler[T any] interface {
	Sample(count int) ([]T, error)
	Draw(count int) ([]T, error)
}

// sampleElements reads a count, which is negative to sample with replacement, and the option
// that asks for pairs, if the command has one. It returns that many elements.
func sampleElements[T any](c *commandContext, from sampler[T], pairOption string) (elements []T, asPairs bool) {
	count := c.readIntBetween(-math.MaxInt64, math.MaxInt64)
	asPairs = pairOption != "" && c.accept(pairOption)
	if asPairs {
		c.check(max(count, -count) <= math.MaxInt64/2, replyError("ERR value is out of range"))
	}
	var err error
	switch {
	case !c.finishArgs():
	case count < 0:
		elements, err = from.Draw(clampInt(-count))
	default:
		elements, err = from.Sample(clampInt(count))
	}
	c.fail(err)
	c.mapError(object.ErrTooLarge, errResultTooLarge)
	return elements, asPairs
}
