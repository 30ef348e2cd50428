package main

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
)

func readFile(t *testing.T, directory, name string) string {
	text, err := os.ReadFile(filepath.Join(directory, name))
	if err != nil {
		t.Fatal(err)
	}
	return string(text)
}

func TestReadResults_KeepsPublishedRowsOfOtherSections(t *testing.T) {
	template, docs, work := "", t.TempDir(), t.TempDir()
	for name := range tables {
		template += "<!-- table: " + name + " -->\n<!-- end -->\n"
	}
	if err := writeDocs(docs, template, newSampleResults()); err != nil {
		t.Fatal(err)
	}
	page, table, chart := readFile(t, docs, pageName), readFile(t, docs, csvName), readFile(t, docs, "charts/memory.svg")
	published, err := readPublishedRows(docs)
	if err != nil {
		t.Fatal(err)
	}
	sections := []section{
		{name: "selected", benchmark: "KeyspaceSet", pkg: plainPackage},
		{name: "same name in another package", benchmark: "KeyspaceSet", pkg: peersPackage},
		{name: "undescribed", benchmark: "Undescribed", pkg: plainPackage},
		{name: "stall", benchmark: "Stall", pkg: plainPackage},
		{name: "limit", benchmark: "HeapAtLimit", pkg: peersPackage},
		{name: "same name as an operation", benchmark: "List", pkg: peersPackage},
		{name: "footprint", benchmark: "Footprint", pkg: operationsPackage},
		{name: "small", benchmark: "List", pkg: operationsPackage, pattern: "^BenchmarkList$/^(10|1k|10k)$"},
		{name: "large", benchmark: "List", pkg: operationsPackage, pattern: "^BenchmarkList$/^1M$"},
		{name: "server", benchmark: "Server", pkg: operationsPackage},
		{name: "set", benchmark: "Set", pkg: operationsPackage},
	}
	for i := range sections {
		sections[i].output = filepath.Join(work, sections[i].name)
	}
	only := regexp.MustCompile("selected")
	if _, missing, err := readResults(sections, only, published); missing != 1 || err != nil {
		t.Fatalf("before the selected section ran: missing is %d, expected 1; error %v", missing, err)
	}

	output := "goos: linux\ngoarch: amd64\ncpu: Some CPU\nBenchmarkKeyspaceSet/look-up-2 5 50 ns/op 100 peer-ns/op 2 speedup\n"
	if err := os.WriteFile(sections[0].output, []byte(output), 0o644); err != nil {
		t.Fatal(err)
	}
	all, missing, err := readResults(sections, only, published)
	if missing != 0 || err != nil {
		t.Fatalf("missing is %d, expected 0; error %v", missing, err)
	}
	if err := writeDocs(docs, page, all); err != nil {
		t.Fatal(err)
	}
	page = strings.Replace(page, "| 1 of 1 | **0.50** |", "| 0 of 1 | **0.50** |", 1)
	page = strings.ReplaceAll(page, "| **0.50** | **0.50** | **0.50** |", "| 2.00 | 2.00 | 2.00 |")
	for name, expected := range map[string]string{pageName: page, csvName: table, "charts/memory.svg": chart} {
		if actual := readFile(t, docs, name); actual != expected {
			t.Errorf("%s is\n%.3000s\nexpected\n%.3000s", name, actual, expected)
		}
	}
}
