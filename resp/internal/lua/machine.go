package lua

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"sync/atomic"
	"time"

	lunar "github.com/mmcdole/lunar"

	"github.com/minium/minium/resp/internal/lua/syntax"
	"github.com/minium/minium/resp/internal/wire"
)

// The phases of a run. Whichever comes first, a write or a kill, excludes the other.
const (
	phaseReading = iota
	phaseWriting
	phaseKilled
)

// maxLoadedScripts bounds machine.functions.
const maxLoadedScripts = 64

// A machine is one interpreter with its sandbox.
type machine struct {
	engine        *Engine
	state         *lunar.State
	globals       *lunar.Table // writable, and out of reach of scripts
	globalsView   *lunar.Table // read-only
	directGlobals *lunar.Table // for scripts that only read globals and libraries
	functions     map[*Script]lunar.Value
	null          lunar.Value // cjson.null
	created       time.Time
	heap

	// Cancelling ctx stops the interpreter permanently, with an error that pcall cannot catch.
	ctx    context.Context
	cancel context.CancelCauseFunc
	timer  *time.Timer // starts superviseRun
	phase  atomic.Int32

	// The rest is about the current run.
	host        Host
	isInHost    bool
	argv        []string
	buffer      []byte      // for the numbers in argv, and then for the reply
	replies     wire.Writer // its RESP3 is set by redis.setresp
	jsonOptions jsonOptions
	random      rand48
}

func newMachine(e *Engine) *machine {
	m := &machine{engine: e, functions: map[*Script]lunar.Value{}, created: time.Now()}
	m.maxBytes = int64(e.limits.MaxMemoryBytes)
	m.state = must(lunar.New(lunar.Options{
		Libraries:    lunar.LibrarySet{lunar.BaseLibrary, lunar.TableLibrary, lunar.StringLibrary, lunar.MathLibrary},
		MaxValues:    maxStackValues,
		MaxHeapBytes: m.computeHardLimit(),
	}))
	m.ctx, m.cancel = context.WithCancelCause(context.Background())
	mustSucceed(m.state.SetContext(m.ctx))
	m.installSandbox()
	m.heapBytes = int64(must(m.state.HeapBytes()))
	m.reset()
	return m
}

// must is for the calls of the interpreter that only a bug can fail, such as one on a closed state.
func must[T any](result T, err error) T {
	mustSucceed(err)
	return result
}

func mustSucceed(err error) {
	if err != nil {
		panic(err)
	}
}

func (m *machine) isReusable() bool { return m.ctx.Err() == nil && m.heapBytes <= maxReusableBytes }

// reset removes all that a run has left.
func (m *machine) reset() {
	m.recycleTables()
	m.baselineBytes = m.heapBytes
	m.phase.Store(phaseReading)
	m.host, m.replies.RESP3, m.jsonOptions, m.random = nil, false, defaultJSONOptions, rand48{}
	if cap(m.buffer) > wire.ChunkSize || cap(m.argv) > maxRecycledLength {
		m.buffer, m.argv = nil, nil
	}
}

func (m *machine) run(script *Script, keys, args []string, host Host, reply *wire.Writer) (err error) {
	m.host = host
	m.startTimer()
	defer func() {
		// A bug in the interpreter costs one run. After one in a command, the keyspace may be locked.
		if !m.isInHost {
			if cause := recover(); cause != nil {
				m.cancel(fmt.Errorf("ERR internal error in the Lua interpreter: %v", cause))
			}
		}
		if cause := context.Cause(m.ctx); cause != nil {
			err = fmt.Errorf("%w script: %s", cause, script.Digest)
		}
		if !m.timer.Stop() {
			m.cancel(nil) // ends superviseRun
		}
	}()
	globals, environment := m.directGlobals, m.directGlobals
	if script.mayModifyGlobals {
		globals, environment = m.globals, m.globalsView
	}
	mustSucceed(globals.RawSetString("KEYS", m.newStringArray(keys)))
	mustSucceed(globals.RawSetString("ARGV", m.newStringArray(args)))
	var buffer [syntax.MaxListLength + 2]lunar.Value
	count, err := m.state.CallInto(m.loadScript(script, environment), nil, buffer[:])
	if overflow, ok := errors.AsType[*lunar.ResultCapacityError](err); ok {
		return m.writeResults(overflow.Results(), reply)
	}
	if err != nil {
		return m.describeFailure(script, err)
	}
	return m.writeResults(buffer[:count], reply)
}

func (m *machine) startTimer() {
	delay := min(busyThreshold, m.engine.limits.Timeout)
	if m.timer == nil {
		m.timer = time.AfterFunc(delay, m.superviseRun)
	} else {
		m.timer.Reset(delay)
	}
}

// superviseRun exposes a busy run to [Engine.Kill], and enforces its timeout.
func (m *machine) superviseRun() {
	m.engine.busy.Store(m, nil)
	defer m.engine.busy.Delete(m)
	timeout := m.engine.limits.Timeout
	select {
	case <-m.ctx.Done():
	case <-time.After(timeout - busyThreshold):
		m.cancel(fmt.Errorf("ERR the script ran longer than ScriptLimits.Timeout=%v", timeout))
	}
}

func (m *machine) newStringArray(texts []string) lunar.Value {
	array, size := m.newTable(len(texts)), int64(0)
	for i, text := range texts {
		size += elementBytes + int64(len(text))
		if !m.checkSize(size) {
			break
		}
		mustSucceed(array.RawSetInt(i+1, lunar.String(strings.Clone(text))))
	}
	return array.Value()
}

func (m *machine) loadScript(script *Script, environment *lunar.Table) lunar.Value {
	function, ok := m.functions[script]
	if !ok {
		if len(m.functions) == maxLoadedScripts {
			clear(m.functions)
		}
		function = m.loadPrototype(script.prototype, environment)
		m.functions[script] = function
	}
	return function
}

func (m *machine) loadPrototype(prototype *lunar.Prototype, environment *lunar.Table) lunar.Value {
	function := must(m.state.LoadPrototype(prototype))
	mustSucceed(m.state.SetFunctionEnvironment(function, environment))
	return function.Value()
}

// describeFailure returns the reply for an error that the script did not catch.
func (m *machine) describeFailure(script *Script, err error) error {
	failure, ok := errors.AsType[*lunar.Error](err)
	if !ok {
		panic(err)
	}
	if failure.Category() == lunar.LimitError {
		m.cancel(m.newMemoryError())
	}
	text := "ERR " + failure.Value().String()
	if table, isTable := failure.Value().AsTable(); isTable {
		if text, ok = coerceString(table.RawGetString("err")); !ok {
			text = "ERR unknown error"
		}
	}
	text = truncateAtNUL(text) + " script: " + script.Digest
	for _, frame := range failure.Traceback() {
		if frame.Line > 0 && frame.Source != sandboxChunkName {
			text = fmt.Sprintf("%s, on %s:%d.", text, frame.Source, frame.Line)
			break
		}
	}
	return newReplyError(text, failure.Value())
}
