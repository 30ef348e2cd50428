package stream_test

import (
	"cmp"
	"errors"
	"flag"
	"maps"
	"math"
	"os"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/minium/minium/internal/testenv"
	"github.com/minium/minium/stream"
)

func TestMain(m *testing.M) {
	// Defaults that the command line can still override.
	if err := errors.Join(flag.Set("rapid.seed", "1"), flag.Set("rapid.steps", "100"), flag.Set("rapid.checks", testenv.Choose("25", "100"))); err != nil {
		panic(err)
	}
	os.Exit(m.Run())
}

// A model implements a stream with slices, maps and linear searches.
type model struct {
	s   *stream.Stream
	now time.Time

	entries    []stream.Entry
	last       stream.ID
	maxDeleted stream.ID
	added      int64
	groups     map[string]*modelGroup
	tokens     map[string][]stream.Token
	events     int
}

type modelGroup struct {
	last      stream.ID
	pending   map[stream.ID]*modelPending
	consumers map[string]*stream.ConsumerInfo
}

type modelPending struct {
	stream.Pending
	event int
}

var modelIdempotence = stream.Idempotence{Lifetime: time.Second, PerProducer: 2}

func TestStream_MatchesModel(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		m := &model{
			s:      new(stream.Stream),
			now:    time.UnixMilli(1000),
			groups: map[string]*modelGroup{},
			tokens: map[string][]stream.Token{},
		}
		limits := rapid.SampledFrom([]stream.Limits{
			{}, {BlockEntries: 1}, {BlockEntries: 3}, {BlockBytes: 100}, {BlockEntries: -1, BlockBytes: -1},
		}).Draw(t, "limits")
		limits.CompressDepth = rapid.SampledFrom([]int{0, 1, -1}).Draw(t, "depth")
		m.s.SetLimits(limits)
		require.NoError(t, m.s.SetIdempotence(modelIdempotence))
		m.createGroup(t)
		t.Repeat(map[string]func(*rapid.T){
			"add": m.add, "addMany": m.addMany, "addOnce": m.addOnce, "tick": m.advanceClock,
			"range": m.readRange, "delete": m.delete, "trim": m.trim, "copy": m.copy,
			"createGroup": m.createGroup, "dropSome": m.removeGroupOrConsumer,
			"read": m.read, "readAgain": m.read, "reread": m.reread, "ack": m.ack, "release": m.release,
			"claim": m.claim, "autoClaim": m.autoClaim, "pending": m.listPending,
			"compress": func(*rapid.T) { m.s.Compress() },
			"":         m.check,
		})
		require.Equal(t, orNil(m.entries), slices.Collect(m.s.All()))
	})
}

func orNil[T any](s []T) []T {
	if len(s) == 0 {
		return nil
	}
	return s
}

func (m *model) check(t *rapid.T) {
	require.NoError(t, m.s.Validate())
	require.Equal(t, len(m.entries), m.s.Len())
	require.Equal(t, stream.Counters{LastID: m.last, MaxDeletedID: m.maxDeleted, EntriesAdded: m.added}, m.s.Counters())
	require.Len(t, m.s.Groups(), len(m.groups))
	for _, info := range m.s.Groups() {
		g := m.groups[info.Name]
		require.Equal(t, g.last, info.LastDelivered)
		require.Equal(t, len(g.pending), info.Pending)
		var expected []stream.ConsumerInfo
		for _, name := range slices.Sorted(maps.Keys(g.consumers)) {
			c := *g.consumers[name]
			for _, p := range g.pending {
				if p.Consumer == name {
					c.Pending++
				}
			}
			expected = append(expected, c)
		}
		actual, err := m.s.Group(info.Name).Consumers()
		require.NoError(t, err)
		require.Equal(t, expected, orNil(actual))
	}
}

var (
	drawText = rapid.SampledFrom([]string{"a", "b", "", "17", string(make([]byte, 200))})
	drawRefs = rapid.SampledFrom([]stream.RefPolicy{stream.KeepRefs, stream.RemoveRefs, stream.OnlyAcked})
	drawName = rapid.SampledFrom([]string{"ann", "bob", "cy"})
	drawIdle = rapid.SampledFrom([]time.Duration{stream.ClaimImmediately, 0, time.Millisecond, 50 * time.Millisecond, time.Hour})
)

func drawFields(t *rapid.T) []string {
	n := 2 * rapid.IntRange(1, 2).Draw(t, "fields")
	return rapid.SliceOfN(drawText, n, n).Draw(t, "texts")
}

// id draws the ID of an entry, a pending ID, or a neighbour of one.
func (m *model) id(t *rapid.T) stream.ID {
	ids := []stream.ID{m.last, {}, stream.MaxID()}
	if g := m.groups["g"]; g != nil && rapid.Bool().Draw(t, "pending") {
		ids = append(g.ids(), m.last)
	} else {
		for _, e := range m.entries {
			ids = append(ids, e.ID)
		}
	}
	id := rapid.SampledFrom(ids).Draw(t, "id")
	if rapid.IntRange(0, 5).Draw(t, "miss") == 5 {
		id.Seq++
	}
	return id
}

func (m *model) ids(t *rapid.T) []stream.ID {
	return rapid.SliceOfN(rapid.Custom(m.id), 1, 5).Draw(t, "ids")
}

// drawRange draws a range, and returns it with a test for its bounds.
func (m *model) drawRange(t *rapid.T) (stream.Range, func(stream.ID) bool) {
	first, last := stream.ID{}, stream.MaxID()
	if rapid.Bool().Draw(t, "bounded") {
		first, last = m.id(t), m.id(t)
	}
	r := stream.Between(first, last).Limit(rapid.IntRange(0, 400).Draw(t, "limit"))
	return r, func(id stream.ID) bool { return first.Compare(id) <= 0 && id.Compare(last) <= 0 }
}

func (m *model) find(id stream.ID) (int, bool) {
	return slices.BinarySearchFunc(m.entries, id, func(e stream.Entry, id stream.ID) int { return e.ID.Compare(id) })
}

func (m *model) advanceClock(t *rapid.T) {
	step := rapid.SampledFrom([]int64{1, 1, 70, 600, -30}).Draw(t, "step")
	m.now = time.UnixMilli(max(m.now.UnixMilli()+step, 1))
}

func (m *model) push(t *rapid.T, id stream.ID, fields []string) {
	require.True(t, m.last.Less(id))
	m.entries = append(m.entries, stream.Entry{ID: id, Fields: fields})
	m.last = id
	m.added++
}

func (m *model) add(t *rapid.T) {
	jump := rapid.SampledFrom([]uint64{0, 1, 2, 63, 10_000, 1 << 61})
	id := stream.ID{Ms: m.last.Ms + jump.Draw(t, "ms"), Seq: m.last.Seq + jump.Draw(t, "seq")}
	if rapid.Bool().Draw(t, "round") {
		id.Seq = 0
	}
	fields := drawFields(t)
	added, err := m.s.AddWith(m.now, stream.AddOptions{ID: stream.Exactly(id)}, fields...)
	require.Equal(t, m.last.Less(id), err == nil)
	if err == nil {
		require.Equal(t, id, added.ID)
		m.push(t, id, fields)
	}
}

func (m *model) addMany(t *rapid.T) {
	fields := drawFields(t)
	for range rapid.IntRange(1, 150).Draw(t, "n") {
		id, err := m.s.Add(m.now, fields...)
		require.NoError(t, err)
		require.Equal(t, max(m.last.Ms, uint64(m.now.UnixMilli())), id.Ms)
		m.push(t, id, fields)
	}
}

func (m *model) addOnce(t *rapid.T) {
	// Expired tokens that are freed do not come back when the clock steps back.
	m.now = m.now.Add(100 * time.Millisecond)
	producer, token := drawName.Draw(t, "producer"), drawName.Draw(t, "token")
	live := maps.Collect(m.s.Producers(m.now))
	count := 0
	for name, tokens := range m.tokens {
		m.tokens[name] = slices.DeleteFunc(tokens, func(t stream.Token) bool {
			return t.ID.Ms+1000 <= uint64(m.now.UnixMilli())
		})
		require.Equal(t, orNil(m.tokens[name]), live[name])
		count += len(m.tokens[name])
	}
	info := m.s.Info(m.now).Idempotence
	require.Equal(t, []int{len(live), count}, []int{info.Producers, info.Tokens})

	added, err := m.s.AddWith(m.now, stream.AddOptions{Producer: producer, Token: token}, "f", "v")
	require.NoError(t, err)
	tokens := m.tokens[producer]
	if i := slices.IndexFunc(tokens, func(t stream.Token) bool { return t.Token == token }); i >= 0 {
		require.Equal(t, stream.Added{ID: tokens[i].ID, Duplicate: true}, added)
		return
	}
	m.push(t, added.ID, []string{"f", "v"})
	tokens = append(tokens, stream.Token{Token: token, ID: added.ID})
	m.tokens[producer] = tokens[max(len(tokens)-modelIdempotence.PerProducer, 0):]
}

func firstN[T any](s []T, n int) []T { return orNil(s[:min(len(s), n)]) }

func (m *model) readRange(t *rapid.T) {
	r, inRange := m.drawRange(t)
	expected := slices.DeleteFunc(slices.Clone(m.entries), func(e stream.Entry) bool { return !inRange(e.ID) })
	require.Equal(t, firstN(expected, r.MaxElements()), m.s.Range(r))
	slices.Reverse(expected)
	require.Equal(t, firstN(expected, r.MaxElements()), m.s.Range(r.Reverse()))

	id := m.id(t)
	i, exists := m.find(id)
	actual, ok := m.s.Get(id)
	require.Equal(t, exists, ok)
	if ok {
		require.Equal(t, m.entries[i], actual)
	}
}

func (m *model) applyRefPolicy(id stream.ID, refs stream.RefPolicy) bool {
	for _, g := range m.groups {
		if refs == stream.RemoveRefs {
			delete(g.pending, id)
		}
		if refs == stream.OnlyAcked && (g.last.Less(id) || g.pending[id] != nil) {
			return false
		}
	}
	return true
}

func (m *model) remove(id stream.ID, refs stream.RefPolicy) stream.Removal {
	if !m.applyRefPolicy(id, refs) {
		return stream.Spared
	}
	i, found := m.find(id)
	if !found {
		return stream.Absent
	}
	m.entries = slices.Delete(m.entries, i, i+1)
	m.maxDeleted = slices.MaxFunc([]stream.ID{m.maxDeleted, id}, stream.ID.Compare)
	return stream.Removed
}

func (m *model) delete(t *rapid.T) {
	refs, ids := drawRefs.Draw(t, "refs"), m.ids(t)
	actual, err := m.s.RemoveWith(refs, ids...)
	require.NoError(t, err)
	for i, id := range ids {
		require.Equal(t, m.remove(id, refs), actual[i])
	}
}

// trim checks the count of an exact trim, and lets the others stop early.
func (m *model) trim(t *rapid.T) {
	refs, approx := drawRefs.Draw(t, "refs"), rapid.Bool().Draw(t, "approx")
	var trim stream.Trim
	maxLen, minID := math.MaxInt, stream.ID{}
	if rapid.Bool().Draw(t, "byLen") {
		maxLen = len(m.entries) - rapid.IntRange(0, len(m.entries)).Draw(t, "excess")
		trim = stream.MaxLen(maxLen)
	} else {
		minID = m.id(t)
		trim = stream.MinID(minID)
	}
	trim = trim.Refs(refs)
	if approx {
		trim = trim.Approx()
	}
	n, err := m.s.Trim(trim)
	require.NoError(t, err)

	mayStop, remaining := approx || refs == stream.OnlyAcked && minID.IsZero(), len(m.entries)
	m.entries = slices.DeleteFunc(m.entries, func(e stream.Entry) bool {
		if mayStop && n == 0 || remaining <= maxLen && !e.ID.Less(minID) || !m.applyRefPolicy(e.ID, refs) {
			return false
		}
		remaining--
		n--
		return true
	})
	require.Zero(t, n)
}

func (m *model) copy(t *rapid.T) {
	old := m.s
	if rapid.Bool().Draw(t, "clone") {
		m.s = old.Clone()
	} else {
		m.s = rebuildStream(t, old, m.now)
		// A rebuilt group orders the deliveries of one millisecond by ID.
		for _, g := range m.groups {
			for _, id := range g.ids() {
				if p := g.pending[id]; !p.Released {
					m.events++
					p.event = m.events
				}
			}
		}
	}
	require.Equal(t, old.Info(m.now), m.s.Info(m.now))
	require.Equal(t, old.Groups(), m.s.Groups())
	require.Equal(t, old.Payload(), m.s.Payload())

	// Nothing may be shared with the old stream.
	_, err := old.Trim(stream.MaxLen(1).Refs(stream.RemoveRefs))
	require.NoError(t, err)
}

func (g *modelGroup) ids() []stream.ID {
	return slices.SortedFunc(maps.Keys(g.pending), stream.ID.Compare)
}

func (g *modelGroup) oldestFirst() []*modelPending {
	return slices.SortedFunc(maps.Values(g.pending), func(a, b *modelPending) int {
		return cmp.Or(a.Delivered.Compare(b.Delivered), cmp.Compare(a.event, b.event))
	})
}
