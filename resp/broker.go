package resp

import (
	"maps"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/minium/minium/internal/glob"
)

// A Message is what a subscriber receives.
type Message struct {
	Channel string
	Pattern string // that matched Channel, for a subscription to patterns
	Payload string
}

// A topicKind is one of the three namespaces of subscriptions.
type topicKind int

const (
	channelTopic topicKind = iota
	patternTopic
	shardTopic
	topicKindCount
)

// commandPrefixes start the names of each kind's commands and pushes.
var commandPrefixes = [topicKindCount]string{"", "p", "s"}

// A messageSink is where a subscriber's messages go. Its methods are called under the
// broker's lock, and must not block.
type messageSink interface {
	// deliver reports false if the subscriber has been disconnected. The message is borrowed.
	deliver(kind topicKind, m Message) bool
	disconnect()
}

// A subscriber is a client or a Go caller.
type subscriber struct {
	sink messageSink
	// These are written under the broker's lock. A client's are written only by itself.
	topics     [topicKindCount]map[string]struct{}
	topicCount int
}

// A broker routes messages. Publishing holds its one lock, so every subscriber sees
// concurrent messages in the same order.
type broker struct {
	mu     sync.Mutex
	topics [topicKindCount]map[string]map[*subscriber]struct{}
	// notificationTopics counts the topics that could receive a keyspace notification.
	notificationTopics atomic.Int64
}

func (b *broker) subscribe(s *subscriber, kind topicKind, name string) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if _, isSubscribed := s.topics[kind][name]; isSubscribed {
		return
	}
	name = strings.Clone(name)
	if b.topics[kind] == nil {
		b.topics[kind] = map[string]map[*subscriber]struct{}{}
	}
	if b.topics[kind][name] == nil {
		b.topics[kind][name] = map[*subscriber]struct{}{}
		if mayMatchNotifications(kind, name) {
			b.notificationTopics.Add(1)
		}
	}
	if s.topics[kind] == nil {
		s.topics[kind] = map[string]struct{}{}
	}
	b.topics[kind][name][s], s.topics[kind][name] = struct{}{}, struct{}{}
	s.topicCount++
}

func (b *broker) unsubscribe(s *subscriber, kind topicKind, name string) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.unsubscribeLocked(s, kind, name)
}

func (b *broker) unsubscribeAll(s *subscriber) {
	b.mu.Lock()
	defer b.mu.Unlock()
	for kind := range topicKindCount {
		for name := range s.topics[kind] {
			b.unsubscribeLocked(s, kind, name)
		}
	}
}

func (b *broker) unsubscribeLocked(s *subscriber, kind topicKind, name string) {
	if _, isSubscribed := s.topics[kind][name]; !isSubscribed {
		return
	}
	// A map keeps its memory when it is emptied, so empty ones are dropped.
	delete(s.topics[kind], name)
	if len(s.topics[kind]) == 0 {
		s.topics[kind] = nil
	}
	s.topicCount--
	delete(b.topics[kind][name], s)
	if len(b.topics[kind][name]) > 0 {
		return
	}
	delete(b.topics[kind], name)
	if len(b.topics[kind]) == 0 {
		b.topics[kind] = nil
	}
	if mayMatchNotifications(kind, name) {
		b.notificationTopics.Add(-1)
	}
}

// publish returns the number of deliveries. Kind is channelTopic or shardTopic.
func (b *broker) publish(kind topicKind, channel, payload string) (deliveryCount int) {
	b.visitReceivers(kind, channel, func(s *subscriber, kind topicKind, pattern string) {
		if s.sink.deliver(kind, Message{channel, pattern, payload}) {
			deliveryCount++
		}
	})
	return deliveryCount
}

// countReceivers returns what [broker.publish] would.
func (b *broker) countReceivers(kind topicKind, channel string) (receiverCount int) {
	b.visitReceivers(kind, channel, func(*subscriber, topicKind, string) { receiverCount++ })
	return receiverCount
}

func (b *broker) visitReceivers(kind topicKind, channel string, visit func(s *subscriber, kind topicKind, pattern string)) {
	b.mu.Lock()
	defer b.mu.Unlock()
	for s := range b.topics[kind][channel] {
		visit(s, kind, "")
	}
	if kind != channelTopic {
		return
	}
	for pattern, subscribers := range b.topics[patternTopic] {
		if glob.Match(pattern, channel) {
			for s := range subscribers {
				visit(s, patternTopic, pattern)
			}
		}
	}
}

// disconnectNotificationSubscribers is how they learn that notifications have been lost.
func (b *broker) disconnectNotificationSubscribers() {
	b.mu.Lock()
	defer b.mu.Unlock()
	for kind := range topicKindCount {
		for name, subscribers := range b.topics[kind] {
			if mayMatchNotifications(kind, name) {
				for s := range subscribers {
					s.sink.disconnect()
				}
			}
		}
	}
}

// withSubscriptionState passes fn whether s has a subscription, which cannot change meanwhile.
func (b *broker) withSubscriptionState(s *subscriber, fn func(isSubscribed bool)) {
	b.mu.Lock()
	defer b.mu.Unlock()
	fn(s.topicCount > 0)
}

func (b *broker) listTopics(kind topicKind) []string {
	b.mu.Lock()
	defer b.mu.Unlock()
	return slices.Collect(maps.Keys(b.topics[kind]))
}

func (b *broker) countTopics(kind topicKind) int {
	b.mu.Lock()
	defer b.mu.Unlock()
	return len(b.topics[kind])
}

func (b *broker) countSubscribers(kind topicKind, name string) int {
	b.mu.Lock()
	defer b.mu.Unlock()
	return len(b.topics[kind][name])
}
