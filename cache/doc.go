// Package cache is a typed read-through cache over a keyspace.
//
//	users, err := cache.New(db, loadUser, cache.Options[User]{Prefix: "user:", TTL: time.Hour})
//	if err != nil {
//		return err
//	}
//	user, found, err := users.Get(ctx, "42")
//
// Values are stored encoded, as strings of the keyspace. They count towards its
// memory limit and are evictable, and every caller decodes a copy that it may modify.
//
// # Loads
//
// A key loads once however many callers of Get and GetEach wait. The loader runs on a
// goroutine of its own, and a caller whose context ends returns without failing the others.
// If the loader fails or panics, all get the error and nothing is cached. A load
// times out after [KeyedOptions.LoadTimeout].
//
// # Writes during a load
//
// A load or a refresh holds a lease on its key, and stores its result only if nothing has written or
// deleted the key meanwhile, through the cache, the keyspace or a Redis client.
// Otherwise the callers that were waiting still get the loaded value, and later
// callers do not join them.
//
// # Invalidation
//
// Clear, DeletePrefix and DeleteTag record what is invalid and return. From then on reads
// skip the matching entries, until a scan in the background has deleted them. Meanwhile
// the record is a pinned set named "minium:cache:invalidations:" and the cache's prefix,
// so that a cache over a snapshot resumes the invalidation.
//
// # Stored format
//
// A value is stored as its codec wrote it, so other users of the keyspace can
// read and write it. Everything else begins with four bytes that are invalid in UTF-8:
//
//	ff 00 6d 63 | 'm'                    a cached miss
//	ff 00 6d 63 | 'n'                    a nil byte slice
//	ff 00 6d 63 | 'v' | value            a value that itself begins with those four
//	ff 00 6d 63 | 'b' | hash | CBOR      a value of [CBOR], after 4 bytes that identify its type
//	ff 00 6d 63 | 'z' | S2 block         a value of [Compressed]
//	ff 00 6d 63 | 't' | ttl | entry      an entry that slides by its own TTL: 8 big-endian bytes of nanoseconds
//	ff 00 6d 63 | 'h' | header | entry   an entry with the time of its write, its tags or the generation of an invalidation
//
// Any other string that begins with those bytes is treated as not cached.
package cache
