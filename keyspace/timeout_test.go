package keyspace_test

import (
	"runtime/debug"
	"testing"
	"time"
)

// deadlockTimeout bounds calls that take milliseconds unless they deadlock.
const deadlockTimeout = time.Minute

// requireReturns fails the test unless fn returns nil within deadlockTimeout.
// fn can outlive the test, so it must not use t.
func requireReturns(t *testing.T, description string, fn func() error) {
	t.Helper()
	result := make(chan error, 1)
	go func() { result <- fn() }()
	select {
	case err := <-result:
		if err != nil {
			t.Fatalf("%s: %v", description, err)
		}
	case <-time.After(deadlockTimeout):
		t.Fatalf("%s did not return within %v", description, deadlockTimeout)
	}
}

// startWatchdog ends the process with all stacks if the test hangs. Call it outside
// a synctest bubble, which cannot detect a goroutine that blocks on a mutex.
func startWatchdog(t *testing.T) {
	const timeout = 3 * time.Minute
	name := t.Name()
	timer := time.AfterFunc(timeout, func() {
		debug.SetTraceback("all")
		panic(name + " did not finish within " + timeout.String())
	})
	t.Cleanup(func() { timer.Stop() })
}
