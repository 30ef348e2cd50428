package memconn

import (
	"cmp"
	"os"
)

// Write runs the commands in p, up to the first that must wait. It never waits
// for the client to read.
//
// If Close or the deadline interrupts it, it returns len(p) with the error: as
// with a socket, the commands have been sent and still run.
func (c *Conn) Write(p []byte) (int, error) {
	switch run, err := c.acceptInput(p); {
	case err != nil:
		return 0, err
	case !run:
		return len(p), nil
	}
	suspended, err := c.run(p, stopIfMayBlock)
	if suspended {
		err = c.runInterruptibly()
	}
	return len(p), err
}

// runInterruptibly runs the remaining input on another goroutine, because a wait
// for a key's lock cannot be interrupted. It waits for that goroutine, for the end
// of the connection or for the deadline. Doing so for every Write would cost
// several times as much as a command.
func (c *Conn) runInterruptibly() (err error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	done := false
	go func() {
		_, _ = c.run(nil, runToEnd) // its error is c.readErr
		c.mu.Lock()
		defer c.mu.Unlock()
		done = true
		c.changed.Broadcast()
	}()
	for !done && c.readErr == nil && err == nil {
		if isExpired(c.writeDeadline) {
			err = os.ErrDeadlineExceeded
		} else {
			c.waitForChange(c.writeDeadline)
		}
	}
	return cmp.Or(c.readErr, err)
}

// acceptInput reports whether the caller is to run p. If not, p is in the backlog.
func (c *Conn) acceptInput(p []byte) (run bool, err error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	switch {
	case c.writeErr != nil:
		return false, c.writeErr
	case isExpired(c.writeDeadline):
		return false, os.ErrDeadlineExceeded
	case !c.running:
		c.running = true
		return true, nil
	case len(c.backlog) > c.limit:
		c.overflow()
		return false, ErrOverflow
	}
	c.backlog = append(c.backlog, p...)
	return false, nil
}
