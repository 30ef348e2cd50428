package cache

import (
	"fmt"
	"reflect"
	"runtime"
	"slices"
	"strings"
	"sync"
	"weak"

	"github.com/minium/minium/keyspace"
)

// A registration reserves a prefix of one DB. Only its cache references it strongly.
type registration struct {
	prefix             string
	keyType, valueType reflect.Type
	codecType          reflect.Type
	innerCodecType     reflect.Type // of a [Compressed] codec
}

func (r *registration) String() string {
	if r.innerCodecType != r.codecType {
		return fmt.Sprintf("%v (key %v, compressed codec %v)", r.valueType, r.keyType, r.innerCodecType)
	}
	return fmt.Sprintf("%v (key %v, codec %v)", r.valueType, r.keyType, r.codecType)
}

// registry holds only weak pointers, so it keeps no DB or cache alive.
var registry struct {
	sync.Mutex
	byDB map[weak.Pointer[keyspace.DB]][]weak.Pointer[registration]
}

// registerPrefix reserves prefix in db while the result is reachable.
func registerPrefix[V any](db *keyspace.DB, prefix string, keyType reflect.Type, codec Codec[V]) (*registration, error) {
	r := &registration{prefix, keyType, reflect.TypeFor[V](), reflect.TypeOf(codec), reflect.TypeOf(unwrapCodec(codec))}
	weakDB := weak.Make(db)
	if addRegistration(weakDB, r) != nil {
		// The other cache may be unreachable, and the result must not depend on when
		// the collector last ran.
		runtime.GC()
		if err := addRegistration(weakDB, r); err != nil {
			return nil, err
		}
	}
	runtime.AddCleanup(r, pruneRegistrations, weakDB)
	return r, nil
}

func addRegistration(db weak.Pointer[keyspace.DB], r *registration) error {
	registry.Lock()
	defer registry.Unlock()
	for _, pointer := range registry.byDB[db] {
		other := pointer.Value()
		switch {
		case other == nil:
		case *other == *r:
		case strings.HasPrefix(r.prefix, other.prefix) || strings.HasPrefix(other.prefix, r.prefix):
			return argumentError("Prefix %q for %v overlaps the Prefix %q of another cache of this DB, for %v", r.prefix, r, other.prefix, other)
		}
	}
	if registry.byDB == nil {
		registry.byDB = map[weak.Pointer[keyspace.DB]][]weak.Pointer[registration]{}
	}
	registry.byDB[db] = append(registry.byDB[db], weak.Make(r))
	return nil
}

// pruneRegistrations removes the collected registrations of db.
func pruneRegistrations(db weak.Pointer[keyspace.DB]) {
	registry.Lock()
	defer registry.Unlock()
	live := slices.DeleteFunc(registry.byDB[db], func(pointer weak.Pointer[registration]) bool { return pointer.Value() == nil })
	if len(live) > 0 {
		registry.byDB[db] = live
		return
	}
	delete(registry.byDB, db)
	if len(registry.byDB) == 0 {
		registry.byDB = nil // a map never shrinks
	}
}
