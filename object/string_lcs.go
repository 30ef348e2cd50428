package object

import (
	"fmt"

	"github.com/minium/minium/internal/lcs"
	"github.com/minium/minium/internal/unsafeconv"
)

// A Match is a run of Len bytes that starts at A in one string and at B in another.
type Match struct {
	A, B, Len int
}

// LCS returns the longest common subsequence of two strings and its contiguous runs, last
// first. The product of the lengths may be up to 2²⁷. LCS, O(n × m / 64).
func (s *String) LCS(other *String) (common string, matches []Match, err error) {
	common, runs, err := lcs.Find(unsafeconv.String(s.data), unsafeconv.String(other.data))
	for _, run := range runs {
		matches = append(matches, Match(run))
	}
	return common, matches, wrapLCSError(err)
}

// LCSLen returns the length of [String.LCS]. LCS LEN, O(n × m / 64).
func (s *String) LCSLen(other *String) (int, error) {
	n, err := lcs.Len(unsafeconv.String(s.data), unsafeconv.String(other.data))
	return n, wrapLCSError(err)
}

func wrapLCSError(err error) error {
	if err != nil {
		return fmt.Errorf("%w: their table is %w", err, ErrTooLarge)
	}
	return nil
}
