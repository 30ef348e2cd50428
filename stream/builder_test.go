package stream_test

import (
	"errors"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/minium/minium/internal/access"
	"github.com/minium/minium/listpack"
	"github.com/minium/minium/stream"
)

var internal = stream.Internal(access.Token{})

// rebuildStream passes all of a stream's state through a Builder, as a file would.
func rebuildStream(t require.TestingT, s *stream.Stream, now time.Time) *stream.Stream {
	var b stream.Builder
	b.SetLimits(s.Limits())
	for block := range internal.ViewBlocks(s) {
		base, node, err := block.Node(nil)
		require.NoError(t, errors.Join(err, b.AddNode(base, node)))
	}
	info := s.Info(now)
	require.NoError(t, b.SetCounters(info.Counters))
	for _, g := range s.Groups() {
		require.NoError(t, b.AddGroup(g.Name, g.LastDelivered, g.EntriesRead))
		h := s.Group(g.Name)
		for p := range must(h.Pending(now, stream.PendingQuery{})) {
			require.NoError(t, b.AddPending(p.ID, p.Delivered, p.Deliveries))
		}
		for _, c := range must(h.Consumers()) {
			require.NoError(t, b.AddConsumer(c.Name, c.Seen, c.Active))
			for p := range must(h.Pending(now, stream.PendingQuery{}.Of(c.Name))) {
				require.NoError(t, b.AssignPending(p.ID))
			}
		}
		for id := range must(h.Released()) {
			require.NoError(t, b.Release(id))
		}
	}
	require.NoError(t, b.SetIdempotence(info.Idempotence.Idempotence))
	for producer, tokens := range s.Producers(now) {
		for _, token := range tokens {
			require.NoError(t, b.AddToken(producer, token))
		}
	}
	require.NoError(t, b.SetTokenCounts(info.Idempotence.Added, info.Idempotence.Duplicates))
	return must(b.Finish())
}

// newNode returns a listpack of the space-separated elements of text.
func newNode(text string) []byte {
	var pack listpack.Pack
	pack.Append(strings.Fields(text)...)
	return pack.Bytes()
}

// oneEntry is a node with the entry {f: v} at its base.
const oneEntry = "1 0 1 f 0  2 0 0 v 4"

func TestAddNode_BlockIsAsFullAsItsNode(t *testing.T) {
	node := newNode("1 2 1 f 0  2 0 0 v 4  3 1 0 v 4  3 2 0 v 4")
	for limits, blocks := range map[stream.Limits]int{
		{BlockEntries: 3}: 2, {BlockEntries: 4}: 1, {BlockBytes: len(node) + 2}: 2, {BlockBytes: len(node) + 3}: 1,
	} {
		var b stream.Builder
		b.SetLimits(limits)
		require.NoError(t, b.AddNode(id(1), node))
		s := must(b.Finish())
		must(s.Add(epoch, "f", "v"))
		assert.Equal(t, blocks, s.Blocks(), limits)
	}
}

func TestNodeSize_MatchesEncodedNode(t *testing.T) {
	var s stream.Stream
	var expected []stream.Entry
	for i, value := range []string{
		"", "0", "-0", "07", "-1", "127", "128", "-128", "-129", "4096", "32767", "32768", "-8388609", "2147483648", "1700000000000",
		"9223372036854775807", "-9223372036854775808", "9223372036854775808", strings.Repeat("x", 63), strings.Repeat("x", 64),
	} {
		for _, fields := range []stream.Fields{{"f", value}, {"g", value, "h", "v"}} {
			expected = append(expected, stream.Entry{ID: must(s.Add(epoch.Add(time.Duration(i*i)*time.Second), fields...)), Fields: fields})
		}
	}
	for block := range internal.ViewBlocks(&s) {
		_, node, err := block.Node(nil)
		require.NoError(t, err)
		assert.Len(t, node, block.NodeSize())
	}
	for _, s := range []*stream.Stream{&s, rebuildStream(t, &s, epoch)} {
		require.NoError(t, s.Validate())
		assert.Equal(t, expected, s.Range(stream.Range{}))
		var borrowed []stream.Entry
		for v := range s.ViewRange(stream.Range{}) {
			entry := stream.Entry{ID: v.ID}
			for name, value := range v.All() {
				entry.Fields = append(entry.Fields, string(name), string(value))
			}
			borrowed = append(borrowed, entry)
		}
		assert.Equal(t, expected, borrowed)
	}
}

func TestAddNode_SplitsHugeNode(t *testing.T) {
	var b stream.Builder
	require.NoError(t, b.AddNode(id(0), newNode("0 0 1 f 0")))
	node := []byte("70000 0 1 f 0")
	for ms := range 70_000 {
		node = fmt.Appendf(node, " 2 %d 0 v 4", ms)
	}
	require.NoError(t, b.AddNode(id(1), newNode(string(node))))
	s := must(b.Finish())
	require.NoError(t, s.Validate())
	assert.Equal(t, []int{70_000, 2}, []int{s.Len(), s.Blocks()})
}

func TestBuilder_RejectsInconsistentInput(t *testing.T) {
	token := stream.Token{Token: "t", ID: id(1)}
	ok := func(err error) { require.NoError(t, err) }
	addPending := func(b *stream.Builder) {
		ok(errors.Join(b.AddGroup("g", id(5), 1), b.AddPending(id(5), epoch, 1), b.AddConsumer("c", epoch, epoch)))
	}
	for name, addInvalid := range map[string]func(*stream.Builder) error{
		"repeated ID":     func(b *stream.Builder) error { return b.AddNode(id(5), newNode(oneEntry)) },
		"no values":       func(b *stream.Builder) error { return b.AddNode(id(6), newNode("1 0 1 f 0  2 0 0 3")) },
		"no names":        func(b *stream.Builder) error { return b.AddNode(id(6), newNode("1 0 0 0  2 0 0 3")) },
		"no fields":       func(b *stream.Builder) error { return b.AddNode(id(6), newNode("1 0 1 f 0  0 0 0 0 4")) },
		"no listpack":     func(b *stream.Builder) error { return b.AddNode(id(6), nil) },
		"low last ID":     func(b *stream.Builder) error { return b.SetCounters(stream.Counters{LastID: id(4), EntriesAdded: 1}) },
		"too few added":   func(b *stream.Builder) error { return b.SetCounters(stream.Counters{LastID: id(5)}) },
		"negative read":   func(b *stream.Builder) error { return b.AddGroup("g", id(0), -2) },
		"lone pending":    func(b *stream.Builder) error { return b.AddPending(id(5), epoch, 1) },
		"lone consumer":   func(b *stream.Builder) error { return b.AddConsumer("c", epoch, epoch) },
		"lone owned":      func(b *stream.Builder) error { return b.AssignPending(id(5)) },
		"lone released":   func(b *stream.Builder) error { return b.Release(id(5)) },
		"group twice":     func(b *stream.Builder) error { ok(b.AddGroup("g", id(0), 0)); return b.AddGroup("g", id(0), 0) },
		"pending twice":   func(b *stream.Builder) error { addPending(b); return b.AddPending(id(5), epoch, 1) },
		"negative count":  func(b *stream.Builder) error { addPending(b); return b.AddPending(id(6), epoch, -1) },
		"consumer twice":  func(b *stream.Builder) error { addPending(b); return b.AddConsumer("c", epoch, epoch) },
		"not pending":     func(b *stream.Builder) error { addPending(b); return b.AssignPending(id(6)) },
		"owned twice":     func(b *stream.Builder) error { addPending(b); ok(b.AssignPending(id(5))); return b.Release(id(5)) },
		"released twice":  func(b *stream.Builder) error { addPending(b); ok(b.Release(id(5))); return b.Release(id(5)) },
		"orphan":          func(b *stream.Builder) error { addPending(b); return b.AddGroup("h", id(0), 0) },
		"orphan at end":   func(b *stream.Builder) error { addPending(b); _, err := b.Finish(); return err },
		"token twice":     func(b *stream.Builder) error { ok(b.AddToken("p", token)); return b.AddToken("p", token) },
		"long lifetime":   func(b *stream.Builder) error { return b.SetIdempotence(stream.Idempotence{Lifetime: 25 * time.Hour}) },
		"negative tokens": func(b *stream.Builder) error { return b.SetTokenCounts(-1, 0) },
		"too many tokens": func(b *stream.Builder) error {
			ok(b.SetIdempotence(stream.Idempotence{PerProducer: 1}))
			ok(b.AddToken("p", token))
			return b.AddToken("p", stream.Token{Token: "u"})
		},
	} {
		var b stream.Builder
		require.NoError(t, b.AddNode(id(5), newNode(oneEntry)))
		require.ErrorIs(t, addInvalid(&b), stream.ErrCorrupt, name)
	}
}
