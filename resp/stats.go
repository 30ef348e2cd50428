package resp

import (
	"errors"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/minium/minium/keyspace"
	"github.com/minium/minium/resp/internal/lua"
)

// commandStats are the INFO commandstats counters of one command.
type commandStats struct {
	calls, rejected, failed, nanos atomic.Int64
}

// executeWithStats executes the command and counts it. Reading the clock would cost a fast
// command a third of its time, so once a command is fast on average, only a sample of its
// calls is timed.
func (c *commandContext) executeWithStats() {
	const minCalls, maxMeanNanos, sampleEvery = 256, 100_000, 16
	stats := &c.server.stats[c.command.id]
	calls, weight := stats.calls.Add(1), int64(1)
	if calls > minCalls && stats.nanos.Load() < calls*maxMeanNanos {
		weight = sampleEvery
	}
	if calls&(weight-1) == 0 {
		start := time.Now()
		c.execute()
		stats.nanos.Add(weight * int64(time.Since(start)))
	} else {
		c.execute()
	}
	if c.err != nil && !errors.Is(c.err, errMustWait) {
		stats.failed.Add(1)
	}
}

// errorStats count error replies by their code, which is their first word.
type errorStats struct {
	mu     sync.Mutex
	total  int64
	byCode map[string]*int64
}

// A script can reply with any code, so the number and length of the codes counted separately
// are bounded.
const maxErrorCodes, maxErrorCodeLen = 128, 32

// putError replies with the command's error, and counts it.
func (c *commandContext) putError() {
	if text, isCounted := errors.AsType[lua.CountedError](c.err); isCounted {
		c.out.Error(string(text))
		return
	}
	text := formatError(c.err)
	c.out.Error(text)
	c.server.errorStats.add(text)
}

func (s *errorStats) add(text string) {
	code, _, _ := strings.Cut(text, " ")
	isUnsafe := func(r rune) bool { return r < '!' || r > '~' || strings.ContainsRune(":,=#", r) } // in a line of INFO
	if code == "" || len(code) > maxErrorCodeLen || strings.ContainsFunc(code, isUnsafe) {
		code = "ERR"
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.total++
	if count := s.byCode[code]; count != nil {
		*count++
	} else if len(s.byCode) < maxErrorCodes {
		if s.byCode == nil {
			s.byCode = map[string]*int64{}
		}
		s.byCode[strings.Clone(code)] = new(int64(1))
	}
}

func (s *errorStats) load() (total int64, byCode map[string]int64) {
	s.mu.Lock()
	defer s.mu.Unlock()
	byCode = make(map[string]int64, len(s.byCode))
	for code, count := range s.byCode {
		byCode[code] = *count
	}
	return s.total, byCode
}

func (s *errorStats) reset() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.total, s.byCode = 0, nil
}

// counters are the totals that CONFIG RESETSTAT cannot clear, because Go callers read them
// too or they number the clients. It records a baseline instead.
type counters struct {
	connections, hits, misses, evictions, expirations, expiredFields int64
}

// databaseStats are the statistics of each database.
type databaseStats []keyspace.Stats

func (s *Server) collectStats() databaseStats {
	stats := make(databaseStats, len(s.databases))
	for i, db := range s.databases {
		stats[i] = db.Stats()
	}
	return stats
}

func (stats databaseStats) sum(field func(*keyspace.Stats) int64) (total int64) {
	for i := range stats {
		total += field(&stats[i])
	}
	return total
}

func (s *Server) sumCounters(stats databaseStats) counters {
	total := counters{connections: s.lastID.Load()}
	for _, st := range stats {
		total.hits += st.Hits
		total.misses += st.Misses
		total.evictions += st.Evictions
		total.expirations += st.Expirations
		total.expiredFields += st.ExpiredFields
	}
	return total
}

func resetStats(c *commandContext) {
	s := c.server
	s.baseline.Store(new(s.sumCounters(s.collectStats())))
	s.errorStats.reset()
	for i := range s.stats {
		stats := &s.stats[i]
		for _, counter := range []*atomic.Int64{&stats.calls, &stats.rejected, &stats.failed, &stats.nanos} {
			counter.Store(0)
		}
	}
	s.stats[c.command.id].calls.Add(1) // as in Redis, this call counts
	c.replyOK(nil)
}
