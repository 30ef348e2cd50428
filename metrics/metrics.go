// Package metrics describes a keyspace, its caches and its snapshot file in the data model
// of Prometheus, with no dependency.
//
//	sources := metrics.Sources{DB: db, Caches: map[string]metrics.Cache{"users": users}}
//	http.Handle("GET /metrics", sources)
//
// A program that has a Prometheus registry uses the collector in module
// github.com/minium/minium/metrics/promcollector instead.
package metrics

import (
	"maps"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/minium/minium/cache"
	"github.com/minium/minium/keyspace"
	"github.com/minium/minium/object"
	"github.com/minium/minium/rdb"
)

// Sources are what to report on. Each is optional.
type Sources struct {
	// DB defaults to the first database of File.
	DB *keyspace.DB
	// Caches go by the value of their label "cache". The map must not change while in use.
	Caches map[string]Cache
	File   *rdb.File
}

// A Cache is a [cache.Keyed] or a [cache.Cache] of any type.
type Cache interface {
	Stats() cache.Stats
	LoadTimes() cache.Histogram
}

// A Type says how the samples of a [Family] change.
type Type string

// The types, by their names in the text format.
const (
	Counter   Type = "counter"
	Gauge     Type = "gauge"
	Histogram Type = "histogram"
)

// A Family is one metric.
type Family struct {
	Name, Help string
	Type       Type
	Label      string // the name of the label that distinguishes its samples, if it has one
	Samples    []Sample
}

// A Sample is the current state of one time series.
type Sample struct {
	LabelValue string
	Value      float64         // of a counter or a gauge
	Histogram  cache.Histogram // of a histogram
}

// Gather returns the current metrics. The families, and their order, depend only on which
// sources are set. It waits for no transaction or save. O(shards + caches).
func (s Sources) Gather() (families []Family) {
	if s.DB == nil && s.File != nil {
		s.DB = s.File.DB()
	}
	if s.DB != nil {
		stats := s.DB.Stats()
		families = appendFamilies(families, keyspaceMetrics, "", []subject[keyspace.Stats]{{"", stats}})
		families = appendFamilies(families, typeMetrics, "type", listTypes(stats))
	}
	if len(s.Caches) > 0 {
		families = appendCacheFamilies(families, s.Caches)
	}
	if s.File != nil {
		families = appendFamilies(families, fileMetrics, "", []subject[rdb.FileStats]{{"", s.File.Stats()}})
	}
	return families
}

// A definition says how to read one metric from stats of type S.
type definition[S any] struct {
	name, help string
	getValue   func(S) float64
}

// A subject is what one label value stands for.
type subject[S any] struct {
	labelValue string
	stats      S
}

func appendFamilies[S any](families []Family, definitions []definition[S], label string, subjects []subject[S]) []Family {
	for _, d := range definitions {
		family := Family{Name: d.name, Help: d.help, Type: Gauge, Label: label}
		if strings.HasSuffix(d.name, "_total") {
			family.Type = Counter
		}
		for _, s := range subjects {
			family.Samples = append(family.Samples, Sample{LabelValue: s.labelValue, Value: d.getValue(s.stats)})
		}
		families = append(families, family)
	}
	return families
}

func listTypes(stats keyspace.Stats) (subjects []subject[keyspace.Counts]) {
	for t := object.TypeNone + 1; int(t) < object.TypeCount; t++ { // unused ones too, so that no series disappears
		subjects = append(subjects, subject[keyspace.Counts]{t.String(), stats.Types[t]})
	}
	return subjects
}

func appendCacheFamilies(families []Family, caches map[string]Cache) []Family {
	var subjects []subject[cache.Stats]
	loadTimes := Family{Name: "minium_cache_load_duration_seconds", Help: "Duration of the calls of a loader.", Type: Histogram, Label: "cache"}
	for _, name := range slices.Sorted(maps.Keys(caches)) {
		c := caches[name]
		if c == nil {
			continue
		}
		if !utf8.ValidString(name) { // which a label value must be
			name = strconv.Quote(name)
		}
		subjects = append(subjects, subject[cache.Stats]{name, c.Stats()})
		loadTimes.Samples = append(loadTimes.Samples, Sample{LabelValue: name, Histogram: c.LoadTimes()})
	}
	return append(appendFamilies(families, cacheMetrics, "cache", subjects), loadTimes)
}
