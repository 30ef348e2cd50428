package memconn

import (
	"context"
	"fmt"
	"io"
	"net"
	"os"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/minium/minium/internal/heaptest"
	"github.com/minium/minium/resp/internal/wire"
)

// An echoSession answers a command with its name. WAIT takes a second to do so, and
// so does SAVE, which cannot be cancelled.
type echoSession struct{ ran, cancelled, ended int }

func (e *echoSession) Run(command []string, reply *wire.Writer) Outcome {
	e.ran++
	if command[0] != "WAIT" && command[0] != "SAVE" {
		reply.Status(command[0])
		return Outcome{Close: command[0] == "QUIT"}
	}
	name := strings.Clone(command[0])
	return Outcome{Wait: func(ctx context.Context, queued func()) bool {
		if queued(); name == "SAVE" {
			ctx = context.Background()
		}
		select {
		case <-time.After(time.Second):
			reply.Status(name)
			return false
		case <-ctx.Done():
			e.cancelled++
			return true
		}
	}}
}

func (*echoSession) MayBlock() bool { return false }

func (*echoSession) PublishStatus() {}

func (e *echoSession) End() { e.ended++ }

// send overwrites its buffer afterwards, as a client that reuses it would.
func send(t *testing.T, c net.Conn, text string) {
	buf := []byte(text)
	_, err := c.Write(buf)
	require.NoError(t, err)
	clear(buf)
}

func expect(t *testing.T, c net.Conn, expected string) {
	got := make([]byte, len(expected))
	_, err := io.ReadFull(c, got)
	require.NoError(t, err)
	require.Equal(t, expected, string(got))
}

func expectLast(t *testing.T, c net.Conn, expected string) {
	got, err := io.ReadAll(c)
	require.NoError(t, err)
	require.Equal(t, expected, string(got))
}

// forEachTransport runs test in a bubble, on a connection and on a bridge to one.
func forEachTransport(t *testing.T, limit int, test func(*testing.T, net.Conn, *echoSession)) {
	for _, transport := range []string{"direct", "bridged"} {
		t.Run(transport, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				session := new(echoSession)
				conn := New(session, limit)
				var client net.Conn = conn
				if transport == "bridged" {
					var socket net.Conn
					client, socket = net.Pipe()
					go conn.Bridge(socket)
				}
				test(t, client, session)
				client.Close()
				synctest.Wait()
				assert.Equal(t, 1, session.ended)
			})
		})
	}
}

func TestConn_RunsALongPipeline(t *testing.T) {
	forEachTransport(t, 1<<20, func(t *testing.T, c net.Conn, _ *echoSession) {
		var commands, replies strings.Builder
		for i := range 100_000 {
			fmt.Fprintf(&commands, "*1\r\n$6\r\n%06d\r\n", i)
			fmt.Fprintf(&replies, "+%06d\r\n", i)
		}
		send(t, c, commands.String())
		expect(t, c, replies.String())
	})
}

func TestWrite_QueuesCommandsBehindAWaitingOne(t *testing.T) {
	forEachTransport(t, 1<<20, func(t *testing.T, c net.Conn, _ *echoSession) {
		start := time.Now()
		send(t, c, "a\nWAIT\nb\nWA")
		send(t, c, "IT\nc\n")
		expect(t, c, "+a\r\n")
		assert.Zero(t, time.Since(start))
		expect(t, c, "+WAIT\r\n+b\r\n+WAIT\r\n+c\r\n")
		assert.Equal(t, 2*time.Second, time.Since(start))
	})
}

func TestWrite_RunsInlineAgainAfterAWait(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		session := new(echoSession)
		c := New(session, 1<<20)
		for i := range 1000 {
			send(t, c, "WAIT\n")
			expect(t, c, "+WAIT\r\n")
			send(t, c, "a\n")
			require.Equal(t, 2*(i+1), session.ran)
			expect(t, c, "+a\r\n")
		}
	})
}

func TestClose_CancelsTheWaitAndRunsNoMoreCommands(t *testing.T) {
	forEachTransport(t, 1<<20, func(t *testing.T, c net.Conn, session *echoSession) {
		send(t, c, "WAIT\na\n")
		c.Close()
		if _, direct := c.(*Conn); !direct {
			synctest.Wait()
		}
		assert.Equal(t, echoSession{ran: 1, cancelled: 1, ended: 1}, *session)
	})
}

func TestClose_LosesNoCommandBehindOneThatFinishes(t *testing.T) {
	const n = 50_000 // their replies fill several chunks
	forEachTransport(t, 1<<20, func(t *testing.T, c net.Conn, session *echoSession) {
		send(t, c, "SAVE\n"+strings.Repeat("a\n", n))
		send(t, c, "SAVE\nb\nWAIT\nnever\n")
		c.Close()
		if _, direct := c.(*Conn); !direct {
			time.Sleep(time.Minute)
			synctest.Wait()
		}
		assert.Equal(t, echoSession{ran: n + 4, cancelled: 1, ended: 1}, *session)
	})
}

func TestOutcome_CloseEndsTheConnection(t *testing.T) {
	for input, expected := range map[string]string{
		"a\nQUIT\nb\n":             "+a\r\n+QUIT\r\n",
		"WAIT\nQUIT\nb\n":          "+WAIT\r\n+QUIT\r\n",
		"a\n*x\r\nb\n":             "+a\r\n-ERR Protocol error: invalid multibulk length\r\n",
		"POST / HTTP/1.1\r\n\nb\n": "",
	} {
		forEachTransport(t, 1<<20, func(t *testing.T, c net.Conn, _ *echoSession) {
			send(t, c, input)
			expectLast(t, c, expected)
			_, err := c.Write([]byte("c\n"))
			assert.ErrorIs(t, err, io.ErrClosedPipe)
		})
	}
}

func TestConn_DisconnectsAtTheBufferLimit(t *testing.T) {
	const limit = 100_000
	for _, first := range []string{"unread\n", "WAIT\n"} {
		forEachTransport(t, limit, func(t *testing.T, c net.Conn, _ *echoSession) {
			send(t, c, first)
			sent, command := 0, []byte(strings.Repeat("x", 999)+"\n")
			for ; sent < 10*limit; sent += len(command) {
				if _, err := c.Write(command); err != nil {
					break
				}
			}
			assert.InDelta(t, limit, sent, limit/2)
			_, err := c.Read(command)
			assert.Error(t, err)
		})
	}
}

func TestConn_AllowsOneReplyOverTheLimit(t *testing.T) {
	forEachTransport(t, 10, func(t *testing.T, c net.Conn, _ *echoSession) {
		long := strings.Repeat("x", 50_000)
		send(t, c, long+"\n")
		expect(t, c, "+"+long+"\r\n")
	})
}

func TestConn_Deadlines(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		c, start := New(new(echoSession), 1<<20), time.Now()
		timesOutAt := func(expected time.Duration) {
			_, err := c.Read(make([]byte, 1))
			require.ErrorIs(t, err, os.ErrDeadlineExceeded)
			require.Equal(t, expected, time.Since(start))
		}
		require.NoError(t, c.SetDeadline(start.Add(time.Minute)))
		timesOutAt(time.Minute)
		_, err := c.Write([]byte("lost\n"))
		require.ErrorIs(t, err, os.ErrDeadlineExceeded)

		require.NoError(t, c.SetDeadline(time.Time{}))
		time.AfterFunc(time.Minute, func() { assert.NoError(t, c.SetReadDeadline(start.Add(time.Hour))) })
		timesOutAt(time.Hour)

		send(t, c, "a\n")
		timesOutAt(time.Hour)
		require.NoError(t, c.SetReadDeadline(time.Time{}))
		expect(t, c, "+a\r\n")

		time.AfterFunc(time.Minute, func() { c.Close() })
		_, err = c.Read(make([]byte, 1))
		require.ErrorIs(t, err, net.ErrClosed)
	})
}

func TestConn_AllowsConcurrentWritersAndAReader(t *testing.T) {
	c := New(new(echoSession), 1<<20)
	var writers sync.WaitGroup
	for range 4 {
		writers.Go(func() {
			for range 1000 {
				_, err := c.Write([]byte("a\n"))
				assert.NoError(t, err)
			}
		})
	}
	expect(t, c, strings.Repeat("+a\r\n", 4000))
	writers.Wait()
}

func TestConn_UsesLittleMemoryWhenIdle(t *testing.T) {
	_, held := heaptest.Measure(func() *Conn {
		c, long := New(new(echoSession), 1<<30), strings.Repeat("x", 4<<20)
		send(t, c, fmt.Sprintf("*1\r\n$%d\r\n%s\r\n", len(long), long))
		expect(t, c, "+"+long+"\r\n")
		return c
	})
	assert.Less(t, held, int64(wire.ChunkSize))
}
