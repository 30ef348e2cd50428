package rdb

import (
	"encoding/binary"
	"fmt"
	"time"

	"github.com/minium/minium/internal/access"
	"github.com/minium/minium/keyspace"
	"github.com/minium/minium/object"
)

var keyspaceOps = keyspace.Internal(access.Token{})

// Restore returns the value in a payload from [Dump] or from a server's DUMP, under
// the factory's thresholds. Elements that have expired by now are omitted, which
// may leave a collection empty. O(n).
//
// A Roaring bitmap of a few bytes can become a string of 512 MiB. [RestoreKey] allocates
// that only if the keyspace has capacity for it.
func Restore(payload []byte, factory *object.Factory, now time.Time) (object.Value, error) {
	value, bitmap, err := decodePayload(payload, factory, now)
	if value != nil || err != nil {
		return value, err
	}
	text := factory.New(object.TypeString).(*object.String)
	return text, bitmap.expandInto(text)
}

// RestoreKey is [Restore] and [keyspace.Key.Adopt], with the thresholds and the time of the
// key's keyspace. An invalid payload is an [*Error]. RESTORE, O(n).
func RestoreKey(key keyspace.Key, payload []byte, expiry object.Expiry, when object.When) (stored bool, err error) {
	scope := keyspaceOps.GetEngine(key)
	value, bitmap, err := decodePayload(payload, scope.Factory(), scope.Now().Time())
	switch {
	case err != nil:
		return false, err
	case value != nil:
		return key.Adopt(value, expiry, when)
	}
	return keyspaceOps.AdoptString(key, int(bitmap.size), bitmap.expandInto, expiry, when)
}

// decodePayload returns either a value, or a valid bitmap that it has not expanded.
func decodePayload(payload []byte, factory *object.Factory, now time.Time) (value object.Value, bitmap roaringBitmap, err error) {
	end := len(payload) - payloadTrailerSize
	if end < 0 {
		return nil, bitmap, &Error{Offset: int64(len(payload)), Err: ErrChecksum}
	}
	d := decoders.Get().(*decoder)
	d.version, d.factory, d.now = Version(binary.LittleEndian.Uint16(payload[end:])), factory, object.InstantOf(now)
	d.buf = payload[:end:end]
	d.sum.Add(payload)
	value, bitmap = d.readPayload()
	if d.sum.Wait() != 0 && binary.LittleEndian.Uint64(payload[end+2:]) != 0 {
		return nil, bitmap, &Error{Offset: int64(len(payload)), Err: ErrChecksum}
	}
	if !d.ok() {
		return nil, bitmap, d.firstError
	}
	if value == nil { // the bitmap may alias the decoder's buffer, so that is not reused
		return nil, bitmap, nil
	}
	value = d.detachValue(value)
	if len(payload) <= maxPooledBytes && value.HeapBytes() <= maxPooledBytes {
		d.inlineView.Close()
		d.input, d.factory = input{}, nil
		decoders.Put(d)
	}
	return value, bitmap, nil
}

func (d *decoder) readPayload() (value object.Value, bitmap roaringBitmap) {
	if d.version != 0 && !d.version.isReadable() {
		d.pos = len(d.buf)
		d.fail(d.version.newUnreadableError())
	}
	switch k := kind(d.readByte()); {
	case k == opKeyMetadata:
		d.fail(ErrModule)
	case d.version.isPathHash(k):
		d.fail(errPathHash)
	case !d.version.hasKind(k):
		d.fail(d.version.explainUnknownKind(k))
	case k == kindRoaringBitmap:
		bitmap = d.readBitmap()
		d.fail(bitmap.checkSize())
	case k == kindModule || k == kindPreGAModule:
		value = d.readModulePayload(k)
	default:
		value = d.readValue(k)
	}
	if d.ok() && value != nil && d.wasStoredEmpty(value) {
		d.fail(newCorruptError("an empty %v", value.Type()))
	}
	if d.canRead(1) {
		d.fail(newCorruptError("more bytes follow the value"))
	}
	return value, bitmap
}

func (d *decoder) readModulePayload(k kind) object.Value {
	id := d.readLength()
	m, encodingVersion := findModuleByID(id)
	if m == nil || k == kindPreGAModule {
		d.fail(fmt.Errorf("%w (%s %q)", ErrModule, describeUnknownModule(encodingVersion), decodeModuleName(id, typeNameLen)))
		return nil
	}
	return d.readModuleItems(m, encodingVersion)
}
