// Package memconn is a client's connection to a RESP server in the same process.
//
// The server has no goroutine. Write runs the commands that it is given, on the
// client's goroutine, and queues their replies for Read:
//
//	Write ─▶ wire.Reader ─▶ Session ─▶ wire.Writer ─▶ wire.Buffer ─▶ Read
//
// So a round trip never involves the scheduler, and a client may write a whole
// pipeline before it reads. Only a command that must wait, or may block, gets a
// goroutine; input that arrives meanwhile is buffered, and that goroutine runs it next.
//
// [Conn.Push] adds messages between the replies, from any goroutine.
//
// A command that Write has accepted is run even if the client then disconnects, unless it is
// queued behind one whose wait was cancelled, or the connection is disconnected.
package memconn

import (
	"context"
	"errors"
	"io"
	"net"
	"os"
	"sync"
	"sync/atomic"
	"time"

	"github.com/minium/minium/resp/internal/wire"
)

// ErrOverflow reports a connection that was disconnected for exceeding its limit.
var ErrOverflow = errors.New("resp: disconnected: unread replies or queued commands exceed Server.MaxBuffered")

// A Conn is the client's end of a connection. It is safe for concurrent use.
type Conn struct {
	maxLimit int
	ctx      context.Context // ends with the input, and so ends a waiting command
	cancel   context.CancelFunc

	// These belong to the goroutine that set running.
	session Session
	reader  wire.Reader
	writer  wire.Writer

	// These are written under mu.
	hasPushes    atomic.Bool
	isTerminated atomic.Bool // killed or past the limit, so nothing more is run

	mu            sync.Mutex
	limit         int
	changed       sync.Cond // signals any change that a Read, a Write or a Close waits for
	running       bool      // a goroutine is running commands, or waiting in one
	isWaiting     bool      // it is waiting, so pushes are not deferred
	waiters       int       // goroutines that were started for a Wait, or are ending the session
	isEnded       bool      // the session's End has been called
	backlog       []byte    // input that arrived while running
	replies       wire.Buffer
	pushes        wire.Writer // deferred until the running command has replied
	writeErr      error       // set once no more input is accepted
	readErr       error       // set once the replies are discarded
	readDeadline  time.Time
	writeDeadline time.Time
	socket        io.Closer // of a bridged peer
}

// New returns a connection to session. It is disconnected when more than limit bytes are
// buffered, either of unread replies or behind a waiting command.
func New(session Session, limit int) *Conn {
	c := &Conn{session: session, maxLimit: limit, limit: limit}
	c.ctx, c.cancel = context.WithCancel(context.Background())
	c.changed.L = &c.mu
	return c
}

// SetUnauthenticated lowers or restores the limits on commands and on unread replies. It is
// for Run, or before the first Write.
func (c *Conn) SetUnauthenticated(isUnauthenticated bool) {
	const unauthenticatedLimit = 64 << 10
	c.mu.Lock()
	defer c.mu.Unlock()
	c.reader.Unauthenticated, c.limit = isUnauthenticated, c.maxLimit
	if isUnauthenticated {
		c.limit = min(c.limit, unauthenticatedLimit)
	}
}

// Inspect calls fn under the lock that [Session.PublishStatus] is called under.
func (c *Conn) Inspect(fn func(unreadBytes int)) {
	c.mu.Lock()
	defer c.mu.Unlock()
	fn(c.replies.Len() + c.pushes.Len())
}

// Read returns replies, and waits if there are none.
func (c *Conn) Read(p []byte) (int, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	for {
		switch {
		case c.readErr != nil:
			return 0, c.readErr
		case isExpired(c.readDeadline):
			return 0, os.ErrDeadlineExceeded
		case c.replies.Len() > 0 || len(p) == 0:
			return c.replies.Drain(p), nil
		case c.writeErr != nil && !c.running:
			return 0, io.EOF
		}
		c.waitForChange(c.readDeadline)
	}
}

// waitForChange starts a timer only now, because clients set a deadline for
// every command and most commands never wait.
func (c *Conn) waitForChange(deadline time.Time) {
	if !deadline.IsZero() {
		timer := time.AfterFunc(time.Until(deadline), func() {
			c.mu.Lock()
			defer c.mu.Unlock()
			c.changed.Broadcast()
		})
		defer timer.Stop()
	}
	c.changed.Wait()
}

func isExpired(deadline time.Time) bool { return !deadline.IsZero() && time.Until(deadline) <= 0 }

// Close ends the connection. When it returns, a waiting command has finished or been
// cancelled, and so have those behind it.
func (c *Conn) Close() error {
	c.mu.Lock()
	c.abort(net.ErrClosed)
	c.unlock()

	c.mu.Lock()
	defer c.mu.Unlock()
	for c.waiters > 0 {
		c.changed.Wait()
	}
	return nil
}

// unlock releases mu, and ends the session if its last command has run. End is called
// outside mu, because it takes locks under which others call [Conn.Push].
func (c *Conn) unlock() {
	if c.writeErr == nil || c.running || c.isEnded {
		c.mu.Unlock()
		return
	}
	c.isEnded = true
	c.reader, c.writer, c.backlog = wire.Reader{}, wire.Writer{}, nil
	c.waiters++
	c.mu.Unlock()
	c.session.End()
	c.removeWaiter()
}

func (c *Conn) removeWaiter() {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.waiters--
	c.changed.Broadcast()
}

// endInput accepts no more commands, and lets the client read the replies to those that it
// has accepted. The caller holds mu, and must release it with unlock.
func (c *Conn) endInput(err error) {
	c.writeErr = err
	c.cancel()
	c.changed.Broadcast()
}

// discardOutput is endInput, and discards the replies.
func (c *Conn) discardOutput(err error) {
	c.endInput(err)
	c.readErr, c.replies, c.pushes.Buffer = err, wire.Buffer{}, wire.Buffer{}
}

// abort is discardOutput, and closes the socket.
func (c *Conn) abort(err error) {
	c.discardOutput(err)
	if c.socket != nil {
		c.socket.Close()
	}
}

// overflow is abort for a client that has exceeded its limit.
func (c *Conn) overflow() {
	c.abort(ErrOverflow)
	c.isTerminated.Store(true)
}

// SetDeadline sets the deadlines of both Read and Write.
func (c *Conn) SetDeadline(t time.Time) error {
	return errors.Join(c.SetReadDeadline(t), c.SetWriteDeadline(t))
}

// SetReadDeadline sets the time from which Read fails, even one that is waiting.
func (c *Conn) SetReadDeadline(t time.Time) error {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.readDeadline = t
	c.changed.Broadcast()
	return nil
}

// SetWriteDeadline sets the time from which Write fails, even one that is waiting.
func (c *Conn) SetWriteDeadline(t time.Time) error {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.writeDeadline = t
	c.changed.Broadcast()
	return nil
}

// LocalAddr returns a placeholder.
func (*Conn) LocalAddr() net.Addr { return address{} }

// RemoteAddr returns a placeholder.
func (*Conn) RemoteAddr() net.Addr { return address{} }

type address struct{}

func (address) Network() string { return "memory" }
func (address) String() string  { return "minium" }
