package main

import (
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"
	"strconv"
	"strings"
	"text/tabwriter"

	"github.com/minium/minium/internal/heaptest"
	"github.com/minium/minium/keyspace"
	"github.com/minium/minium/object"
)

// A cost is what all the keys of one type take, in minium and in plain Go.
type cost struct {
	kind      object.Type
	plainType string
	encodings map[object.Encoding]int // of how many keys
	keys      int
	elements  int
	bytes     int64
	plain     int64
}

func (ix *index) measureCosts() ([]cost, error) {
	var errs [5]error
	costs := make([]cost, len(errs))
	costs[0], errs[0] = measureCost(ix.db, object.TypeString, ix.plainTitles)
	costs[1], errs[1] = measureCost(ix.db, object.TypeList, ix.plainPaths)
	costs[2], errs[2] = measureCost(ix.db, object.TypeSet, ix.plainFiles)
	costs[3], errs[3] = measureCost(ix.db, object.TypeHash, ix.plainFirst)
	costs[4], errs[4] = measureCost(ix.db, object.TypeZSet, ix.plainCounts)
	return costs, errors.Join(errs[:]...)
}

// measureCost adds up the keys of a type, and measures the heap of a plain copy.
func measureCost[T any](db *keyspace.DB, kind object.Type, plainCopy func() (T, error)) (c cost, err error) {
	c = cost{kind: kind, encodings: map[object.Encoding]int{}}
	for key := range db.All(keyspace.KeyFilter{Type: kind}) {
		usage, _ := db.Key(key).Memory()
		c.encodings[usage.Encoding]++
		c.keys++
		c.elements += usage.Elements
		c.bytes += usage.Bytes
	}
	plain, heap := heaptest.Measure(func() (plain T) {
		plain, err = plainCopy()
		return plain
	})
	c.plainType, c.plain = fmt.Sprintf("%T", plain), heap
	return c, err
}

// The plain copies are what a Go programmer would write: numbers are numbers,
// keys have no prefix, and each string has its own bytes. The last has no order.

func (ix *index) plainTitles() (map[int]string, error) {
	titles := map[int]string{}
	files, err := ix.paths.Len()
	for file := 0; file < files && err == nil; file++ {
		titles[file], _, err = ix.db.Str(titlePrefix + strconv.Itoa(file)).Get()
	}
	return titles, err
}

func (ix *index) plainPaths() ([]string, error) {
	paths, err := ix.paths.Range(0, -1)
	for i, path := range paths {
		paths[i] = strings.Clone(path)
	}
	return paths, err
}

func (ix *index) plainFiles() (map[string]map[int]bool, error) {
	filesOf := map[string]map[int]bool{}
	for key := range ix.db.All(keyspace.KeyFilter{Type: object.TypeSet}) {
		members, err := ix.db.Set(key).Members()
		if err != nil {
			return nil, err
		}
		files := map[int]bool{}
		for _, file := range members {
			files[parseFileNumber(file)] = true
		}
		filesOf[strings.Clone(strings.TrimPrefix(key, filesPrefix))] = files
	}
	return filesOf, nil
}

func (ix *index) plainFirst() (map[string]int, error) {
	first := map[string]int{}
	fields, err := ix.first.GetAll()
	for word, file := range fields {
		first[strings.Clone(word)] = parseFileNumber(file)
	}
	return first, err
}

func (ix *index) plainCounts() (map[string]int, error) {
	counts := map[string]int{}
	entries, err := ix.counts.Range(object.Range{})
	for _, entry := range entries {
		counts[strings.Clone(entry.Member)] = int(entry.Score)
	}
	return counts, err
}

func printCosts(out io.Writer, costs []cost) error {
	fmt.Fprintln(out, "\nBytes of heap per element, keys included:")
	table := tabwriter.NewWriter(out, 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, "type\tkeys\telements\tminium\tplain Go\tas\tencodings")
	var miniumBytes, plain int64
	for _, c := range costs {
		var encodings []string
		for _, encoding := range slices.Sorted(maps.Keys(c.encodings)) {
			if n := c.encodings[encoding]; n < c.keys {
				encoding += object.Encoding(fmt.Sprintf(" (%d)", n))
			}
			encodings = append(encodings, string(encoding))
		}
		n := float64(c.elements)
		fmt.Fprintf(table, "%v\t%d\t%d\t%.1f\t%.1f\t%s\t%s\n", c.kind, c.keys, c.elements,
			float64(c.bytes)/n, float64(c.plain)/n, c.plainType, strings.Join(encodings, ", "))
		miniumBytes, plain = miniumBytes+c.bytes, plain+c.plain
	}
	if err := table.Flush(); err != nil {
		return err
	}
	_, err := fmt.Fprintf(out, "In all: %d KiB in minium, %d KiB in plain Go.\n", miniumBytes>>10, plain>>10)
	return err
}
