package memconn

import (
	"cmp"
	"context"
	"errors"
	"io"
	"sync"

	"github.com/minium/minium/resp/internal/wire"
)

// A Session is the server's end of a connection. Its calls never overlap.
type Session interface {
	// Run executes a command, which is borrowed for the call, and writes its reply.
	Run(command []string, reply *wire.Writer) Outcome
	// MayBlock reports whether the next Run might wait for a lock without limit.
	MayBlock() bool
	// PublishStatus is called before the client can read a batch of replies, under the lock
	// that [Conn.Inspect] takes. It must not call the Conn.
	PublishStatus()
	// End is the last call.
	End()
}

// An Outcome tells the connection what follows a command. The zero value means
// the next command.
type Outcome struct {
	// Wait, if set, finishes the command on another goroutine.
	Wait Wait
	// Close ends the connection after the reply.
	Close bool
}

// A Wait is the part of a command that takes long. Its context ends when the client
// disconnects; if it is cancelled for that reason, the commands behind it do not run.
//
// Write returns once the Wait has called queued or returned, so that clients queue
// in the order in which they wrote. It may call queued more than once.
type Wait func(ctx context.Context, queued func()) (isCancelled bool)

// A runMode says whether run may block its goroutine.
type runMode bool

const (
	runToEnd       runMode = false
	stopIfMayBlock runMode = true
)

// run executes input and then the backlog. The caller has set running. If run
// is suspended, running stays set and the caller must call it again with no input.
func (c *Conn) run(input []byte, mode runMode) (suspended bool, err error) {
	for more := true; more; {
		if len(input) > 0 {
			c.reader.Feed(input)
		}
		if c.mustSuspend(mode) {
			c.reader.CopyBorrowed()
			return true, nil
		}
		outcome, exhausted := c.runBatch(mode)
		input, more, err = c.flushReplies(outcome, exhausted)
		if more && outcome.Wait != nil {
			queued := make(chan struct{})
			go c.resume(outcome.Wait, sync.OnceFunc(func() { close(queued) }))
			<-queued
			break
		}
	}
	return false, err
}

func (c *Conn) mustSuspend(mode runMode) bool {
	return mode == stopIfMayBlock && c.reader.Buffered() && c.session.MayBlock()
}

// runBatch runs commands until they are exhausted, one has an outcome, their
// replies fill a chunk, the connection is disconnected, or run must be suspended.
func (c *Conn) runBatch(mode runMode) (outcome Outcome, exhausted bool) {
	for c.writer.Len() < wire.ChunkSize && outcome.Wait == nil && !outcome.Close && !c.isTerminated.Load() && !c.mustSuspend(mode) {
		command, err := c.reader.Next()
		if err != nil {
			if !errors.Is(err, wire.ErrHTTP) {
				c.writer.Error("ERR " + err.Error())
			}
			return Outcome{Close: true}, false
		}
		if command == nil {
			return Outcome{}, true
		}
		outcome = c.session.Run(command, &c.writer)
		if c.hasPushes.Load() {
			c.FlushPushes()
		}
	}
	return outcome, false
}

// flushReplies queues a batch's replies for Read, and reports whether the caller has more
// to do, and with what new input.
func (c *Conn) flushReplies(outcome Outcome, exhausted bool) (input []byte, more bool, err error) {
	c.mu.Lock()
	c.session.PublishStatus()
	c.takePushes()
	switch {
	case c.readErr != nil:
		c.writer.Truncate(0)
	case c.replies.Len() > c.limit && c.writer.Len() > 0:
		c.overflow()
	default:
		c.replies.MoveFrom(&c.writer.Buffer)
	}

	switch {
	case c.isTerminated.Load() || outcome.Close:
		c.endInput(cmp.Or(c.writeErr, io.ErrClosedPipe))
	case outcome.Wait != nil:
		c.reader.CopyBorrowed()
		c.waiters++
		more = true
	case !exhausted:
		more = true
	default:
		input, c.backlog = c.backlog, nil
		more = len(input) > 0
	}
	c.running, c.isWaiting, err = more, more && outcome.Wait != nil, c.readErr
	c.changed.Broadcast()
	c.unlock()
	return input, more, err
}

// resume finishes a waiting command, and then runs those behind it.
func (c *Conn) resume(wait Wait, queued func()) {
	isCancelled := wait(c.ctx, queued)
	queued()
	if input, more, _ := c.flushReplies(Outcome{Close: isCancelled}, !c.reader.Buffered()); more {
		_, _ = c.run(input, runToEnd) // the client's next call reports the error
	}
	c.removeWaiter()
}
