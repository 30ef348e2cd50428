package main

import (
	"os"
	"path/filepath"
	"regexp"
	"testing"
)

func TestWriteReadme_FillsOnlyMeasuredTables(t *testing.T) {
	const (
		site = "| Row | Data | Redis, MB | minium, MB | minium / Redis | `Stats().Bytes`, MB | Resident / `Bytes` |\n|---|---|--:|--:|--:|--:|--:|\n" +
			"| log | Lines | 10 | 1 | 0.10 | 1 | 2.00 |\n| all | All | 20 | 8 | 0.40 | 8 | 1.25 |\n"
		headline = "| Redis 8.8 `used_memory`, MB | minium, MB | minium / Redis | minium resident, MB | Resident / Redis |\n" +
			"| --: | --: | --: | --: | --: |\n| 20.0 | 8.00 | 0.40 | 10.0 | 0.50 |\n"
		variants = "<!-- table: variants -->\npublished\n<!-- end -->\n"
	)
	root := t.TempDir()
	for name, text := range map[string]string{
		"site.txt":  site,
		"README.md": "<!-- table: headline -->\n<!-- end -->\n<!-- table: site -->\n<!-- end -->\n" + variants,
	} {
		if err := os.WriteFile(filepath.Join(root, name), []byte(text), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	all, missing, err := readResults([]section{
		{name: "site", benchmark: "site", pkg: contentSitePackage, output: filepath.Join(root, "site.txt")},
		{name: "variants", benchmark: "variants", pkg: contentSitePackage, output: filepath.Join(root, "variants.txt")},
	}, regexp.MustCompile("site"), nil)
	if missing != 0 || err != nil {
		t.Fatalf("missing is %d, expected 0; error %v", missing, err)
	}
	if err := writeReadme(root, root, all); err != nil {
		t.Fatal(err)
	}
	expected := "<!-- table: headline -->\n\n" + headline + "\n<!-- end -->\n<!-- table: site -->\n\n" + site + "\n<!-- end -->\n" + variants
	if actual := readFile(t, root, "README.md"); actual != expected {
		t.Errorf("README.md is\n%s\nexpected\n%s", actual, expected)
	}
}
