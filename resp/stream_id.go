package resp

import (
	"math"
	"strconv"
	"strings"

	"github.com/minium/minium/internal/unsafeconv"
	"github.com/minium/minium/stream"
)

const errBadID replyError = "ERR Invalid stream ID specified as stream command argument"

// parseID is [stream.ParseID] with the other spellings that Redis accepts. An ID
// without a second number gets defaultSeq.
func parseID(text string, defaultSeq uint64) (id stream.ID, ok bool) {
	const maxLen = 127
	ms, seq, hasSeq := strings.Cut(text, "-")
	id.Ms, ok = parseIDPart(ms)
	id.Seq = defaultSeq
	if ok && hasSeq {
		id.Seq, ok = parseIDPart(seq)
	}
	return id, ok && len(text) <= maxLen
}

// parseIDPart allows leading space, a plus sign, and a minus sign before zero.
func parseIDPart(text string) (uint64, bool) {
	text, negative := strings.CutPrefix(strings.TrimLeft(text, " \t\n\v\f\r"), "-")
	if !negative {
		text = strings.TrimPrefix(text, "+")
	}
	n, err := strconv.ParseUint(text, 10, 64)
	return n, err == nil && (!negative || n == 0)
}

func (c *commandContext) parseStreamID(text string, defaultSeq uint64) stream.ID {
	id, ok := parseID(text, defaultSeq)
	c.check(ok, errBadID)
	return id
}

func (c *commandContext) readID() stream.ID { return c.parseStreamID(c.readArg(), 0) }

func (c *commandContext) parseStreamIDs(argv []string) []stream.ID {
	ids := make([]stream.ID, len(argv))
	for i, word := range argv {
		ids[i] = c.parseStreamID(word, 0)
	}
	return ids
}

// readNewID reads the ID of XADD, other than "*".
func (c *commandContext) readNewID() stream.NewID {
	text := c.readArg()
	if ms, partial := strings.CutSuffix(text, "-*"); partial && !strings.Contains(ms, "-") {
		return stream.InMillisecond(c.parseStreamID(ms, 0).Ms)
	}
	return stream.Exactly(c.parseStreamID(text, 0))
}

// readIDOrBound reads an ID, or "-" or "+" for the least or the greatest.
func (c *commandContext) readIDOrBound(defaultSeq uint64) stream.ID {
	switch {
	case c.accept("-"):
		return stream.ID{}
	case c.accept("+"):
		return stream.MaxID()
	}
	return c.parseStreamID(c.readArg(), defaultSeq)
}

func (c *commandContext) readStartID() stream.ID {
	return c.readBoundID(0, stream.ID.Next, "ERR invalid start ID for the interval")
}

func (c *commandContext) readEndID() stream.ID {
	return c.readBoundID(math.MaxUint64, stream.ID.Prev, "ERR invalid end ID for the interval")
}

// readBoundID reads one end of a range. After "(" it is exclusive, and moves inward.
func (c *commandContext) readBoundID(defaultSeq uint64, inward func(stream.ID) (stream.ID, bool), errOutOfRange replyError) stream.ID {
	if !c.hasArgs() || !strings.HasPrefix(c.args[0], "(") {
		return c.readIDOrBound(defaultSeq)
	}
	id, ok := inward(c.parseStreamID(c.readArg()[1:], defaultSeq))
	if !ok {
		c.fail(errOutOfRange)
	}
	return id
}

func (c *commandContext) putID(id stream.ID) {
	text, _ := id.AppendText(c.scratch.Get())
	c.out.String(unsafeconv.String(text))
	c.scratch.Put(text)
}

func (c *commandContext) putEntry(entry stream.Entry) {
	c.out.Array(2)
	c.putIDAndFields(entry)
}

func (c *commandContext) putIDAndFields(entry stream.Entry) {
	c.putID(entry.ID)
	if entry.Fields == nil { // a pending ID whose entry has been deleted
		c.out.NullArray()
	} else {
		putArray(c, entry.Fields, c.out.String)
	}
}
