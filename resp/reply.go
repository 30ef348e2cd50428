package resp

import (
	"github.com/minium/minium/internal/unsafeconv"
	"github.com/minium/minium/object"
)

// The reply methods take the results of a keyspace call directly.

func (c *commandContext) replyOK(err error) {
	c.fail(err)
	c.out.Status("OK")
}

func (c *commandContext) replyInt(n int, err error) { c.replyInt64(int64(n), err) }

func (c *commandContext) replyInt64(n int64, err error) {
	c.fail(err)
	c.out.Int(n)
}

func (c *commandContext) replyBool(b bool, err error) {
	c.fail(err)
	c.putBool(b)
}

func (c *commandContext) replyString(text string, err error) { c.replyFound(text, true, err) }

// replyFound writes a string, or null.
func (c *commandContext) replyFound(text string, found bool, err error) {
	c.fail(err)
	c.putOptional(object.Optional[string]{Value: text, OK: found})
}

// replyScratch is [commandContext.replyFound] for a value that was appended to c.scratch.
func (c *commandContext) replyScratch(value []byte, found bool, err error) {
	c.replyFound(unsafeconv.String(value), found, err)
	c.scratch.Put(value)
}

// replyScore writes a score, or null.
func (c *commandContext) replyScore(score float64, found bool, err error) {
	c.fail(err)
	c.putScore(object.Optional[float64]{Value: score, OK: found})
}

func (c *commandContext) replyStrings(texts []string, err error) {
	c.fail(err)
	putArray(c, texts, c.out.String)
}

const errReplyTooLarge replyError = "ERR the reply would pass 1 GiB"

func (c *commandContext) replyOptionals(texts []object.Optional[string], err error) {
	c.fail(err)
	// A short command can name one large value any number of times.
	const maxTexts = 1 << 30
	var total int64
	for _, text := range texts {
		total += int64(len(text.Value))
	}
	if total > maxTexts {
		c.fail(errReplyTooLarge)
		return
	}
	putArray(c, texts, c.putOptional)
}

func (c *commandContext) replySet(members []string, err error) {
	c.fail(err)
	c.out.Set(len(members))
	for _, member := range members {
		c.out.String(member)
	}
}

func (c *commandContext) replyFields(fields []object.Field, err error) {
	c.fail(err)
	c.out.Map(len(fields))
	for _, field := range fields {
		c.putField(field)
	}
}

// The put functions write one value.

func putArray[T any](c *commandContext, elements []T, put func(T)) {
	c.out.Array(len(elements))
	for _, element := range elements {
		put(element)
	}
}

// putPairs is [putArray] for a put that writes two values.
func putPairs[T any](c *commandContext, pairs []T, put func(T)) {
	c.out.Pairs(len(pairs))
	for _, pair := range pairs {
		c.out.Pair()
		put(pair)
	}
}

func (c *commandContext) putInt(n int) { c.out.Int(int64(n)) }

func (c *commandContext) putBool(b bool) {
	if b {
		c.out.Int(1)
	} else {
		c.out.Int(0)
	}
}

func (c *commandContext) putOptional(text object.Optional[string]) {
	if text.OK {
		c.out.String(text.Value)
	} else {
		c.out.Null()
	}
}

func (c *commandContext) putScore(score object.Optional[float64]) {
	if score.OK {
		c.out.Score(score.Value)
	} else {
		c.out.Null()
	}
}

func (c *commandContext) putField(field object.Field) {
	c.out.String(field.Name)
	c.out.String(field.Value)
}

func (c *commandContext) putScored(entry object.Scored) {
	c.out.String(entry.Member)
	c.out.Score(entry.Score)
}
