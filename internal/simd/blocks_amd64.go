//go:build !purego

package simd

import "golang.org/x/sys/cpu"

// maxKernelBytes bounds one call of a kernel, during which the runtime cannot
// preempt the goroutine for a collection.
const maxKernelBytes = 256 << 10

// wholeBlocks returns how many of n bytes the next call of a kernel may process.
func wholeBlocks(n, blockSize int) int {
	if !cpu.X86.HasAVX2 {
		return 0
	}
	return min(n, maxKernelBytes) &^ (blockSize - 1)
}

func onesCountBlocks(b []byte) (count int64, done int) {
	for {
		n := wholeBlocks(len(b)-done, 256)
		if n == 0 {
			return count, done
		}
		count += onesCountAVX2(&b[done], n)
		done += n
	}
}

func countPrefixBlocks(b []byte, filler byte) (done int) {
	for {
		n := wholeBlocks(len(b)-done, 128)
		if n == 0 {
			return done
		}
		prefixLen := countPrefixAVX2(&b[done], n, filler)
		done += prefixLen
		if prefixLen < n {
			return done
		}
	}
}

func applyBlocks(op Op, dst, a, b []byte) (done int) {
	for {
		n := wholeBlocks(len(dst)-done, 64)
		if n == 0 {
			return done
		}
		applyAVX2(op, &dst[done], &a[done], &b[done], n)
		done += n
	}
}

func exactlyOneBlocks(dst []byte, sources [][]byte) (done int) {
	done = wholeBlocks(len(dst), 128)
	if done > 0 {
		exactlyOneAVX2(&dst[0], &sources[0], len(sources), done)
	}
	return done
}

// histogramBlocks counts four values in a pass, and stops once it has counted every byte.
func histogramBlocks(h *Histogram, sextets []byte) (done int) {
	const withinByteCounters = 2 << 10
	for {
		n := wholeBlocks(min(len(sextets)-done, withinByteCounters), 64)
		if n == 0 {
			return done
		}
		for first, remaining := 0, n; remaining > 0 && first < len(h); first += 4 {
			counts := countFourAVX2(&sextets[done], n, byte(first))
			for i := range 4 {
				count := int(uint16(counts >> (16 * i)))
				h[first+i] += count
				remaining -= count
			}
		}
		done += n
	}
}

const sextetBlock = 32

// sextetBlocks returns the sextets in whole blocks, and where one further block
// may start, overlapping those. It excludes the last two groups, since the
// kernels touch four packed bytes past each block.
func sextetBlocks(sextets int) (n, last int) {
	usable := min(max(sextets-2*groupLen, 0), maxKernelBytes)
	return wholeBlocks(usable, sextetBlock), usable - sextetBlock
}

func maxSextetBlocks(dst, packed []byte) (done int) {
	n, last := sextetBlocks(len(dst))
	if n == 0 {
		return 0
	}
	maxSextetsAVX2(&dst[0], &packed[0], n)
	maxSextetsAVX2(&dst[last], &packed[last/groupLen*packedGroup], sextetBlock)
	return last + sextetBlock
}

func packSextetBlocks(packed, sextets []byte) (done int) {
	n, last := sextetBlocks(len(sextets))
	if n == 0 {
		return 0
	}
	packSextetsAVX2(&packed[0], &sextets[0], n)
	packSextetsAVX2(&packed[last/groupLen*packedGroup], &sextets[last], sextetBlock)
	return last + sextetBlock
}

func maxPackedBlocks(dst []byte, sources [][]byte) (done int) {
	const block = 2 * sextetBlock / groupLen * packedGroup
	done = min(len(dst), maxKernelBytes/block*block) - 2*packedGroup // as in sextetBlocks
	if !cpu.X86.HasAVX2 || done < block {
		return 0
	}
	maxPackedAVX2(&dst[0], &sources[0], len(sources), 0, done-done%block)
	maxPackedAVX2(&dst[0], &sources[0], len(sources), done-block, done)
	return done
}

// sumRunBlocks processes nothing if a long run of zeros follows another, which no writer
// produces: only a sequential scan can then distinguish first bytes from second ones.
func sumRunBlocks(codes []byte) (registers, done int) {
	done = wholeBlocks(len(codes), 32)
	if done == 0 {
		return 0, 0
	}
	registers = sumRunsAVX2(&codes[0], done)
	if registers < 0 {
		return 0, 0
	}
	if IsLongZeros(codes[done-1]) && !IsLongZeros(codes[done-2]) {
		done--
	}
	return registers, done
}

// In each kernel, n is a positive multiple of the block size.

//go:noescape
func onesCountAVX2(b *byte, n int) int64

//go:noescape
func countPrefixAVX2(b *byte, n int, filler byte) int

//go:noescape
func applyAVX2(op Op, dst, a, b *byte, n int)

//go:noescape
func maxSextetsAVX2(dst, packed *byte, n int)

//go:noescape
func packSextetsAVX2(packed, sextets *byte, n int)

//go:noescape
func maxPackedAVX2(dst *byte, sources *[]byte, count, from, to int)

//go:noescape
func exactlyOneAVX2(dst *byte, sources *[]byte, count, n int)

// countFourAVX2 counts the bytes that are first and the next three values, in 16
// bits each.
//
//go:noescape
func countFourAVX2(b *byte, n int, first byte) uint64

// sumRunsAVX2 ignores an incomplete code at the end. Its result is negative if
// three bytes in a row each look like the start of a long run.
//
//go:noescape
func sumRunsAVX2(codes *byte, n int) int
