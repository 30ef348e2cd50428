package rdb

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"iter"
	"time"

	"github.com/minium/minium/internal/number"
	"github.com/minium/minium/internal/unsafeconv"
	"github.com/minium/minium/keyspace"
	"github.com/minium/minium/object"
)

// ReadOptions configure a [Reader]. With the zero value it omits only what
// has expired, and fails on anything that a keyspace cannot hold.
type ReadOptions struct {
	// Factory makes the values. To merge them into a keyspace, give its Factory.
	Factory *object.Factory
	// Now is the time by which keys and fields have expired. The default is the present.
	Now time.Time

	// Database selects one database by its number, and skips the others. Without it,
	// all keys must be in one, whatever its number.
	Database object.Optional[int]
	// AllDatabases reads the keys of every database, unless Database selects one.
	AllDatabases bool
	// SkipModules skips the keys and other data of Redis modules.
	SkipModules bool
	// SkipFunctions skips libraries of Lua functions.
	SkipFunctions bool
	// SkipUnsupported skips Valkey's path hashes, and Roaring bitmaps of more than 512 MiB.
	SkipUnsupported bool
	// MaxExpansion is how many bytes compression, hash templates, Roaring bitmaps and vector
	// sets may add beyond 256 for each byte read. Zero means [DefaultMaxExpansion].
	MaxExpansion int64

	// Progress is called about four times for each MiB, and at the end.
	Progress func(Progress)
}

// An Entry is one key of a file. The caller owns it.
type Entry struct {
	Key      string
	Value    object.Value
	Deadline time.Time      // zero if there is none
	Marks    keyspace.Marks // Pinned for a key that Redis has blessed
	Database int            // the number of the database that it is in
}

// Expiry returns the entry's deadline in the form that [keyspace.Key.Adopt] takes.
func (e Entry) Expiry() object.Expiry {
	if e.Deadline.IsZero() {
		return object.Never()
	}
	return object.At(e.Deadline)
}

// A Reader reads a file one key at a time. It is not safe for concurrent use.
type Reader struct {
	decoder
	options ReadOptions
	report  Report

	database         int                  // that the input is in
	firstDatabase    object.Optional[int] // the database of the first key
	readKeyCount     int                  // keys, kept or not, since the size hint
	declaredKeyCount int                  // by the size hint
	key              []byte
	keyMarks         keyspace.Marks
	marks            marksReader
	savedLimit       object.Optional[int64] // see limitFieldName
	started          bool
	ended            bool
	interrupt        func() error // another reason to stop, besides the context
	keyExpired       bool         // the key being read has expired

	// canAllocate, unless nil, reports whether a value of that size could be kept.
	canAllocate    func(bytes int64) bool
	onDatabase     func() // runs when database has changed
	keysBeforeHint int    // kept from earlier databases
}

// NewReader returns a Reader of src, which it reads to its end.
func NewReader(src io.Reader, options ReadOptions) *Reader {
	if options.Now.IsZero() {
		options.Now = time.Now()
	}
	r := &Reader{options: options}
	r.src, r.factory, r.now = src, options.Factory, object.InstantOf(options.Now)
	r.maxExpansion = options.MaxExpansion
	if r.maxExpansion < 0 {
		r.fail(fmt.Errorf("%w: MaxExpansion is %d, and must not be negative", object.ErrArgument, r.maxExpansion))
	}
	return r
}

// All yields the entries in the file's order, and then an error if there is one.
// After a break, another call resumes at the next entry.
//
// The checksum comes last, so the entries are known to be valid only once the
// loop has ended with no error. A Reader does not detect a duplicate key.
func (r *Reader) All(ctx context.Context) iter.Seq2[Entry, error] {
	return func(yield func(Entry, error) bool) {
		for value, deadline := range r.readValues(ctx) {
			r.report.Keys++
			if !yield(Entry{string(r.key), r.detachValue(value), deadline.Time(), r.keyMarks, r.database}, nil) {
				return
			}
		}
		if !r.ok() {
			yield(Entry{}, r.firstError)
		}
	}
}

// Report says what has been read so far.
func (r *Reader) Report() Report {
	report := r.report
	report.Version, report.Bytes = r.version, r.sourceOffset()
	return report
}

// readValues yields a borrowed view of each value that is to be kept, whose key is then in
// r.key. The loop's body may fail the input.
func (r *Reader) readValues(ctx context.Context) iter.Seq2[object.Value, object.Instant] {
	return func(yield func(object.Value, object.Instant) bool) {
		defer r.sum.Wait()
		r.beforeRead = func() error {
			r.reportProgress()
			if err := ctx.Err(); err != nil || r.interrupt == nil {
				return err
			}
			return r.interrupt()
		}
		r.fail(ctx.Err())
		if !r.started {
			r.started = true
			r.readHeader()
		}
		for r.ok() && !r.ended {
			k, deadline, marks := r.readUntilKey()
			if !r.ok() || r.ended {
				return
			}
			r.key = append(r.key[:0], r.readText()...)
			if !r.ok() {
				return
			}
			r.keyMarks = marks | r.marks.readMarks()
			value := r.readKeyValue(k, deadline)
			more := value == nil || yield(value, deadline)
			if !r.ok() && !r.firstError.InKey {
				r.firstError = r.firstError.withKey(unsafeconv.String(r.key))
			}
			if !more {
				return
			}
		}
	}
}

func (r *Reader) reportProgress() {
	if r.options.Progress != nil {
		r.options.Progress(Progress{Bytes: r.sourceOffset(), Keys: r.report.Keys, ExpectedKeys: r.keysBeforeHint + r.declaredKeyCount})
	}
}

func (r *Reader) readHeader() {
	if r.canRead(len(containerMagic)) && bytes.HasPrefix(r.buf, []byte(containerMagic)) {
		r.openContainer()
	}
	r.canRead(headerSize)
	head := r.buf[:min(len(r.buf), headerSize)]
	version, ok := parseHeader(head)
	switch {
	case !ok && len(head) < headerSize && len(head) >= len(redisMagic) && isHeaderPrefix(head):
		r.readBytes(headerSize)
	case !ok:
		r.fail(newNotRDBError(head))
	case !version.isReadable():
		r.fail(version.newUnreadableError())
	default:
		r.version = version
		r.readBytes(headerSize)
	}
}

func isHeaderPrefix(head []byte) bool {
	return string(head[:len(redisMagic)]) == redisMagic || string(head[:len(redisMagic)]) == valkeyMagic[:len(redisMagic)]
}

// readUntilKey reads records up to the next key, or to the end.
func (r *Reader) readUntilKey() (k kind, deadline object.Instant, marks keyspace.Marks) {
	for r.ok() {
		switch op := r.readByte(); {
		case r.version.hasKind(kind(op)):
			return kind(op), deadline, marks
		case op == opBlessed && r.version.isRedis810OrLater():
			marks = keyspace.Pinned
		case op == opHashTemplate && r.version.isRedis810OrLater():
			r.defineTemplate()
		case op == opValkeyCommand && r.version.isValkey():
			r.rejectValkeyCommand()
		case op == opDeadline:
			deadline = decodeDeadline(r.readMillis())
		case op == opDeadlineSecs:
			deadline = decodeDeadline(int64(r.readInt32()) * 1000)
		case op == opEnd:
			r.readTrailer()
			return 0, 0, 0
		default:
			r.readMetadata(op)
		}
	}
	return 0, 0, 0
}

func decodeDeadline(millis int64) object.Instant {
	if millis == -1 {
		return object.NoDeadline
	}
	return max(object.Instant(millis), minTimestamp)
}

// readMetadata reads a record that is not a key's value or deadline.
func (r *Reader) readMetadata(op byte) {
	switch op {
	case opAux:
		r.applyAuxField(r.readName(), r.readBlob())
	case opDatabase:
		r.database = r.readCount()
		if r.onDatabase != nil {
			r.onDatabase()
		}
	case opSizeHint:
		if keys, _ := r.readCount(), r.readCount(); r.inSelectedDB() {
			r.declaredKeyCount, r.readKeyCount, r.keysBeforeHint = keys, 0, r.report.Keys
		}
	case opIdle, opEnterpriseRAMLRU, opEnterpriseSlot:
		r.readLength()
	case opFrequency:
		r.readByte()
	case opSlotInfo:
		_, _, _ = r.readLength(), r.readLength(), r.readLength()
	case opFunction:
		r.readBlob()
		if !r.options.SkipFunctions {
			r.fail(fmt.Errorf("%w; set SkipFunctions to skip it", ErrFunctions))
		}
		r.report.Skipped.Functions++
	case opPreGAFunction:
		r.fail(fmt.Errorf("%w from a preview of Redis 7.0, which cannot be skipped", ErrFunctions))
	case opModuleAux:
		r.skipModule("state of the module", decodeModuleName(r.readLength(), typeNameLen))
	case opKeyMetadata:
		r.readKeyMetadata()
	default:
		r.pos--
		r.fail(r.version.explainUnknownKind(kind(op)))
	}
}

func (r *Reader) applyAuxField(name string, value []byte) {
	switch name {
	case "ctime":
		if seconds, ok := number.ParseInt(value); ok {
			r.report.Time = time.Unix(seconds, 0)
		}
	case limitFieldName:
		r.savedLimit.Value, r.savedLimit.OK = number.ParseInt(value)
	case marksFieldName:
		r.marks.setBitmap(value)
	case "redis-ver":
		r.report.Server = fmt.Sprintf("Redis %.32s", value)
	case "valkey-ver":
		r.report.Server = fmt.Sprintf("Valkey %.32s", value)
	}
}

func (r *Reader) readKeyMetadata() {
	if r.version.isValkey() { // where the opcode means slots that a cluster was importing
		r.readText()
		for range r.repeatUntilError(r.readCount()) {
			_, _ = r.readLength(), r.readLength()
		}
		return
	}
	for range r.repeatUntilError(r.readCount()) {
		r.skipModule("metadata of the class", decodeModuleName(uint64(r.readInt32())<<32, classNameLen))
	}
}

func (r *Reader) skipModule(what, name string) {
	if !r.options.SkipModules && r.inSelectedDB() {
		r.fail(newModuleError(what, name))
	}
	r.skipModuleItems()
	r.report.Skipped.ModuleData++
}

// inSelectedDB reports whether the input is in a database that is not to be skipped.
func (r *Reader) inSelectedDB() bool {
	return !r.options.Database.OK || r.options.Database.Value == r.database
}

// readKeyValue reads the value of a key, and returns nil if it is not to be kept.
func (r *Reader) readKeyValue(k kind, deadline object.Instant) object.Value {
	r.readKeyCount++
	r.keyExpired = deadline.Expired(r.now)
	if !r.firstDatabase.OK {
		r.firstDatabase = object.Some(r.database)
	} else if !r.options.Database.OK && !r.options.AllDatabases && r.firstDatabase.Value != r.database {
		r.fail(fmt.Errorf("%w (%d and %d); set Database to select one, or use LoadDatabases", ErrDatabases, r.firstDatabase.Value, r.database))
	}

	value, skipCount := r.readOrSkipValue(k)
	switch {
	case !r.ok():
	case !r.inSelectedDB():
		r.report.Skipped.OtherDatabases++
	case skipCount != nil:
		*skipCount++
	case value == nil: // r.canAllocate has counted it
	case r.wasStoredEmpty(value):
		r.report.EmptyKeys++
	case deadline.Expired(r.now) || r.expiredFields > 0 && value.Len() == 0:
		r.report.ExpiredKeys++
	default:
		r.report.ExpiredFields += r.expiredFields
		return value
	}
	return nil
}
