package rdb

import (
	"context"
	"fmt"
	"io"

	"github.com/minium/minium/keyspace"
	"github.com/minium/minium/object"
)

// MaxDatabases is the most keyspaces that one file is saved from or loaded into.
const MaxDatabases = 1024

// LoadDatabases is [Load] for the databases numbered 0 to count-1, in one pass. It returns
// count keyspaces, empty ones included. A key in any other database is [ErrDatabases].
//
// Keyspace.MaxBytes is the limit for all together: each gets an equal share of it, unless
// ConfigureDatabase sets another. O(n).
func LoadDatabases(ctx context.Context, src io.Reader, count int, options LoadOptions) ([]*keyspace.DB, Report, error) {
	keyspaces, err := options.configureDatabases(count)
	if err != nil {
		return nil, Report{}, err
	}
	l, err := newLoadJob(src, keyspaces, options)
	if err != nil {
		return nil, Report{}, err
	}
	l.reader.options.AllDatabases = true
	l.reader.onDatabase = func() { l.selectTarget(l.reader.database) }
	return l.run(ctx)
}

// configureDatabases returns the options of each of count keyspaces.
func (o *LoadOptions) configureDatabases(count int) ([]keyspace.Options, error) {
	switch {
	case count < 1 || count > MaxDatabases:
		return nil, fmt.Errorf("rdb: %w: the count of databases is %d, and must be 1 to %d", object.ErrArgument, count, MaxDatabases)
	case o.Database.OK:
		return nil, fmt.Errorf("rdb: %w: Database is %d, and only Load can select one database", object.ErrArgument, o.Database.Value)
	}
	totalBytes := o.Keyspace.MaxBytes
	shareBytes := totalBytes / int64(count)
	keyspaces := make([]keyspace.Options, count)
	for index := range keyspaces {
		options := &keyspaces[index]
		*options = o.Keyspace
		options.MaxBytes = shareBytes
		if o.ConfigureDatabase != nil {
			o.ConfigureDatabase(index, options)
		}
		if totalBytes != 0 && options.MaxBytes == shareBytes && shareBytes < keyspace.MinBytes {
			return nil, fmt.Errorf("rdb: %w: MaxBytes is %d, and must be zero or at least %d for each of %d databases",
				object.ErrArgument, totalBytes, keyspace.MinBytes, count)
		}
	}
	return keyspaces, nil
}
