package resp

import (
	"context"
	"iter"
	"runtime"
	"strings"
	"sync"
)

// Publish sends payload to the clients and Go callers that subscribe to channel or to a
// pattern that matches it, and returns the number of deliveries. It never waits for a
// subscriber. PUBLISH, O(receivers + patterns).
func (s *Server) Publish(channel, payload string) (deliveryCount int) {
	s.drainEvents()
	return s.broker.publish(channelTopic, channel, payload)
}

// PublishShard is [Server.Publish] for shard channels, which are a separate namespace with
// no patterns. SPUBLISH, O(receivers).
func (s *Server) PublishShard(channel, payload string) (deliveryCount int) {
	s.drainEvents()
	return s.broker.publish(shardTopic, channel, payload)
}

// Subscribe returns the messages of channels, in order, from this call on. A subscriber
// that falls [Server.MaxBuffered] bytes behind is disconnected: it loses its unread messages,
// and the sequence ends with [ErrOverflow], which is the only error.
//
// The subscription ends when the loop does, or with ctx. In that case the sequence ends
// after the messages that were already waiting. It is for one loop. SUBSCRIBE, O(1) for each.
func (s *Server) Subscribe(ctx context.Context, channels ...string) iter.Seq2[Message, error] {
	return s.subscribeTo(ctx, channelTopic, channels)
}

// SubscribePatterns is [Server.Subscribe] for the channels that match patterns, as in KEYS.
// A message arrives once for each pattern that it matches. PSUBSCRIBE, O(1) for each.
func (s *Server) SubscribePatterns(ctx context.Context, patterns ...string) iter.Seq2[Message, error] {
	return s.subscribeTo(ctx, patternTopic, patterns)
}

// SubscribeShard is [Server.Subscribe] for shard channels. SSUBSCRIBE, O(1) for each.
func (s *Server) SubscribeShard(ctx context.Context, channels ...string) iter.Seq2[Message, error] {
	return s.subscribeTo(ctx, shardTopic, channels)
}

func (s *Server) subscribeTo(ctx context.Context, kind topicKind, names []string) iter.Seq2[Message, error] {
	q := &messageQueue{server: s, ctx: ctx}
	q.subscriber.sink, q.changed.L = q, &q.mu
	s.drainEvents()
	for _, name := range names {
		s.broker.subscribe(&q.subscriber, kind, name)
	}
	s.updateEventFeed()
	r := &messageReader{q, context.AfterFunc(ctx, q.close)}
	runtime.AddCleanup(r, messageReader.unsubscribe, *r) // a dropped sequence must not collect messages
	return r.readAll
}

// A messageReader is the side of a subscription that only its sequence refers to.
type messageReader struct {
	queue         *messageQueue
	stopAfterFunc func() bool
}

func (r *messageReader) readAll(yield func(Message, error) bool) {
	defer runtime.KeepAlive(r)
	defer r.stopAfterFunc()
	defer r.queue.close()
	for {
		m, ok, err := r.queue.takeNext()
		if !ok && err == nil || !yield(m, err) || err != nil {
			return
		}
	}
}

// unsubscribe runs outside any synctest bubble, where it must use no channel of one. So it
// leaves the event feed to stop at its next event.
func (r messageReader) unsubscribe() {
	r.stopAfterFunc()
	r.queue.server.broker.unsubscribeAll(&r.queue.subscriber)
}

// A messageQueue is the [messageSink] of a Go caller.
type messageQueue struct {
	server     *Server
	subscriber subscriber
	ctx        context.Context // is done before its AfterFunc sets isClosed

	mu       sync.Mutex
	changed  sync.Cond
	messages []Message
	bytes    int64
	isClosed bool
	err      error
}

func (m Message) countBytes() int64 {
	const overhead = 48
	return int64(len(m.Channel)) + int64(len(m.Payload)) + overhead
}

func (q *messageQueue) deliver(_ topicKind, m Message) bool {
	// A notification is delivered after its write, which may have preceded the end of ctx.
	if q.ctx.Err() != nil && !mayMatchNotifications(channelTopic, m.Channel) {
		return false
	}
	q.mu.Lock()
	defer q.mu.Unlock()
	if q.bytes > int64(q.server.maxBuffered()) {
		q.disconnectLocked()
	}
	if q.isClosed {
		return false
	}
	m.Channel, m.Payload = strings.Clone(m.Channel), strings.Clone(m.Payload)
	q.messages, q.bytes = append(q.messages, m), q.bytes+m.countBytes()
	q.changed.Signal()
	return true
}

func (q *messageQueue) disconnect() {
	q.mu.Lock()
	defer q.mu.Unlock()
	q.disconnectLocked()
}

func (q *messageQueue) disconnectLocked() {
	if !q.isClosed {
		q.messages, q.bytes, q.isClosed, q.err = nil, 0, true, ErrOverflow
		go q.close() // the caller holds the broker's lock
	}
}

func (q *messageQueue) close() {
	q.server.drainEvents()
	q.server.broker.unsubscribeAll(&q.subscriber)
	q.server.updateEventFeed()
	q.mu.Lock()
	defer q.mu.Unlock()
	q.isClosed = true
	q.changed.Broadcast()
}

// takeNext waits for a message, and reports false once the queue is closed and empty.
func (q *messageQueue) takeNext() (m Message, ok bool, err error) {
	q.mu.Lock()
	defer q.mu.Unlock()
	for len(q.messages) == 0 {
		if q.isClosed {
			return Message{}, false, q.err
		}
		q.messages = nil // the memory of a burst is not kept
		q.changed.Wait()
	}
	m, q.messages[0] = q.messages[0], Message{}
	q.messages, q.bytes = q.messages[1:], q.bytes-m.countBytes()
	return m, true, nil
}
