package operations

import (
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/minium/minium/internal/testenv"
	"github.com/minium/minium/object"
)

// listCommands returns that of each row which runs at some size, on some shape.
func (suite *typeSuite[O, K]) listCommands() (commands []string) {
	for size, shapes := range suite.plan {
		for _, s := range shapes {
			for _, r := range suite.listRows(suite.newWorkload(s, size)) {
				commands = append(commands, r.command)
			}
		}
	}
	return commands
}

// stateCommands change the state of a connection or a server, so a pipeline cannot repeat them.
var stateCommands = []string{
	"HIMPORT DISCARD", "HIMPORT DISCARDALL", "HIMPORT PREPARE", "SCRIPT FLUSH", "SCRIPT KILL",
	"SUBSCRIBE", "PSUBSCRIBE", "SSUBSCRIBE", "UNSUBSCRIBE", "PUNSUBSCRIBE", "SUNSUBSCRIBE",
}

// readDataCommands reads the page that package resp generates from its table.
func readDataCommands(t *testing.T) (names []string) {
	page, err := os.ReadFile("../../../docs/commands.md")
	if err != nil {
		t.Fatal(err)
	}
	for _, section := range strings.Split(string(page), "\n## ")[1:] {
		title, table, _ := strings.Cut(section, "\n")
		if slices.Contains([]string{"Transactions", "Connections", "Server"}, title) {
			continue
		}
		if title == "Time series" { // the reference server lacks that module; package peers has BenchmarkTimeSeries
			continue
		}
		for _, line := range strings.Split(table, "\n| `")[1:] {
			if name, _, _ := strings.Cut(line, "`"); !strings.HasSuffix(name, " HELP") && !slices.Contains(stateCommands, name) {
				names = append(names, name)
			}
		}
	}
	return names
}

func TestSuites_CoverEveryDataCommand(t *testing.T) {
	covered := slices.Concat(
		newStringSuite().listCommands(), newHashSuite().listCommands(), newListSuite().listCommands(), newSetSuite().listCommands(),
		newZSetSuite().listCommands(), newStreamSuite().listCommands(), newArraySuite().listCommands(), newBitmapSuite().listCommands(),
		newHyperLogLogSuite().listCommands(), newBloomSuite().listCommands(), newGeoSuite().listCommands(), newServerSuite().listCommands(),
		newVectorSetSuite().listCommands(), newTimeSeriesSuite().listCommands(), newJSONSuite().listCommands())
	names := readDataCommands(t)
	if !slices.Contains(names, "GET") || !slices.Contains(names, "XGROUP CREATE") {
		t.Fatalf("the page's layout has changed: read %q", names)
	}
	for _, name := range names {
		if !slices.ContainsFunc(covered, func(command string) bool { return strings.HasPrefix(command+" ", name+" ") }) {
			t.Errorf("%s has no row", name)
		}
	}
}

// checkLayout fills a keyspace, and checks the layout of its last key.
func (suite *typeSuite[O, K]) checkLayout(t *testing.T, s shape, size int, expected object.Layout) {
	f := suite.newFixture(suite.newWorkload(s, size))
	f.loadServers(f.newFillScript(mainPrefix, 0))
	usage, _ := f.db.Key(formatKey(mainPrefix, f.keyCount-1)).Memory()
	if usage.Layout != expected || usage.Elements != size {
		t.Errorf("shape %s has layout %q and %d elements, expected %q and %d", s.name, usage.Layout, usage.Elements, expected, size)
	}
}

func TestShapes_UseTheirLayouts(t *testing.T) {
	testenv.SkipUnderRace(t)
	newSetSuite().checkLayout(t, shortIDs, 20_000, object.LayoutIntBlocks)
	newSetSuite().checkLayout(t, uuids, 20_000, object.LayoutPacked)
	newZSetSuite().checkLayout(t, shortIDs, 20_000, object.LayoutPackedScores)
	newHashSuite().checkLayout(t, records, 10, object.LayoutTemplate)
	newListSuite().checkLayout(t, logLines, 20_000, object.LayoutCompressed)
	newStreamSuite().checkLayout(t, logLines, 20_000, object.LayoutCompressed)
}
