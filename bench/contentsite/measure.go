package main

import (
	"context"
	"fmt"
	"iter"
	"runtime"
	"runtime/debug"
	"strings"
	"time"

	"github.com/minium/minium/internal/dataset"
	"github.com/minium/minium/internal/dataset/load"
	"github.com/minium/minium/internal/heaptest"
	"github.com/minium/minium/internal/layouts"
	"github.com/minium/minium/internal/redistest"
	"github.com/minium/minium/keyspace"
	"github.com/minium/minium/object"
)

// A job names the data of one measurement.
type job struct {
	Row        string
	Scale      float64
	LayoutsOff bool
}

// goSourceBytes is how much of the Go source tree is read at scale 1.
const goSourceBytes = 24e6

func (j job) findWrites(ctx context.Context) (_ iter.Seq[dataset.Write], err error) {
	var goFiles []dataset.SourceFile
	if strings.HasPrefix(j.Row, "go-") {
		if goFiles, err = dataset.ReadGoSource(ctx, int(goSourceBytes*j.Scale)); err != nil {
			return nil, err
		}
	}
	for _, t := range listTables(goFiles) {
		for _, row := range t.rows {
			if row.Name == j.Row {
				return row.Writes(j.Scale), nil
			}
		}
	}
	return nil, fmt.Errorf("job has the unknown Row %q", j.Row)
}

type measurement struct {
	MeasuredBytes int64 // growth of the live heap and of mapped memory
	ReportedBytes int64 // Stats().Bytes
	ResidentBytes int64 // growth after debug.FreeOSMemory; zero if the system does not report it
	BytesByLayout map[object.Layout]int64
}

func measureKeyspace(j job) (m measurement, err error) {
	writes, err := j.findWrites(context.Background())
	if err != nil {
		return m, err
	}
	defer runtime.KeepAlive(writes)
	var options keyspace.Options
	if j.LayoutsOff {
		options.Thresholds = layouts.DisableAll(options.Thresholds)
	}
	liveBefore, residentBefore := heaptest.Live(), readResident()
	db, err := load.NewKeyspace(options, writes)
	if err != nil {
		return m, err
	}
	m = measurement{heaptest.Live() - liveBefore, db.Stats().Bytes, readResident() - residentBefore, map[object.Layout]int64{}}
	for _, key := range db.Keys(keyspace.KeyFilter{}) {
		usage, _ := db.Key(key).Memory()
		m.BytesByLayout[usage.Layout] += usage.Bytes
	}
	return m, nil
}

func readResident() int64 {
	debug.FreeOSMemory()
	current, _, _ := heaptest.Resident()
	return current
}

// measureRedis returns the growth of used_memory in a new server with the default configuration.
func measureRedis(ctx context.Context, path string, j job) (int64, error) {
	writes, err := j.findWrites(ctx)
	if err != nil {
		return 0, err
	}
	// Latency tracking would add its histograms to used_memory.
	server, err := redistest.Launch(ctx, path, "--latency-tracking", "no")
	if err != nil {
		return 0, err
	}
	defer server.Stop()
	before, err := readUsedMemory(server)
	if err != nil {
		return 0, err
	}
	conn, err := server.Dial()
	if err != nil {
		return 0, err
	}
	err = load.SendToRedis(conn, writes)
	conn.Close() // frees its buffers in the server
	if err != nil {
		return 0, err
	}
	after, err := readUsedMemory(server)
	return after - before, err
}

// readUsedMemory waits until the server has no other client, and is not rehashing its
// table of keys, which then exists twice.
func readUsedMemory(server *redistest.Server) (int64, error) {
	conn, err := server.Dial()
	if err != nil {
		return 0, err
	}
	defer conn.Close()
	const timeout = 30 * time.Second
	for start := time.Now(); time.Since(start) < timeout; time.Sleep(10 * time.Millisecond) {
		info, err := conn.Do("INFO", "clients", "memory")
		if err != nil {
			return 0, err
		}
		if info.InfoInt("connected_clients") == 1 && info.InfoInt("mem_overhead_db_hashtable_rehashing") == 0 {
			return info.InfoInt("used_memory"), nil
		}
	}
	return 0, fmt.Errorf("the server is still rehashing or has other clients after %v", timeout)
}
