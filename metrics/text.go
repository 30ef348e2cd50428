package metrics

import (
	"fmt"
	"net/http"
	"strconv"
	"strings"
)

var labelEscaper = strings.NewReplacer(`\`, `\\`, `"`, `\"`, "\n", `\n`)

// ServeHTTP replies with the metrics in the text format of Prometheus.
func (s Sources) ServeHTTP(w http.ResponseWriter, _ *http.Request) {
	var text []byte
	for _, family := range s.Gather() {
		text = family.appendText(text)
	}
	w.Header().Set("Content-Type", "text/plain; version=0.0.4; charset=utf-8")
	_, _ = w.Write(text) // it fails only if the client has disconnected
}

func (f *Family) appendText(dst []byte) []byte {
	dst = fmt.Appendf(dst, "# HELP %s %s\n# TYPE %[1]s %[3]s\n", f.Name, f.Help, f.Type)
	for _, sample := range f.Samples {
		var labels []string
		if f.Label != "" {
			labels = append(labels, formatLabel(f.Label, sample.LabelValue))
		}
		if f.Type != Histogram {
			dst = appendLine(dst, f.Name, labels, sample.Value)
			continue
		}
		h := sample.Histogram
		for _, bucket := range h.Buckets {
			dst = appendLine(dst, f.Name+"_bucket", append(labels, formatLabel("le", formatNumber(bucket.UpperBound.Seconds()))), float64(bucket.Count))
		}
		dst = appendLine(dst, f.Name+"_bucket", append(labels, formatLabel("le", "+Inf")), float64(h.Count))
		dst = appendLine(dst, f.Name+"_sum", labels, h.Sum.Seconds())
		dst = appendLine(dst, f.Name+"_count", labels, float64(h.Count))
	}
	return dst
}

func formatLabel(name, value string) string { return name + `="` + labelEscaper.Replace(value) + `"` }

func formatNumber(value float64) string { return strconv.FormatFloat(value, 'f', -1, 64) }

func appendLine(dst []byte, name string, labels []string, value float64) []byte {
	if len(labels) > 0 {
		name += "{" + strings.Join(labels, ",") + "}"
	}
	return fmt.Appendf(dst, "%s %s\n", name, formatNumber(value))
}
