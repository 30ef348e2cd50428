package rdb

import (
	"context"
	"fmt"
	"io"
	"strconv"
	"time"

	"github.com/minium/minium/keyspace"
	"github.com/minium/minium/object"
)

// SaveOptions configure [Save], [SaveFile] and their forms for several databases.
type SaveOptions struct {
	// Version is the version to write. Zero means the lowest that holds the data
	// without loss, of 11, 12, 14, 17 and [VersionMinium].
	Version Version
	// Progress is called about nine times for each MiB, and at the end. It holds
	// no lock and may use the keyspace, but not save it.
	Progress func(Progress)
}

// Save writes the keyspace as it is at one instant. Other callers are not blocked; see
// [keyspace.DB.Snapshot]. After an error, what was written to dst is invalid. O(n).
func Save(ctx context.Context, dst io.Writer, db *keyspace.DB, options SaveOptions) (Report, error) {
	return SaveDatabases(ctx, dst, []*keyspace.DB{db}, options)
}

// SaveDatabases is [Save] for several keyspaces, at one instant for all. The index of each
// is its database number. O(n).
func SaveDatabases(ctx context.Context, dst io.Writer, dbs []*keyspace.DB, options SaveOptions) (Report, error) {
	return saveAndCommit(ctx, dst, dbs, options, func() error { return nil })
}

// saveAndCommit calls commit after a successful save, before the next one can start.
func saveAndCommit(ctx context.Context, dst io.Writer, dbs []*keyspace.DB, options SaveOptions, commit func() error) (Report, error) {
	if len(dbs) == 0 || len(dbs) > MaxDatabases {
		return Report{}, fmt.Errorf("rdb: %w: dbs has %d keyspaces, and must have 1 to %d", object.ErrArgument, len(dbs), MaxDatabases)
	}
	if err := options.Version.checkWritable(); err != nil {
		return Report{}, err
	}
	s := saveJob{dbs: dbs, progress: options.Progress}
	s.dst, s.version = dst, options.Version
	s.afterWrite = func() error {
		s.reportProgress()
		return ctx.Err()
	}
	defer s.sum.Wait()
	var snapshotTime time.Time
	err := keyspace.SnapshotDatabases(ctx, dbs, func(snapshots []*keyspace.Snapshot) error {
		snapshotTime = snapshots[0].Time
		for _, snap := range snapshots {
			s.expectedKeys += snap.Keys
			if err := s.chooseVersion(ctx, snap, options.Version); err != nil {
				return err
			}
		}
		if err := s.writeFile(ctx, snapshots); err != nil {
			return err
		}
		return commit()
	})
	return Report{Version: s.version, Time: snapshotTime, Bytes: s.written, Keys: s.keys}, err
}

type saveJob struct {
	encoder
	dbs                []*keyspace.DB
	marks              marksWriter
	progress           func(Progress)
	keys, expectedKeys int
}

func (s *saveJob) reportProgress() {
	if s.progress != nil {
		s.progress(Progress{Bytes: s.written, Keys: s.keys, ExpectedKeys: s.expectedKeys})
	}
}

// chooseVersion raises the version for one database, or checks the requested one, before
// a byte is written.
func (s *saveJob) chooseVersion(ctx context.Context, snap *keyspace.Snapshot, requested Version) error {
	s.now = object.InstantOf(snap.Time)
	if requested != 0 {
		return snap.Preview(ctx, func(item keyspace.Item) error {
			if err := s.version.checkSupports(item.Value, s.now); err != nil {
				return (&Error{Err: err}).withKey(item.Key)
			}
			return nil
		})
	}
	s.version = max(s.version, versionRequirement{}.portableVersion())
	return snap.Preview(ctx, func(item keyspace.Item) error {
		s.version = max(s.version, requiredVersion(item.Value, s.now).portableVersion())
		return nil
	})
}

func (s *saveJob) writeFile(ctx context.Context, snapshots []*keyspace.Snapshot) error {
	s.buf, s.spare = append(newBuffer(), s.version.formatHeader()...), newBuffer()
	s.writeAuxField("ctime", snapshots[0].Time.Unix())
	for index, snap := range snapshots {
		// A server refuses a database number that it lacks, even if no key follows.
		if index > 0 && snap.Keys == 0 {
			continue
		}
		if err := s.writeDatabase(ctx, index, snap); err != nil {
			return err
		}
	}
	s.writeByte(opEnd)
	s.writeChecksum()
	s.flush()
	if s.err != nil {
		return &Error{Offset: s.written, Err: s.err}
	}
	return nil
}

func (s *saveJob) writeAuxField(name string, value int64) {
	s.writeByte(opAux)
	s.writeName(name)
	s.writeName(strconv.FormatInt(value, 10))
}

func (s *saveJob) writeDatabase(ctx context.Context, index int, snap *keyspace.Snapshot) error {
	s.now = object.InstantOf(snap.Time)
	s.writeAuxField(limitFieldName, s.dbs[index].MaxBytes())
	s.writeByte(opDatabase)
	s.writeCount(index)
	s.writeByte(opSizeHint)
	s.writeCount(snap.Keys)
	s.writeCount(snap.ExpiringKeys)
	return snap.Each(ctx, s.writeItem)
}

func (s *saveJob) writeItem(item keyspace.Item) error {
	s.marks.writeMarks(&s.encoder, item.Marks)
	if !item.Deadline.IsZero() {
		s.writeByte(opDeadline)
		s.writeMillis(item.Deadline.UnixMilli())
	}
	if item.Marks&keyspace.Pinned != 0 && s.version == Version17 {
		s.writeByte(opBlessed)
	}
	k := s.chooseKind(item.Value)
	s.writeByte(byte(k))
	s.writeName(item.Key)
	s.key = object.Some(item.Key)
	s.writeValue(k, item.Value)
	if !s.ok() {
		return (&Error{Offset: s.written, Err: s.err}).withKey(item.Key)
	}
	s.keys++
	return nil
}
