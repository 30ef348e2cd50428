package resp

import (
	"context"
	"fmt"
	"io"
	"iter"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/minium/minium/keyspace"
)

func newRESP3Client(tb testing.TB, s *Server) *testClient {
	c := newClient(tb, s)
	c.do("HELLO 3")
	return c
}

// takePushes returns all that has arrived before the reply to a PING.
func (c *testClient) takePushes() string {
	var pushes []string
	for reply := c.do("PING"); reply != `"PONG"` && reply != `["pong", ""]`; reply = c.readReply() {
		pushes = append(pushes, reply)
	}
	return strings.Join(pushes, " ")
}

func collectMessages(t *testing.T, sequence iter.Seq2[Message, error]) (messages []Message) {
	for m, err := range sequence {
		require.NoError(t, err)
		messages = append(messages, m)
	}
	return messages
}

func TestSubscribe_InRESP2(t *testing.T) {
	s := newServer(t, keyspace.Options{})
	c, publisher := newClient(t, s), newClient(t, s)
	c.expect(`
		UNSUBSCRIBE => ["unsubscribe", null, 0]
		SUBSCRIBE news => ["subscribe", "news", 1]
		SUBSCRIBE news => ["subscribe", "news", 1]
		PSUBSCRIBE n* => ["psubscribe", "n*", 2]
		SSUBSCRIBE news => ["ssubscribe", "news", 1]
		GET k => error: ERR Can't execute 'get': only (P|S)SUBSCRIBE / (P|S)UNSUBSCRIBE / PING / QUIT / RESET are allowed in this context
		PING hi => ["pong", "hi"]`)
	publisher.expect(`
		PUBLISH news "a\r\nb" => 2
		SPUBLISH news c => 1
		PUBLISH other d => 0
		PUBSUB CHANNELS => ["news"]
		PUBSUB CHANNELS x* => []
		PUBSUB SHARDCHANNELS => ["news"]
		PUBSUB NUMSUB news other => ["news", 1, "other", 0]
		PUBSUB SHARDNUMSUB news => ["news", 1]
		PUBSUB NUMPAT => 1`)
	assert.Equal(t, `["message", "news", "a\r\nb"] ["pmessage", "n*", "news", "a\r\nb"] ["smessage", "news", "c"]`, c.takePushes())
	c.expect(`
		UNSUBSCRIBE => ["unsubscribe", "news", 1]
		PUNSUBSCRIBE n* => ["punsubscribe", "n*", 0]
		GET k => error: ERR Can't execute...
		RESET => "RESET"
		GET k => null`)
	publisher.expect(`SPUBLISH news c => 0`)
}

func TestSubscribe_InRESP3PushesFollowTheReplyOfTheirCommand(t *testing.T) {
	c := newRESP3Client(t, newServer(t, keyspace.Options{}))
	_, err := io.WriteString(c, "SUBSCRIBE a\r\nMULTI\r\nPUBLISH a x\r\nGET k\r\nEXEC\r\nQUIT\r\n")
	require.NoError(t, err)
	replies, err := io.ReadAll(c.replies)
	require.NoError(t, err)
	assert.Equal(t, ">3\r\n$9\r\nsubscribe\r\n$1\r\na\r\n:1\r\n+OK\r\n+QUEUED\r\n+QUEUED\r\n*2\r\n:1\r\n_\r\n"+
		">3\r\n$7\r\nmessage\r\n$1\r\na\r\n$1\r\nx\r\n+OK\r\n", string(replies))
}

func TestSubscribe_ABlockedClientGetsMessages(t *testing.T) {
	s := newServer(t, keyspace.Options{})
	c := newRESP3Client(t, s)
	c.do("SUBSCRIBE a")
	c.send("BLPOP l 0")
	assert.Equal(t, 1, s.Publish("a", "x"))
	assert.Equal(t, `["message", "a", "x"]`, c.readReply())
}

func TestUnsubscribe_NoMessageIsOutsideTheConfirmations(t *testing.T) {
	s := newServer(t, keyspace.Options{})
	ctx, stop := context.WithCancel(t.Context())
	var publisher sync.WaitGroup
	defer publisher.Wait()
	defer stop()
	c, tick := newClient(t, s), make(chan struct{}, 1)
	publisher.Go(func() {
		for ctx.Err() == nil {
			select {
			case <-tick:
				for range 20 {
					s.Publish("a", "x")
				}
			case <-ctx.Done():
			}
		}
	})
	for range 1000 {
		tick <- struct{}{}
		c.expect(`SUBSCRIBE a => ["subscribe", "a", 1]`)
		for reply := c.do("UNSUBSCRIBE"); reply != `["unsubscribe", "a", 0]`; reply = c.readReply() {
			require.Equal(t, `["message", "a", "x"]`, reply)
		}
	}
}

func TestPublish_ConcurrentMessagesHaveOneOrder(t *testing.T) {
	const publisherCount, messageCount = 4, 200
	s := newServer(t, keyspace.Options{})
	ctx, cancel := context.WithCancel(t.Context())
	first, second := s.Subscribe(ctx, "a"), s.Subscribe(ctx, "a")
	var publishers sync.WaitGroup
	for publisher := range publisherCount {
		c := newClient(t, s)
		publishers.Go(func() {
			for i := range messageCount {
				assert.Equal(t, "2", c.do(fmt.Sprintf("PUBLISH a %d:%d", publisher, i)))
			}
		})
	}
	publishers.Wait()
	cancel()
	messages := collectMessages(t, first)
	assert.Len(t, messages, publisherCount*messageCount)
	assert.Equal(t, messages, collectMessages(t, second))
}

func TestPublish_DisconnectsASubscriberThatNeverReads(t *testing.T) {
	s := newServer(t, keyspace.Options{})
	s.MaxBuffered = 1 << 20
	direct, remote := newClient(t, s), serveOnSocket(t, s, "unix", filepath.Join(t.TempDir(), "s"))()
	direct.do("SUBSCRIBE a")
	remote.do("PSUBSCRIBE *")
	messages := s.Subscribe(t.Context(), "a")

	payload, publishCount := strings.Repeat("x", 100<<10), 0
	for ; s.Publish("a", payload) > 0; publishCount++ {
		require.Less(t, publishCount, 1000)
	}
	assert.Greater(t, publishCount, 10)
	_, err := direct.Read(make([]byte, 1))
	assert.ErrorIs(t, err, ErrOverflow)
	var errs []error
	for _, err := range messages {
		errs = append(errs, err)
	}
	assert.Equal(t, []error{ErrOverflow}, errs)
	require.Eventually(t, func() bool { return len(s.clients.list()) == 0 && s.broker.countTopics(channelTopic) == 0 }, time.Minute, time.Millisecond)
}

func TestServerSubscribe_GetsTheMessagesOfClientsAndGoCallers(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := newServer(t, keyspace.Options{})
		ctx, cancel := context.WithCancel(t.Context())
		channels, patterns, shard := s.Subscribe(ctx, "a", "b"), s.SubscribePatterns(ctx, "[ac]"), s.SubscribeShard(ctx, "a")
		newClient(t, s).expect(`PUBLISH a 1 => 2`)
		assert.Equal(t, 1, s.Publish("b", "2"))
		assert.Equal(t, 1, s.PublishShard("a", "3"))
		cancel()
		assert.Equal(t, []Message{{"a", "", "1"}, {"b", "", "2"}}, collectMessages(t, channels))
		assert.Equal(t, []Message{{"a", "[ac]", "1"}}, collectMessages(t, patterns))
		assert.Equal(t, []Message{{"a", "", "3"}}, collectMessages(t, shard))
		assert.Zero(t, s.Publish("a", "4"))
	})
}

func TestServerSubscribe_EndsWithItsLoop(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := newServer(t, keyspace.Options{})
		messages := s.Subscribe(context.Background(), "a")
		time.AfterFunc(time.Second, func() { s.Publish("a", "late") })
		for m, err := range messages {
			require.NoError(t, err)
			assert.Equal(t, "late", m.Payload)
			break
		}
		assert.Zero(t, s.Publish("a", "unheard"))
	})
}

func TestKeyspaceNotifications_FollowTheFlags(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := newServerWithDatabases(t, 2)
		c, listener := newClient(t, s), newClient(t, s)
		listener.do("PSUBSCRIBE *")
		c.expect(`
			SET off v => "OK"
			CONFIG SET notify-keyspace-events Kn => error: ERR CONFIG SET failed (possibly related to argument 'notify-keyspace-events') - event class 'n' is not supported...
			CONFIG SET notify-keyspace-events EKlx => "OK"
			CONFIG GET notify-keyspace-events => ["notify-keyspace-events", "lxKE"]
			SET k v PX 10 => "OK"
			SELECT 1 => "OK"
			RPUSH l a => 1`)
		assert.Equal(t, `["pmessage", "*", "__keyspace@1__:l", "rpush"] ["pmessage", "*", "__keyevent@1__:rpush", "l"]`, listener.takePushes())
		assert.Equal(t, `["pmessage", "*", "__keyspace@0__:k", "expired"], ["pmessage", "*", "__keyevent@0__:expired", "k"]`, listener.readElements(2))

		require.NoError(t, s.SetKeyspaceEvents("AE"))
		require.ErrorContains(t, s.SetKeyspaceEvents("A?"), `"A?"`)
		c.expect(`MOVE l 0 => 1`)
		s.db.Key("l").SetEvictable(true)
		s.db.Key("l").Delete()
		assert.Equal(t, `["pmessage", "*", "__keyevent@1__:move_from", "l"], ["pmessage", "*", "__keyevent@0__:move_to", "l"], `+
			`["pmessage", "*", "__keyevent@0__:del", "l"]`, listener.readElements(3))
	})
}

func TestKeyspaceNotifications_ReportEvictions(t *testing.T) {
	s := newServer(t, keyspace.Options{MaxBytes: 1 << 20, Evict: keyspace.EvictAny})
	require.NoError(t, s.SetKeyspaceEvents("Ee"))
	ctx, cancel := context.WithCancel(t.Context())
	messages := s.Subscribe(ctx, "__keyevent@0__:evicted")
	newClient(t, s).expect("SETRANGE a 600000 x => 600001\nSETRANGE b 600000 x => 600001")
	cancel()
	assert.Equal(t, []Message{{Channel: "__keyevent@0__:evicted", Payload: "a"}}, collectMessages(t, messages))
}

// overflowEventFeed writes more than the feed buffers, while nothing can drain it.
func overflowEventFeed(t *testing.T, s *Server) {
	s.feed.mu.Lock()
	defer s.feed.mu.Unlock()
	for i := range s.MaxBuffered/bytesPerEvent + 1 {
		require.NoError(t, s.db.Str(strconv.Itoa(i)).Set("v"))
	}
}

func TestKeyspaceNotifications_LostEventsDisconnectOnlyTheirSubscribers(t *testing.T) {
	s := newServer(t, keyspace.Options{})
	s.MaxBuffered = 64 << 10
	require.NoError(t, s.SetKeyspaceEvents("KA"))
	listener, other := newClient(t, s), newClient(t, s)
	listener.do("SUBSCRIBE __keyspace@0__:k")
	other.do("PSUBSCRIBE news*")
	overflowEventFeed(t, s)
	_, err := listener.Read(make([]byte, 1))
	assert.ErrorIs(t, err, ErrOverflow)
	assert.Equal(t, 1, s.Publish("news", "x"))
}
