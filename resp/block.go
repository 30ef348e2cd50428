package resp

import (
	"context"
	"errors"
	"math"
	"time"

	"github.com/minium/minium/internal/number"
	"github.com/minium/minium/keyspace"
	"github.com/minium/minium/resp/internal/memconn"
)

// errMustWait asks for the command to be run again where it may wait.
var errMustWait = errors.New("the command must wait")

// waitState is the state of a command that waits on its own goroutine.
type waitState struct {
	connectionCtx context.Context
	onQueued      func()
}

// retryBlocking returns a function that runs a command for the second time, to wait.
func (c *commandContext) retryBlocking(argv []string) memconn.Wait {
	return func(connected context.Context, queued func()) (isCancelled bool) {
		c.waitState = &waitState{connected, queued}
		c.resolveCommand(argv)
		c.execute()
		c.waitState = nil
		c.expireCachingOverride()
		return errors.Is(c.err, context.Canceled)
	}
}

// runBlocking makes a blocking call, and reports whether it was served. If it was not,
// the handler writes its null. A timeout of zero never ends.
//
// The call is first made inside a Tx, where it cannot wait, so that a ready
// element costs no goroutine. If nothing is ready the whole handler runs again,
// so it must change nothing before await, and wait must use the db it is given.
func (c *commandContext) runBlocking(timeout time.Duration, wait func(ctx context.Context, db keyspace.Scope) error) (served bool) {
	var err error
	switch {
	case c.inExec:
		if err = wait(context.Background(), c.db); c.isImplicitTransaction && errors.Is(err, keyspace.ErrWouldBlock) {
			err = errMustWait
		}
	case c.waitState != nil:
		err = c.waitUntilServed(timeout, wait)
	default:
		err = c.selectedDB().Atomic(c.command.keys.appendKeys(nil, c.argv), func(tx *keyspace.Tx) error {
			return wait(context.Background(), tx.Scope)
		})
		// A full keyspace may refuse a transaction, and still serve the call outside one.
		if errors.Is(err, keyspace.ErrWouldBlock) || errors.Is(err, keyspace.ErrFull) {
			err = errMustWait
		}
	}
	if !errors.Is(err, keyspace.ErrWouldBlock) && !errors.Is(err, context.DeadlineExceeded) {
		c.fail(err)
	}
	return err == nil
}

// A blockedCommand is what CLIENT UNBLOCK needs of another client.
type blockedCommand struct {
	cancel context.CancelCauseFunc
	done   chan struct{}
	err    error // of the wait, once done is closed
}

const errUnblocked replyError = "UNBLOCKED client unblocked via CLIENT UNBLOCK"

func (c *commandContext) waitUntilServed(timeout time.Duration, wait func(context.Context, keyspace.Scope) error) error {
	ctx, cancel := context.WithCancelCause(c.waitState.connectionCtx)
	defer cancel(nil)
	if timeout > 0 {
		var stopTimer context.CancelFunc
		ctx, stopTimer = context.WithTimeout(ctx, timeout)
		defer stopTimer()
	}
	blocked := &blockedCommand{cancel: cancel, done: make(chan struct{})}
	defer close(blocked.done)
	c.blocked.Store(blocked)
	blocked.err = wait(keyspace.WithOnBlocked(ctx, c.waitState.onQueued), c.db)
	c.blocked.Store(nil)

	// Invalidations were not deferred during the wait, so one may have overtaken this reply.
	c.conn.DeferPushes()
	if c.mayCacheReply() {
		c.invalidateReply()
	}
	if errors.Is(blocked.err, context.Canceled) {
		return context.Cause(ctx)
	}
	return blocked.err
}

func clientUnblock(c *commandContext) {
	id, cause := c.readArg(), context.DeadlineExceeded
	if len(c.args) > 1 {
		c.fail(errorf("ERR unknown subcommand or wrong number of arguments for '%s'. Try CLIENT HELP.", c.argv[1]))
	}
	if c.accept("error") {
		cause = errUnblocked
	} else {
		c.check(!c.hasArgs() || c.accept("timeout"), replyError("ERR CLIENT UNBLOCK reason should be TIMEOUT or ERROR"))
	}
	n, isInteger := number.ParseInt(id)
	c.check(isInteger, errNotInteger)
	if c.finishArgs() {
		c.putBool(c.unblock(c.server.clients.find(n), cause))
	}
}

// unblock reports whether other, which may be nil, was blocked and has not been served.
func (c *commandContext) unblock(other *commandContext, cause error) bool {
	if other == nil {
		return false
	}
	blocked := other.blocked.Swap(nil)
	if blocked == nil {
		return false
	}
	blocked.cancel(cause)
	if c.inExec { // which must not wait while it holds keys
		return true
	}
	<-blocked.done
	return errors.Is(blocked.err, context.Canceled)
}

// readTimeout reads a timeout in seconds, and rounds it up to a millisecond.
func (c *commandContext) readTimeout() time.Duration {
	seconds, ok := number.ParseExtended(c.readArg())
	c.check(ok, replyError("ERR timeout is not a float or out of range"))
	millis := math.Ceil(seconds.Float64() * 1000)
	c.check(millis < math.MaxInt64, errTimeoutRange)
	if c.err != nil {
		return 0
	}
	return c.checkTimeout(int64(max(millis, -1)))
}

// checkTimeout checks a timeout in milliseconds.
func (c *commandContext) checkTimeout(millis int64) time.Duration {
	c.check(millis >= 0, replyError("ERR timeout is negative"))
	if millis > maxDurationMillis {
		c.check(millis <= math.MaxInt64-c.db.Now().UnixMilli(), errTimeoutRange)
		return 0
	}
	return time.Duration(millis) * time.Millisecond
}
