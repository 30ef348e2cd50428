package compat_test

import (
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// Package resp tests minium's side of this row of docs/differences.md.
func TestBZPopMin_RedisFailsOnAKeyThatChangedType(t *testing.T) {
	writer, server := snapshotPeers["Redis 8.8"].start(t, "")
	waiter, err := server.Dial()
	require.NoError(t, err)
	defer waiter.Close()
	replies := make(chan string, 1)
	go func() {
		reply, err := waiter.Do("BZPOPMIN", "k", "z", "0")
		assert.NoError(t, err)
		replies <- reply.Text
	}()
	isBlocked := func() bool { return strings.Contains(writer.run("INFO", "clients").Text, "blocked_clients:1") }
	require.Eventually(t, isBlocked, 20*time.Second, time.Millisecond)
	writer.run("SET", "k", "x")
	writer.run("ZADD", "z", "1", "m")
	assert.Contains(t, <-replies, "WRONGTYPE")
}
