package linechart

import (
	"math"
	"slices"
	"strconv"
)

// A scale maps the numbers from low to high onto 0 to 1.
type scale struct {
	low, high float64
	log       bool
}

// spanOf returns the least and greatest of the numbers, and low > high if all are NaN.
func spanOf(numbers ...[]float64) scale {
	s := scale{low: math.Inf(1), high: math.Inf(-1)}
	for _, n := range slices.Concat(numbers...) {
		if !math.IsNaN(n) {
			s.low, s.high = min(s.low, n), max(s.high, n)
		}
	}
	return s
}

// half is half of the span, which unlike the whole cannot overflow.
func (s scale) half() float64 { return s.high/2 - s.low/2 }

// widened gives a constant, or nothing at all, some room.
func (s scale) widened() scale {
	if s.low > s.high {
		return scale{low: 0, high: 1}
	}
	if size := math.Abs(s.low); s.half() <= size*1e-14 || s.half() < 1e-300 {
		if size < 1e-290 {
			size = 10
		}
		return scale{low: max(s.low-size/10, -math.MaxFloat64), high: min(s.high+size/10, math.MaxFloat64)}
	}
	return s
}

// valueScale is logarithmic where a few large values would flatten all the rest.
func valueScale(numbers []float64) scale {
	s := spanOf(numbers).widened()
	known := slices.DeleteFunc(slices.Clone(numbers), math.IsNaN)
	if slices.Sort(known); len(known) > 0 {
		s.log = s.low > 0 && s.high > 50*known[len(known)/2]
	}
	return s
}

func (s scale) at(n float64) float64 {
	if s.log {
		return (math.Log(n) - math.Log(s.low)) / (math.Log(s.high) - math.Log(s.low))
	}
	return (n/2 - s.low/2) / s.half()
}

// ticks returns at most about this many round numbers, no closer than minStep.
func (s scale) ticks(most int, minStep float64) (ticks []Tick) {
	if s.log {
		powers := scale{low: math.Log10(s.low), high: math.Log10(s.high)}
		for _, power := range powers.ticks(most, 1) {
			n := math.Pow10(int(math.Round(power.At)))
			ticks = append(ticks, Tick{n, strconv.FormatFloat(n, 'g', 6, 64)})
		}
		return ticks
	}
	rough := max(s.half()/float64(most)*2, minStep)
	exponent := math.Floor(math.Log10(rough))
	step := math.Pow(10, exponent)
	for _, factor := range []float64{1, 2, 5, 10} {
		if step*factor >= rough {
			step *= factor
			break
		}
	}
	size := max(math.Abs(s.low), math.Abs(s.high))
	digits := min(max(int(math.Log10(size)-exponent)+2, 7), 17)
	for i := range most + 2 {
		if n := (math.Ceil(s.low/step-1e-9)+float64(i))*step + 0; n <= s.high+step*1e-9 { // adding 0 turns -0 into 0
			ticks = append(ticks, Tick{n, strconv.FormatFloat(n, 'g', digits, 64)})
		}
	}
	return ticks
}
