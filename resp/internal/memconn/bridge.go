package memconn

import (
	"io"
	"sync"
)

// Bridge makes the peer at socket the connection's client, until either side
// ends, and then closes both. It keeps reading while a command waits or the
// peer is slow to read, so it notices at once when the peer disconnects.
func (c *Conn) Bridge(socket io.ReadWriteCloser) {
	c.mu.Lock()
	c.socket = socket
	c.mu.Unlock()

	// Whichever way a copy ends, there is no caller to report the error to.
	var replies sync.WaitGroup
	replies.Go(func() {
		if _, err := io.Copy(socket, c); err != nil {
			// The peer has stopped reading, but the socket may still hold its commands.
			c.cancel()
			_, _ = io.Copy(io.Discard, c)
		}
		c.Close()
	})
	_, _ = io.Copy(c, socket)

	c.mu.Lock()
	c.endInput(io.ErrClosedPipe)
	c.unlock()
	replies.Wait()
}
