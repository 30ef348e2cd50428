package main

import (
	"cmp"
	"errors"
	"fmt"
	"image/color"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"gonum.org/v1/plot"
	"gonum.org/v1/plot/plotter"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"
	"gonum.org/v1/plot/vg/vgsvg"
)

// The colours are distinguishable with red-green colour blindness.
var (
	miniumColor = color.RGBA{0xd5, 0x4a, 0x14, 0xff}
	blueColor   = color.RGBA{0x00, 0x72, 0xb2, 0xff}
	greyColor   = color.RGBA{0x77, 0x77, 0x77, 0xff}
)

const chartWidth = 640 // points

func drawCharts(directory string, all results) error {
	plot.DefaultFont.Variant, plotter.DefaultFont.Variant = "Sans", "Sans"
	if err := os.MkdirAll(directory, 0o755); err != nil {
		return err
	}
	var errs []error
	for name, chart := range map[string]func(results) ([]*plot.Plot, vg.Length, error){"memory": plotMemory, "speed": plotSpeed, "limit": plotLimit} {
		if name == "memory" && all.keepFootprint {
			continue
		}
		panels, height, err := chart(all)
		if err == nil {
			err = saveChart(filepath.Join(directory, name+".svg"), panels, height)
		}
		errs = append(errs, err)
	}
	return errors.Join(errs...)
}

// saveChart draws panels side by side, on white so that they read on a dark page too.
func saveChart(path string, panels []*plot.Plot, height vg.Length) error {
	const pad = 8
	svg := vgsvg.New(chartWidth, height)
	page := draw.New(svg)
	page.SetColor(color.White)
	page.Fill(page.Path())
	tiles := draw.Tiles{Rows: 1, Cols: len(panels), PadX: pad, PadTop: pad, PadBottom: pad, PadLeft: pad, PadRight: 2 * pad}
	for i, canvas := range plot.Align([][]*plot.Plot{panels}, tiles, page)[0] {
		panels[i].Draw(canvas)
	}
	var text strings.Builder
	if _, err := svg.WriteTo(&text); err != nil {
		return err
	}
	// A browser may lack the font. Arial has the same widths.
	svgText := strings.ReplaceAll(text.String(), "font-family:Liberation Sans", "font-family:Liberation Sans,Arial,sans-serif")
	return os.WriteFile(path, []byte(svgText), 0o644)
}

func newPanel(title string) *plot.Plot {
	p, grid := plot.New(), plotter.NewGrid()
	grid.Vertical.Color, grid.Horizontal.Color = color.Gray{0xe8}, color.Gray{0xe8}
	p.Add(grid)
	p.Title.Text, p.Title.Padding, p.Legend.Padding = title, 6, 4
	p.X.Label.TextStyle.Font.Size, p.Y.Label.TextStyle.Font.Size, p.Legend.TextStyle.Font.Size = 10, 10, 10
	return p
}

type series struct {
	name, unit string
	color      color.Color
	glyph      draw.GlyphDrawer
}

// addLines draws each series against the size in the last part of the rows' names.
func addLines(p *plot.Plot, rows []row, withLegend bool, all ...series) error {
	for _, s := range slices.Backward(all) { // the first ends up on top
		var points plotter.XYs
		for _, r := range filterRows(rows, func(r row) bool { return r.has(s.unit) }) {
			points = append(points, plotter.XY{X: parseSize(r.path[len(r.path)-1]), Y: r.metrics[s.unit]})
		}
		line, marks, err := plotter.NewLinePoints(points)
		if err != nil {
			return fmt.Errorf("%s: %w", s.unit, err)
		}
		line.Color, line.Width, marks.Color, marks.Shape = s.color, 1.5, s.color, s.glyph
		if p.Add(line, marks); withLegend {
			p.Legend.Add(s.name, line, marks)
		}
	}
	p.X.Scale, p.Y.Min, p.Legend.Top = plot.LogScale{}, 0, true
	return nil
}

func newTicks(labels ...string) (all plot.ConstantTicks) {
	for _, label := range labels {
		all = append(all, plot.Tick{Value: parseSize(label), Label: label})
	}
	return all
}

func plotMemory(all results) (panels []*plot.Plot, height vg.Length, err error) {
	top := 0.0
	for i, rows := range all.groupFootprints() {
		p := newPanel(rows[0].path[1])
		err = errors.Join(err, addLines(p, rows, i == len(all.groupFootprints())-1,
			series{"minium", "B/element", miniumColor, draw.CircleGlyph{}},
			series{"Redis 8.8", "redis-B/element", blueColor, draw.BoxGlyph{}},
			series{"plain Go", "go-B/element", greyColor, draw.PyramidGlyph{}}))
		p.X.Min, p.X.Max, p.X.Tick.Marker, p.X.Label.Text = 10, 1e7, newTicks("10", "1k", "100k", "10M"), "elements"
		panels, top = append(panels, p), max(top, p.Y.Max)
	}
	if len(panels) == 0 {
		return nil, 0, errors.New("BenchmarkFootprint has no rows")
	}
	for _, p := range panels {
		p.Y.Max = top * 1.05
	}
	panels[0].Y.Label.Text = "bytes per 8-byte element"
	return panels, 230, err
}

func plotLimit(all results) ([]*plot.Plot, vg.Length, error) {
	p := newPanel("Memory held by a full cache, as a multiple of its limit")
	err := addLines(p, all.filterByBenchmark("HeapAtLimit"), true,
		series{"minium", "held/limit", miniumColor, draw.CircleGlyph{}},
		series{"fastcache", "fastcache-held/limit", blueColor, draw.BoxGlyph{}},
		series{"otter, weighing key and value", "otter-held/limit", greyColor, draw.PyramidGlyph{}})
	p.X.Min, p.X.Max, p.X.Tick.Marker, p.X.Label.Text = 4, 64, newTicks("4 MiB", "8 MiB", "16 MiB", "32 MiB", "64 MiB"), "limit"
	p.Y.Max, p.Y.Tick.Marker, p.Y.Label.Text = math.Ceil(p.Y.Max), newTicks("0", "1", "2", "4", "6", "8", "10"), "memory / limit"
	return []*plot.Plot{p}, 240, err
}

// chartedPeers labels each benchmark in the chart with its workload and its peer.
var chartedPeers = map[string]string{
	"KeyspaceHash": "hash %s · Go map",
	"KeyspaceSet":  "set %s · Go map",
	"KeyspaceZSet": "sorted set %s · map and B-tree",
	"GC":           "garbage collection, %s live · Go map",
	"Otter":        "cache %s · otter",
	"PhusluLRU":    "cache %s · phuslu/lru",
	"Fastcache":    "cache %s · fastcache",
}

func plotSpeed(all results) ([]*plot.Plot, vg.Length, error) {
	rows := filterRows(all.listComparisons(), func(r row) bool { return chartedPeers[r.path[0]] != "" })
	slices.SortStableFunc(rows, func(a, b row) int { return cmp.Compare(speedup(a), speedup(b)) })
	p := newPanel("Speed beside Go peers, with a million elements unless stated")
	var names []string
	var labels plotter.XYLabels
	for i, r := range rows {
		end := plotter.XY{X: speedup(r), Y: float64(i)}
		bar, err := plotter.NewLine(plotter.XYs{{X: 1, Y: end.Y}, end})
		if err != nil {
			return nil, 0, err
		}
		if bar.Width, bar.Color = 9, miniumColor; isSlower(r) {
			bar.Color, end.X = greyColor, 1
		}
		p.Add(bar)
		names = append(names, fmt.Sprintf(chartedPeers[r.path[0]], strings.NewReplacer("-of-", " of ", "64-", "64 ", "d-s", "d s").Replace(r.path[1])))
		labels.XYs, labels.Labels = append(labels.XYs, end), append(labels.Labels, formatNumber(speedup(r))+"×")
	}
	values, err := plotter.NewLabels(labels)
	if err != nil {
		return nil, 0, err
	}
	values.Offset = vg.Point{X: 4, Y: -3}
	p.Add(values)
	p.NominalY(names...)
	p.X.Scale, p.X.Tick.Marker = plot.LogScale{}, newTicks("0.25", "0.5", "1", "2", "5", "10", "20", "50")
	p.X.Min, p.X.Max, p.X.Label.Text = min(p.X.Min, 0.25), p.X.Max*1.5, "peer's time / minium's time (right of 1, minium is faster)"
	p.Y.Min, p.Y.Max = -0.5, float64(len(rows))-0.5
	return []*plot.Plot{p}, vg.Length(80 + 15*len(rows)), nil
}
