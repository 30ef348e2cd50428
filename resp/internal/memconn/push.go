package memconn

import (
	"io"

	"github.com/minium/minium/resp/internal/wire"
)

// Push sends what encode writes, outside the sequence of replies, and reports whether the
// client is still connected. It is for any goroutine, never blocks and never calls the
// Session, so the caller may hold the Session's locks.
//
// A push made while a command runs follows that command's reply, unless the command is in
// its [Wait]. So an invalidation never overtakes the value that it is about.
func (c *Conn) Push(encode func(*wire.Writer)) (isConnected bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	switch {
	case c.writeErr != nil:
		return false
	case c.replies.Len()+c.pushes.Len() > c.limit:
		c.terminateAsync()
		return false
	}
	encode(&c.pushes)
	if c.running && !c.isWaiting {
		c.hasPushes.Store(true)
	} else {
		c.replies.MoveFrom(&c.pushes.Buffer)
		c.changed.Broadcast()
	}
	return true
}

// Overflow disconnects the client as if it had exceeded its limit. Like [Conn.Push], it never
// blocks and never calls the Session.
func (c *Conn) Overflow() {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.writeErr == nil {
		c.terminateAsync()
	}
}

// terminateAsync leaves closing the socket and ending the Session to a goroutine. The caller
// holds mu.
func (c *Conn) terminateAsync() {
	c.isTerminated.Store(true)
	c.discardOutput(ErrOverflow)
	go c.terminate(ErrOverflow)
}

// Kill disconnects the client, which then gets [io.EOF]. Unlike [Conn.Close] it does not
// wait, and no command starts after it.
func (c *Conn) Kill() { c.terminate(io.EOF) }

func (c *Conn) terminate(err error) {
	c.mu.Lock()
	defer c.unlock()
	c.isTerminated.Store(true)
	c.abort(err)
}

// FlushPushes puts the deferred pushes before the reply that Run is about to write, and has
// later pushes use that reply's protocol. Only Run may call it.
func (c *Conn) FlushPushes() {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.takePushes()
}

// takePushes is for the goroutine that set running, which holds mu.
func (c *Conn) takePushes() {
	c.pushes.RESP3 = c.writer.RESP3
	if c.hasPushes.Load() {
		c.writer.MoveFrom(&c.pushes.Buffer)
		c.hasPushes.Store(false)
	}
}

// DeferPushes has later pushes follow the reply of the running [Wait], which must be the caller.
func (c *Conn) DeferPushes() {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.isWaiting = false
}
