package main

import (
	"bufio"
	"context"
	"io"
	"net"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// runSession starts the server, sends it commands, interrupts it, and returns the replies.
func runSession(t *testing.T, o options, commands string) string {
	ctx, interrupt := context.WithCancel(t.Context())
	defer interrupt()
	log, logWriter := io.Pipe()
	done := make(chan error, 1)
	go func() {
		done <- run(ctx, o, logWriter)
		logWriter.Close()
	}()
	for lines := bufio.NewScanner(log); lines.Scan() && !strings.HasPrefix(lines.Text(), "Serving"); {
		t.Log(lines.Text())
	}
	go func() { _, _ = io.Copy(io.Discard, log) }()

	conn, err := net.Dial("unix", o.socket)
	require.NoError(t, err)
	defer conn.Close()
	_, err = io.WriteString(conn, commands+"QUIT\n")
	require.NoError(t, err)
	replies, err := io.ReadAll(conn)
	require.NoError(t, err)

	interrupt()
	require.NoError(t, <-done)
	assert.NoFileExists(t, o.socket)
	return string(replies)
}

func TestRun_ServesUntilInterrupted(t *testing.T) {
	o := options{socket: filepath.Join(t.TempDir(), "s")}
	assert.Equal(t, ":1\r\n:2\r\n+OK\r\n", runSession(t, o, "INCR n\nINCR n\n"))
}

func TestRun_ReloadsSnapshotOnRestart(t *testing.T) {
	o := options{socket: filepath.Join(t.TempDir(), "s"), snapshot: filepath.Join(t.TempDir(), "dump.rdb")}
	assert.Equal(t, ":1\r\n+OK\r\n:2\r\n+OK\r\n", runSession(t, o, "INCR n\nSAVE\nINCR n\n"))
	assert.Equal(t, ":3\r\n+OK\r\n", runSession(t, o, "INCR n\n"))
}

func TestRun_ServesSixteenDatabases(t *testing.T) {
	const commands, lastReplies = "SELECT 15\nINCR n\nSELECT 0\nEXISTS n\nSELECT 16\n", "+OK\r\n:0\r\n-ERR DB index is out of range\r\n+OK\r\n"
	o := options{socket: filepath.Join(t.TempDir(), "s")}
	assert.Equal(t, "+OK\r\n:1\r\n"+lastReplies, runSession(t, o, commands))

	o.snapshot = filepath.Join(t.TempDir(), "dump.rdb")
	assert.Equal(t, "+OK\r\n:1\r\n"+lastReplies, runSession(t, o, commands))
	assert.Equal(t, "+OK\r\n:2\r\n"+lastReplies, runSession(t, o, commands))
}

func TestRun_RejectsUnusableSnapshotPath(t *testing.T) {
	dir := t.TempDir()
	o := options{socket: filepath.Join(dir, "s"), snapshot: filepath.Join(dir, "missing", "dump.rdb")}
	assert.ErrorIs(t, run(t.Context(), o, io.Discard), os.ErrNotExist)

	o.snapshot = filepath.Join(dir, "notes.txt")
	require.NoError(t, os.WriteFile(o.snapshot, []byte("not a snapshot"), 0o600))
	assert.Error(t, run(t.Context(), o, io.Discard))
	kept, err := os.ReadFile(o.snapshot)
	require.NoError(t, err)
	assert.Equal(t, "not a snapshot", string(kept))
}

func TestRun_KeepsExistingFileAtSocketPath(t *testing.T) {
	o := options{socket: filepath.Join(t.TempDir(), "s")}
	require.NoError(t, os.WriteFile(o.socket, nil, 0o600))
	assert.ErrorContains(t, run(t.Context(), o, io.Discard), o.socket+" exists")
	assert.FileExists(t, o.socket)
}
