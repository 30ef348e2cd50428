package rdb

import (
	"bytes"
	"fmt"

	"github.com/minium/minium/object"
)

var errPathHash = fmt.Errorf("%w: Valkey's type pathhash", ErrUnsupported)

func (v Version) isPathHash(k kind) bool { return k == kindValkeyPathHash && v.isValkey() }

// readOrSkipValue reads the value of a key. It returns nil for one that a keyspace cannot hold
// or will not keep, and then the counter of the report that is to rise, if any.
func (r *Reader) readOrSkipValue(k kind) (_ object.Value, skipCount *int) {
	switch {
	case k == kindModule || k == kindPreGAModule:
		return r.readModuleValue(k)
	case r.version.isPathHash(k):
		r.rejectUnlessSkipped(errPathHash)
		r.skipPathHash()
		return nil, &r.report.Skipped.UnsupportedKeys
	case k == kindRoaringBitmap:
		return r.readBitmapValue()
	}
	return r.readValue(k), nil
}

// readBitmapValue expands only a bitmap that is to be kept.
func (r *Reader) readBitmapValue() (_ object.Value, skipCount *int) {
	b := r.readBitmap()
	if r.keyExpired || !r.inSelectedDB() {
		return nil, &r.report.ExpiredKeys
	}
	if err := b.checkSize(); err != nil {
		r.rejectUnlessSkipped(err)
		return nil, &r.report.Skipped.UnsupportedKeys
	}
	r.expiredFields = 0
	return r.expandBitmap(b), nil
}

func (r *Reader) rejectUnlessSkipped(err error) {
	if !r.options.SkipUnsupported && r.inSelectedDB() {
		r.fail(fmt.Errorf("%w; set SkipUnsupported to skip it", err))
	}
}

func (in *input) skipPathHash() {
	for range in.repeatUntilError(in.readCount()) {
		in.readText()
		for range in.repeatUntilError(in.readCount()) {
			in.readText()
			in.readText()
		}
	}
}

func (r *Reader) readModuleValue(k kind) (_ object.Value, skipCount *int) {
	id := r.readLength()
	m, encodingVersion := findModuleByID(id)
	switch name := decodeModuleName(id, typeNameLen); {
	case k == kindPreGAModule:
		r.fail(fmt.Errorf("%w (type %q) from a preview of Redis 4.0, which cannot be skipped", ErrModule, name))
	case m != nil && r.inSelectedDB():
		return r.readModuleItems(m, encodingVersion), nil
	case !r.options.SkipModules && r.inSelectedDB():
		r.fail(newModuleError(describeUnknownModule(encodingVersion), name))
	}
	r.skipModuleItems()
	return nil, &r.report.Skipped.ModuleKeys
}

// rejectValkeyCommand fails at the record of opValkeyCommand. No option skips it, because
// the keys that it changes would be wrong.
func (in *input) rejectValkeyCommand() {
	const maxPrefix, nameLine = 64, 2 // after the lengths of the array and of the name
	in.canRead(maxPrefix)
	prefix := in.buf[in.pos:min(len(in.buf), in.pos+maxPrefix)]
	if lines := bytes.Split(prefix, []byte("\r\n")); len(lines) > nameLine && bytes.HasPrefix(prefix, []byte(aofCommandPrefix)) {
		in.fail(fmt.Errorf("%w: the replicated command %q, which must be run on the keys before it; have Valkey load the file and SAVE",
			ErrUnsupported, lines[nameLine]))
	}
	in.fail(newCorruptError("a replicated command starts with %q", prefix))
}
