// Package promcollector exports a keyspace, its caches and its snapshot file to a Prometheus
// registry. It is a module of its own, so that only its users depend on the Prometheus library.
//
//	prometheus.MustRegister(promcollector.New(metrics.Sources{
//		DB: db, Caches: map[string]metrics.Cache{"users": users},
//	}))
//
// For several keyspaces, register a collector for each through
// [prometheus.WrapRegistererWith], with a label that distinguishes them.
package promcollector

import (
	"maps"

	"github.com/prometheus/client_golang/prometheus"

	"github.com/minium/minium/metrics"
)

type collector struct {
	sources      metrics.Sources
	descriptions map[string]*prometheus.Desc // by the family's name
}

// New returns a collector of the metrics of [metrics.Sources.Gather].
func New(sources metrics.Sources) prometheus.Collector {
	sources.Caches = maps.Clone(sources.Caches)
	c := &collector{sources, map[string]*prometheus.Desc{}}
	for _, family := range sources.Gather() {
		var labels []string
		if family.Label != "" {
			labels = []string{family.Label}
		}
		c.descriptions[family.Name] = prometheus.NewDesc(family.Name, family.Help, labels, nil)
	}
	return c
}

func (c *collector) Describe(descriptions chan<- *prometheus.Desc) {
	for _, description := range c.descriptions {
		descriptions <- description
	}
}

func (c *collector) Collect(samples chan<- prometheus.Metric) {
	for _, family := range c.sources.Gather() {
		description := c.descriptions[family.Name]
		for _, sample := range family.Samples {
			metric, err := convertSample(description, family, sample)
			if err != nil {
				metric = prometheus.NewInvalidMetric(description, err)
			}
			samples <- metric
		}
	}
}

func convertSample(description *prometheus.Desc, family metrics.Family, sample metrics.Sample) (prometheus.Metric, error) {
	var labelValues []string
	if family.Label != "" {
		labelValues = []string{sample.LabelValue}
	}
	switch family.Type {
	case metrics.Counter:
		return prometheus.NewConstMetric(description, prometheus.CounterValue, sample.Value, labelValues...)
	case metrics.Histogram:
		buckets := map[float64]uint64{}
		for _, bucket := range sample.Histogram.Buckets {
			buckets[bucket.UpperBound.Seconds()] = uint64(bucket.Count)
		}
		return prometheus.NewConstHistogram(description, uint64(sample.Histogram.Count), sample.Histogram.Sum.Seconds(), buckets, labelValues...)
	}
	return prometheus.NewConstMetric(description, prometheus.GaugeValue, sample.Value, labelValues...)
}
