// Package lcs finds the longest common subsequence of two strings. Of several
// that are equally long, it finds the one that Redis's LCS does.
//
// The textbook table holds L(i, j), the LCS length for a[:i] and b[:j]. Along a row L increases by
// 0 or 1, so a row is kept as one bit for each byte of b, clear where L increases, and an addition
// yields 64 cells of the next row at once (Crochemore, Iliopoulos, Pinzon and Reid, 2001).
package lcs

import (
	"errors"
	"fmt"
	"math"
	"math/bits"
)

// MaxCells bounds (len(a)+1) × (len(b)+1). It is Redis's limit: a table of
// 512 MiB at four bytes a cell.
const MaxCells = 512 << 20 / 4

// ErrTooLong reports strings beyond [MaxCells].
var ErrTooLong = errors.New("strings too long for a longest common subsequence")

// A Match is a run of the subsequence that is contiguous in both strings:
// a[A:A+Len] equals b[B:B+Len].
type Match struct {
	A, B, Len int
}

// Len returns the length of the longest common subsequence. It keeps one row.
func Len(a, b string) (int, error) {
	if len(a) > len(b) {
		a, b = b, a
	}
	bitmaps, err := matchBitmaps(a, b)
	if err != nil {
		return 0, err
	}
	row := initFirstRow(make([]uint64, countWords(b)))
	for i := range len(a) {
		computeNextRow(row, row, bitmaps[a[i]])
	}
	return countIncrements(row), nil
}

// Find returns the longest common subsequence and its runs, the last run first.
func Find(a, b string) (common string, matches []Match, err error) {
	bitmaps, err := matchBitmaps(a, b)
	if err != nil || b == "" {
		return "", nil, err
	}
	width := countWords(b)
	table := make([]uint64, (len(a)+1)*width)
	row := func(i int) []uint64 { return table[i*width:][:width] }
	initFirstRow(row(0))
	for i := range len(a) {
		computeNextRow(row(i+1), row(i), bitmaps[a[i]])
	}

	text := make([]byte, countIncrements(row(len(a))))
	for i, j, remaining := len(a), len(b), len(text); remaining > 0; {
		switch {
		case a[i-1] == b[j-1]:
			run := 0
			for ; i > 0 && j > 0 && a[i-1] == b[j-1]; run++ {
				i, j = i-1, j-1
			}
			remaining -= run
			copy(text[remaining:], a[i:i+run])
			matches = append(matches, Match{A: i, B: j, Len: run})
		case row(i)[(j-1)/64]>>((j-1)%64)&1 == 0: // without b[j-1] the subsequence is shorter
			i--
		default:
			j--
		}
	}
	return string(text), matches, nil
}

func countWords(b string) int { return (len(b) + 63) / 64 }

// matchBitmaps returns, for each byte of a, a row with bits set where b has that byte.
func matchBitmaps(a, b string) (bitmaps [256][]uint64, err error) {
	if (uint64(len(a))+1)*(uint64(len(b))+1) > MaxCells {
		return bitmaps, fmt.Errorf("%w: lengths %d and %d need more than %d cells", ErrTooLong, len(a), len(b), MaxCells)
	}
	for i := range len(a) {
		if bitmaps[a[i]] == nil {
			bitmaps[a[i]] = make([]uint64, countWords(b))
		}
	}
	for j := range len(b) {
		if row := bitmaps[b[j]]; row != nil {
			row[j/64] |= 1 << (j % 64)
		}
	}
	return bitmaps, nil
}

func initFirstRow(row []uint64) []uint64 {
	for w := range row {
		row[w] = math.MaxUint64
	}
	return row
}

// computeNextRow moves each increment back to the first match in the constant run before it.
func computeNextRow(next, row, matches []uint64) {
	var sum, carry uint64
	for w, word := range row {
		sum, carry = bits.Add64(word, word&matches[w], carry)
		next[w] = sum | word&^matches[w]
	}
}

func countIncrements(row []uint64) (n int) {
	for _, word := range row {
		n += bits.OnesCount64(^word)
	}
	return n
}
