package resp

import (
	"crypto/sha256"
	"crypto/subtle"
	"slices"
)

// defaultUser is the only user.
const defaultUser = "default"

// unauthenticatedCommands are all that a client may send before it authenticates.
var unauthenticatedCommands = []string{"auth", "hello", "quit", "reset"}

// checkMode fails a command that the state of the connection does not allow.
func (c *commandContext) checkMode() (isAllowed bool) {
	switch name := c.command.name; {
	case c.client.needsAuth && !slices.Contains(unauthenticatedCommands, name):
		c.fail(replyError("NOAUTH Authentication required."))
	case c.inSubscribedMode() && !slices.Contains(subscribedModeCommands, name):
		c.fail(errorf("ERR Can't execute '%s': only (P|S)SUBSCRIBE / (P|S)UNSUBSCRIBE / PING / QUIT / RESET are allowed in this context", name))
	}
	return c.err == nil
}

func (c *commandContext) setNeedsAuth(needsAuth bool) {
	c.client.needsAuth = needsAuth
	c.conn.SetUnauthenticated(needsAuth)
}

// authenticate compares digests, so that its time reveals neither the password's bytes nor its
// length. As in Redis, a server with no password accepts any.
func (c *commandContext) authenticate(user, password string) {
	given, expected := sha256.Sum256([]byte(password)), sha256.Sum256([]byte(c.server.Password))
	isCorrect := subtle.ConstantTimeCompare(given[:], expected[:]) == 1 || c.server.Password == ""
	c.check(isCorrect && user == defaultUser, replyError("WRONGPASS invalid username-password pair or user is disabled."))
	if c.err == nil {
		c.setNeedsAuth(false)
	}
}

func auth(c *commandContext) {
	user := defaultUser
	switch len(c.args) {
	case 1:
		c.check(c.server.Password != "", replyError("ERR AUTH <password> called without any password configured for the default user. "+
			"Are you sure your configuration is correct?"))
	case 2:
		user = c.readArg()
	}
	if password := c.readArg(); c.finishArgs() {
		c.authenticate(user, password)
		c.replyOK(nil)
	}
}
