package resp

import (
	"context"
	"os"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/minium/minium/keyspace"
	"github.com/minium/minium/rdb"
)

func init() { register("server", saveCommands) }

var saveCommands = []command{
	{"bgsave", -1, 0, noKeys, "rdb.File.Save rdb.SaveDatabasesFile", "O(n)", bgsave},
	{"lastsave", 1, fast, noKeys, "rdb.File.Stats", "O(1)", func(c *commandContext) { c.out.Int(c.server.loadSaveStats().LastSave.Unix()) }},
	{"save", 1, noMulti, noKeys, "rdb.File.Save rdb.SaveDatabasesFile", "O(n)", save},
}

// A saver is the state of SAVE and BGSAVE.
type saver struct {
	isInBackground atomic.Bool

	// The rest is for [Server.SnapshotPath]. An [rdb.File] keeps its own.
	saveMu       sync.Mutex // held during a save, so that an older one never replaces a newer
	mu           sync.Mutex
	stats        rdb.FileStats
	savedChanges int64
}

func (s *Server) checkSnapshotTarget() error {
	switch {
	case s.SnapshotFile != nil:
		saved := s.SnapshotFile.Databases()
		if i := slices.IndexFunc(s.databases, func(db *keyspace.DB) bool { return !slices.Contains(saved, db) }); i >= 0 {
			return errorf("ERR database %d is not among those of Server.SnapshotFile", i)
		}
	case s.SnapshotPath == "":
		return replyError("ERR the server was given no file to save to (Server.SnapshotFile or Server.SnapshotPath)")
	}
	return nil
}

// saveSnapshot continues even if the client that asked for it disconnects.
func (s *Server) saveSnapshot() (err error) {
	if s.SnapshotFile != nil {
		_, err = s.SnapshotFile.Save(context.Background())
		return err
	}
	v := &s.saver
	v.saveMu.Lock()
	defer v.saveMu.Unlock()
	start, changes := time.Now(), s.countChanges()
	v.mu.Lock()
	v.stats.SavingSince = start
	v.mu.Unlock()

	_, err = rdb.SaveDatabasesFile(context.Background(), s.SnapshotPath, s.databases, rdb.SaveOptions{})

	v.mu.Lock()
	defer v.mu.Unlock()
	v.stats.SavingSince, v.stats.LastDuration, v.stats.LastError = (time.Time{}), time.Since(start), err
	if err == nil {
		v.stats.Saves++
		v.savedChanges = changes
	}
	return err
}

func (s *Server) countChanges() int64 {
	return s.collectStats().sum(func(stats *keyspace.Stats) int64 { return stats.Changes })
}

// loadSaveStats has the server's start as LastSave until there is a file, as Redis does.
func (s *Server) loadSaveStats() (stats rdb.FileStats) {
	if s.SnapshotFile != nil {
		stats = s.SnapshotFile.Stats()
	} else {
		s.saver.mu.Lock()
		savedChanges := s.saver.savedChanges
		stats = s.saver.stats
		s.saver.mu.Unlock()
		stats.UnsavedChanges = s.countChanges() - savedChanges
		if info, err := os.Stat(s.SnapshotPath); err == nil { // which counts the program's own saves too
			stats.LastSave = info.ModTime()
		}
	}
	if stats.LastSave.IsZero() {
		stats.LastSave = s.startTime
	}
	return stats
}

// save blocks only its own client.
func save(c *commandContext) {
	c.fail(c.server.checkSnapshotTarget())
	switch {
	case c.err != nil:
	case c.waitState == nil:
		c.fail(errMustWait)
	default:
		c.waitState.onQueued()
		c.replyOK(c.server.saveSnapshot())
	}
}

func bgsave(c *commandContext) {
	const errInProgress replyError = "ERR Background save already in progress"
	s := c.server
	c.accept("schedule") // which in Redis only waits for a rewrite of the append-only file
	if c.finishArgs() {
		c.fail(s.checkSnapshotTarget())
		c.check(s.loadSaveStats().SavingSince.IsZero(), errInProgress)
	}
	c.check(c.err == nil && s.saver.isInBackground.CompareAndSwap(false, true), errInProgress)
	if c.err != nil {
		return
	}
	go func() {
		defer s.saver.isInBackground.Store(false)
		_ = s.saveSnapshot() // rdb_last_bgsave_status reports a failure
	}()
	if c.inExec {
		c.out.Status("Background saving scheduled")
	} else {
		c.out.Status("Background saving started")
	}
}

func (r *infoReport) writePersistence() {
	isInBackground := r.server.saver.isInBackground.Load() // first, so that a finished save shows its results
	stats := r.server.loadSaveStats()
	inProgress, status, lastSeconds, currentSeconds := 0, "ok", int64(-1), int64(-1)
	if !stats.SavingSince.IsZero() {
		inProgress, currentSeconds = 1, int64(time.Since(stats.SavingSince)/time.Second)
	} else if isInBackground {
		inProgress, currentSeconds = 1, 0
	}
	if stats.LastError != nil {
		status = "err"
	}
	if stats.Saves > 0 || stats.LastError != nil {
		lastSeconds = int64(stats.LastDuration / time.Second)
	}
	r.writeLine("loading:0\r\nrdb_changes_since_last_save:%d\r\nrdb_bgsave_in_progress:%d", stats.UnsavedChanges, inProgress)
	r.writeLine("rdb_last_save_time:%d\r\nrdb_last_bgsave_status:%s", stats.LastSave.Unix(), status)
	r.writeLine("rdb_last_bgsave_time_sec:%d\r\nrdb_current_bgsave_time_sec:%d\r\nrdb_saves:%d", lastSeconds, currentSeconds, stats.Saves)
	if file := r.server.SnapshotFile; file != nil {
		loaded := file.LoadReport()
		r.writeLine("rdb_last_load_keys_expired:%d\r\nrdb_last_load_keys_loaded:%d", loaded.ExpiredKeys, loaded.Keys)
	}
	r.writeLine("aof_enabled:0")
}
