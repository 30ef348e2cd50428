package operations

import (
	"cmp"
	"maps"
	"slices"
	"testing"
	"time"

	"github.com/redis/go-redis/v9"

	"github.com/minium/minium/bench/internal/abtest"
	"github.com/minium/minium/keyspace"
	"github.com/minium/minium/object"
	"github.com/minium/minium/resp"
)

// An op is one operation in each of its forms: a command, a call on an object of type O, and a
// call on a keyspace's handle of type K. A call is nil if its package lacks the operation.
type op[O, K any] struct {
	command  string
	object   func(O, *input)
	keyspace func(K, *input)
}

// A row times an op. Its setup and teardown run untimed, with the same inputs, and keep the
// collection's size constant.
type row[O, K any] struct {
	op[O, K]
	elementCount    int // how many elements a call touches; zero means one
	setup, teardown []op[O, K]
	onlyShape       *shape
	maxSize         int      // the largest size to run at; zero means no limit
	isSingleSize    bool     // see atSingleSize
	aliases         []string // see withAliases
	notInRedis      bool     // see withoutRedis
}

const allElements = 1 << 30

func newRow[O, K any](o op[O, K]) row[O, K] { return row[O, K]{op: o} }

func (r row[O, K]) withElementCount(n int) row[O, K]       { r.elementCount = n; return r }
func (r row[O, K]) withSetup(ops ...op[O, K]) row[O, K]    { r.setup = ops; return r }
func (r row[O, K]) withTeardown(ops ...op[O, K]) row[O, K] { r.teardown = ops; return r }
func (r row[O, K]) withShape(s *shape) row[O, K]           { r.onlyShape = s; return r }

func (r row[O, K]) withMaxSize(size int) row[O, K] { r.maxSize = size; return r }

// atSingleSize is for a row that differs little from another, or whose work does not
// depend on the data. It runs at 1k only, by default on the plan's first shape.
func (r row[O, K]) atSingleSize() row[O, K] { r.isSingleSize = true; return r }

// withAliases names other commands that map to the same Go call. Each gets a separate row, as with atSingleSize.
func (r row[O, K]) withAliases(commands ...string) row[O, K] { r.aliases = commands; return r }

// withoutRedis is for a command that Redis 8.8 does not have.
func (r row[O, K]) withoutRedis() row[O, K] { r.notInRedis = true; return r }

func (r row[O, K]) runsOn(w *workload, p plan) bool {
	const singleSize = 1000
	only := r.onlyShape
	if r.isSingleSize {
		only = cmp.Or(only, &p[singleSize][0])
	}
	return (only == nil || only.name == w.name) && (r.maxSize == 0 || w.size <= r.maxSize) && (!r.isSingleSize || w.size == singleSize)
}

// must, must2 and must3 panic if a call has failed.
func must(err error) {
	if err != nil {
		panic(err)
	}
}
func must2[A any](_ A, err error)         { must(err) }
func must3[A, B any](_ A, _ B, err error) { must(err) }

// A typeSuite is one type's table.
type typeSuite[O object.Value, K any] struct {
	plan            plan
	newObject       func(*object.Thresholds) O
	handle          func(keyspace.Scope, string) K
	add, remove     op[O, K]   // of the fresh element
	create          []op[O, K] // once for each key, before its elements are added
	prepare         []op[O, K] // once for each key, after its memory is measured
	usesOtherKey    bool       // rows use the other key
	perKey          bool       // each element is a key
	hasByteElements bool       // each element is a byte
	fixedSize       bool       // a large value's memory does not depend on its history
	notInRedis      bool       // without a module
	totalElements   int        // in all collections together, if insertion is too slow for the default
	rows            []row[O, K]
	// prepareClient sets up the server state that rows need, if it is not nil.
	prepareClient func(*testing.B, client)
}

// listRows returns the rows that run on w.
func (suite *typeSuite[O, K]) listRows(w *workload) (rows []row[O, K]) {
	for _, r := range suite.rows {
		rows = append(rows, r)
		for _, r.command = range r.aliases {
			rows = append(rows, r.atSingleSize())
		}
	}
	return slices.DeleteFunc(rows, func(r row[O, K]) bool { return !r.runsOn(w, suite.plan) })
}

// A fixture holds the same data in objects, in a keyspace and in Redis.
type fixture[O object.Value, K any] struct {
	*typeSuite[O, K]
	*workload
	objects, otherObjects []O
	db, otherDB           *keyspace.DB
	dial                  client
	redis                 *redisServer // nil if there is none
}

func (suite *typeSuite[O, K]) run(b *testing.B) {
	for i, size := range slices.Sorted(maps.Keys(suite.plan)) {
		if testing.Short() && (size > 10_000 || i > 1) {
			break
		}
		b.Run(formatSize(size), func(b *testing.B) {
			for i, shape := range suite.plan[size] {
				if testing.Short() && i > 0 {
					break
				}
				b.Run(shape.name, func(b *testing.B) { suite.runShape(b, suite.newWorkload(shape, size)) })
			}
		})
	}
}

func (suite *typeSuite[O, K]) newFixture(w *workload) *fixture[O, K] {
	newDB := func() *keyspace.DB { return abtest.Must(keyspace.New(keyspace.Options{})) }
	return &fixture[O, K]{typeSuite: suite, workload: w, db: newDB(), otherDB: newDB()}
}

func (suite *typeSuite[O, K]) runShape(b *testing.B, w *workload) {
	s := suite.newFixture(w)
	if !suite.notInRedis {
		s.redis = startRedis(b)
	}
	s.dial = newClient(b, redis.Options{Dialer: resp.NewServer(s.db, s.otherDB).Dial})
	heapBytes, redisBytes := s.measureGrowth(s.newFillScript(mainPrefix, 0))
	b.Run("memory", func(b *testing.B) {
		keyCount := w.keyCount
		if suite.fixedSize && keyCount == 1 {
			keyCount = 500
			heapBytes, redisBytes = s.measureCopies(keyCount)
		}
		abtest.Once(b)
		b.ReportMetric(float64(heapBytes)/float64(keyCount*w.size), "B/element")
		if s.redis != nil {
			b.ReportMetric(float64(redisBytes)/float64(keyCount*w.size), "redis-B/element")
		}
	})
	s.completeData()
	if suite.prepareClient != nil {
		if suite.prepareClient(b, s.dial); s.redis != nil {
			suite.prepareClient(b, s.redis.client)
		}
	}
	for _, r := range suite.listRows(w) {
		b.Run(r.command, func(b *testing.B) { s.measure(b, r) })
	}
}

func (s *fixture[O, K]) newObjects() []O {
	n := s.keyCount
	if s.typeSuite.perKey {
		n = s.size
	}
	objects := make([]O, n)
	for i := range objects {
		objects[i] = s.newObject(nil)
	}
	return objects
}

func (s *fixture[O, K]) runOnObjects(o op[O, K], objects []O, inputs []input) time.Duration {
	if o.object == nil {
		return 0
	}
	// Keys that the churn has deleted have no object.
	inputs = slices.DeleteFunc(slices.Clone(inputs), func(in input) bool { return in.keyIndex < 0 })
	now := time.Now()
	for i := range inputs {
		if inputs[i].now = now; s.otherObjects != nil {
			inputs[i].otherObject = s.otherObjects[inputs[i].keyIndex]
		}
	}
	return abtest.Time(func() {
		for i := range inputs {
			o.object(objects[inputs[i].keyIndex], &inputs[i])
		}
	})
}

func (s *fixture[O, K]) runOnKeyspace(o op[O, K], inputs []input) time.Duration {
	if o.keyspace == nil {
		return 0
	}
	for i := range inputs {
		inputs[i].db, inputs[i].otherDB = s.db, s.otherDB
	}
	return abtest.Time(func() {
		for i := range inputs {
			o.keyspace(s.handle(s.db.Scope, inputs[i].key), &inputs[i])
		}
	})
}

// computeCallCount returns how many calls make a round: enough to time, and too few to
// change a collection by more than a tenth.
func (s *fixture[O, K]) computeCallCount(r row[O, K]) int {
	const maxCalls, bytesPerRound = 400, 1 << 20 // the inputs stay in the cache, as Redis's arguments are
	elementCount := min(max(r.elementCount, 1), s.size)
	elementBytes := max(s.elementBytes(), 128)
	if s.hasByteElements {
		elementBytes = 1
	}
	n := min(maxCalls, s.keyCount*s.size/10, bytesPerRound/(elementCount*elementBytes))
	if testing.Short() {
		n = min(n, 20)
	}
	return max(n, 1)
}

// A runner runs an op for each input, in one of the op's forms.
type runner[O, K any] struct {
	measure func(op[O, K], []input) (timesByUnit map[string]time.Duration)
	// apply runs setup and teardown on the same data, through the fastest interface.
	apply func(op[O, K], []input)
}

func newRunner[O, K any](unit string, run func(op[O, K], []input) time.Duration) runner[O, K] {
	return runner[O, K]{
		measure: func(o op[O, K], inputs []input) map[string]time.Duration {
			return map[string]time.Duration{unit: run(o, inputs)}
		},
		apply: func(o op[O, K], inputs []input) { run(o, inputs) },
	}
}

func (s *fixture[O, K]) newRunners(r row[O, K]) (runners []runner[O, K]) {
	if r.keyspace != nil {
		runners = append(runners, newRunner("ns/op", s.runOnKeyspace))
	}
	dial := newRunner("dial-ns/op", func(o op[O, K], inputs []input) time.Duration { return s.dial.send(o.command, inputs) })
	dial.apply = func(o op[O, K], inputs []input) {
		if o.keyspace == nil {
			s.dial.send(o.command, inputs)
		} else {
			s.runOnKeyspace(o, inputs)
		}
	}
	runners = append(runners, dial)
	if r.object != nil {
		runners = append(runners, newRunner("object-ns/op", func(o op[O, K], inputs []input) time.Duration { return s.runOnObjects(o, s.objects, inputs) }))
	}
	if s.redis != nil && !r.notInRedis {
		runners = append(runners, runner[O, K]{
			measure: func(o op[O, K], inputs []input) map[string]time.Duration {
				serverTime, clientTime := s.redis.measureCommand(o.command, inputs)
				return map[string]time.Duration{"redis-ns/op": serverTime, "socket-ns/op": clientTime}
			},
			apply: func(o op[O, K], inputs []input) {
				s.redis.load(o.command, inputs)
				s.redis.waitForReplies()
			},
		})
	}
	return runners
}

// measure interleaves the runners in each round, and reports the median round of each.
func (s *fixture[O, K]) measure(b *testing.B, r row[O, K]) {
	// A row whose single call is this slow is stable with fewer rounds.
	const maxRowDuration = 150 * time.Millisecond
	runners, callCount, start := s.newRunners(r), s.computeCallCount(r), time.Now()
	timesByUnit := map[string][]time.Duration{}
	for round := 0; b.Loop(); round++ {
		if round > 0 && callCount == 1 && time.Since(start) > maxRowDuration {
			continue
		}
		for _, run := range runners {
			inputs := s.drawInputs(callCount, hasPlaceholder(r.command, "many"))
			if hasPlaceholder(r.command, "payload") {
				for i := range inputs {
					inputs[i].payload = dumpKey(s.db, inputs[i].key)
				}
			}
			for _, o := range r.setup {
				run.apply(o, inputs)
			}
			for unit, elapsed := range run.measure(r.op, inputs) {
				timesByUnit[unit] = append(timesByUnit[unit], elapsed)
			}
			for _, o := range r.teardown {
				run.apply(o, inputs)
			}
		}
	}
	b.ReportMetric(0, "ns/op") // omits it if the row has no keyspace call
	for unit, times := range timesByUnit {
		b.ReportMetric(float64(abtest.Median(times))/float64(callCount), unit)
	}
	if redisTimes, keyspaceTimes := timesByUnit["redis-ns/op"], timesByUnit["ns/op"]; redisTimes != nil && keyspaceTimes != nil {
		b.ReportMetric(float64(abtest.Median(redisTimes))/float64(abtest.Median(keyspaceTimes)), "speedup")
	}
}
