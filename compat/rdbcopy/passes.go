package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"
	"time"

	"github.com/redis/go-redis/v9"
	"github.com/schollz/progressbar/v3"

	"github.com/minium/minium/object"
	"github.com/minium/minium/rdb"
)

// A batch is sent as one pipeline once it reaches either limit.
const (
	maxBatchKeys  = 512
	maxBatchBytes = 4 << 20
)

// errMismatch reports that the target does not hold what the file does.
var errMismatch = errors.New("the target differs from the file")

// A migration copies one file to one target.
type migration struct {
	options
	file             *os.File
	target           *target
	output, progress io.Writer

	skippedKeys map[databaseKey]bool // that the target cannot hold
}

type databaseKey struct {
	database int
	key      string
}

func (k databaseKey) String() string {
	return fmt.Sprintf("key %.100q in database %d", k.key, k.database)
}

func identifyEntry(entry rdb.Entry) databaseKey { return databaseKey{entry.Database, entry.Key} }

// A batchFunc handles entries of one database.
type batchFunc func(ctx context.Context, client redis.UniversalClient, entries []rdb.Entry) error

// run prints a line for each pass to output, and its progress bar to progress.
func run(ctx context.Context, o options, output, progress io.Writer) error {
	clientOptions, err := parseURL(o.url)
	switch {
	case err != nil:
		return err
	case clientOptions.DB != 0 && !o.read.Database.OK:
		return fmt.Errorf("-to names database %d, so -database must say which of the file's to copy there", clientOptions.DB)
	case o.replace && o.verifyOnly:
		return errors.New("-replace and -verify-only exclude each other")
	case o.quiet:
		progress = io.Discard
	}
	clientOptions.Password = cmp.Or(clientOptions.Password, o.password)

	m := migration{options: o, output: output, progress: progress, skippedKeys: map[databaseKey]bool{}}
	if m.file, err = os.Open(o.path); err != nil { // once, so that a save that replaces it changes no pass
		return err
	}
	defer m.file.Close()
	if m.target, err = connectTarget(ctx, clientOptions); err != nil {
		return fmt.Errorf("connecting to %s: %w", clientOptions.Addr, err)
	}
	defer m.target.close()

	if err := m.checkKeys(ctx); err != nil {
		return fmt.Errorf("nothing was written: %w", err)
	}
	if !o.verifyOnly {
		if err := m.copyKeys(ctx); err != nil {
			return err
		}
	}
	return m.verifyKeys(ctx)
}

// readBatches makes one pass over the file.
func (m *migration) readBatches(ctx context.Context, description string, handleBatch batchFunc) (rdb.Report, error) {
	info, err := m.file.Stat()
	if err != nil {
		return rdb.Report{}, err
	} else if !info.Mode().IsRegular() {
		return rdb.Report{}, fmt.Errorf("%s must be a regular file, because it is read more than once", m.path)
	}
	bar := progressbar.NewOptions64(max(info.Size(), 1), progressbar.OptionSetWriter(m.progress), progressbar.OptionSetDescription(description),
		progressbar.OptionShowBytes(true), progressbar.OptionThrottle(100*time.Millisecond), progressbar.OptionClearOnFinish())
	defer bar.Close()

	readOptions := m.read
	readOptions.AllDatabases, readOptions.SkipUnsupported, readOptions.Now = true, m.skipUnsupported, m.target.getTime()
	reader := rdb.NewReader(io.TeeReader(io.NewSectionReader(m.file, 0, info.Size()), bar), readOptions)
	var batch []rdb.Entry
	var batchBytes int
	flushBatch := func() error {
		if len(batch) == 0 {
			return nil
		}
		client, err := m.target.getClient(ctx, m.mapDatabase(batch[0].Database))
		if err == nil {
			err = handleBatch(ctx, client, batch)
		}
		batch, batchBytes = nil, 0
		return err
	}
	for entry, err := range reader.All(ctx) {
		if err == nil && len(batch) > 0 && (len(batch) == maxBatchKeys || batchBytes >= maxBatchBytes || entry.Database != batch[0].Database) {
			err = flushBatch()
		}
		if err != nil {
			return reader.Report(), err
		}
		if !m.skippedKeys[identifyEntry(entry)] {
			batch, batchBytes = append(batch, entry), batchBytes+len(entry.Key)+entry.Value.HeapBytes()
		}
	}
	return reader.Report(), flushBatch()
}

// mapDatabase returns the target's database for one of the file's.
func (m *migration) mapDatabase(database int) int {
	if m.read.Database.OK {
		return m.target.options.DB
	}
	return database
}

// checkKeys finds what would stop the copy, before anything is written.
func (m *migration) checkKeys(ctx context.Context) error {
	var markedCount, ruleCount int
	var unsupported keyListError
	report, err := m.readBatches(ctx, "Checking", func(ctx context.Context, _ redis.UniversalClient, entries []rdb.Entry) error {
		for _, entry := range entries {
			if _, err := m.target.dumpValue(ctx, entry.Value); errors.Is(err, errUnsupported) {
				unsupported.add(entry, err)
				m.skippedKeys[identifyEntry(entry)] = true
			} else if err != nil {
				return err
			} else if entry.Marks != 0 {
				markedCount++
			}
			if series, ok := entry.Value.(*object.TimeSeries); ok {
				ruleCount += len(series.Info().Rules)
			}
		}
		return nil
	})
	switch {
	case errors.Is(err, rdb.ErrModule), errors.Is(err, rdb.ErrFunctions):
		return fmt.Errorf("%w (the flags are -skip-modules and -skip-functions)", err)
	case errors.Is(err, rdb.ErrExpansion):
		return fmt.Errorf("%w (the flag is -max-expansion)", err)
	case errors.Is(err, rdb.ErrUnsupported) && strings.Contains(err.Error(), "SkipUnsupported"): // not every one can be skipped
		return fmt.Errorf("%w (the flag is -skip-unsupported)", err)
	case err != nil:
		return err
	case unsupported.count > 0 && !m.skipUnsupported:
		return fmt.Errorf("-skip-unsupported would leave out %d keys:%w", unsupported.count, &unsupported)
	}
	fmt.Fprintf(m.output, "Checked %d keys\n", report.Keys)
	m.printCount(report.ExpiredKeys, "keys that have expired")
	m.printCount(report.Skipped.OtherDatabases, "keys of other databases")
	m.printCount(report.Skipped.ModuleKeys+report.Skipped.ModuleData, "keys and records of modules")
	m.printCount(report.Skipped.Functions, "libraries of Lua functions")
	m.printCount(report.Skipped.UnsupportedKeys, "path hashes and Roaring bitmaps of more than 512 MiB")
	m.printCount(markedCount, "evictable or pinned marks; their keys are copied")
	m.printCount(ruleCount, "compaction rules, which RESTORE cannot carry; create them again with TS.CREATERULE")
	m.printCount(unsupported.count, "keys:"+unsupported.Error())
	return nil
}

func (m *migration) printCount(count int, description string) {
	if count > 0 {
		fmt.Fprintf(m.output, "Leaving out %d %s\n", count, description)
	}
}

func (m *migration) copyKeys(ctx context.Context) error {
	var copiedCount, existingCount int
	_, err := m.readBatches(ctx, "Copying", func(ctx context.Context, client redis.UniversalClient, entries []rdb.Entry) error {
		pipeline, commands := client.Pipeline(), make([]*redis.Cmd, len(entries))
		for i, entry := range entries {
			if payload, err := m.target.dumpValue(ctx, entry.Value); err != nil {
				return fmt.Errorf("%v: %w", identifyEntry(entry), err)
			} else if payload != nil {
				commands[i] = pipeline.Do(ctx, m.buildRestoreCommand(entry, payload)...)
			}
		}
		_, _ = pipeline.Exec(ctx) // each command has its own error
		var firstErr error
		for i, command := range commands {
			switch {
			case command == nil:
			case command.Err() == nil:
				copiedCount++
			case redis.HasErrorPrefix(command.Err(), "BUSYKEY"):
				existingCount++
			case firstErr == nil:
				firstErr = fmt.Errorf("%v: %w", identifyEntry(entries[i]), command.Err())
			}
		}
		return firstErr
	})
	fmt.Fprintf(m.output, "Copied %d keys, and kept %d that the target already had\n", copiedCount, existingCount)
	return err
}

// buildRestoreCommand leaves the test for an existing key to the target, where it is atomic.
func (m *migration) buildRestoreCommand(entry rdb.Entry, payload []byte) []any {
	command := []any{"RESTORE", entry.Key, formatDeadline(entry.Deadline), payload, "ABSTTL"}
	if m.replace {
		return append(command, "REPLACE")
	}
	return command
}

// formatDeadline returns Unix milliseconds, or zero for no deadline.
func formatDeadline(deadline time.Time) int64 {
	if deadline.IsZero() {
		return 0
	}
	return deadline.UnixMilli()
}

func (m *migration) verifyKeys(ctx context.Context) error {
	var keyCount int
	var mismatches keyListError
	_, err := m.readBatches(ctx, "Verifying", func(ctx context.Context, client redis.UniversalClient, entries []rdb.Entry) error {
		pipeline := client.Pipeline()
		payloads, deadlines := make([]*redis.StringCmd, len(entries)), make([]*redis.Cmd, len(entries))
		for i, entry := range entries {
			payloads[i], deadlines[i] = pipeline.Dump(ctx, entry.Key), pipeline.Do(ctx, "PEXPIRETIME", entry.Key)
		}
		_, _ = pipeline.Exec(ctx) // each command has its own error
		cutoffTime := m.target.getTime().Add(maxClockSkew)
		for i, entry := range entries {
			payload, payloadErr := payloads[i].Bytes() // nil if the key is missing
			if errors.Is(payloadErr, redis.Nil) {
				payload, payloadErr = nil, nil
			}
			deadline, deadlineErr := deadlines[i].Int64()
			if err := cmp.Or(payloadErr, deadlineErr); err != nil {
				return fmt.Errorf("verifying %v: %w", identifyEntry(entry), err)
			}
			if err := compareEntry(entry, payload, max(deadline, 0), cutoffTime); err != nil {
				mismatches.add(entry, err)
			}
		}
		keyCount += len(entries)
		return nil
	})
	if err != nil {
		return err
	}
	if mismatches.count > 0 {
		return fmt.Errorf("%w in %d of %d keys, which -replace would overwrite:%w", errMismatch, mismatches.count, keyCount, &mismatches)
	}
	fmt.Fprintf(m.output, "Verified %d keys\n", keyCount)
	return nil
}
