package dict

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/minium/minium/internal/hashtab"
	"github.com/minium/minium/internal/heaptest"
	"github.com/minium/minium/internal/testenv"
)

func collectEntries(d *Dict) map[string]string {
	all := map[string]string{}
	for key, value := range d.All() {
		all[string(key)] = string(value)
	}
	return all
}

func newFilledDict(keys []string, value string) *Dict {
	d := New(1)
	for _, key := range keys {
		d.Set(key, value)
	}
	return d
}

func TestDict_ArenaMatchesPackageDoc(t *testing.T) {
	d := NewWith(Options{InlineBytes: -1})
	d.Set("ann", "7")
	d.Set("eve", "")
	d.Set("bob", "")
	d.Delete("eve")
	require.Equal(t, "\x0dann7\xc4eve\x0cbob", string(d.segments[0].data))
}

// padText returns text padded to a length on one side or other of each format's limit.
func padText(r *rand.Rand, text string) string {
	lengths := []int{0, 0, 0, 0, 3, 4, 31, 32, 60, 255, 256, maxArenaElement, maxArenaElement + 1, 2000}
	return text + strings.Repeat("x", max(0, lengths[r.IntN(len(lengths))]-len(text)))
}

func TestDict_MatchesMapModel(t *testing.T) {
	for name, c := range map[string]struct {
		hasher hashtab.Hasher
		keys   int
	}{
		"tiny":      {hashtab.NewHasher(1), 5},
		"seeded":    {hashtab.NewHasher(2), testenv.ScaleUnderRace(3000)},
		"random":    {hashtab.NewHasher(0), testenv.ScaleUnderRace(3000)},
		"colliding": {hashtab.Hasher{Factor: 1 << 63}, testenv.ScaleUnderRace(900)},
	} {
		t.Run(name, func(t *testing.T) {
			r := rand.New(rand.NewPCG(3, 4))
			keys := []string{""}
			for i := range c.keys {
				keys = append(keys, padText(r, strconv.Itoa(i)))
			}
			d, model := &Dict{hasher: c.hasher}, map[string]string{}
			for _, setProbability := range []float64{0.9, 0.5, 0.02, 0.8, 0} {
				for range 4*c.keys + 200 {
					key := keys[r.IntN(len(keys))]
					expected, present := model[key]
					actual, ok := d.Get(key)
					if ok != present || string(actual) != expected {
						t.Fatalf("Get(%q) = %q, %v; expected %q, %v", key, actual, ok, expected, present)
					}
					if r.Float64() < setProbability {
						model[key] = padText(r, strconv.Itoa(r.IntN(1000))[1:])
						require.Equal(t, !present, d.Set(key, model[key]))
					} else {
						delete(model, key)
						require.Equal(t, present, d.Delete(key))
					}
				}
				require.NoError(t, d.Validate())
				require.True(t, maps.Equal(model, collectEntries(d)))
				require.True(t, maps.Equal(model, scanAll(t, d, 7, func() {})))
				original := d
				d = d.Clone()
				for key := range model {
					original.Delete(key)
				}
				require.NoError(t, d.Validate())
				require.Less(t, original.HeapBytes(), 1000)
			}
		})
	}
}

func scanAll(t *testing.T, d *Dict, count int, between func()) map[string]string {
	seen := map[string]string{}
	for cursor, done := uint64(0), false; !done; done = cursor == 0 {
		cursor = d.Scan(cursor, count, func(key, value []byte) {
			if _, isDuplicate := seen[string(key)]; isDuplicate {
				t.Fatalf("saw %q twice", key)
			}
			seen[string(key)] = string(value)
		})
		require.Less(t, cursor, uint64(1)<<hashtab.CursorBits)
		between()
	}
	return seen
}

func TestScan_SurvivesGrowthAndShrinking(t *testing.T) {
	testenv.SkipUnderRace(t)
	members := heaptest.Members(40_000)
	stable, transient := members[:500], members[500:]
	for _, count := range []int{1, 10, 100} {
		d, step := newFilledDict(stable, ""), 0
		seen := scanAll(t, d, count, func() {
			step++
			if step > 4 {
				return
			}
			for _, key := range transient {
				if step%2 == 1 {
					d.Set(key, "")
				} else {
					d.Delete(key)
				}
			}
		})
		require.Greater(t, step, 3)
		for _, key := range stable {
			_, ok := seen[key]
			require.True(t, ok, key)
		}
	}
}

func TestScan_VisitsAboutCountEntries(t *testing.T) {
	d := newFilledDict(heaptest.Members(50_000), "")
	for cursor, done := uint64(0), false; !done; done = cursor == 0 {
		visited := 0
		cursor = d.Scan(cursor, 20, func(_, _ []byte) { visited++ })
		require.Less(t, visited, 50)
	}
}

func TestRandom_IsUniformAcrossUnequalSegments(t *testing.T) {
	d := newFilledDict(heaptest.Members(20_000), "")
	inLowHalf := func(key string) bool { return d.hasher.Hash(key)>>63 == 0 }
	low := 0
	for i, key := range heaptest.Members(20_000) {
		if inLowHalf(key) && i%10 != 0 {
			d.Delete(key)
		} else if inLowHalf(key) {
			low++
		}
	}
	const draws = 200_000
	source, drawnLow, seen := rand.NewPCG(5, 6), 0, map[string]bool{}
	for range draws {
		key, _, _ := d.Random(source)
		seen[string(key)] = true
		if inLowHalf(string(key)) {
			drawnLow++
		}
	}
	require.InEpsilon(t, float64(low)/float64(d.Len()), float64(drawnLow)/draws, 0.03)
	require.Len(t, seen, d.Len())
	_, _, ok := new(Dict).Random(source)
	require.False(t, ok)
}

func TestAll_OrderOfSmallDictDependsOnSeed(t *testing.T) {
	orders := map[string]bool{}
	for seed := range uint64(60) {
		d, order := New(seed+1), ""
		for _, key := range []string{"a", "b", "c"} {
			d.Set(key, "")
		}
		for key := range d.All() {
			order += string(key)
		}
		orders[order] = true
	}
	require.Len(t, orders, 6)
}

func TestViewAll_AndItsVariantsMatchAll(t *testing.T) {
	texts := []string{"text", "123456", "-9223372036854775808", "0b0e7c1a-52f3-4d6e-9a81-3c5d7e9f1a2b", strings.Repeat("x", maxArenaElement+1)}
	for _, entryCount := range []int{0, 20, 2000} {
		d := New(1)
		for i := range entryCount {
			d.Set(strconv.Itoa(100_000+i), texts[i%len(texts)])
			d.Set(texts[i%len(texts)], texts[i/len(texts)%len(texts)])
		}
		var expected, viewed, scanned, columns [2][]string
		appendEntry := func(to *[2][]string, key, value []byte) {
			to[0], to[1] = append(to[0], string(key)), append(to[1], string(value))
		}
		for key, value := range d.All() {
			appendEntry(&expected, key, value)
		}
		for key, value := range d.ViewAll() {
			appendEntry(&viewed, key, value)
		}
		for key := range d.ViewKeys() {
			columns[0] = append(columns[0], string(key))
		}
		for value := range d.ViewValues() {
			columns[1] = append(columns[1], string(value))
		}
		require.Equal(t, expected, viewed)
		require.Equal(t, expected, columns)
		require.Zero(t, d.ScanViews(0, 2*d.Len(), func(key, value []byte) { appendEntry(&scanned, key, value) }))
		for i, texts := range expected {
			require.Equal(t, slices.Sorted(slices.Values(texts)), slices.Sorted(slices.Values(scanned[i])))
		}
	}
}

func TestGetEach_MatchesGet(t *testing.T) {
	members := heaptest.Members(60_000)
	for _, n := range []int{0, 50, 30_000} {
		d := new(Dict)
		for _, key := range members[:n] {
			d.Set(key, key[4:])
		}
		found := 0
		d.GetEach(members, func(i int, value []byte) {
			require.Equal(t, found, i)
			require.Equal(t, members[i][4:], string(value))
			found++
		})
		require.Equal(t, n, found)
	}
}

func TestHeapBytes_IsBoundedAndMatchesHeap(t *testing.T) {
	testenv.SkipUnderRace(t)
	sizes := []int{200, 5000, 110_000, 150_000, 205_000}
	if !testenv.IsFull() {
		sizes = sizes[2:3]
	}
	for _, n := range sizes {
		t.Run(strconv.Itoa(n), func(t *testing.T) {
			members := heaptest.Members(n)
			d := newFilledDict(members, "")
			require.Less(t, float64(d.HeapBytes())/float64(n), 15+500/float64(n))
			if n < 100_000 {
				return
			}
			d, heapBytes := heaptest.Measure(func() *Dict { return newFilledDict(members, "") })
			require.InEpsilon(t, heapBytes, d.HeapBytes(), 0.01)
			for _, key := range members[n/100:] {
				d.Delete(key)
			}
			require.Less(t, d.HeapBytes(), 2*newFilledDict(members[:n/100], "").HeapBytes())
		})
	}
}

func TestSet_SmallerValuesReleaseMemory(t *testing.T) {
	members := heaptest.Members(5000)
	for _, size := range []int{400, 4000} {
		d := newFilledDict(members, strings.Repeat("v", size))
		for _, key := range members {
			d.Set(key, "v")
		}
		require.Less(t, d.HeapBytes(), 2*newFilledDict(members, "v").HeapBytes(), fmt.Sprint(size))
	}
}
