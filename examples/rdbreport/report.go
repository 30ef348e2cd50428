package main

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"
	"text/tabwriter"
	"time"

	"github.com/minium/minium/keyspace"
	"github.com/minium/minium/object"
	"github.com/minium/minium/rdb"
)

// A layout is a type in one encoding.
type layout struct {
	valueType object.Type
	encoding  object.Encoding
}

type total struct {
	keys, elements int
	bytes          int64
}

// A summary is what a keyspace holds.
type summary struct {
	totals  map[layout]total
	biggest []keyspace.KeySize
}

func summarizeKeys(ctx context.Context, db *keyspace.DB, top int, bar progressBar) (summary, error) {
	s := summary{totals: map[layout]total{}}
	done, all := int64(0), int64(db.Len())
	for name := range db.All(keyspace.KeyFilter{}) {
		key := db.Key(name)
		valueType := key.Type()
		if usage, ok := key.Memory(); ok {
			l := layout{valueType, usage.Encoding}
			t := s.totals[l]
			s.totals[l] = total{t.keys + 1, t.elements + usage.Elements, t.bytes + usage.Bytes}
		}
		done++
		if done%10_000 == 0 {
			bar.draw("Counting", done, all)
			if ctx.Err() != nil {
				return s, ctx.Err()
			}
		}
	}
	s.biggest = db.Biggest(top, keyspace.ByBytes)
	return s, nil
}

func (s summary) print(stdout io.Writer, loaded rdb.Report, heap int64) error {
	w := tabwriter.NewWriter(stdout, 0, 0, 2, ' ', 0)
	fmt.Fprintf(w, "RDB version %d, %s", loaded.Version, formatSize(loaded.Bytes))
	if loaded.Server != "" {
		fmt.Fprintf(w, ", from %+q", loaded.Server)
	}
	if !loaded.Time.IsZero() {
		fmt.Fprintf(w, ", saved %s UTC", loaded.Time.UTC().Format(time.DateTime))
	}
	fmt.Fprintf(w, "\nMemory in minium: %s for %s\n", formatSize(heap), formatCount(loaded.Keys, "key"))
	for _, skipped := range []struct {
		n    int
		what string
	}{
		{loaded.ExpiredKeys, "expired key"},
		{loaded.ExpiredFields, "expired field"},
		{loaded.Skipped.OtherDatabases, "other-database key"},
		{loaded.Skipped.ModuleKeys, "module key"},
		{loaded.Skipped.UnsupportedKeys, "unsupported key"},
		{loaded.Skipped.ModuleData, "module record"},
		{loaded.Skipped.Functions, "function source"},
	} {
		if skipped.n > 0 {
			fmt.Fprintf(w, "Left out: %s\n", formatCount(skipped.n, skipped.what))
		}
	}

	if len(s.totals) > 0 {
		fmt.Fprint(w, "\nTYPE\tENCODING\tKEYS\tELEMENTS\tMEMORY\n")
	}
	for _, l := range slices.SortedFunc(maps.Keys(s.totals), func(a, b layout) int {
		return cmp.Or(cmp.Compare(a.valueType, b.valueType), cmp.Compare(a.encoding, b.encoding))
	}) {
		t := s.totals[l]
		fmt.Fprintf(w, "%v\t%v\t%d\t%d\t%s\n", l.valueType, l.encoding, t.keys, t.elements, formatSize(t.bytes))
	}
	if len(s.biggest) > 0 {
		fmt.Fprint(w, "\nMEMORY\tTYPE\tLENGTH\tBIGGEST KEYS\n")
	}
	for _, key := range s.biggest {
		fmt.Fprintf(w, "%s\t%v\t%d\t%s\n", formatSize(key.Bytes), key.Type, key.Len, quoteKey(key.Key))
	}
	return w.Flush()
}

// quoteKey escapes a key's control bytes, and truncates it.
func quoteKey(key string) string {
	const maxRunes = 80
	if len([]rune(key[:min(len(key), 4*maxRunes+1)])) > maxRunes {
		return fmt.Sprintf("%.*q...", maxRunes, key)
	}
	return fmt.Sprintf("%q", key)
}

func formatCount(n int, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return fmt.Sprint(n, " ", noun)
}

func formatSize(bytes int64) string {
	if bytes < 1024 {
		return fmt.Sprint(bytes, " B")
	}
	n, units := float64(bytes)/1024, "KMGTPE"
	for ; n >= 1024; n /= 1024 {
		units = units[1:]
	}
	return fmt.Sprintf("%.1f %ciB", n, units[0])
}

// A progressBar draws itself over one line of a terminal.
type progressBar struct{ terminal io.Writer }

func (b progressBar) draw(label string, done, all int64) {
	const width = 40
	if all <= 0 { // a pipe has no size
		fmt.Fprintf(b.terminal, "\r%-8s %d", label, done)
		return
	}
	done = min(done, all)
	fmt.Fprintf(b.terminal, "\r%-8s [%-*s] %3d%%", label, width, strings.Repeat("#", int(width*done/all)), 100*done/all)
}

func (b progressBar) erase() { fmt.Fprint(b.terminal, "\r\x1b[K") }
