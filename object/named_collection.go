package object

import (
	"cmp"
	"fmt"
	"math/rand/v2"
	"slices"

	"github.com/minium/minium/internal/glob"
	"github.com/minium/minium/internal/unsafeconv"
	"github.com/minium/minium/listpack"
)

// namedCollection is what Hash, Set and ZSet share: unique names, each with a V, which
// callers get as an R. Listing, scanning and random choice are written against it.
type namedCollection[V, R any] interface {
	Value
	// forEach yields a view of every element until yield returns false.
	forEach(yield func(name []byte, value V) bool)
	// copyElement returns a copy of a borrowed element.
	copyElement(c *unsafeconv.Copier, name []byte, value V) R
	// textLen returns the bytes that copying every element would take, or a bound.
	textLen() int
	// isCompact reports whether the next two methods may be used. If not, the last two may.
	isCompact() bool
	copyAll() []R
	copyAt(c *unsafeconv.Copier, i int) R
	randomElement() (name []byte, value V)
	scanTable(cursor uint64, count int, visit func(name []byte, value V)) uint64
}

// newSizedCopier returns a Copier sized for count of n elements that have textLen bytes.
func newSizedCopier(textLen, n, count int) *unsafeconv.Copier {
	c := new(unsafeconv.Copier)
	c.SetSizeHint(min(textLen/max(n, 1)+1, 1<<12) * min(count, 1<<12))
	return c
}

func collectElements[V, R any](k namedCollection[V, R]) []R {
	if k.isCompact() {
		return k.copyAll()
	}
	n := k.Len()
	all, c := make([]R, 0, n), newSizedCopier(k.textLen(), n, n)
	k.forEach(func(name []byte, value V) bool {
		all = append(all, k.copyElement(c, name, value))
		return true
	})
	return all
}

// ScanOptions configure one step of a scan.
type ScanOptions struct {
	// Count is about how many elements to examine. The default is 10.
	Count int
	// Match keeps only the names that match a glob pattern, in which * is any run of
	// bytes, ? any byte, [a-c] and [^a-c] a class, and \ an escape. The step may
	// then be empty though the scan has not ended. Empty keeps all.
	Match string
}

// maxElements returns Count, or its default.
func (o ScanOptions) maxElements() int { return cmp.Or(max(o.Count, 0), 10) }

// matches reports whether name matches Match.
func (o ScanOptions) matches(name string) bool { return o.Match == "" || glob.Match(o.Match, name) }

func scanElements[V, R any](k namedCollection[V, R], cursor uint64, options ScanOptions) ([]R, uint64) {
	if k.isCompact() && options.Match == "" {
		return k.copyAll(), 0
	}
	n := k.Len()
	count := min(options.maxElements(), n)
	c := newSizedCopier(k.textLen(), n, count)
	var step []R
	if options.Match == "" {
		step = make([]R, 0, min(count*5/4+4, n))
	}
	visit := func(name []byte, value V) {
		if options.matches(unsafeconv.String(name)) {
			step = append(step, k.copyElement(c, name, value))
		}
	}
	if !k.isCompact() {
		next := k.scanTable(cursor, options.maxElements(), visit)
		return step, next
	}
	k.forEach(func(name []byte, value V) bool {
		visit(name, value)
		return true
	})
	return step, 0
}

// maxLinearSampleCount is the sample size up to which a linear seek and a linear duplicate
// check are the fastest.
const maxLinearSampleCount = 8

func sampleElements[V, R any](k namedCollection[V, R], f *Factory, count int) ([]R, error) {
	if err := checkCount(count); err != nil {
		return nil, err
	}
	n := k.Len()
	count = min(count, n)
	sampled, c := make([]R, 0, count), newSizedCopier(k.textLen(), n, count)

	// One random selection and its duplicate check cost about as much as scanning this many elements.
	const scannedPerSelection = 8
	switch {
	case k.isCompact() && count <= maxLinearSampleCount:
		for taken := make([]int, 0, maxLinearSampleCount); len(taken) < count; {
			if i := f.intN(n); !slices.Contains(taken, i) {
				taken, sampled = append(taken, i), append(sampled, k.copyAt(c, i))
			}
		}
		return sampled, nil
	case !k.isCompact() && count < n/scannedPerSelection:
		for seen := make(map[string]bool, count); len(sampled) < count; {
			name, value := k.randomElement()
			seen[unsafeconv.String(name)] = true
			if len(seen) > len(sampled) {
				sampled = append(sampled, k.copyElement(c, name, value))
			}
		}
		return sampled, nil
	}
	return sampleByScan(k, rand.New(f), sampled, c), nil
}

// sampleByScan fills the capacity of sampled in one pass over the elements.
func sampleByScan[V, R any](k namedCollection[V, R], r *rand.Rand, sampled []R, c *unsafeconv.Copier) []R {
	left := k.Len()
	k.forEach(func(name []byte, value V) bool {
		if r.IntN(left) < cap(sampled)-len(sampled) {
			sampled = append(sampled, k.copyElement(c, name, value))
		}
		left--
		return len(sampled) < cap(sampled)
	})
	r.Shuffle(len(sampled), func(i, j int) { sampled[i], sampled[j] = sampled[j], sampled[i] })
	return sampled
}

func sampleWithReplacement[V, R any](k namedCollection[V, R], f *Factory, count int) ([]R, error) {
	n := k.Len()
	if err := checkCount(count); err != nil || n == 0 {
		return nil, err
	}
	const bytesPerResult = 32
	textLen := k.textLen()
	if count > MaxLen/(bytesPerResult+textLen/n) {
		return nil, fmt.Errorf("%d random elements are %w", count, ErrTooLarge)
	}
	drawn := make([]R, count)
	if count > n || k.isCompact() && count > maxLinearSampleCount {
		all := collectElements(k)
		for i := range drawn {
			drawn[i] = all[f.intN(n)]
		}
		return drawn, nil
	}
	c := newSizedCopier(textLen, n, count)
	for i := range drawn {
		if k.isCompact() {
			drawn[i] = k.copyAt(c, f.intN(n))
		} else {
			name, value := k.randomElement()
			drawn[i] = k.copyElement(c, name, value)
		}
	}
	return drawn, nil
}

func copyElem(c *unsafeconv.Copier, elem listpack.Elem) string {
	var buf [listpack.MaxIntLen]byte
	return c.String(elem.View(&buf))
}

// validateNames checks that a compact encoding has no duplicate name.
func validateNames[V, R any](k namedCollection[V, R]) error {
	seen := map[string]bool{}
	k.forEach(func(name []byte, _ V) bool {
		seen[string(name)] = true
		return true
	})
	if len(seen) != k.Len() {
		return fmt.Errorf("object: a %v of %d elements has %d distinct names", k.Type(), k.Len(), len(seen))
	}
	return nil
}
