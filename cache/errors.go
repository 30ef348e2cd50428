package cache

import (
	"errors"
	"fmt"
	"runtime/debug"

	"github.com/minium/minium/object"
)

// ErrGoexit is the error of a load that called [runtime.Goexit], as t.Fatal does.
var ErrGoexit = errors.New("the load called runtime.Goexit")

// A PanicError is the error of a load that panicked.
type PanicError struct {
	Value any    // what was passed to panic
	Stack []byte // of the load's goroutine
}

func (e *PanicError) Error() string { return fmt.Sprintf("panic: %v", e.Value) }

// Unwrap returns the panic's value, if that is an error.
func (e *PanicError) Unwrap() error {
	err, _ := e.Value.(error)
	return err
}

// capturePanic stores the error of fn in err. If fn panics it stores a [PanicError], and
// if fn calls [runtime.Goexit] it stores [ErrGoexit] for the caller's deferred calls.
func capturePanic(err *error, fn func() error) {
	defer func() {
		if value := recover(); value != nil {
			*err = &PanicError{value, debug.Stack()}
		}
	}()
	*err = ErrGoexit
	*err = fn()
}

func argumentError(format string, args ...any) error {
	return fmt.Errorf("cache: %w: %s", object.ErrArgument, fmt.Sprintf(format, args...))
}
