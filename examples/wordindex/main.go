// Command wordindex indexes the words of text files with all five types, answers
// a few queries, and shows what the data costs beside plain Go maps.
//
//	go run ./examples/wordindex [-find "some words"] [path...]
//
// A path is a file or a directory. With none, it reads the source of Go's
// standard library. Files must be UTF-8; others are skipped, with a message.
package main

import (
	"errors"
	"flag"
	"fmt"
	"go/build"
	"io"
	"os"
	"path/filepath"
	"slices"
	"time"
)

func main() {
	find := flag.String("find", "", "look up these `words` (default: two from the files)")
	flag.Usage = func() {
		fmt.Fprintln(os.Stderr, `usage: wordindex [-find "some words"] [path...]`)
		flag.PrintDefaults()
	}
	flag.Parse()
	messages := console{out: os.Stderr}
	if info, err := os.Stderr.Stat(); err == nil {
		messages.terminal = info.Mode()&os.ModeCharDevice != 0
	}
	if err := run(os.Stdout, &messages, flag.Args(), *find); err != nil {
		messages.printLine("wordindex: %v", err)
		os.Exit(1)
	}
}

func run(out io.Writer, messages *console, paths []string, find string) error {
	if len(paths) == 0 {
		var err error
		if paths, err = listStandardLibrary(); err != nil {
			return fmt.Errorf("name the files to index, because Go's source is not here: %w", err)
		}
	}
	ix, err := newIndex()
	if err != nil {
		return err
	}
	start := time.Now()
	r := reader{messages: messages}
	if err := r.read(paths, ix.add); err != nil {
		return err
	}
	if ix.words == 0 {
		return errors.New("found no words to index")
	}
	fmt.Fprintf(out, "Indexed %d words in %d files (%.1f MB) in %.1f s.\n",
		ix.words, r.files, float64(r.bytes)/1e6, time.Since(start).Seconds())
	if err := ix.printQueries(out, find); err != nil {
		return err
	}
	messages.printProgress("building the same data in Go maps")
	costs, err := ix.measureCosts()
	messages.printProgress("")
	if err != nil {
		return err
	}
	if err := printCosts(out, costs); err != nil {
		return err
	}
	if r.unreadable > 0 {
		return fmt.Errorf("could not read %d of the paths", r.unreadable)
	}
	return nil
}

// listStandardLibrary returns Go's source, without that of its tools.
func listStandardLibrary() ([]string, error) {
	root := filepath.Join(build.Default.GOROOT, "src")
	entries, err := os.ReadDir(root)
	entries = slices.DeleteFunc(entries, func(e os.DirEntry) bool { return e.Name() == "cmd" })
	var paths []string
	for _, entry := range entries {
		paths = append(paths, filepath.Join(root, entry.Name()))
	}
	return paths, err
}

// A console shows messages, and on a terminal a line of progress below them.
type console struct {
	out      io.Writer
	terminal bool
}

func (c *console) printProgress(format string, args ...any) {
	if c.terminal {
		const clearLine = "\r\x1b[K"
		fmt.Fprintf(c.out, clearLine+format, args...)
	}
}

func (c *console) printLine(format string, args ...any) {
	c.printProgress("")
	fmt.Fprintf(c.out, format+"\n", args...)
}
