package stream_test

import (
	"cmp"
	"maps"
	"math"
	"slices"
	"time"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/minium/minium/stream"
)

func (m *model) group(t *rapid.T) (stream.Group, *modelGroup) {
	if len(m.groups) == 0 {
		t.Skip("no group")
	}
	name := rapid.SampledFrom(slices.Sorted(maps.Keys(m.groups))).Draw(t, "group")
	return m.s.Group(name), m.groups[name]
}

func (m *model) createGroup(t *rapid.T) {
	name, after := rapid.SampledFrom([]string{"g", "h"}).Draw(t, "group"), m.id(t)
	if m.last.Less(after) {
		after = stream.ID{}
	}
	require.Equal(t, m.groups[name] == nil, m.s.Group(name).Create(stream.StartAfter(after)))
	if g := m.groups[name]; g != nil {
		require.NoError(t, m.s.Group(name).Seek(stream.StartAfter(after)))
		g.last = after
		return
	}
	m.groups[name] = &modelGroup{after, map[stream.ID]*modelPending{}, map[string]*stream.ConsumerInfo{}}
}

func (m *model) removeGroupOrConsumer(t *rapid.T) {
	if rapid.Bool().Draw(t, "group") {
		require.Equal(t, m.groups["h"] != nil, m.s.Group("h").Destroy())
		delete(m.groups, "h")
		return
	}
	h, g := m.group(t)
	name, before := drawName.Draw(t, "consumer"), len(g.pending)
	n, err := h.RemoveConsumer(name)
	require.NoError(t, err)
	maps.DeleteFunc(g.pending, func(_ stream.ID, p *modelPending) bool { return p.Consumer == name })
	delete(g.consumers, name)
	require.Equal(t, before-len(g.pending), n)
}

func (m *model) touchConsumer(t *rapid.T, g *modelGroup) *stream.ConsumerInfo {
	name := drawName.Draw(t, "consumer")
	c := cmp.Or(g.consumers[name], &stream.ConsumerInfo{Name: name})
	g.consumers[name], c.Seen = c, m.now
	return c
}

func (m *model) isClaimable(p *modelPending, minIdle time.Duration) bool {
	return p.Released || max(m.now.Sub(p.Delivered), 0) >= minIdle
}

// deliver makes an entry pending with c, and returns the message for it.
func (m *model) deliver(g *modelGroup, c *stream.ConsumerInfo, id stream.ID, prior *modelPending) stream.Message {
	i, _ := m.find(id)
	msg := stream.Message{Entry: m.entries[i], Deliveries: 1}
	if prior != nil {
		msg.PriorDeliveries, msg.Idle = prior.Deliveries, max(m.now.Sub(prior.Delivered), 0)
		msg.Deliveries = min(prior.Deliveries, math.MaxInt64-1) + 1
	}
	m.events++
	g.pending[id] = &modelPending{stream.Pending{ID: id, Consumer: c.Name, Delivered: m.now, Deliveries: msg.Deliveries}, m.events}
	return msg
}

func (m *model) has(id stream.ID) bool {
	_, found := m.find(id)
	return found
}

func (m *model) read(t *rapid.T) {
	h, g := m.group(t)
	c := m.touchConsumer(t, g)
	opts := stream.ReadOptions{
		Count:   rapid.IntRange(1, 200).Draw(t, "count"),
		Claim:   rapid.Bool().Draw(t, "claim"),
		MinIdle: drawIdle.Draw(t, "minIdle"),
		NoAck:   rapid.IntRange(0, 5).Draw(t, "noAck") == 5,
	}
	var expected []stream.Message
	for _, p := range g.oldestFirst() {
		if opts.Claim && len(expected) < opts.Count && m.isClaimable(p, cmp.Or(opts.MinIdle, time.Minute)) && m.has(p.ID) {
			expected, c.Active = append(expected, m.deliver(g, c, p.ID, p)), m.now
		}
	}
	for _, e := range m.entries {
		if len(expected) == opts.Count || !g.last.Less(e.ID) {
			continue
		}
		g.last = e.ID
		if opts.NoAck {
			expected = append(expected, stream.Message{Entry: e, Deliveries: 1})
		} else {
			expected, c.Active = append(expected, m.deliver(g, c, e.ID, nil)), m.now
		}
	}
	actual, err := h.Read(m.now, c.Name, opts)
	require.NoError(t, err)
	require.Equal(t, expected, actual)
}

func (m *model) reread(t *rapid.T) {
	h, g := m.group(t)
	c := m.touchConsumer(t, g)
	r, inRange := m.drawRange(t)
	var expected []stream.Message
	for _, id := range g.ids() {
		switch p := g.pending[id]; {
		case p.Consumer != c.Name || !inRange(id) || len(expected) == r.MaxElements():
		case m.has(id):
			expected = append(expected, m.deliver(g, c, id, p))
		default:
			expected = append(expected, stream.Message{
				Entry: stream.Entry{ID: id}, Deliveries: p.Deliveries, PriorDeliveries: p.Deliveries,
				Idle: max(m.now.Sub(p.Delivered), 0),
			})
		}
	}
	actual, err := h.Reread(m.now, c.Name, r)
	require.NoError(t, err)
	require.Equal(t, expected, actual)
}

func (m *model) ack(t *rapid.T) {
	h, g := m.group(t)
	ids, before := m.ids(t), len(g.pending)
	if rapid.Bool().Draw(t, "plain") {
		n, err := h.Ack(ids...)
		require.NoError(t, err)
		maps.DeleteFunc(g.pending, func(id stream.ID, _ *modelPending) bool { return slices.Contains(ids, id) })
		require.Equal(t, before-len(g.pending), n)
		return
	}
	refs := drawRefs.Draw(t, "refs")
	actual, err := h.AckRemove(refs, ids...)
	require.NoError(t, err)
	for i, id := range ids {
		expected := stream.Absent
		if g.pending[id] != nil {
			delete(g.pending, id)
			expected = max(m.remove(id, refs), stream.Removed)
		}
		require.Equal(t, expected, actual[i])
	}
}

func (m *model) release(t *rapid.T) {
	h, g := m.group(t)
	ids, force, mode := m.ids(t), rapid.Bool().Draw(t, "force"), rapid.IntRange(0, 2).Draw(t, "mode")
	recount := []stream.Recount{{}, stream.Uncount(), stream.Fatal()}[mode]
	n, err := h.Release(stream.ReleaseOptions{Deliveries: recount, Force: force}, ids...)
	require.NoError(t, err)
	for _, id := range ids {
		if g.pending[id] == nil && (!force || !m.has(id)) {
			continue
		}
		count := cmp.Or(g.pending[id], &modelPending{}).Deliveries
		count = []int64{count, max(count-1, 0), math.MaxInt64}[mode]
		m.events++
		g.pending[id] = &modelPending{stream.Pending{ID: id, Released: true, Delivered: time.UnixMilli(0), Deliveries: count}, m.events}
		n--
	}
	require.Zero(t, n)
}

func (m *model) claim(t *rapid.T) {
	h, g := m.group(t)
	c, ids := m.touchConsumer(t, g), m.ids(t)
	opts := stream.ClaimOptions{MinIdle: drawIdle.Draw(t, "minIdle"), Force: rapid.Bool().Draw(t, "force")}
	var expected []stream.Message
	for _, id := range ids {
		switch p := g.pending[id]; {
		case !m.has(id):
			delete(g.pending, id)
		case p == nil && opts.Force:
			p = &modelPending{Pending: stream.Pending{Delivered: m.now, Deliveries: 1}}
			fallthrough
		case p != nil && m.isClaimable(p, opts.MinIdle):
			expected, c.Active = append(expected, m.deliver(g, c, id, p)), m.now
		}
	}
	actual, err := h.Claim(m.now, c.Name, opts, ids...)
	require.NoError(t, err)
	require.Equal(t, expected, actual)
}

func (m *model) autoClaim(t *rapid.T) {
	h, g := m.group(t)
	c := m.touchConsumer(t, g)
	opts := stream.AutoClaimOptions{MinIdle: drawIdle.Draw(t, "minIdle"), From: m.id(t), Count: rapid.IntRange(1, 20).Draw(t, "count")}
	var expected stream.AutoClaimed
	for i, id := range slices.DeleteFunc(g.ids(), func(id stream.ID) bool { return id.Less(opts.From) }) {
		if i == 10*opts.Count || len(expected.Messages)+len(expected.Deleted) == opts.Count {
			expected.Next = id
			break
		}
		if p := g.pending[id]; !m.has(id) {
			delete(g.pending, id)
			expected.Deleted = append(expected.Deleted, id)
		} else if m.isClaimable(p, cmp.Or(opts.MinIdle, time.Minute)) {
			expected.Messages, c.Active = append(expected.Messages, m.deliver(g, c, id, p)), m.now
		}
	}
	actual, err := h.AutoClaim(m.now, c.Name, opts)
	require.NoError(t, err)
	require.Equal(t, expected, actual)
}

func (m *model) listPending(t *rapid.T) {
	h, g := m.group(t)
	r, inRange := m.drawRange(t)
	q, name := stream.PendingQuery{Range: r, MinIdle: drawIdle.Draw(t, "minIdle")}, ""
	if rapid.Bool().Draw(t, "narrowed") {
		name = drawName.Draw(t, "consumer")
		q = q.Of(name)
	}
	var expected []stream.Pending
	for _, id := range g.ids() {
		if p := g.pending[id]; inRange(id) && m.isClaimable(p, q.MinIdle) && (name == "" || name == p.Consumer) {
			expected = append(expected, p.Pending)
		}
	}
	actual, err := h.Pending(m.now, q)
	require.NoError(t, err)
	require.Equal(t, firstN(expected, r.MaxElements()), slices.Collect(actual))
}
