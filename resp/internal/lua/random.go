package lua

import (
	"math"
	"math/rand/v2"

	lunar "github.com/mmcdole/lunar"
)

var randomLibrary = library{
	"random": drawRandom,
	"randomseed": func(c call) lunar.Outcome {
		c.random.seed(uint32(c.getInt(0)))
		return c.Return()
	},
}

// A rand48 is POSIX's lrand48, so a seed gives the same sequence as in Redis. The zero
// value seeds itself at random.
type rand48 struct {
	state    uint64
	isSeeded bool
}

func (r *rand48) seed(seed uint32) { *r = rand48{uint64(seed)<<16 | 0x330e, true} }

// nextFloat returns a number in [0, 1).
func (r *rand48) nextFloat() float64 {
	if !r.isSeeded {
		*r = rand48{rand.Uint64(), true}
	}
	r.state = (r.state*0x5deece66d + 0xb) & (1<<48 - 1)
	return float64(r.state>>17%math.MaxInt32) / math.MaxInt32
}

func drawRandom(c call) lunar.Outcome {
	fraction, count := c.random.nextFloat(), c.ArgumentCount()
	low := 1
	switch count {
	case 0:
		return c.ReturnNumber(fraction)
	case 1:
	case 2:
		low = c.getInt(0)
	default:
		c.throwf("wrong number of arguments")
	}
	high := c.getInt(count - 1)
	c.checkArgument(low <= high, count-1, "interval is empty")
	return c.ReturnNumber(math.Floor(fraction*(float64(high)-float64(low)+1)) + float64(low))
}
