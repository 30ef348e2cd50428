package bloom

import "math"

// A layerPlan is the dimensions of a layer.
type layerPlan struct {
	number   int // from 1
	capacity int64
	probes   int
	end      int // the length of the filter with this layer
}

func (s Params) planFirstLayer() (layerPlan, bool) {
	return s.planLayer(1, int64(s.Capacity), headerSize)
}

func (s Params) planNextLayer(p layerPlan) (layerPlan, bool) {
	return s.planLayer(p.number+1, p.capacity*int64(s.Expansion), p.end)
}

// planLayer sizes a layer at offset start, or reports false if it exceeds a limit.
func (s Params) planLayer(number int, capacity int64, start int) (layerPlan, bool) {
	if number > MaxLayers || capacity <= 0 || capacity > math.MaxInt32 {
		return layerPlan{}, false
	}
	rate := s.ErrorRate
	if s.Expansion > 0 {
		rate /= float64(number * (number + 1))
	}
	// Memory is least when an absent item passes about one probe in nine.
	probes := max(math.Round(math.Log(rate)/math.Log(1.0/9)), 1)
	wordsPerItem := max(probes/findLoad(math.Pow(rate, 1/probes)), 1.0/64)
	// That is the mean for a large layer. Variance takes a real one above it, by a
	// fraction that falls with the square root of the capacity.
	items := 1.01*float64(capacity) + 2*math.Sqrt(float64(capacity))
	end := float64(start+layerHeaderSize) + wordSize*math.Ceil(items*wordsPerItem)
	if end > MaxSize {
		return layerPlan{}, false
	}
	return layerPlan{number, capacity, int(probes), int(end)}, true
}

// findLoad inverts passRate, by bisection.
func findLoad(rate float64) float64 {
	low, high := 0.0, 64.0
	for range 16 {
		if middle := (low + high) / 2; passRate(middle) <= rate {
			low = middle
		} else {
			high = middle
		}
	}
	return low
}

// passRate returns the probability that a probe finds its four bits set, in words that
// have each received a Poisson-distributed number of probes, with load as the mean.
func passRate(load float64) (rate float64) {
	// By inclusion and exclusion, over the sets of n bits that are in the probe's
	// mask and clear in the word.
	for n, sets := range subsetsOfMask {
		missProbability := math.Pow(1-float64(n)/64, 4) // by one other probe
		rate += math.Pow(-1, float64(n)) * sets * math.Exp(-load*(1-missProbability))
	}
	return rate
}

// subsetsOfMask is the mean number of sets of each size among a mask's bits:
// slightly less than 1, 4, 6, 4, 1, since those may coincide.
var subsetsOfMask = func() (mean [5]float64) {
	// Of the 64^4 masks, this many have one, two, three and four distinct bits.
	for i, masks := range [...]float64{64, 7 * 64 * 63, 6 * 64 * 63 * 62, 64 * 63 * 62 * 61} {
		distinct, choices := i+1, 1.0
		for n := 0; n <= distinct; n++ {
			mean[n] += choices * masks / (1 << 24)
			choices *= float64(distinct-n) / float64(n+1)
		}
	}
	return mean
}()
