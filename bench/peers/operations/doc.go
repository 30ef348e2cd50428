// Package operations times every operation through object, keyspace and go-redis,
// beside Redis's own time for the command, on data of several sizes and shapes.
//
//	export MINIUM_REDIS=/path/to/redis-server
//	go -C bench/peers test ./operations -benchtime 3x -bench 'Hash/1k/uuid/HGET'
//
// A row is named type/size/shape/command, and has those of these metrics that apply:
//
//	object-ns/op   through package object
//	ns/op          through package keyspace
//	dial-ns/op     through go-redis over Server.Dial, pipelined
//	redis-ns/op    inside Redis, by INFO commandstats: no network, no parsing
//	socket-ns/op   through go-redis to Redis on a Unix socket, pipelined
//	speedup        redis-ns/op divided by ns/op
//
// Every data command has a row, which a test checks. One that differs little from
// another runs only at 1k. A command that Redis 8.8 lacks has no Redis metrics.
//
// Each set of data also has a row "memory": live heap per element, beside the
// growth of Redis's used_memory. Without MINIUM_REDIS, Redis's figures are left
// out. With -short, only one shape runs, at the two smallest sizes.
package operations
