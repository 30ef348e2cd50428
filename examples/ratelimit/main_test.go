package main

import (
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/minium/minium/keyspace"
)

func TestRun(t *testing.T) {
	var out strings.Builder
	require.NoError(t, run(&out))
	assert.Equal(t, `4 requests in 8s; a refused one shows how long to wait
second           0   7   7   7   7   8   8   8   9  11  15
fixed window    ok  ok  ok  ok  1s  ok  ok  ok  ok  5s  1s
sliding window  ok  ok  ok  ok  1s  ok  7s  7s  6s  4s  ok
GCRA            ok  ok  ok  ok  ok  1s  1s  1s  ok  ok  ok
`, out.String())
}

func TestLimiter_EnforcesQuotaAndReportsExactWait(t *testing.T) {
	q := quota{requests: 50, period: time.Minute}
	for _, l := range limiters {
		t.Run(l.name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				db, err := keyspace.New(keyspace.Options{})
				require.NoError(t, err)
				sendRequest := func(key string) time.Duration {
					wait, err := l.allow(db, key, q)
					assert.NoError(t, err)
					return wait
				}

				var allowed atomic.Int64
				var clients sync.WaitGroup
				for range 4 * q.requests {
					clients.Go(func() {
						if sendRequest("ann") == 0 {
							allowed.Add(1)
						}
					})
				}
				clients.Wait()
				assert.EqualValues(t, q.requests, allowed.Load())
				assert.Zero(t, sendRequest("bob"))

				time.Sleep(sendRequest("ann") - time.Millisecond)
				assert.Equal(t, time.Millisecond, sendRequest("ann"))
				time.Sleep(time.Millisecond)
				assert.Zero(t, sendRequest("ann"))

				time.Sleep(q.period)
				assert.Zero(t, db.Len(), "idle clients cost nothing")
			})
		})
	}
}
