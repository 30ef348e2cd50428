package resp

import (
	"errors"
	"slices"
	"time"

	"github.com/minium/minium/keyspace"
	"github.com/minium/minium/object"
	"github.com/minium/minium/stream"
)

func init() { register("stream", streamCommands) }

var streamCommands = []command{
	{"xadd", -5, grow | fast, oneKey, "Stream.Add Stream.AddWith Stream.AddIfPresent", "O(1 + trimmed)", xadd},
	{"xcfgset", -2, write | fast, oneKey, "Stream.SetIdempotence", "O(1)", xcfgset},
	{"xdel", -3, write | fast, oneKey, "Stream.Remove", "O(log n) for each", xdel},
	{"xdelex", -5, write | fast, oneKey, "Stream.RemoveWith", "O(groups × log n) for each", xdelex},
	{"xlen", 2, read | fast, oneKey, "Stream.Len", "O(1)", func(c *commandContext) { c.replyInt(c.readStreamKey().Len()) }},
	{"xsetid", -3, grow | fast, oneKey, "Stream.SetLastID", "O(groups)", xsetid},
	{"xtrim", -4, write, oneKey, "Stream.Trim", "O(removed)", xtrim},
}

func (c *commandContext) readStreamKey() keyspace.Stream { return c.db.Stream(c.readArg()) }

// acceptRefPolicy reads KEEPREF, DELREF or ACKED, if one is next and none came before.
func (c *commandContext) acceptRefPolicy(policy *object.Optional[stream.RefPolicy]) bool {
	argv := [...]string{stream.KeepRefs: "keepref", stream.RemoveRefs: "delref", stream.OnlyAcked: "acked"}
	for i, word := range argv {
		if !policy.OK && c.accept(word) {
			*policy = object.Some(stream.RefPolicy(i))
			return true
		}
	}
	return false
}

// trimArgs are the options that XADD and XTRIM share.
type trimArgs struct {
	bound  object.Optional[stream.Trim]
	approx bool
	limit  object.Optional[int]
	refs   object.Optional[stream.RefPolicy]
}

// accept reads one option, if one is next.
func (t *trimArgs) accept(c *commandContext) bool {
	switch {
	case len(c.args) > 1 && c.accept("maxlen"):
		t.startBound(c)
		t.bound = object.Some(stream.MaxLen(c.readNonNegative("ERR The MAXLEN argument must be >= 0.")))
	case len(c.args) > 1 && c.accept("minid"):
		t.startBound(c)
		t.bound = object.Some(stream.MinID(c.readID()))
	case len(c.args) > 1 && c.accept("limit"):
		t.limit = object.Some(c.readNonNegative("ERR The LIMIT argument must be >= 0."))
	default:
		return c.acceptRefPolicy(&t.refs)
	}
	return true
}

func (t *trimArgs) startBound(c *commandContext) {
	c.check(!t.bound.OK, replyError("ERR syntax error, MAXLEN and MINID options at the same time are not compatible"))
	t.approx = len(c.args) > 1 && c.accept("~")
	if !t.approx && len(c.args) > 1 {
		c.accept("=")
	}
}

func (c *commandContext) readNonNegative(text replyError) int {
	n := c.readInt()
	c.check(n >= 0, text)
	return n
}

func (t *trimArgs) toTrim(c *commandContext, required bool) stream.Trim {
	c.check(t.bound.OK || t.limit.Value == 0, replyError("ERR syntax error, LIMIT cannot be used without specifying a trimming strategy"))
	c.check(t.bound.OK || !required, replyError("ERR syntax error, XTRIM must be called with a trimming strategy"))
	c.check(t.approx || !t.limit.OK, replyError("ERR syntax error, LIMIT cannot be used without the special ~ option"))
	trim := t.bound.Value.Refs(t.refs.Value)
	switch {
	case t.limit.OK:
		return trim.Limit(t.limit.Value)
	case t.approx:
		return trim.Approx()
	}
	return trim
}

func xtrim(c *commandContext) {
	s := c.readStreamKey()
	var args trimArgs
	for c.hasArgs() {
		c.check(args.accept(c), errSyntax)
	}
	if trim := args.toTrim(c, true); c.finishArgs() {
		c.replyInt(s.Trim(trim))
	}
}

func xadd(c *commandContext) {
	s := c.readStreamKey()
	options, mustExist := c.readXaddOptions()
	c.checkArity(len(c.args) > 0)
	fields := c.readPairs()
	if options.ID == stream.Exactly(stream.ID{}) { // whatever the key holds
		c.fail(errZeroID)
	}
	if !c.finishArgs() {
		return
	}
	var added stream.Added
	if mustExist {
		added, c.err = s.AddIfPresent(options, fields...)
	} else {
		added, c.err = s.AddWith(options, fields...)
	}
	switch {
	case c.err == nil:
		c.putID(added.ID)
	case errors.Is(c.err, keyspace.ErrNoKey):
		c.err = nil
		c.out.Null()
	default:
		c.mapError(stream.ErrIDTooSmall, replyError("ERR The ID specified in XADD is equal or smaller than the target stream top item"))
		c.mapError(stream.ErrIDsExhausted, replyError("ERR The stream has exhausted the last possible ID, unable to add more items"))
		c.mapError(stream.ErrTooLarge, replyError("ERR Elements are too large to be stored"))
	}
}

const errZeroID replyError = "ERR The ID specified in XADD must be greater than 0-0"

// readXaddOptions reads XADD's arguments up to its ID.
func (c *commandContext) readXaddOptions() (options stream.AddOptions, mustExist bool) {
	var trim trimArgs
	for more := true; more; {
		switch {
		case c.accept("*"):
			more = false
		case trim.accept(c), c.acceptIdempotence(&options):
		case c.accept("nomkstream"):
			mustExist = true
		default:
			more = false
			if c.hasArgs() {
				options.ID = c.readNewID()
				c.check(options.Producer == "", replyError("ERR syntax error, IDMP/IDMPAUTO can be used only with auto-generated IDs"))
			}
		}
	}
	options.Trim = trim.toTrim(c, false)
	return options, mustExist
}

// acceptIdempotence reads IDMP or IDMPAUTO with its arguments, if one is next.
func (c *commandContext) acceptIdempotence(options *stream.AddOptions) bool {
	auto := len(c.args) > 1 && c.accept("idmpauto")
	if !auto && (len(c.args) <= 2 || !c.accept("idmp")) {
		return false
	}
	c.check(options.Producer == "", replyError("ERR syntax error, IDMP/IDMPAUTO specified multiple times"))
	options.Producer = c.readArg()
	if auto {
		c.check(options.Producer != "", replyError("ERR syntax error, IDMPAUTO requires a non-empty producer ID"))
		return true
	}
	options.Token = c.readArg()
	c.check(options.Producer != "", replyError("ERR syntax error, IDMP requires a non-empty producer ID"))
	c.check(options.Token != "", replyError("ERR syntax error, IDMP requires a non-empty idempotent ID"))
	return true
}

func xdel(c *commandContext) {
	if s, ids := c.readStreamKey(), c.parseStreamIDs(c.readRest()); c.ignoreErrorIfKeyMissing() {
		c.out.Int(0)
	} else if c.finishArgs() {
		c.replyInt(s.Remove(ids...))
	}
}

func xdelex(c *commandContext) {
	s := c.readStreamKey()
	refs, argv := c.readDeletionArgs()
	if !c.finishArgs() {
		return
	}
	if ids := c.parseStreamIDs(argv); c.ignoreErrorIfKeyMissing() {
		c.putAbsent(len(argv))
	} else if c.finishArgs() {
		c.replyRemovals(s.RemoveWith(refs, ids...))
	}
}

// readDeletionArgs reads the options of XDELEX and XACKDEL, and leaves the IDs as text.
func (c *commandContext) readDeletionArgs() (_ stream.RefPolicy, ids []string) {
	var refs object.Optional[stream.RefPolicy]
	for c.hasArgs() {
		if len(c.args) > 1 && c.accept("ids") {
			n := c.readIntAtLeast(1, replyError("ERR Number of IDs must be a positive integer"))
			ids = c.readArgs(n, replyError("ERR The `numids` parameter must match the number of arguments"))
		} else {
			c.check(c.acceptRefPolicy(&refs), errSyntax)
		}
	}
	c.check(ids != nil, replyError("ERR IDS option is required"))
	return refs.Value, ids
}

func (c *commandContext) replyRemovals(outcomes []stream.Removal, err error) {
	c.fail(err)
	putArray(c, outcomes, func(d stream.Removal) { c.out.Int(int64(d)) })
}

func (c *commandContext) putAbsent(n int) {
	c.replyRemovals(slices.Repeat([]stream.Removal{stream.Absent}, n), nil)
}

func xsetid(c *commandContext) {
	s, id := c.readStreamKey(), c.readID()
	var history object.StreamHistory
	for c.hasArgs() {
		c.check(len(c.args) > 1, errSyntax)
		if c.readEither("entriesadded", "maxdeletedid") {
			history.EntriesAdded = object.Some(c.readInt64())
			c.check(history.EntriesAdded.Value >= 0, replyError("ERR entries_added must be positive"))
		} else {
			history.MaxDeletedID = c.readID()
			c.check(!id.Less(history.MaxDeletedID), replyError("ERR The ID specified in XSETID is smaller than the provided max_deleted_entry_id"))
		}
	}
	if c.finishArgs() {
		c.replyOK(s.SetLastID(id, history))
		c.mapError(stream.ErrBelowDeleted, replyError("ERR The ID specified in XSETID is smaller than current max_deleted_entry_id"))
		c.mapError(stream.ErrIDTooSmall, replyError("ERR The ID specified in XSETID is smaller than the target stream top item"))
		c.mapError(stream.ErrEntriesAdded, replyError("ERR The entries_added specified in XSETID is smaller than the target stream length"))
	}
}

func xcfgset(c *commandContext) {
	s := c.readStreamKey()
	c.check(c.hasArgs(), replyError("ERR At least one parameter must be specified"))
	var seconds, tokens int
	setting := func(value *int, name string, most int, unit string) {
		if *value != 0 {
			c.fail(errorf("ERR %s specified multiple times", name))
		}
		*value = c.readInt()
		if *value < 1 || *value > most {
			c.fail(errorf("ERR %s must be between 1 and %d %s", name, most, unit))
		}
	}
	for c.hasArgs() {
		c.check(len(c.args) > 1, errSyntax)
		if c.readEither("idmp-duration", "idmp-maxsize") {
			setting(&seconds, "IDMP-DURATION", int(stream.MaxTokenLifetime/time.Second), "seconds")
		} else {
			setting(&tokens, "IDMP-MAXSIZE", stream.MaxTokensPerProducer, "entries")
		}
	}
	if c.finishArgs() {
		c.replyOK(s.SetIdempotence(stream.Idempotence{Lifetime: time.Duration(seconds) * time.Second, PerProducer: tokens}))
	}
}
