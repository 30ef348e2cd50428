package resp

import (
	"strings"

	"github.com/minium/minium/object"
)

func init() { register("hash", hashImportCommands) }

var hashImportCommands = []command{
	{"himport", -2, 0, noKeys, "", "", nil},
	{"himport|discard", 3, fast, noKeys, "", "O(1)", himportDiscard},
	{"himport|discardall", 2, fast, noKeys, "", "O(1)", himportDiscardAll},
	{"himport|prepare", -4, 0, noKeys, "object.NewFieldset", "O(n log n)", himportPrepare},
	{"himport|set", -5, grow, subcommandKey, "Hash.Import", "O(n)", himportSet},
}

// The limits on the fieldsets of one connection, which no keyspace's limit counts.
const (
	maxFieldsets     = 4096
	maxFieldsetBytes = 16 << 20
)

func himportPrepare(c *commandContext) {
	name, fields := c.readArg(), c.readRest()
	fieldset, err := object.NewFieldset(fields...)
	c.fail(err)
	c.mapError(object.ErrArgument, replyError("ERR duplicate field name in fieldset"))
	count, bytes := 1, int64(len(name))+int64(fieldset.HeapBytes())
	for otherName, other := range c.client.fieldsets {
		if otherName != name {
			count, bytes = count+1, bytes+int64(len(otherName)+other.HeapBytes())
		}
	}
	if count > maxFieldsets || bytes > maxFieldsetBytes {
		c.fail(errorf("ERR the connection would have %d fieldsets of %d bytes, past the limit of %d or of %d bytes; use HIMPORT DISCARD",
			count, bytes, maxFieldsets, maxFieldsetBytes))
	}
	if !c.finishArgs() {
		return
	}
	if c.client.fieldsets == nil {
		c.client.fieldsets = map[string]object.Fieldset{}
	}
	c.client.fieldsets[strings.Clone(name)] = fieldset
	c.replyOK(nil)
}

func himportSet(c *commandContext) {
	hash := c.readHashKey()
	fieldset, exists := c.client.fieldsets[c.readArg()]
	c.check(exists, replyError("ERR no such fieldset"))
	if exists {
		c.replyOK(hash.Import(fieldset, c.readRest()...))
		c.mapError(object.ErrArgument, replyError("ERR value count does not match fieldset field count"))
	}
}

func himportDiscard(c *commandContext) {
	name := c.readArg()
	_, existed := c.client.fieldsets[name]
	delete(c.client.fieldsets, name)
	c.putBool(existed)
}

func himportDiscardAll(c *commandContext) {
	c.putInt(len(c.client.fieldsets))
	c.client.fieldsets = nil
}
