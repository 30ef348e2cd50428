package main

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func newSampleResults() results {
	all := results{machine: map[string]string{}}
	all.parse(plainPackage, `goos: linux
goarch: amd64
cpu: Some CPU
BenchmarkKeyspaceSet/look-up-2   5   200.0 ns/op   100.0 peer-ns/op   0.5000 speedup
BenchmarkUndescribed/case-2      5   1000 ns/op   999 peer-ns/op   0.9990 speedup
BenchmarkStall/big_delete-2      5   1234567 ns/op   40 longest-write-ns
PASS
`)
	all.parse(peersPackage, "BenchmarkHeapAtLimit/4_MiB-2  1  8.0 fastcache-held/limit  1.0 held/limit  3.0 otter-held/limit\n")
	all.parse(operationsPackage, `BenchmarkFootprint/set/10-2  1  90 ns/op  15 B/element  40 go-B/element  16 redis-B/element
BenchmarkList/10/uuid/memory-2  1  45 B/element  50 redis-B/element
BenchmarkList/10/uuid/LTRIM_key_1_-1-2  5  400 ns/op  500 dial-ns/op  100 redis-ns/op  1000 socket-ns/op  0.25 speedup
BenchmarkList/1k/uuid/LTRIM_key_1_-1-2  5  100 ns/op  500 dial-ns/op  1600 redis-ns/op  4000 socket-ns/op  16 speedup
BenchmarkServer/1k/uuid/PUBLISH_subscribed_value-2  5  500 dial-ns/op  100 redis-ns/op  2000 socket-ns/op
BenchmarkSet/100k/uuid/SADD_key_fresh-2  5  50 ns/op  70 dial-ns/op
`)
	return all
}

func TestWriteDocs_FillsTablesAndCharts(t *testing.T) {
	page, docs := "Prose stays.\n", t.TempDir()
	for name := range tables {
		page += "<!-- table: " + name + " -->\nstale\n<!-- end -->\n"
	}
	if err := writeDocs(docs, page, newSampleResults()); err != nil {
		t.Fatal(err)
	}
	for file, expectedTexts := range map[string][]string{
		pageName: {
			"Prose stays.", "Some CPU (2 cores, linux/amd64)",
			"with a B-tree | 1 of 1 | **0.50** | **0.50** | **0.50** |",
			"| Redis's own time for the command | **0.25** | 2.00 | 16.0 |",
			"| Undescribed |  |  | 1 of 1 |",
			"| big delete | 1,234,567 | 40.0 |",
			"| List | **0.25** | 16.0 |  |  |  | 2.00 | 4.00 |",
			"| Server |  |  |  |  |  |  | 4.00 |",
			"| All | **0.25** | 16.0 |  |  |  | 2.00 | 4.00 |",
			"| `SADD key fresh` | 100k, uuid |  | 50.0 |  | 70.0 |  |",
			"| List |  | 1 of 2 |",
			"| set | 15.0 / 16.0 / 40.0 |",
			"| List | 0.90 (10, uuid) | 0.90 |",
		},
		peersCSVName:        {"KeyspaceSet,look-up,200,100,0.50\n", "Undescribed,case,1000,999,0.999\n"},
		csvName:             {"List,1k,uuid,LTRIM key 1 -1,,100,1600,16.0,500,4000,,\n"},
		"charts/memory.svg": {"Redis 8.8"},
		"charts/speed.svg":  {"set look-up", "0.50×"},
		"charts/limit.svg":  {"fastcache"},
	} {
		text, err := os.ReadFile(filepath.Join(docs, file))
		if err != nil {
			t.Fatal(err)
		}
		for _, expected := range expectedTexts {
			if !strings.Contains(string(text), expected) || strings.Contains(string(text), "stale") {
				t.Errorf("%s lacks %q, or is stale:\n%.3000s", file, expected, text)
			}
		}
	}
}

func TestFillTables_RejectsUnknownTable(t *testing.T) {
	if _, err := fillTables("<!-- table: typo -->\n<!-- end -->", newSampleResults()); err == nil || !strings.Contains(err.Error(), "typo") {
		t.Errorf("got %v", err)
	}
}
