package resp

import (
	"net"
	"os"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/minium/minium/keyspace"
)

func TestDial_CloseOrADeadlineEndsAWriteThatWaitsForAnAtomic(t *testing.T) {
	const pipeline = "INCR other\r\nINCR n\r\nINCR n\r\n"
	for name, c := range map[string]struct {
		interrupt func(net.Conn) error
		expected  error
	}{
		"Close":           {net.Conn.Close, net.ErrClosed},
		"future deadline": {func(conn net.Conn) error { return conn.SetDeadline(time.Now().Add(time.Second)) }, os.ErrDeadlineExceeded},
		"past deadline":   {func(conn net.Conn) error { return conn.SetWriteDeadline(time.Now()) }, os.ErrDeadlineExceeded},
	} {
		for _, lockAll := range []bool{false, true} {
			synctest.Test(t, func(t *testing.T) {
				s := newServer(t, keyspace.Options{})
				client := newClient(t, s)
				interruptWrite := func(*keyspace.Tx) error {
					go func() {
						synctest.Wait()
						assert.NoError(t, c.interrupt(client), name)
					}()
					input := []byte(pipeline)
					n, err := client.Write(input)
					clear(input)
					assert.Equal(t, len(pipeline), n, name)
					return err
				}
				if lockAll {
					require.ErrorIs(t, s.db.AtomicAll(interruptWrite), c.expected, name)
				} else {
					require.ErrorIs(t, s.db.Atomic([]string{"n"}, interruptWrite), c.expected, name)
				}
				time.Sleep(time.Second) // until every goroutine is idle
				newClient(t, s).expect(`MGET other n => ["1", "2"]`)
			})
		}
	}
}

func TestDial_CloseEndsAWriteDuringWhichAnAtomicOpened(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		release := make(chan struct{})
		defer close(release)
		var s *Server
		var isArmed atomic.Bool
		s = newServer(t, keyspace.Options{Now: func() time.Time {
			if isArmed.CompareAndSwap(true, false) { // within TIME
				go func() {
					assert.NoError(t, s.db.Atomic([]string{"n"}, func(*keyspace.Tx) error { <-release; return nil }))
				}()
				synctest.Wait()
			}
			return time.Now()
		}})
		client := newClient(t, s)
		time.AfterFunc(time.Second, func() { client.Close() })
		isArmed.Store(true)
		_, err := client.Write([]byte("TIME\r\nINCR n\r\n"))
		require.ErrorIs(t, err, net.ErrClosed)
	})
}

func TestDial_CommandsOnOtherKeysFinishDuringAnAtomic(t *testing.T) {
	s := newServer(t, keyspace.Options{})
	client, waiter := newClient(t, s), newClient(t, s)
	require.NoError(t, s.db.Atomic([]string{"locked"}, func(*keyspace.Tx) error {
		waiter.send("BLPOP k 0")
		assert.EqualValues(t, 1, s.db.Stats().Blocked)
		client.expect("RPUSH k a b => 2\nLLEN k => 1")
		assert.Equal(t, `["k", "a"]`, waiter.readReply())
		return nil
	}))
}
