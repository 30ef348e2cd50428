// Package resp serves keyspaces to Redis clients, in memory or on a local
// socket. Code written for go-redis runs on it unchanged, and moves to Redis or
// Valkey by a change of options:
//
//	client := redis.NewClient(&redis.Options{Dialer: resp.NewServer(db).Dial})
//
// It speaks RESP2 and RESP3 with Redis 8.8's replies and error texts, and serves the
// commands of every type in package keyspace, transactions and blocking calls among them,
// with Lua scripts, numbered databases, pub/sub, keyspace notifications, client-side caching
// and a password. In the repository, docs/commands.md lists each command, docs/differences.md
// what is unsupported, and docs/clients.md how other clients connect.
//
// Clients and Go callers may share the keyspace, because each command only calls
// its public methods. They share pub/sub too, through [Server.Publish] and
// [Server.Subscribe].
//
// # Connections
//
// A connection from [Server.Dial] runs each command inside the Write that sends
// it. Only a command that blocks, or that starts during a [keyspace.DB.Atomic], gets
// a goroutine, so a Server needs no Close and works under testing/synctest. Close
// and deadlines end a wait for a reply, and a Write that waits for an Atomic which
// was open when its command started. They do not cancel the command.
//
// While a client tracks keys or anyone subscribes to keyspace notifications, one
// goroutine for each database forwards the writes of Go callers. It ends with the last
// of them, or when the Server is collected.
//
// Commands that were sent still run when their client disconnects. But a client that
// disconnects while it is blocked takes no element, and its later commands do not run.
//
// # Limits
//
// An argument may have 512 MiB, a command 1 GiB, and an inline command 64 KiB.
// Input that is longer or malformed gets a protocol error and ends the connection.
// A transaction over 1 GiB gets an error, and runs nothing. [Server.MaxBuffered]
// bounds a client or a subscriber that does not read.
package resp
