package main

import (
	"errors"
	"fmt"
	"io"
	"iter"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"github.com/minium/minium/keyspace"
	"github.com/minium/minium/object"
)

// An index keeps each of its parts in the type that suits it.
type index struct {
	db     *keyspace.DB
	paths  keyspace.List // a file's number is its index here
	counts keyspace.ZSet // how often each word occurs
	first  keyspace.Hash // the number of the first file with each word
	words  int
}

// Two more parts have a key for each item.
const (
	filesPrefix = "files:" // and a word: the set of the files that have it
	titlePrefix = "title:" // and a file's number: the string that it starts with
)

func newIndex() (*index, error) {
	db, err := keyspace.New(keyspace.Options{})
	if err != nil {
		return nil, err
	}
	return &index{db: db, paths: db.List("paths"), counts: db.ZSet("counts"), first: db.Hash("first")}, nil
}

// splitWords yields the runs of letters in text, in lower case, except single ASCII letters.
func splitWords(text string) iter.Seq[string] {
	separates := func(r rune) bool { return !unicode.IsLetter(r) && (r <= unicode.MaxASCII || !unicode.IsMark(r)) }
	return func(yield func(string) bool) {
		for word := range strings.FieldsFuncSeq(strings.ToLower(text), separates) {
			if len(word) > 1 && !yield(word) {
				return
			}
		}
	}
}

// extractTitle returns the start of the first line that is not blank.
func extractTitle(text string) string {
	for line := range strings.FieldsFuncSeq(text, unicode.IsControl) {
		line = strings.TrimSpace(line)
		if line != "" {
			return fmt.Sprintf("%.60s", line)
		}
	}
	return ""
}

func (ix *index) add(path, text string) error {
	files, err := ix.paths.PushBack(path)
	if err != nil {
		return err
	}
	file, counts := strconv.Itoa(files-1), map[string]int{}
	for word := range splitWords(text) {
		counts[word]++
		ix.words++
	}
	for word, count := range counts {
		if err := ix.addWord(word, file, float64(count)); err != nil {
			return fmt.Errorf("%s: %w", path, err)
		}
	}
	return ix.db.Str(titlePrefix + file).Set(extractTitle(text))
}

func (ix *index) addWord(word, file string, count float64) error {
	total, err := ix.counts.IncrBy(word, count)
	if err == nil && total == count {
		_, err = ix.first.Set(word, file)
	}
	if err == nil {
		_, err = ix.db.Set(filesPrefix + word).Add(file)
	}
	return err
}

// printQueries prints the most frequent words, and the statistics of those in find.
func (ix *index) printQueries(out io.Writer, find string) error {
	top, err := ix.counts.Range(object.ByRank(0, 199).Reverse())
	if err != nil {
		return err
	}
	fmt.Fprint(out, "\nCommonest words:")
	for _, word := range top[:min(len(top), 8)] {
		fmt.Fprintf(out, " %.40s (%.0f)", word.Member, word.Score)
	}
	fmt.Fprint(out, "\n\n")

	words := slices.Collect(splitWords(find))
	if find == "" {
		words = slices.Compact([]string{top[len(top)/2].Member, top[len(top)-1].Member})
	}
	if len(words) == 0 {
		return fmt.Errorf("-find %q has no word: a word is two or more letters", find)
	}
	for _, word := range words {
		if err := ix.printWord(out, word); err != nil {
			return err
		}
	}
	return ix.listFilesWith(out, words)
}

func (ix *index) printWord(out io.Writer, word string) error {
	standing, found, err := ix.counts.Standing(word)
	if !found {
		fmt.Fprintf(out, "%.40q is in no file.\n", word)
		return err
	}
	files, errLen := ix.db.Set(filesPrefix + word).Len()
	first, _, errFirst := ix.first.Get(word)
	path, _, errPath := ix.paths.Get(parseFileNumber(first))
	fmt.Fprintf(out, "%.40q: count %.0f, rank %d, files %d, first in %s\n", word, standing.Score, standing.ReverseRank+1, files, path)
	return errors.Join(errLen, errFirst, errPath)
}

func (ix *index) listFilesWith(out io.Writer, words []string) error {
	var keys []string
	for _, word := range words {
		keys = append(keys, filesPrefix+word)
	}
	files, err := ix.db.Set(keys[0]).Intersect(keys[1:]...)
	if err != nil {
		return err
	}
	slices.SortFunc(files, func(a, b string) int { return parseFileNumber(a) - parseFileNumber(b) })
	fmt.Fprintf(out, "Files with all of them: %d\n", len(files))
	for _, file := range files[:min(len(files), 3)] {
		path, _, errPath := ix.paths.Get(parseFileNumber(file))
		title, _, errTitle := ix.db.Str(titlePrefix + file).Get()
		if err := errors.Join(errPath, errTitle); err != nil {
			return err
		}
		fmt.Fprintf(out, "  %s: %s\n", path, title)
	}
	return nil
}

// parseFileNumber parses a number that the index itself wrote.
func parseFileNumber(file string) int {
	n, _ := strconv.Atoi(file)
	return n
}
