package resp

import "github.com/minium/minium/object"

func init() {
	register("hash", buildExpiryCommands("h", "Hash", fieldsBlock, (*commandContext).readHashKey))
	register("hash", []command{
		{"hgetdel", -5, write | fast, oneKey, "Hash.Take", "O(1) for each", hgetdel},
		{"hgetex", -5, write | fast, oneKey, "Hash.GetEx", "O(log n) for each", hgetex},
		{"hsetex", -6, grow | fast, oneKey, "Hash.SetEx", "O(log n) for each", hsetex},
	})
}

func hgetdel(c *commandContext) {
	if hash, fields := c.readHashKey(), fieldsBlock.readRest(c); c.finishArgs() {
		c.replyOptionals(hash.Take(fields...))
	}
}

func hgetex(c *commandContext) {
	hash, expiry := c.readHashKey(), object.Expiry{}
	fields := fieldsBlock.readAmongOptions(c, 1, fieldsBlock.errInvalidCount, func(option string) bool {
		return c.acceptElementExpiry(option, "persist", &expiry)
	})
	if c.finishArgs() {
		c.replyOptionals(hash.GetEx(expiry, fields...))
	}
}

func hsetex(c *commandContext) {
	hash := c.readHashKey()
	if expiry, when, pairs := fieldsBlock.readTimedWrite(c, 2); c.finishArgs() {
		c.replyBool(hash.SetEx(expiry, when, pairs...))
	}
}
