package resp

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"
)

// A clientRegistry has the open connections, by ID.
type clientRegistry struct {
	mu   sync.Mutex
	byID map[int64]*commandContext
}

func (r *clientRegistry) add(c *commandContext) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.byID == nil {
		r.byID = map[int64]*commandContext{}
	}
	r.byID[c.client.id] = c
}

func (r *clientRegistry) remove(c *commandContext) {
	r.mu.Lock()
	defer r.mu.Unlock()
	delete(r.byID, c.client.id)
}

// find returns nil if there is no such client.
func (r *clientRegistry) find(id int64) *commandContext {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.byID[id]
}

// list returns the clients in the order of their IDs.
func (r *clientRegistry) list() []*commandContext {
	r.mu.Lock()
	calls := slices.Collect(maps.Values(r.byID))
	r.mu.Unlock()
	slices.SortFunc(calls, func(a, b *commandContext) int { return cmp.Compare(a.client.id, b.client.id) })
	return calls
}

// A clientStatus is what other clients may know of one.
type clientStatus struct {
	name, library, libraryVersion string
	command                       *commandEntry // the latest, or nil
	lastActive                    time.Time
	unreadBytes                   int

	database, queuedCount         int // the count is -1 outside MULTI
	topicCounts                   [topicKindCount]int
	protocol, redirectID          int64
	isBroadcast, noEvict, noTouch bool
}

func (s *clientStatus) isSubscribed() bool { return s.topicCounts != [topicKindCount]int{} }

// PublishStatus implements [memconn.Session]. A data command costs it no clock reading and
// no copy.
func (c *commandContext) PublishStatus() {
	c.status.command = c.command
	if c.isStatusStale {
		c.refreshStatus()
	}
	if !c.isRecentlyActive.Load() {
		c.markActive()
	}
}

func (c *commandContext) refreshStatus() {
	s, client := &c.status, &c.client
	s.name, s.library, s.libraryVersion = client.name, client.library, client.libraryVersion
	s.database, s.queuedCount, s.protocol, s.redirectID = client.database, -1, c.protocol(), c.getRedirectID()
	s.isBroadcast, s.noEvict, s.noTouch = client.tracker != nil && client.tracker.isBroadcast, client.noEvict, client.noTouch
	if client.multi != nil {
		s.queuedCount = len(client.multi.commands)
	}
	for kind, topics := range client.subscriber.topics {
		s.topicCounts[kind] = len(topics)
	}
	c.isStatusStale = false
}

// markActive reads the clock at most once a second, which is the resolution of idle times.
func (c *commandContext) markActive() {
	isRecentlyActive := new(atomic.Bool) // on its own, so that the timer does not keep the server alive
	isRecentlyActive.Store(true)
	time.AfterFunc(time.Second, func() { isRecentlyActive.Store(false) })
	c.status.lastActive, c.isRecentlyActive = time.Now(), isRecentlyActive
}

// loadStatus is for any goroutine. It returns the status as of the client's latest reply.
func (c *commandContext) loadStatus() (status clientStatus) {
	c.conn.Inspect(func(unreadBytes int) {
		status = c.status
		status.unreadBytes = unreadBytes
	})
	return status
}

// listClients is [clientRegistry.list], with the caller's own status up to date.
func (c *commandContext) listClients() []*commandContext {
	c.publishOwnStatus()
	return c.server.clients.list()
}

func (c *commandContext) publishOwnStatus() {
	c.isStatusStale = true
	c.conn.Inspect(func(int) { c.PublishStatus() })
	c.isStatusStale = true // the rest of a transaction may change it
}

type namedFlag struct {
	name  string
	isSet bool
}

func selectFlags(flags []namedFlag) (names []string) {
	for _, flag := range flags {
		if flag.isSet {
			names = append(names, flag.name)
		}
	}
	return names
}

// formatStatus returns the client's line of CLIENT LIST. It is for any goroutine.
func (c *commandContext) formatStatus() string {
	s, commandName := c.loadStatus(), "NULL"
	if s.command != nil {
		commandName = s.command.name
	}
	flags := selectFlags([]namedFlag{
		{"P", s.isSubscribed()}, {"x", s.queuedCount >= 0}, {"b", c.blocked.Load() != nil},
		{"t", s.redirectID >= 0}, {"B", s.isBroadcast}, {"e", s.noEvict}, {"T", s.noTouch},
	})
	return fmt.Sprintf("id=%d addr=%s laddr=%s name=%s age=%d idle=%d flags=%s db=%d sub=%d psub=%d ssub=%d multi=%d omem=%d "+
		"cmd=%s user=%s redir=%d resp=%d lib-name=%s lib-ver=%s\n",
		c.client.id, c.client.address, c.client.localAddress, s.name, time.Since(c.client.connectedAt)/time.Second, time.Since(s.lastActive)/time.Second,
		cmp.Or(strings.Join(flags, ""), "N"), s.database, s.topicCounts[channelTopic], s.topicCounts[patternTopic], s.topicCounts[shardTopic],
		s.queuedCount, s.unreadBytes, commandName, defaultUser, s.redirectID, s.protocol, s.library, s.libraryVersion)
}

func clientInfo(c *commandContext) {
	c.publishOwnStatus()
	c.out.Text(c.formatStatus())
}

// A clientFilter reports whether a client is selected.
type clientFilter func(*commandContext) bool

// readClientType knows Redis's types, of which a replica's and a master's match no client.
func (c *commandContext) readClientType() clientFilter {
	name := c.readArg()
	switch c.toLower(name) {
	case "normal", "pubsub":
		expectsSubscribed := strings.EqualFold(name, "pubsub")
		return func(other *commandContext) bool {
			status := other.loadStatus()
			return status.isSubscribed() == expectsSubscribed
		}
	case "master", "replica", "slave":
	default:
		c.fail(errorf("ERR Unknown client type '%s'", name))
	}
	return func(*commandContext) bool { return false }
}

func clientList(c *commandContext) {
	clients := c.listClients()
	switch {
	case len(c.args) == 2 && c.accept("type"):
		matches := c.readClientType()
		clients = slices.DeleteFunc(clients, func(other *commandContext) bool { return !matches(other) })
	case len(c.args) > 1 && c.accept("id"):
		for clients = nil; c.hasArgs(); {
			if other := c.server.clients.find(c.readInt64Or(replyError("ERR Invalid client ID"))); other != nil {
				clients = append(clients, other)
			}
		}
	}
	if !c.finishArgs() {
		return
	}
	var text strings.Builder
	for _, other := range clients {
		text.WriteString(other.formatStatus())
	}
	c.out.Text(text.String())
}

func clientKill(c *commandContext) {
	if len(c.args) == 1 {
		address := c.readArg()
		killedCount := c.killClients([]clientFilter{func(other *commandContext) bool { return other.client.address == address }})
		c.check(killedCount > 0, replyError("ERR No such client"))
		c.replyOK(nil)
	} else if filters := c.readKillFilters(); c.finishArgs() {
		c.putInt(c.killClients(filters))
	}
}

func (c *commandContext) readKillFilters() (filters []clientFilter) {
	skipsSelf := true
	for c.hasArgs() {
		c.check(len(c.args) >= 2, errSyntax)
		switch c.readOption() {
		case "id":
			const errID replyError = "ERR client-id should be greater than 0"
			id := c.readInt64Or(errID)
			c.check(id > 0, errID)
			filters = append(filters, func(other *commandContext) bool { return other.client.id == id })
		case "type":
			filters = append(filters, c.readClientType())
		case "addr":
			address := c.readArg()
			filters = append(filters, func(other *commandContext) bool { return other.client.address == address })
		case "laddr":
			address := c.readArg()
			filters = append(filters, func(other *commandContext) bool { return other.client.localAddress == address })
		case "user":
			user := c.readArg()
			c.check(user == defaultUser, errorf("ERR No such user '%s'", user))
		case "maxage":
			seconds := c.readInt64Or(replyError("ERR maxage is not an integer or out of range"))
			c.check(seconds > 0, replyError("ERR maxage should be greater than 0"))
			maxAge := time.Duration(min(seconds, math.MaxInt64/int64(time.Second))) * time.Second
			filters = append(filters, func(other *commandContext) bool { return time.Since(other.client.connectedAt) >= maxAge })
		case "skipme":
			skipsSelf = c.readEither("yes", "no")
		default:
			c.fail(errSyntax)
		}
	}
	return append(filters, func(other *commandContext) bool { return other != c || !skipsSelf })
}

// killClients disconnects the clients that pass every filter, and the caller after its reply.
func (c *commandContext) killClients(filters []clientFilter) (killedCount int) {
	for _, other := range c.listClients() {
		if slices.ContainsFunc(filters, func(matches clientFilter) bool { return !matches(other) }) {
			continue
		}
		killedCount++
		if other == c {
			c.client.isClosing = true
		} else {
			c.server.clients.remove(other) // its own End may come later
			other.conn.Kill()
		}
	}
	return killedCount
}

// setClientMode handles a subcommand whose argument is ON or OFF.
func (c *commandContext) setClientMode(mode *bool) {
	if isOn := c.readEither("on", "off"); c.finishArgs() {
		*mode = isOn
		c.replyOK(nil)
	}
}
