package redistest

import (
	"bufio"
	"fmt"
	"io"
	"net"
	"strconv"
	"strings"
	"time"
)

// replyTimeout bounds the wait for a server's reply.
const replyTimeout = 30 * time.Second

// A Conn is a client for RESP2 and RESP3. It trusts the server.
type Conn struct {
	net.Conn
	in  *bufio.Reader
	out []byte
}

// NewConn returns a client that uses conn.
func NewConn(conn net.Conn) *Conn {
	return &Conn{Conn: conn, in: bufio.NewReaderSize(conn, 64<<10)}
}

// Do runs a command. An error from the server is a [Reply] like any other.
func (c *Conn) Do(args ...string) (Reply, error) {
	if err := c.Send(args); err != nil {
		return Reply{}, err
	}
	return c.Receive()
}

// Send writes commands, and does not wait for their replies.
func (c *Conn) Send(commands ...[]string) error {
	c.out = c.out[:0]
	for _, args := range commands {
		c.appendHeader(Array, len(args))
		for _, arg := range args {
			c.appendHeader(Bulk, len(arg))
			c.out = append(append(c.out, arg...), "\r\n"...)
		}
	}
	if err := c.SetDeadline(time.Now().Add(replyTimeout)); err != nil {
		return err
	}
	_, err := c.Write(c.out)
	return err
}

func (c *Conn) appendHeader(kind Kind, n int) {
	c.out = append(strconv.AppendInt(append(c.out, byte(kind)), int64(n), 10), "\r\n"...)
}

// Receive reads one reply.
func (c *Conn) Receive() (Reply, error) {
	line, err := c.in.ReadString('\n')
	if err != nil {
		return Reply{}, err
	}
	kind, text := Kind(line[0]), strings.TrimSuffix(line[1:], "\r\n")
	switch kind {
	case Status, Error, Int, BigInt, Double, Bool, Null:
		return Reply{Kind: kind, Text: text}, nil
	case Bulk, Verbatim, Array, Set, Map, Push:
		n, err := strconv.Atoi(text)
		if err != nil {
			return Reply{}, err
		}
		return c.receiveBody(kind, n)
	}
	return Reply{}, fmt.Errorf("redistest: not a reply: %q", line)
}

func (c *Conn) receiveBody(kind Kind, n int) (reply Reply, err error) {
	switch {
	case n < 0:
		return Reply{Kind: Null, Text: string(kind)}, nil
	case kind == Bulk || kind == Verbatim:
		text := make([]byte, n+len("\r\n"))
		_, err = io.ReadFull(c.in, text)
		return Reply{Kind: kind, Text: string(text[:n])}, err
	case kind == Map:
		n *= 2
	}
	reply = Reply{Kind: kind, Items: make([]Reply, n)}
	for i := 0; i < n && err == nil; i++ {
		reply.Items[i], err = c.Receive()
	}
	return reply, err
}
