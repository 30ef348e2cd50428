package rdb_test

import (
	"bytes"
	"crypto/sha256"
	"flag"
	"fmt"
	"math"
	"os"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/minium/minium/internal/typetest"
	"github.com/minium/minium/keyspace"
	"github.com/minium/minium/object"
	"github.com/minium/minium/rdb"
	"github.com/minium/minium/stream"
)

func TestMain(m *testing.M) {
	if path := os.Getenv(stalledSavePath); path != "" {
		saveAndStall(path)
	}
	for name, value := range map[string]string{"rapid.seed": "1", "rapid.checks": "40", "rapid.nofailfile": "true"} {
		mustSucceed(flag.Set(name, value))
	}
	os.Exit(m.Run())
}

// epoch is the time in every keyspace of these tests, unless one says otherwise.
var epoch = time.UnixMilli(1_700_000_000_000)

func newOptionsAt(now time.Time) keyspace.Options {
	return keyspace.Options{Now: func() time.Time { return now }}
}

func mustSucceed(err error) {
	if err != nil {
		panic(err)
	}
}

func must[T any](value T, err error) T {
	mustSucceed(err)
	return value
}

func generateNames(prefix string, n int) []string {
	texts := make([]string, n)
	for i := range texts {
		texts[i] = prefix + strconv.Itoa(i)
	}
	return texts
}

var edgeCaseTexts = []string{"", "0", "-1", "127", "128", "-129", "32768", "-2147483649", "9223372036854775807", "07", "-0", "\x00\xff\r\n", "é"}

// newSampleDB returns a keyspace that needs the given version and no higher. Its
// thresholds are low, so that small values have every encoding.
func newSampleDB(version rdb.Version) *keyspace.DB {
	options := newOptionsAt(epoch)
	options.Seed = 1
	options.Thresholds = object.Thresholds{HashEntries: 4, SetEntries: 4, IntsetEntries: 4, ZSetEntries: 4, ListEntries: 4, StreamEntries: 3}
	db := must(keyspace.New(options))
	addBasicKeys(db)
	if version >= rdb.Version11 {
		addGroups(db.Stream("groups"))
	}
	if version >= rdb.Version12 {
		for key, n := range map[string]int{"timed:small": 3, "timed:large": 6} {
			must(db.Hash(key).SetEach(generateNames("f", 2*n)...))
			must(db.Hash(key).Expire(object.After(time.Hour), object.Always, "f0"))
			must(db.Hash(key).Expire(object.At(object.MaxFieldDeadline.Time()), object.Always, "f4"))
		}
	}
	if version == rdb.Version13 || version == rdb.Version14 {
		mustSucceed(db.Stream("groups").SetIdempotence(stream.Idempotence{Lifetime: time.Hour, PerProducer: 7}))
		for _, token := range []string{"t1", "t2", "t1", ""} {
			must(db.Stream("groups").AddWith(stream.AddOptions{Producer: "p", Token: token}, "f", token))
		}
	}
	if version == rdb.Version14 {
		must(db.Stream("groups").Group("g").Release(stream.ReleaseOptions{}, stream.ID{Ms: 3}, stream.ID{Ms: 1}))
		must(db.Array("array").Insert(edgeCaseTexts...))
		must(db.Array("array").Set(object.MaxIndex, "last"))
	}
	return db
}

func addBasicKeys(db *keyspace.DB) {
	for _, text := range edgeCaseTexts {
		mustSucceed(db.Str(text).Set(text))
	}
	mustSucceed(db.Str("long").SetEx(strings.Repeat("long", 150), time.Hour))
	must(db.List("list:small").PushBack("a", "1"))
	must(db.List("list:large").PushBack(edgeCaseTexts...))
	must(db.Set("set:ints").Add("3", "-70000", "1"))
	must(db.Set("set:small").Add("a", "1"))
	must(db.Set("set:large").Add(edgeCaseTexts...))
	must(db.Hash("hash:small").SetEach("a", "1", "2", ""))
	must(db.Hash("hash:large").SetEach(edgeCaseTexts[:12]...))
	for i, score := range []float64{0.1, math.Inf(-1), 3, 3, math.Inf(1), math.MaxFloat64, -1e-300} {
		must(db.ZSet("zset:large").Add(edgeCaseTexts[i], score))
		must(db.ZSet("zset:small").Add(edgeCaseTexts[i%3], score))
	}
	db.Key("zset:small").ExpireAt(time.UnixMilli(math.MaxInt64))
	for _, id := range []stream.ID{{Ms: 1, Seq: 5}, {Ms: 2}, {Ms: 2, Seq: math.MaxUint64}, {Ms: 3}, stream.MaxID()} {
		must(db.Stream("stream").AddWith(stream.AddOptions{ID: stream.Exactly(id)}, edgeCaseTexts[:2+id.Ms%2*8]...))
	}
}

func addGroups(s keyspace.Stream) {
	for ms := range uint64(8) {
		must(s.AddWith(stream.AddOptions{ID: stream.Exactly(stream.ID{Ms: ms + 1})}, "f", fmt.Sprint(ms)))
	}
	must(s.Group("g").Create(stream.Start{}))
	must(s.Group("idle").Create(stream.StartAfter(stream.ID{Ms: 4})))
	must(s.Group("g").Read("ann", stream.ReadOptions{Count: 3}))
	must(s.Group("g").Read("bob", stream.ReadOptions{Count: 2}))
	must(s.Group("g").CreateConsumer("never active"))
	must(s.Remove(stream.ID{Ms: 2}, stream.ID{Ms: 7}))
}

// dumpContents checks a keyspace, and returns all that it holds as a line for each key.
func dumpContents(t require.TestingT, db *keyspace.DB) string {
	require.NoError(t, db.Validate())
	var text strings.Builder
	for _, key := range slices.Sorted(db.All(keyspace.KeyFilter{})) {
		deadline, _ := db.Key(key).Deadline()
		now := db.Now()
		must(db.Key(key).View(func(value object.Value) error {
			fmt.Fprintf(&text, "%q %v until %d: %s\n", key, value.Type(), object.InstantOf(deadline)-1, describeValue(value, now))
			return nil
		}))
	}
	return text.String()
}

func describeValue(value object.Value, now time.Time) string {
	var parts []string
	add := func(format string, args ...any) { parts = append(parts, fmt.Sprintf(format, args...)) }
	addDeadline := func(member string, deadlines []object.Optional[time.Time]) {
		if deadline := deadlines[0].Value; !deadline.IsZero() {
			add("%q@%d", member, deadline.UnixMilli())
		}
	}
	switch value := value.(type) {
	case *object.String:
		if text := value.Get(); len(text) > 64<<10 { // quoting takes far longer than hashing
			add("SHA-256 %x", sha256.Sum256([]byte(text)))
		} else {
			add("%q", text)
		}
	case *object.List:
		add("%q", value.Range(0, -1))
	case *object.Set:
		add("%q", slices.Sorted(value.All()))
		for _, member := range slices.Sorted(value.All()) {
			addDeadline(member, value.Deadlines(member))
		}
	case *object.ZSet:
		for member, score := range value.All() {
			add("%q=%v", member, score)
			addDeadline(member, value.Deadlines(member))
		}
	case *object.Hash:
		for _, field := range slices.Sorted(slices.Values(value.Fields())) {
			text, _ := value.Get(field)
			add("%q=%q@%d", field, text, max(value.Deadlines(field)[0].Value.UnixMilli(), 0))
		}
	case *object.JSON:
		add("%s", typetest.DescribeJSON(value))
	case *object.Array:
		add("cursor %d", value.Cursor())
		for index, text := range value.All() {
			add("%d=%q", index, text)
		}
	case *object.TimeSeries:
		describeTimeSeries(value, add)
	case *object.Stream:
		describeStream(value, now, add)
	case *object.VectorSet:
		add("%s", typetest.DescribeVectorSet(value))
	}
	return strings.Join(parts, " ")
}

func describeStream(s *object.Stream, now time.Time, add func(string, ...any)) {
	for entry := range s.All() {
		add("%v=%q", entry.ID, []string(entry.Fields))
	}
	c, i := s.Counters(), s.Info(now).Idempotence
	add("last %v deleted %v added %d", c.LastID, c.MaxDeletedID, c.EntriesAdded)
	add("tokens %v %d %d %d", i.Lifetime, i.PerProducer, i.Added, i.Duplicates)
	for producer, tokens := range s.Producers(now) {
		for _, token := range tokens {
			add("%q:%q=%v", producer, token.Token, token.ID)
		}
	}
	for _, g := range s.Groups() {
		group := s.Group(g.Name)
		add("group %q at %v read %d released %v", g.Name, g.LastDelivered, g.EntriesRead, slices.Collect(must(group.Released())))
		for _, c := range must(group.Consumers()) {
			add("consumer %q %d %d", c.Name, c.Seen.UnixMilli(), max(c.Active.UnixMilli(), -1))
		}
		for p := range must(group.Pending(now, stream.PendingQuery{})) {
			add("pending %v %q %d %d", p.ID, p.Consumer, p.Delivered.UnixMilli(), p.Deliveries)
		}
	}
}

func saveToBytes(tb testing.TB, db *keyspace.DB, version rdb.Version) []byte {
	var file bytes.Buffer
	_, err := rdb.Save(tb.Context(), &file, db, rdb.SaveOptions{Version: version})
	require.NoError(tb, err)
	return file.Bytes()
}

func loadFromBytes(tb testing.TB, file []byte, options rdb.LoadOptions) (*keyspace.DB, rdb.Report, error) {
	if options.Keyspace.Now == nil {
		options.Keyspace.Now = newOptionsAt(epoch).Now
	}
	return rdb.Load(tb.Context(), bytes.NewReader(file), options)
}

func mustLoad(tb testing.TB, file []byte, options rdb.LoadOptions) *keyspace.DB {
	db, _, err := loadFromBytes(tb, file, options)
	require.NoError(tb, err)
	return db
}

// newStringsDB returns a keyspace of n strings, of about 60 bytes each.
func newStringsDB(n int) *keyspace.DB {
	db := must(keyspace.New(newOptionsAt(epoch)))
	for i := range n {
		mustSucceed(db.Str(fmt.Sprintf("key:%012d", i)).Set(fmt.Sprintf("value:%026d", i)))
	}
	return db
}
