package main

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"time"
)

// The packages that have benchmarks, under the repository's root.
const (
	plainPackage      = "bench"
	peersPackage      = "bench/peers"
	operationsPackage = "bench/peers/operations"
)

// A section is part of one benchmark, small enough to run in about half a minute.
type section struct {
	name      string
	benchmark string // without the prefix Benchmark; in contentSitePackage, the name of a table
	pkg       string
	pattern   string
	binary    string
	output    string
	fullOnly  bool // -short skips all of its rows
}

// producesRow reports whether running s prints r, a row from readPublishedRows.
func (s section) producesRow(r row) bool {
	if r.path[0] != s.benchmark || (r.pkg == operationsPackage) != (s.pkg == operationsPackage) {
		return false
	}
	_, sizePattern, hasParts := strings.Cut(s.pattern, "/")
	return !hasParts || regexp.MustCompile(sizePattern).MatchString(r.path[sizePart])
}

// buildArgs returns the arguments of s.binary. quick selects small data.
func (s section) buildArgs(quick bool) []string {
	args := []string{"-test.run=^$", "-test.bench=" + s.pattern, "-test.benchtime=5x"}
	if s.pkg == operationsPackage { // thousands of rows, of which the page shows mostly means
		args[2] = "-test.benchtime=3x"
	}
	quickArgs := []string{"-test.benchtime=1x", "-test.short"}
	if s.pkg == contentSitePackage {
		args, quickArgs = []string{"-table", s.benchmark}, []string{"-scale", "0.01"}
	}
	if quick {
		return append(args, quickArgs...)
	}
	return args
}

// listPartPatterns divides the longer benchmarks by patterns for the levels below their name.
func listPartPatterns(pkg, benchmark string) map[string]string {
	switch {
	case pkg != operationsPackage:
		return map[string]string{"": ""}
	case benchmark == "BenchmarkFootprint":
		return map[string]string{"": "//^(10|30|100|300|1k|10k|100k)$", "1M": "//^1M$", "10M": "//^10M$"}
	}
	return map[string]string{"": "/^(10|1k|10k)$", "100k": "/^100k$", "1M": "/^1M$"}
}

func runCommand(ctx context.Context, directory, name string, args ...string) ([]byte, error) {
	cmd := exec.CommandContext(ctx, name, args...)
	cmd.Dir = directory
	out, err := cmd.CombinedOutput()
	if err != nil {
		return nil, fmt.Errorf("%s in %s: %w\n%s", strings.Join(cmd.Args, " "), directory, err, out[max(len(out)-4000, 0):])
	}
	return out, nil
}

// listSections builds the benchmarks, and asks them for their names.
func listSections(ctx context.Context, o options) (sections []section, err error) {
	if err := os.MkdirAll(o.workDirectory, 0o755); err != nil {
		return nil, err
	}
	for _, pkg := range []string{plainPackage, peersPackage, operationsPackage} {
		directory, binary := filepath.Join(o.root, pkg), filepath.Join(o.workDirectory, filepath.Base(pkg)+".test")
		if !o.resume || !fileExists(binary) { // a resumed run keeps measuring the same code
			log.Printf("building %s", pkg)
			if _, err := runCommand(ctx, directory, "go", "test", "-c", "-o", binary); err != nil {
				return nil, err
			}
		}
		names, err := runCommand(ctx, directory, binary, "-test.list", "^Benchmark")
		if err != nil {
			return nil, err
		}
		for benchmark := range strings.FieldsSeq(string(names)) {
			for part, pattern := range listPartPatterns(pkg, benchmark) {
				name := strings.TrimSuffix(formatSectionName(pkg, benchmark)+"-"+part, "-")
				sections = append(sections, section{name, strings.TrimPrefix(benchmark, "Benchmark"), pkg, "^" + benchmark + "$" + pattern, binary, filepath.Join(o.workDirectory, name+".txt"), part != ""})
			}
		}
	}
	contentSite, err := listContentSiteSections(ctx, o)
	if err != nil {
		return nil, err
	}
	sections = append(sections, contentSite...)
	slices.SortFunc(sections, func(a, b section) int { return strings.Compare(a.name, b.name) })
	return slices.DeleteFunc(sections, func(s section) bool { return o.quick && s.fullOnly }), nil
}

// formatSectionName keeps BenchmarkFootprint apart from the table of operations, so that -only can select either.
func formatSectionName(pkg, benchmark string) string {
	if benchmark == "BenchmarkFootprint" {
		return "footprint"
	}
	return filepath.Base(pkg) + "-" + strings.TrimPrefix(benchmark, "Benchmark")
}

func fileExists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}

func matchesPattern(pattern *regexp.Regexp, name string) bool {
	return pattern == nil || pattern.MatchString(name)
}

func runSections(ctx context.Context, o options, sections []section) error {
	pending := slices.DeleteFunc(slices.Clone(sections), func(s section) bool { return !matchesPattern(o.only, s.name) || o.resume && fileExists(s.output) })
	for _, s := range pending { // so that a resumed run never mixes in older figures
		if err := os.Remove(s.output); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
	}
	start := time.Now()
	for i, s := range pending {
		if o.timeLimit > 0 && time.Since(start) > o.timeLimit {
			break
		}
		log.Printf("[%d/%d, %v] %s", i+1, len(pending), time.Since(start).Round(time.Second), s.name)
		out, err := runCommand(ctx, filepath.Join(o.root, s.pkg), s.binary, s.buildArgs(o.quick)...)
		if err != nil {
			return err
		}
		if err := os.WriteFile(s.output, out, 0o644); err != nil {
			return err
		}
	}
	return nil
}
