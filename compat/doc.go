// Package compat tests minium against real Redis clients and servers. It holds only
// tests, and is a module of its own so that no Redis client enters a user's build.
//
// The tests here drive the real go-redis and rueidis clients in memory. Those in
// the differential directory compare each reply with that of a live Redis 8.8.0.
// A test that needs a server skips unless its path is in the environment:
//
//	MINIUM_REDIS=/path/to/redis-server go test ./...
package compat
