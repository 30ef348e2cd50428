// Package redistest starts the reference servers that tests and benchmarks
// compare minium with, and has a client that shows their replies exactly.
package redistest

import (
	"context"
	"errors"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"testing"
	"time"
)

// A Binary is the name of an environment variable that holds a server's path.
type Binary string

// The reference servers.
const (
	Redis   Binary = "MINIUM_REDIS" // Redis 8.8.0
	Redis74 Binary = "MINIUM_REDIS74"
	Valkey  Binary = "MINIUM_VALKEY"
)

// getPath skips the test if the variable is not set.
func (b Binary) getPath(tb testing.TB) string {
	path := os.Getenv(string(b))
	if path == "" {
		tb.Skipf("set %s to the path of the server", b)
	}
	return path
}

// startTimeout allows for a large file to load on a busy machine.
const startTimeout = 30 * time.Second

// A Server is a running reference server. By default it listens on a Unix socket only.
type Server struct {
	Dir    string // the working directory, where SAVE writes dump.rdb
	Socket string

	kill   context.CancelFunc
	exited chan struct{}
}

// Start runs a server until the end of the test, or skips the test if the
// binary's variable is not set. The options, such as "--dir", path, override
// the defaults. It returns once the server has loaded its data.
func Start(tb testing.TB, binary Binary, options ...string) *Server {
	tb.Helper()
	s, err := Launch(tb.Context(), binary.getPath(tb), options...)
	if err != nil {
		tb.Fatalf("%s: %v", binary, err)
	}
	tb.Cleanup(s.Stop)
	return s
}

// Launch is [Start] for a program that is not a test. It runs the server at path until
// ctx ends or Stop is called. The caller must call Stop.
func Launch(ctx context.Context, path string, options ...string) (*Server, error) {
	// The name of a test's TempDir may be too long for a socket.
	dir, err := os.MkdirTemp("", "redistest")
	if err != nil {
		return nil, err
	}
	ctx, kill := context.WithCancel(ctx)
	s := &Server{Dir: dir, Socket: filepath.Join(dir, "socket"), kill: kill, exited: make(chan struct{})}
	log := filepath.Join(dir, "log")
	defaults := []string{"--port", "0", "--unixsocket", s.Socket, "--save", "", "--dir", dir, "--logfile", log}
	var exitErr error
	go func() {
		defer close(s.exited)
		exitErr = exec.CommandContext(ctx, path, append(defaults, options...)...).Run()
	}()

	for deadline := time.After(startTimeout); !s.isReady(); {
		select {
		case <-s.exited:
			text, _ := os.ReadFile(log)
			s.Stop()
			return nil, errors.Join(fmt.Errorf("%s exited before it was ready; its log: %q", path, text), exitErr)
		case <-deadline:
			s.Stop()
			return nil, fmt.Errorf("%s is not ready after %v", path, startTimeout)
		case <-time.After(5 * time.Millisecond):
		}
	}
	return s, nil
}

// Stop kills the server, waits for it to exit and removes its directory.
func (s *Server) Stop() {
	s.kill()
	<-s.exited
	os.RemoveAll(s.Dir)
}

func (s *Server) isReady() bool {
	conn, err := s.Dial()
	if err != nil {
		return false
	}
	defer conn.Close()
	reply, err := conn.Do("PING")
	return err == nil && reply.Kind == Status
}

// Dial connects to the server.
func (s *Server) Dial() (*Conn, error) {
	socket, err := net.Dial("unix", s.Socket)
	if err != nil {
		return nil, err
	}
	return NewConn(socket), nil
}
