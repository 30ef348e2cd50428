// Package store is the engine under package keyspace. It owns all of a keyspace's
// state, and knows values only through [object.Value].
//
// Keys are spread over shards. Each has an index, and three logs of pages that are
// also the queues of the eviction policy:
//
//	index    hash → address
//	                   ↓
//	permanent  [record record gap record] → [record record       ] ← append
//	small      [record gap gap record   ] → [record → heap value] → ...
//	main       ...
//
// A small value is the body of its record. A larger one is on the Go heap, and its
// record has a page to itself.
//
// Callers work through a [Scope]: [Scope.View], [Scope.Update], [Scope.Replace],
// [Scope.Delete], [Scope.SetDeadline] and [Scope.WithKeys]. Every change, expiry and
// eviction included, ends in shard.commit.
//
// # Lock order
//
//  1. Key locks (package keylock), awaited with no mutex held.
//  2. A waiter's mutex.
//  3. Shard locks (package seqlock), in rising order if there are several.
//  4. The mutexes of the reservations, the sweeper, a snapshot, the slow log and the
//     page allocator, under which no other lock is taken.
//
// Methods of shard need its lock held unless they say otherwise.
package store
