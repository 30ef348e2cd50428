package rdb

import (
	"cmp"
	"log/slog"
	"time"

	"github.com/minium/minium/keyspace"
)

// DefaultSaveInterval is the default of [OpenOptions.SaveInterval].
const DefaultSaveInterval = time.Minute

// OpenOptions configure [Open]. The zero value opens one keyspace with no limit, and saves
// it every minute.
type OpenOptions struct {
	// Keyspace configures each database. Its MaxBytes is the limit for all together: each
	// gets an equal share.
	Keyspace keyspace.Options
	// Databases is the number of keyspaces, up to [MaxDatabases]. Zero means one. A file
	// that has a key in any other is [ErrDatabases].
	Databases int
	// ConfigureDatabase may change the options of each database, such as its share of
	// MaxBytes or its OnRemove.
	ConfigureDatabase func(index int, options *keyspace.Options)

	// SaveInterval is how often the file is saved, if anything has changed. Zero means
	// [DefaultSaveInterval]. If it is negative, only [File.Save] and [File.Close] save.
	SaveInterval time.Duration
	// OnSaveError is called after each failed save, and may use the File. Nil logs the
	// error with [slog.Error].
	OnSaveError func(error)
	// Version is as in [SaveOptions].
	Version Version

	// These are as in [LoadOptions]. The next save removes from the file what they skip.
	SkipOverflow    bool
	SkipModules     bool
	SkipFunctions   bool
	SkipUnsupported bool
	MaxExpansion    int64
	// Progress reports on the load, as in [ReadOptions].
	Progress func(Progress)
}

func (o *OpenOptions) setDefaults() {
	o.Databases, o.SaveInterval = cmp.Or(o.Databases, 1), cmp.Or(o.SaveInterval, DefaultSaveInterval)
	if o.OnSaveError == nil {
		o.OnSaveError = func(err error) { slog.Error("minium: the snapshot was not saved", "error", err) }
	}
}

func (o *OpenOptions) buildLoadOptions() LoadOptions {
	return LoadOptions{
		Keyspace:          o.Keyspace,
		ConfigureDatabase: o.ConfigureDatabase,
		SkipOverflow:      o.SkipOverflow,
		SkipModules:       o.SkipModules,
		SkipFunctions:     o.SkipFunctions,
		SkipUnsupported:   o.SkipUnsupported,
		MaxExpansion:      o.MaxExpansion,
		Progress:          o.Progress,
	}
}
