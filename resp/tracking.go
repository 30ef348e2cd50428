package resp

import (
	"slices"
	"strings"
)

// trackingOptions are the arguments of CLIENT TRACKING ON.
type trackingOptions struct {
	redirectID                             int64    // or zero
	prefixes                               []string // sorted; none is a prefix of another
	isBroadcast, isOptIn, isOptOut, noLoop bool
}

func (o *trackingOptions) matchesPrefix(key string) bool {
	i, found := slices.BinarySearch(o.prefixes, key)
	return found || i > 0 && strings.HasPrefix(key, o.prefixes[i-1])
}

func clientTracking(c *commandContext) {
	mode, options := c.readArg(), c.readTrackingOptions()
	mode = c.toLower(mode)
	switch {
	case !c.finishArgs():
	case mode == "on":
		c.checkTrackingOptions(&options)
		if c.finishArgs() {
			c.startTracking(options)
		}
	case mode == "off":
		c.stopTracking()
	default:
		c.fail(errSyntax)
	}
	c.replyOK(nil)
}

func (c *commandContext) readTrackingOptions() (options trackingOptions) {
	for c.hasArgs() {
		switch c.readOption() {
		case "redirect":
			c.check(c.hasArgs(), errSyntax)
			c.check(options.redirectID == 0, replyError("ERR A client can only redirect to a single other client"))
			options.redirectID = c.readInt64()
			c.check(c.server.clients.find(options.redirectID) != nil, replyError("ERR The client ID you want redirect to does not exist"))
		case "prefix":
			options.prefixes = append(options.prefixes, strings.Clone(c.readArg()))
		case "bcast":
			options.isBroadcast = true
		case "optin":
			options.isOptIn = true
		case "optout":
			options.isOptOut = true
		case "noloop":
			options.noLoop = true
		default:
			c.fail(errSyntax)
		}
	}
	return options
}

// checkTrackingOptions also adds the prefixes that the client has already.
func (c *commandContext) checkTrackingOptions(o *trackingOptions) {
	const disableFirst = " before disabling tracking for this client, and then re-enabling it with a different mode."
	var old trackingOptions
	if c.client.tracker != nil {
		old = c.client.tracker.trackingOptions
	}
	c.check(o.isBroadcast || len(o.prefixes) == 0, replyError("ERR PREFIX option requires BCAST mode to be enabled"))
	c.check(c.client.tracker == nil || old.isBroadcast == o.isBroadcast, replyError("ERR You can't switch BCAST mode on/off"+disableFirst))
	c.check(!o.isBroadcast || !o.isOptIn && !o.isOptOut, replyError("ERR OPTIN and OPTOUT are not compatible with BCAST"))
	c.check(!o.isOptIn || !o.isOptOut, replyError("ERR You can't specify both OPTIN mode and OPTOUT mode"))
	switchesMode := o.isOptIn && old.isOptOut || o.isOptOut && old.isOptIn
	c.check(!switchesMode, replyError("ERR You can't switch OPTIN/OPTOUT mode"+disableFirst))
	switch {
	case !o.isBroadcast:
	case len(o.prefixes) == 0:
		o.prefixes = []string{""}
	default:
		o.prefixes = c.mergePrefixes(old.prefixes, o.prefixes)
	}
}

func (c *commandContext) mergePrefixes(existing, added []string) []string {
	const rule = " Prefixes for a single client must not overlap."
	merged := slices.Concat(existing, added)
	slices.Sort(merged)
	for i := 1; i < len(merged) && c.err == nil; i++ { // sorting puts a prefix just before what it overlaps
		first, second := merged[i-1], merged[i]
		switch {
		case !strings.HasPrefix(second, first):
		case slices.Contains(existing, first):
			c.fail(errorf("ERR Prefix '%s' overlaps with an existing prefix '%s'."+rule, second, first))
		case slices.Contains(existing, second):
			c.fail(errorf("ERR Prefix '%s' overlaps with an existing prefix '%s'."+rule, first, second))
		default:
			if slices.Index(added, second) < slices.Index(added, first) {
				first, second = second, first
			}
			c.fail(errorf("ERR Prefix '%s' overlaps with another provided prefix '%s'."+rule, first, second))
		}
	}
	return merged
}

func (c *commandContext) startTracking(options trackingOptions) {
	s := c.server
	s.feed.mu.Lock()
	defer s.feed.mu.Unlock()
	if t := c.client.tracker; t != nil {
		t.trackingOptions, t.isRedirectBroken = options, false
		return
	}
	c.client.tracker = &tracker{trackingOptions: options, client: c}
	s.feed.tracking.add(c.client.tracker)
	s.updateEventFeedLocked()
}

func (c *commandContext) stopTracking() {
	if c.client.tracker == nil {
		return
	}
	s := c.server
	s.feed.mu.Lock()
	defer s.feed.mu.Unlock()
	s.feed.tracking.remove(c.client.tracker)
	c.client.tracker, c.client.hasCachingOverride = nil, false
	s.updateEventFeedLocked()
}

// mayCacheReply reports whether the client expects invalidations for the keys of the command.
func (c *commandContext) mayCacheReply() bool {
	t := c.client.tracker
	if t == nil || !c.command.hasFlag(read) {
		return false
	}
	return !t.isOptIn && !t.isOptOut || t.isOptIn == c.client.hasCachingOverride
}

// trackReads records the keys that the command is about to read.
func (c *commandContext) trackReads() {
	switch {
	case !c.mayCacheReply():
	case c.command.hasFlag(hasKeyPattern) && c.command.usesAnyKey(c.argv):
		c.invalidateReply() // it depends on keys that the command does not name
	case !c.client.tracker.isBroadcast:
		s := c.server
		s.feed.mu.Lock()
		defer s.feed.mu.Unlock()
		s.drainEventsLocked(0) // an earlier write must not invalidate this read
		var buffer [4]string
		for _, key := range c.command.keys.appendKeys(buffer[:0], c.argv) {
			s.feed.tracking.recordRead(c.client.tracker, key)
		}
		s.feed.tracking.evictToLimit(s.maxTrackedKeys.Load())
	}
}

// invalidateReply follows the reply with an invalidation of the command's keys, for a reply
// that cannot be tracked.
func (c *commandContext) invalidateReply() {
	t, keys := c.client.tracker, c.command.keys.appendKeys(nil, c.argv)
	keys = slices.DeleteFunc(keys, func(key string) bool { return t.isBroadcast && !t.matchesPrefix(key) })
	if len(keys) > 0 {
		c.server.feed.mu.Lock()
		defer c.server.feed.mu.Unlock()
		t.sendInvalidation(keys)
	}
}

// expireCachingOverride ends CLIENT CACHING after the next command, or the next transaction.
func (c *commandContext) expireCachingOverride() {
	if c.client.multi == nil && (c.command == nil || !strings.HasPrefix(c.command.name, "client|")) {
		c.client.hasCachingOverride = false
	}
}

func clientCaching(c *commandContext) {
	t := c.client.tracker
	if t == nil {
		c.fail(replyError("ERR CLIENT CACHING can be called only when the client is in tracking mode with OPTIN or OPTOUT mode enabled"))
		return
	}
	if c.readEither("yes", "no") {
		c.check(t.isOptIn, replyError("ERR CLIENT CACHING YES is only valid when tracking is enabled in OPTIN mode."))
	} else {
		c.check(t.isOptOut, replyError("ERR CLIENT CACHING NO is only valid when tracking is enabled in OPTOUT mode."))
	}
	if c.finishArgs() {
		c.client.hasCachingOverride = true
		c.replyOK(nil)
	}
}

// getRedirectID returns -1 if tracking is off, and 0 if it is not redirected.
func (c *commandContext) getRedirectID() int64 {
	if c.client.tracker == nil {
		return -1
	}
	return c.client.tracker.redirectID
}

func clientTrackingInfo(c *commandContext) {
	var t tracker
	if c.client.tracker != nil {
		c.server.feed.mu.Lock()
		t = *c.client.tracker
		c.server.feed.mu.Unlock()
	}
	isOn, hasOverride := c.client.tracker != nil, c.client.hasCachingOverride
	c.out.Map(3)
	c.out.String("flags")
	c.replySet(selectFlags([]namedFlag{
		{"off", !isOn}, {"on", isOn}, {"bcast", t.isBroadcast},
		{"optin", t.isOptIn}, {"caching-yes", t.isOptIn && hasOverride},
		{"optout", t.isOptOut}, {"caching-no", t.isOptOut && hasOverride},
		{"noloop", t.noLoop}, {"broken_redirect", t.isRedirectBroken},
	}), nil)
	c.out.String("redirect")
	c.out.Int(c.getRedirectID())
	c.out.String("prefixes")
	c.replyStrings(t.prefixes, nil)
}
