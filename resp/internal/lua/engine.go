package lua

import (
	"sync"
	"time"

	"github.com/minium/minium/resp/internal/wire"
)

// Limits bound each run. All must be positive.
type Limits struct {
	Timeout        time.Duration
	MaxMemoryBytes int
	MaxSourceBytes int
}

// A Host runs the commands of a script.
type Host interface {
	// Resolve selects the command that Execute will run. The text of an error is a reply.
	// Argv is valid until Execute returns.
	Resolve(argv []string) (isWrite bool, err error)
	// Reject is called in place of Execute, with the error of Resolve.
	Reject(err error)
	// Execute runs the command, and writes one reply.
	Execute(reply *wire.Writer)
}

// A replyError is an error as a client sees it, starting with its code.
type replyError string

func (e replyError) Error() string { return string(e) }

// A CountedError is the reply of a script that ends with the error of one of its commands,
// which the [Host] has counted already.
type CountedError string

func (e CountedError) Error() string { return string(e) }

// Errors of [Host.Resolve].
const (
	ErrUnknownCommand replyError = "ERR Unknown Redis command called from script"
	ErrArity          replyError = "ERR Wrong number of args calling Redis command from script"
)

const (
	errKilled     replyError = "ERR Script killed by user with SCRIPT KILL..."
	errNotBusy    replyError = "NOTBUSY No scripts in execution right now."
	errUnkillable replyError = "UNKILLABLE The script has already written, so it runs until it returns or passes ScriptLimits.Timeout."
)

// busyThreshold is how long a script runs before [Engine.Kill] applies to it. Scripts
// run in parallel, and the short ones are not those that the caller means.
const busyThreshold = 100 * time.Millisecond

// An Engine compiles and runs scripts. It is safe for concurrent use.
type Engine struct {
	limits       Limits
	redisVersion string
	idle         sync.Pool // of *machine
	busy         sync.Map  // has each *machine that is past busyThreshold as a key
}

// NewEngine returns an engine whose scripts see redisVersion, such as "8.8.0".
func NewEngine(limits Limits, redisVersion string) *Engine {
	return &Engine{limits: limits, redisVersion: redisVersion}
}

// Run runs a script, and writes its result to reply. Keys and args are borrowed. If it
// returns an error, its text replaces whatever was written.
func (e *Engine) Run(script *Script, keys, args []string, host Host, reply *wire.Writer) error {
	m, ok := e.idle.Get().(*machine)
	if !ok {
		m = newMachine(e)
	}
	err := m.run(script, keys, args, host, reply)
	if m.isReusable() {
		m.reset()
		e.idle.Put(m)
	}
	return err
}

// Kill stops the busy scripts that have not written. It fails if there is none.
func (e *Engine) Kill() error {
	var err error = errNotBusy
	for key := range e.busy.Range {
		switch m := key.(*machine); {
		case m.ctx.Err() != nil:
		case m.phase.CompareAndSwap(phaseReading, phaseKilled):
			m.cancel(errKilled)
			err = nil
		case err != nil:
			err = errUnkillable
		}
	}
	return err
}
