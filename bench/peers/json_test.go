package peers

import (
	"encoding/json"
	"strconv"
	"sync"
	"testing"

	"github.com/tidwall/gjson"
	"github.com/tidwall/sjson"

	"github.com/minium/minium/bench/internal/abtest"
	"github.com/minium/minium/internal/dataset"
	"github.com/minium/minium/internal/heaptest"
	"github.com/minium/minium/keyspace"
)

// A jsonFixture has the same orders in a keyspace and, as text, in a locked map.
type jsonFixture struct {
	db      *keyspace.DB
	mu      sync.RWMutex
	texts   map[string]string
	queries []string
	// The paths, in both syntaxes, to the quantity of each item.
	paths, peerPaths []string
}

// runWithOrders runs a benchmark on orders of about 1 KB and 40 KB.
func runWithOrders(b *testing.B, run func(*testing.B, *jsonFixture)) {
	for _, size := range []struct {
		name                string
		itemCount, keyCount int
	}{{"1KB", 9, 1000}, {"40KB", 520, 50}} {
		b.Run(size.name, func(b *testing.B) {
			f := &jsonFixture{db: abtest.Must(keyspace.New(keyspace.Options{})), texts: map[string]string{}}
			keys, source := heaptest.Members(size.keyCount), dataset.NewSource("orders")
			for _, key := range keys {
				f.texts[key] = source.JSONOrder(size.itemCount)
				abtest.Must(key, f.db.JSON(key).SetRaw("$", f.texts[key]))
			}
			f.queries = abtest.Queries(keys, 2*size.keyCount)
			for range f.queries {
				index := strconv.Itoa(source.IntN(size.itemCount))
				f.paths, f.peerPaths = append(f.paths, "$.items["+index+"].quantity"), append(f.peerPaths, "items."+index+".quantity")
			}
			run(b, f)
			b.ReportMetric(float64(len(f.texts[keys[0]])), "text-bytes")
		})
	}
}

// BenchmarkJSONGet reads one number of a random item, beside gjson.
func BenchmarkJSONGet(b *testing.B) {
	runWithOrders(b, func(b *testing.B, f *jsonFixture) {
		var buffer []byte
		abtest.Run(b, len(f.queries), func() {
			for i, key := range f.queries {
				buffer, _, _ = f.db.JSON(key).AppendRaw(buffer[:0], f.paths[i])
			}
		}, func() {
			for i, key := range f.queries {
				f.mu.RLock()
				text := f.texts[key]
				f.mu.RUnlock()
				buffer = append(buffer[:0], gjson.Get(text, f.peerPaths[i]).Raw...)
			}
		})
		for i, key := range f.queries {
			if text, _, err := f.db.JSON(key).GetRaw(f.paths[i]); text == "" || text != gjson.Get(f.texts[key], f.peerPaths[i]).Raw {
				b.Fatalf("%s of %s is %q, with the error %v", f.paths[i], key, text, err)
			}
		}
	})
}

// BenchmarkJSONSetNumber changes one number of a random item, beside sjson.
func BenchmarkJSONSetNumber(b *testing.B) {
	runWithOrders(b, func(b *testing.B, f *jsonFixture) {
		round, peerRound := 0, 0
		abtest.Run(b, len(f.queries), func() {
			round++
			for i, key := range f.queries {
				abtest.Must(key, f.db.JSON(key).Set(f.paths[i], (37*round+i)%1000))
			}
		}, func() {
			peerRound++
			for i, key := range f.queries {
				f.mu.Lock()
				f.texts[key] = abtest.Must(sjson.SetOptions(f.texts[key], f.peerPaths[i], (37*peerRound+i)%1000, &sjson.Options{Optimistic: true}))
				f.mu.Unlock()
			}
		})
	})
}

// BenchmarkJSONStore parses and stores a whole document, beside package json's decoding into any.
func BenchmarkJSONStore(b *testing.B) {
	runWithOrders(b, func(b *testing.B, f *jsonFixture) {
		values, texts := map[string]any{}, make([]json.RawMessage, len(f.queries))
		for i, key := range f.queries {
			texts[i] = json.RawMessage(f.texts[key])
		}
		abtest.Run(b, len(f.queries), func() {
			for i, key := range f.queries {
				abtest.Must(key, f.db.JSON(key).Set("$", texts[i]))
			}
		}, func() {
			for i, key := range f.queries {
				var value any
				abtest.Must(key, json.Unmarshal(texts[i], &value))
				f.mu.Lock()
				values[key] = value
				f.mu.Unlock()
			}
		})
	})
}
