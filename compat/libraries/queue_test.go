package libraries

import (
	"context"
	"errors"
	"testing"
	"time"

	"github.com/gocraft/work"
	redigo "github.com/gomodule/redigo/redis"
	"github.com/hibiken/asynq"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestGocraftWork(t *testing.T) {
	runOnEachServer(t, func(t *testing.T, dial dialFunc) {
		pool := &redigo.Pool{MaxIdle: 8, Dial: func() (redigo.Conn, error) { return redigo.Dial("", "server:0", redigo.DialContextFunc(dial)) }}
		t.Cleanup(func() { pool.Close() })
		enqueuer := work.NewEnqueuer("app", pool)
		_, err := enqueuer.Enqueue("send", work.Q{"name": "plain"})
		require.NoError(t, err)
		_, err = enqueuer.Enqueue("send", work.Q{"name": "retried"})
		require.NoError(t, err)
		_, err = enqueuer.EnqueueIn("send", 1, work.Q{"name": "scheduled"})
		require.NoError(t, err)
		for _, isFirst := range []bool{true, false} {
			job, err := enqueuer.EnqueueUnique("send", work.Q{"name": "unique"})
			require.NoError(t, err)
			assert.Equal(t, isFirst, job != nil)
		}

		completed := make(chan string, 8)
		workers := work.NewWorkerPool(struct{}{}, 2, "app", pool)
		workers.JobWithOptions("send", work.JobOptions{Backoff: func(*work.Job) int64 { return 0 }}, func(job *work.Job) error {
			name := job.ArgString("name")
			if name == "retried" && job.Fails == 0 {
				return errors.New("the first attempt fails")
			}
			completed <- name
			return nil
		})
		workers.Start()
		defer workers.Stop()
		var names []string
		for range 4 {
			names = append(names, receiveValue(t, completed))
		}
		assert.ElementsMatch(t, []string{"plain", "retried", "scheduled", "unique"}, names)
	})
}

func TestAsynq(t *testing.T) {
	runOnEachServer(t, func(t *testing.T, dial dialFunc) {
		connection := dial.openGoRedis(t)
		client, inspector := asynq.NewClientFromRedisClient(connection), asynq.NewInspectorFromRedisClient(connection)
		server := asynq.NewServerFromRedisClient(connection, asynq.Config{
			Concurrency: 2, LogLevel: asynq.FatalLevel, TaskCheckInterval: pollInterval, DelayedTaskCheckInterval: pollInterval,
			RetryDelayFunc: func(int, error, *asynq.Task) time.Duration { return 0 },
		})
		started := make(chan struct{}, 1)
		require.NoError(t, server.Start(asynq.HandlerFunc(func(ctx context.Context, task *asynq.Task) error {
			switch retryCount, _ := asynq.GetRetryCount(ctx); {
			case task.Type() == "retry" && retryCount < 2:
				return errors.New("the first two attempts fail")
			case task.Type() == "cancel":
				started <- struct{}{}
				<-ctx.Done()
				return ctx.Err()
			}
			_, err := task.ResultWriter().Write(task.Payload())
			return err
		})))
		defer server.Shutdown()

		enqueueTask := func(taskType string, option asynq.Option) *asynq.TaskInfo {
			info, err := client.Enqueue(asynq.NewTask(taskType, []byte(taskType)), asynq.Retention(time.Hour), option)
			require.NoError(t, err)
			return info
		}
		waitForState := func(id string, state asynq.TaskState, beforePoll func()) (info *asynq.TaskInfo) {
			require.Eventually(t, func() bool {
				beforePoll()
				var err error
				info, err = inspector.GetTaskInfo("default", id)
				return assert.NoError(t, err) && info.State == state
			}, waitTimeout, pollInterval)
			return info
		}

		retried, scheduled := enqueueTask("retry", asynq.MaxRetry(5)), enqueueTask("schedule", asynq.ProcessIn(time.Second))
		postponed := enqueueTask("schedule", asynq.ProcessIn(time.Hour))
		assert.Equal(t, 2, waitForState(retried.ID, asynq.TaskStateCompleted, func() {}).Retried)
		assert.Equal(t, "schedule", string(waitForState(scheduled.ID, asynq.TaskStateCompleted, func() {}).Result))
		waitForState(postponed.ID, asynq.TaskStateScheduled, func() {})

		// A cancellation is published, and is lost if the server has not yet subscribed.
		cancelled := enqueueTask("cancel", asynq.MaxRetry(0))
		receiveValue(t, started)
		info := waitForState(cancelled.ID, asynq.TaskStateArchived, func() { assert.NoError(t, inspector.CancelProcessing(cancelled.ID)) })
		assert.Equal(t, context.Canceled.Error(), info.LastErr)
	})
}
