package rdb

import (
	"errors"
	"fmt"
	"io"
	"strings"
)

// Errors, for use with [errors.Is]. Data beyond MaxBytes is [keyspace.ErrFull].
var (
	// ErrNotRDB reports input of some other format.
	ErrNotRDB = errors.New("not an RDB file")
	// ErrVersion reports a version that cannot be read or written, or data that the
	// chosen version cannot hold.
	ErrVersion = errors.New("unsuitable version")
	// ErrCorrupt reports malformed data. If the input ends early, the error also matches
	// [io.ErrUnexpectedEOF].
	ErrCorrupt = errors.New("corrupt data")
	// ErrChecksum reports a wrong checksum. It also matches ErrCorrupt.
	ErrChecksum = fmt.Errorf("%w: wrong checksum", ErrCorrupt)

	// ErrDatabases reports keys in more than one database.
	ErrDatabases = errors.New("keys in several databases")
	// ErrModule reports data that only a Redis module can read.
	ErrModule = errors.New("data of a Redis module")
	// ErrUnsupported reports valid data that a keyspace cannot hold, such as Valkey's
	// path hash or a Roaring bitmap of more than 512 MiB.
	ErrUnsupported = errors.New("unsupported data")
	// ErrExpansion reports input that exceeds [ReadOptions.MaxExpansion].
	ErrExpansion = errors.New("expansion limit exceeded")
	// ErrFunctions reports a library of Lua functions.
	ErrFunctions = errors.New("a library of Lua functions")
	// ErrFieldDeadline reports a deadline after [object.MaxFieldDeadline].
	ErrFieldDeadline = errors.New("a hash's field expires after the year 4199, which is later than a keyspace can hold")
)

var errTruncated = fmt.Errorf("%w: the input is truncated (%w)", ErrCorrupt, io.ErrUnexpectedEOF)

// An Error says where reading or writing failed.
type Error struct {
	Offset int64  // bytes that had been read or written; in a compressed file, of its content
	Key    string // the key being processed, if InKey; truncated to its first KiB
	InKey  bool
	Err    error
}

func (e *Error) Error() string {
	if e.InKey {
		return fmt.Sprintf("rdb: byte %d, key %.100q: %v", e.Offset, e.Key, e.Err)
	}
	return fmt.Sprintf("rdb: byte %d: %v", e.Offset, e.Err)
}

// Unwrap returns the cause.
func (e *Error) Unwrap() error { return e.Err }

func (e *Error) withKey(key string) *Error {
	e.Key, e.InKey = strings.Clone(key[:min(len(key), 1<<10)]), true
	return e
}

func newCorruptError(format string, args ...any) error {
	return fmt.Errorf("%w: %w", ErrCorrupt, fmt.Errorf(format, args...))
}

// signatures identify formats that are passed by mistake, with the remedy for each.
var signatures = [...]struct{ prefix, advice string }{
	{"\x1f\x8b", "it is compressed with gzip; decompress it first"},
	{"\xfd7zXZ\x00", "it is compressed with xz; decompress it first"},
	{"\x28\xb5\x2f\xfd", "it is compressed with zstd; decompress it first"},
	{"\x04\x22\x4d\x18", "it is compressed with lz4; decompress it first"},
	{"BZh", "it is compressed with bzip2; decompress it first"},
	{"PK\x03\x04", "it is a zip archive; extract the dump first"},
	{aofCommandPrefix, aofAdvice},
	{aofTimestampPrefix, aofAdvice},
	{"file ", "it is the manifest of an append-only file (AOF); " + saveAdvice},
	{"\xef\xbb\xbf", textAdvice},
	{"\xff\xfe", textAdvice},
	{"\xfe\xff", textAdvice},
}

const (
	aofCommandPrefix   = "*"
	aofTimestampPrefix = "#TS:"

	saveAdvice = "have Redis load it and SAVE"
	aofAdvice  = "it holds commands, as an append-only file (AOF) does; " + saveAdvice
	textAdvice = "it was saved as text; copy the dump again, as binary"
)

// newNotRDBError explains input that starts with head.
func newNotRDBError(head []byte) error {
	if len(head) == 0 {
		return fmt.Errorf("%w: it is empty", ErrNotRDB)
	}
	for _, s := range signatures {
		if strings.HasPrefix(string(head), s.prefix) {
			return fmt.Errorf("%w: %s", ErrNotRDB, s.advice)
		}
	}
	return fmt.Errorf("%w: it starts with %q, not %s or %s and a version", ErrNotRDB, head, redisMagic, valkeyMagic)
}
