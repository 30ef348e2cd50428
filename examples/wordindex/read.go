package main

import (
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"time"
	"unicode/utf8"
)

// Logs often have a terminal's colour codes, which end in a letter.
var colourCode = regexp.MustCompile("\x1b\\[[0-9;]*[A-Za-z]")

// A reader finds and reads text files, and reports those that it cannot use.
type reader struct {
	messages *console

	files, bytes        int
	unreadable, skipped int
}

// read calls visit for each text file under paths.
func (r *reader) read(paths []string, visit func(path, text string) error) error {
	const skipsToName = 3
	files, shown := r.list(paths), time.Time{}
	for i, path := range files {
		if time.Since(shown) > 100*time.Millisecond {
			r.messages.printProgress("indexing file %d of %d", i+1, len(files))
			shown = time.Now()
		}
		data, err := os.ReadFile(path)
		text := strings.TrimPrefix(string(data), "\ufeff")
		switch {
		case err != nil:
			r.fail(err)
		case !utf8.ValidString(text) || strings.ContainsRune(text, 0):
			r.skipped++
			if r.skipped <= skipsToName {
				r.messages.printLine("skipped %s: not UTF-8 text (binary, UTF-16 or another encoding)", path)
			}
		default:
			r.files, r.bytes = r.files+1, r.bytes+len(data)
			if err := visit(path, colourCode.ReplaceAllLiteralString(text, "")); err != nil {
				return err
			}
		}
	}
	if r.skipped > skipsToName {
		r.messages.printLine("skipped %d more that are not UTF-8 text", r.skipped-skipsToName)
	}
	r.messages.printProgress("")
	return nil
}

// list returns each of paths that is a file, and the regular files under the others, once.
func (r *reader) list(paths []string) (files []string) {
	seen := map[string]bool{}
	keep := func(path string) {
		path = filepath.Clean(path)
		if !seen[path] {
			seen[path], files = true, append(files, path)
		}
	}
	for _, root := range paths {
		if info, err := os.Stat(root); err != nil || !info.IsDir() {
			keep(root) // reading it will report any error
			continue
		}
		// The separator makes the walk follow a root that is a link.
		_ = filepath.WalkDir(root+string(filepath.Separator), func(path string, entry fs.DirEntry, err error) error {
			if err != nil {
				r.fail(err)
			} else if entry.Type().IsRegular() {
				keep(path)
			}
			return nil
		})
	}
	return files
}

func (r *reader) fail(err error) {
	r.unreadable++
	r.messages.printLine("wordindex: %v", err)
}
