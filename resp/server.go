package resp

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net"
	"os"
	"slices"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/minium/minium/keyspace"
	"github.com/minium/minium/rdb"
	"github.com/minium/minium/resp/internal/memconn"
)

// DefaultMaxBuffered is the default of [Server.MaxBuffered].
const DefaultMaxBuffered = 256 << 20

// Errors, for use with [errors.Is].
var (
	// ErrNotLocal reports a listener that other machines could reach.
	ErrNotLocal = errors.New("not a Unix socket or a loopback address, and connections are not encrypted")
	// ErrOverflow reports a connection or a subscriber that was disconnected at [Server.MaxBuffered].
	ErrOverflow = memconn.ErrOverflow
)

// A Server serves keyspaces to any number of clients. It is safe for
// concurrent use. Make one with [NewServer], and set its fields before use.
type Server struct {
	// MaxBuffered is how many bytes of unread replies a connection may hold, and
	// how many of commands behind a blocked one. A client that sends more while
	// it is over the limit is disconnected, and so is a subscriber that gets another
	// message. Zero or less means [DefaultMaxBuffered].
	MaxBuffered int

	// Password, unless empty, is what every client must give to AUTH or HELLO before any
	// other command, those of Dial included. The user's name is "default".
	Password string

	// SnapshotFile is what SAVE and BGSAVE save, in turn with its own periodic saves.
	// It must have every database of the server.
	SnapshotFile *rdb.File

	// SnapshotPath is the file to which they write all databases if SnapshotFile is nil. A
	// client can never choose it. With neither, they are errors.
	SnapshotPath string

	// Scripts bounds the time and memory of Lua scripts.
	Scripts ScriptLimits

	scripts scriptState

	databases []*keyspace.DB
	db        *keyspace.DB // database 0, whose clock and settings stand for the server's
	commands  commandTable
	startTime time.Time

	lastID  atomic.Int64
	clients clientRegistry
	broker  broker
	feed    eventFeed
	saver   saver

	stats      []commandStats // by the id of each command
	errorStats errorStats
	baseline   atomic.Pointer[counters] // as of CONFIG RESETSTAT

	configMu       sync.Mutex
	policy         string // the name that maxmemory-policy was last given
	notifyFlags    atomic.Uint32
	maxTrackedKeys atomic.Int64
}

// NewServer returns a server whose database 0 is db. The keyspaces in more are
// those of SELECT 1, 2 and so on. It opens no socket and starts no goroutine.
func NewServer(db *keyspace.DB, more ...*keyspace.DB) *Server {
	commands := getCommandTable()
	s := &Server{
		databases: slices.Concat([]*keyspace.DB{db}, more), db: db,
		commands: commands, startTime: db.Now(), stats: make([]commandStats, len(commands.listAll())),
	}
	s.baseline.Store(new(counters))
	s.maxTrackedKeys.Store(defaultMaxTrackedKeys)
	return s
}

// Dial returns a connection in memory, whatever the network and address. It fits
// go-redis's Options.Dialer, and fails only if ctx is done.
func (s *Server) Dial(ctx context.Context, _, _ string) (net.Conn, error) {
	if err := ctx.Err(); err != nil {
		return nil, fmt.Errorf("resp: dial: %w", err)
	}
	return s.connect(nil), nil
}

// connect takes a nil socket for a connection in memory.
func (s *Server) connect(socket net.Conn) *memconn.Conn {
	c := &commandContext{server: s, db: s.db.Scope, client: client{id: s.lastID.Add(1), connectedAt: time.Now()}}
	c.client.address, c.client.localAddress = formatAddresses(socket, c.client.id)
	c.client.subscriber.sink, c.isRecentlyActive = c, new(atomic.Bool)
	c.status = clientStatus{lastActive: c.client.connectedAt, queuedCount: -1, protocol: 2, redirectID: -1}
	c.conn = memconn.New(c, s.maxBuffered())
	c.setNeedsAuth(s.Password != "")
	s.clients.add(c)
	return c.conn
}

// formatAddresses returns the addresses of CLIENT LIST. A peer that has none gets its
// client's ID as a port, so that CLIENT KILL can tell it from the others.
func formatAddresses(socket net.Conn, id int64) (remote, local string) {
	host := "memory"
	if socket != nil {
		if _, isTCP := socket.LocalAddr().(*net.TCPAddr); isTCP {
			return socket.RemoteAddr().String(), socket.LocalAddr().String()
		}
		host = strings.Join(strings.Fields(fmt.Sprint(socket.LocalAddr())), "_")
	}
	return host + ":" + strconv.FormatInt(id, 10), host + ":0"
}

func (s *Server) maxBuffered() int { return cmp.Or(max(s.MaxBuffered, 0), DefaultMaxBuffered) }

// Serve serves the clients of a Unix socket or a loopback address; any other
// listener gets [ErrNotLocal]. To stop it, close the listener: it then closes
// its connections, waits for their commands, and returns nil.
func (s *Server) Serve(listener net.Listener) error {
	if !isLocal(listener.Addr()) {
		return fmt.Errorf("resp: cannot serve %v: %w", listener.Addr(), ErrNotLocal)
	}
	var clients sync.WaitGroup
	defer clients.Wait()
	serving, stop := context.WithCancel(context.Background())
	defer stop()
	for {
		socket, err := listener.Accept()
		var temporary interface{ Temporary() bool }
		switch {
		case errors.Is(err, net.ErrClosed):
			return nil
		case errors.As(err, &temporary) && temporary.Temporary() && !errors.Is(err, os.ErrDeadlineExceeded):
			time.Sleep(10 * time.Millisecond) // out of file descriptors, until a client disconnects
		case err != nil:
			return fmt.Errorf("resp: %w", err)
		default:
			clients.Go(func() {
				defer context.AfterFunc(serving, func() { socket.Close() })()
				s.connect(socket).Bridge(socket)
			})
		}
	}
}

func isLocal(address net.Addr) bool {
	switch address := address.(type) {
	case *net.UnixAddr:
		return true
	case *net.TCPAddr:
		return address.IP.IsLoopback()
	}
	return false
}
