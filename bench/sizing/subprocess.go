package main

import (
	"context"
	"fmt"
	"strconv"
	"time"

	"github.com/minium/minium/bench/internal/subprocess"
)

const (
	pagedValuesJob = "paged values"
	heapValuesJob  = "heap values"
	deleteJob      = "delete"
	dropJob        = "drop"
)

// A job is one measurement.
type job struct {
	Kind           string
	Bytes          int64         // the size of the keyspace
	Count          int           // of keyspaces, for dropJob
	Timeout        time.Duration // of the wait for memory to be released, for deleteJob
	MemoryLimitMiB int           // GOMEMLIMIT; zero is off

	// StopTheWorld makes the collector pause the job. A concurrent one lets the heap grow
	// for as long as the kernel deschedules its thread, so a peak depends on the machine's load.
	StopTheWorld bool
}

func (j job) formatMemoryLimit() string {
	if j.MemoryLimitMiB == 0 {
		return "off"
	}
	return strconv.Itoa(j.MemoryLimitMiB) + "MiB"
}

// runInSubprocess runs j in a new process, with the collector's settings that j names.
func runInSubprocess[Result any](ctx context.Context, j job) (Result, error) {
	environment := []string{"GOGC=100", "GOMEMLIMIT=" + j.formatMemoryLimit()}
	if j.StopTheWorld {
		environment = append(environment, "GODEBUG=gcstoptheworld=1")
	}
	return subprocess.Run[Result](ctx, j, environment...)
}

func runJob(j job) (result any, err error) {
	meter, err := newResidentMeter()
	if err != nil {
		return nil, err
	}
	switch j.Kind {
	case pagedValuesJob:
		return measurePhases(meter, j.Bytes, pagedPhases)
	case heapValuesJob:
		return measurePhases(meter, j.Bytes, heapPhases)
	case deleteJob:
		return measureDelete(meter, j.Bytes, j.Timeout)
	case dropJob:
		return measureDrop(meter, j.Bytes, j.Count)
	}
	return nil, fmt.Errorf("job has the unknown Kind %q", j.Kind)
}
