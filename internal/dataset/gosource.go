package dataset

import (
	"context"
	"fmt"
	"go/scanner"
	"go/token"
	"io/fs"
	"iter"
	"os"
	"os/exec"
	"path"
	"strconv"
	"strings"
)

// A SourceFile is a file of the Go source tree.
type SourceFile struct{ Path, Text string }

// ReadGoSource returns the Go files of the installed toolchain's standard library, in
// lexical order, until they total maxBytes. It skips generated files and test data.
func ReadGoSource(ctx context.Context, maxBytes int) (files []SourceFile, err error) {
	root, err := exec.CommandContext(ctx, "go", "env", "GOROOT").Output()
	if err != nil {
		return nil, fmt.Errorf("go env GOROOT: %w", err)
	}
	tree := os.DirFS(strings.TrimSpace(string(root)) + "/src")
	err = fs.WalkDir(tree, ".", func(name string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
			return err
		case maxBytes <= 0:
			return fs.SkipAll
		case entry.IsDir() && (name == "cmd" || entry.Name() == "testdata"):
			return fs.SkipDir
		case entry.IsDir() || path.Ext(name) != ".go":
			return nil
		}
		data, err := fs.ReadFile(tree, name)
		if text := string(data); !strings.Contains(text, "DO NOT EDIT") {
			files, maxBytes = append(files, SourceFile{name, text}), maxBytes-len(text)
		}
		return err
	})
	return files, err
}

// GoSource returns rows of real text. Their size is that of files, at any scale.
func GoSource(files []SourceFile) []Row {
	newRow := func(name, description string, command Command, split func(text string) iter.Seq[string], newArgs func(file SourceFile, index int, part string) []string) Row {
		return Row{name, description, func(g *generator) {
			for _, file := range files {
				index := 0
				for part := range split(file.Text) {
					w := Write{Command: command, Key: name, Args: newArgs(file, index, part)}
					if command == XADD {
						w = g.newStreamWrite(name, w.Args)
					}
					g.emit(w)
					if g.stopped {
						return
					}
					index++
				}
			}
		}}
	}
	return []Row{
		newRow("go-lines", "Go source: a list of lines", RPUSH, strings.Lines, func(_ SourceFile, _ int, line string) []string {
			return []string{line}
		}),
		newRow("go-stream", "Go source: a stream of file, line number and line", XADD, strings.Lines, func(file SourceFile, i int, line string) []string {
			return []string{"file", file.Path, "line", strconv.Itoa(i + 1), "text", line}
		}),
		newRow("go-set", "Go source: a set of identifiers", SADD, findIdentifiers, func(_ SourceFile, _ int, name string) []string {
			return []string{name}
		}),
		newRow("go-hash", "Go source: a hash of identifiers to file paths", HSET, findIdentifiers, func(file SourceFile, _ int, name string) []string {
			return []string{name, file.Path}
		}),
		newRow("go-zset", "Go source: a sorted set of identifiers, scored by index in a file", ZADD, findIdentifiers, func(_ SourceFile, i int, name string) []string {
			return []string{strconv.Itoa(i), name}
		}),
	}
}

// findIdentifiers returns the identifiers of text, without repeats.
func findIdentifiers(text string) iter.Seq[string] {
	return func(yield func(string) bool) {
		seen := map[string]bool{}
		var lexer scanner.Scanner
		lexer.Init(token.NewFileSet().AddFile("", -1, len(text)), []byte(text), nil, 0)
		for _, kind, name := lexer.Scan(); kind != token.EOF; _, kind, name = lexer.Scan() {
			if kind == token.IDENT && !seen[name] {
				seen[name] = true
				if !yield(name) {
					return
				}
			}
		}
	}
}
