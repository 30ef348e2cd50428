package main

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

const poem = "The café and the sea\n\nThe sea, the SEA!\n"

// chdirToFiles makes a new directory with these files the current one.
func chdirToFiles(t *testing.T, files map[string]string) {
	t.Chdir(t.TempDir())
	for name, text := range files {
		require.NoError(t, os.WriteFile(name, []byte(text), 0o600))
	}
}

func runOn(find string, paths ...string) (out, messages string, err error) {
	var stdout, stderr strings.Builder
	err = run(&stdout, &console{out: &stderr}, paths, find)
	return stdout.String(), stderr.String(), err
}

func TestRun_PrintsQueriesAndCosts(t *testing.T) {
	chdirToFiles(t, map[string]string{"a.txt": "\nNo water here, only the sand", "b.txt": poem, "empty": ""})
	out, messages, err := runOn("Sea the", ".", "b.txt")
	require.NoError(t, err)
	assert.Empty(t, messages)
	assert.Contains(t, out, "Indexed 15 words in 3 files")
	assert.Contains(t, out, `Commonest words: the (5) sea (3) water (1) sand (1) only (1) no (1) here (1) café (1)

"sea": count 3, rank 2, files 1, first in b.txt
"the": count 5, rank 1, files 2, first in a.txt
Files with all of them: 1
  b.txt: The café and the sea
`)
	for _, row := range []string{`string +3 +3 .* embstr`, `list +1 +3 .* listpack`, `set +9 +10 .* intset`, `hash +1 +9 `, `zset +1 +9 `} {
		assert.Regexp(t, `(?m)^`+row, out)
	}

	out, _, err = runOn("sea whale", ".")
	require.NoError(t, err)
	assert.Contains(t, out, "\"whale\" is in no file.\nFiles with all of them: 0\n")
	_, _, err = runOn("42", ".")
	require.ErrorContains(t, err, "has no word")
}

func TestRun_IgnoresBOMLineEndingsAndColourCodes(t *testing.T) {
	answers := func(text string) string {
		chdirToFiles(t, map[string]string{"poem": text})
		out, _, err := runOn("", "poem")
		require.NoError(t, err)
		return out[strings.Index(out, "Commonest"):strings.Index(out, "Bytes of heap")]
	}
	assert.Equal(t, answers(poem), answers("\ufeff"+strings.ReplaceAll(poem, "\n", "\r\n")))
	assert.Equal(t, answers(poem), answers("\x1b[1;31m"+poem+"\x1b[0m"))
}

func TestRun_ReportsSkippedFiles(t *testing.T) {
	chdirToFiles(t, map[string]string{"good": poem, "latin1": "caf\xe9", "utf16": "h\x00i\x00"})
	out, messages, err := runOn("", ".", filepath.Join("no", "such"))
	require.ErrorContains(t, err, "could not read 1 of the paths")
	assert.Contains(t, out, "Indexed 9 words in 1 files")
	assert.Contains(t, messages, "skipped latin1: not UTF-8 text")
	assert.Contains(t, messages, "skipped utf16: not UTF-8 text")
	assert.Contains(t, messages, filepath.Join("no", "such"))

	_, _, err = runOn("", "utf16")
	require.ErrorContains(t, err, "no words")
}

func TestRun_PrintsProgressOnTerminal(t *testing.T) {
	chdirToFiles(t, map[string]string{"poem": poem})
	var out, messages strings.Builder
	require.NoError(t, run(&out, &console{out: &messages, terminal: true}, []string{"."}, ""))
	assert.Contains(t, messages.String(), "indexing file 1 of 1")
	assert.True(t, strings.HasSuffix(messages.String(), "\r\x1b[K"), "the line is left clear")
}
