package operations

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/redis/go-redis/v9"

	"github.com/minium/minium/bench/internal/abtest"
	"github.com/minium/minium/internal/redistest"
)

// A client sends commands to minium or to Redis.
type client struct{ *redis.Client }

func newClient(b *testing.B, options redis.Options) client {
	options.ReadTimeout, options.WriteTimeout, options.MaxRetries = time.Minute, time.Minute, -1
	c := client{redis.NewClient(&options)}
	b.Cleanup(func() { c.Close() })
	return c
}

// send runs command for each input in one pipeline, and returns the time that the caller waited.
func (c client) send(command string, inputs []input) time.Duration {
	ctx, template, pipeline := context.Background(), strings.Fields(command), c.Pipeline()
	commands := make([][]any, len(inputs))
	for i := range inputs {
		commands[i] = make([]any, 0, len(template))
		for _, arg := range inputs[i].expandCommand(template) {
			commands[i] = append(commands[i], arg)
		}
	}
	var replies []redis.Cmder
	elapsed := abtest.Time(func() {
		for _, args := range commands {
			pipeline.Do(ctx, args...)
		}
		replies, _ = pipeline.Exec(ctx) // each reply has its error
	})
	for _, reply := range replies {
		if err := reply.Err(); err != nil && !errors.Is(err, redis.Nil) {
			panic(fmt.Errorf("%s: %w", command, err))
		}
	}
	return elapsed
}

// A redisServer is a Redis process. Timed commands go through client, and data is loaded through
// loader, which costs less.
type redisServer struct {
	client
	process      *redistest.Server
	loader       *redistest.Conn // nil between loads
	pendingCount int             // of loader's unread replies
}

// startRedis returns nil if there is no Redis to compare with.
func startRedis(b *testing.B) *redisServer {
	if os.Getenv(string(redistest.Redis)) == "" {
		return nil
	}
	// Latency tracking would add its histograms to used_memory, and minium's DUMP does not compress.
	process := redistest.Start(b, redistest.Redis, "--rdbcompression", "no", "--latency-tracking", "no", "--slowlog-log-slower-than", "-1")
	return &redisServer{client: newClient(b, redis.Options{Network: "unix", Addr: process.Socket}), process: process}
}

// load sends command for each input, untimed. It reads the replies to the previous load only, so that
// Redis works while the caller generates inputs.
func (r *redisServer) load(command string, inputs []input) {
	if r.loader == nil {
		r.loader = abtest.Must(r.process.Dial())
	}
	template, commands := strings.Fields(command), make([][]string, len(inputs))
	for i := range inputs {
		commands[i] = inputs[i].expandCommand(template)
	}
	must(r.loader.Send(commands...))
	r.waitForReplies()
	r.pendingCount = len(commands)
}

func (r *redisServer) waitForReplies() {
	for ; r.pendingCount > 0; r.pendingCount-- {
		if reply := abtest.Must(r.loader.Receive()); reply.Kind == redistest.Error {
			panic("loading data into Redis: " + reply.Text)
		}
	}
}

// closeLoader completes the loads, and frees the connection's buffers in both processes so that no
// measurement counts them.
func (r *redisServer) closeLoader() {
	r.waitForReplies()
	must(r.loader.Close())
	r.loader = nil
}

// measureCommand is send, and also returns the time that INFO commandstats reports for command.
func (r *redisServer) measureCommand(command string, inputs []input) (serverTime, clientTime time.Duration) {
	ctx := context.Background()
	must(r.ConfigResetStat(ctx).Err())
	clientTime = r.send(command, inputs)
	commandName, isListed := strings.Fields(command)[0], false
	for line := range strings.Lines(abtest.Must(r.Info(ctx, "commandstats").Result())) {
		name, stats, _ := strings.Cut(strings.TrimPrefix(line, "cmdstat_"), ":")
		if container, _, _ := strings.Cut(name, "|"); strings.EqualFold(container, commandName) {
			isListed = true
			_, micros, _ := strings.Cut(stats, "usec=")
			micros, _, _ = strings.Cut(micros, ",")
			serverTime += time.Duration(abtest.Must(strconv.Atoi(micros))) * time.Microsecond
		}
	}
	if !isListed {
		panic("INFO commandstats does not list " + commandName)
	}
	return serverTime, clientTime
}

// readUsedMemory must precede the first use of r.client. It waits until Redis has no other connection
// and is not rehashing its table of keys. Each reading uses a new connection, because the buffers of an
// older one grow and shrink by more than a small collection takes.
func (r *redisServer) readUsedMemory() int64 {
	const timeout = 30 * time.Second
	var readings []int64
	for start := time.Now(); len(readings) < 4; time.Sleep(time.Millisecond) {
		if time.Since(start) > timeout {
			panic(fmt.Sprintf("Redis is still rehashing or has other clients after %v", timeout))
		}
		conn := abtest.Must(r.process.Dial())
		info := abtest.Must(conn.Do("INFO", "clients", "memory"))
		must(conn.Close())
		if info.InfoInt("connected_clients") == 1 && info.InfoInt("mem_overhead_db_hashtable_rehashing") == 0 {
			readings = append(readings, info.InfoInt("used_memory"))
		}
	}
	readings = readings[1:] // the first INFO makes allocations of its own
	slices.Sort(readings)
	return readings[1]
}
