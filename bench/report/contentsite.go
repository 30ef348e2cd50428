package main

import (
	"context"
	"log"
	"os"
	"path/filepath"
	"slices"
)

// contentSitePackage is a command that prints its tables as Markdown.
const contentSitePackage = "bench/contentsite"

// listContentSiteSections builds the command, and returns a section for each of its tables.
func listContentSiteSections(ctx context.Context, o options) (sections []section, err error) {
	binary := filepath.Join(o.workDirectory, "contentsite")
	if !o.resume || !fileExists(binary) {
		log.Printf("building %s", contentSitePackage)
		if _, err := runCommand(ctx, filepath.Join(o.root, contentSitePackage), "go", "build", "-o", binary); err != nil {
			return nil, err
		}
	}
	for _, table := range []string{"site", "variants"} {
		name := "contentsite-" + table
		sections = append(sections, section{name: name, benchmark: table, pkg: contentSitePackage, binary: binary, output: filepath.Join(o.workDirectory, name+".txt")})
	}
	return sections, nil
}

// printedTables return the empty string if their section has not run.
var printedTables = map[string]func(results) string{
	"site":     func(all results) string { return all.printed["site"] },
	"variants": func(all results) string { return all.printed["variants"] },
	"headline": formatHeadlineTable,
}

// formatHeadlineTable shows the total of the site table, with minium's resident memory.
func formatHeadlineTable(all results) string {
	rows := parseMetricTables(all.printed["site"])
	index := slices.IndexFunc(rows, func(r row) bool { return r.path[1] == "all" })
	if index < 0 {
		return ""
	}
	total := rows[index].metrics
	redis, resident := total["Redis, MB"], total["`Stats().Bytes`, MB"]*total["Resident / `Bytes`"]
	header := []string{"Redis 8.8 `used_memory`, MB", "minium, MB", "minium / Redis", "minium resident, MB", "Resident / Redis"}
	var cells []string
	for _, value := range []float64{redis, total["minium, MB"], total["minium / Redis"], resident, resident / redis} {
		cells = append(cells, formatNumber(value))
	}
	return formatMarkdown(0, header, [][]string{cells})
}

// writeReadme fills the tables of the README in root, and writes it to outputDirectory.
func writeReadme(root, outputDirectory string, all results) error {
	const name = "README.md"
	text, err := os.ReadFile(filepath.Join(root, name))
	if err != nil {
		return err
	}
	filled, err := fillTables(string(text), all)
	if err != nil {
		return err
	}
	return os.WriteFile(filepath.Join(outputDirectory, name), []byte(filled), 0o644)
}
