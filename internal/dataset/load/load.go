// Package load stores the writes of package dataset in a keyspace or in Redis.
package load

import (
	"fmt"
	"iter"
	"slices"
	"strconv"

	"github.com/minium/minium/internal/dataset"
	"github.com/minium/minium/internal/redistest"
	"github.com/minium/minium/keyspace"
	"github.com/minium/minium/stream"
)

// NewKeyspace returns a keyspace that holds writes. Sets, sorted sets and lists grow by
// one element in a call, as they do in a service.
func NewKeyspace(options keyspace.Options, writes iter.Seq[dataset.Write]) (*keyspace.DB, error) {
	db, err := keyspace.New(options)
	if err != nil {
		return nil, err
	}
	for w := range writes {
		if err := applyWrite(db, w); err != nil {
			return nil, fmt.Errorf("%s %s: %w", w.Command, w.Key, err)
		}
	}
	return db, nil
}

func applyWrite(db *keyspace.DB, w dataset.Write) error {
	argsPerCall := len(w.Args)
	switch w.Command {
	case dataset.SADD, dataset.RPUSH:
		argsPerCall = 1
	case dataset.ZADD:
		argsPerCall = 2
	}
	for args := range slices.Chunk(w.Args, argsPerCall) {
		if err := applyCall(db, w, args); err != nil {
			return err
		}
	}
	return nil
}

func applyCall(db *keyspace.DB, w dataset.Write, args []string) (err error) {
	switch w.Command {
	case dataset.SET:
		if w.TTL > 0 {
			return db.Str(w.Key).SetEx(args[0], w.TTL)
		}
		return db.Str(w.Key).Set(args[0])
	case dataset.HSET:
		_, err = db.Hash(w.Key).SetEach(args...)
	case dataset.SADD:
		_, err = db.Set(w.Key).Add(args...)
	case dataset.RPUSH:
		_, err = db.List(w.Key).PushBack(args...)
	case dataset.ZADD:
		var score float64
		if score, err = strconv.ParseFloat(args[0], 64); err == nil {
			_, err = db.ZSet(w.Key).Add(args[1], score)
		}
	case dataset.XADD:
		var id stream.ID
		if id, err = stream.ParseID(args[0]); err == nil {
			_, err = db.Stream(w.Key).AddWith(stream.AddOptions{ID: stream.Exactly(id)}, args[1:]...)
		}
	default:
		err = fmt.Errorf("unknown Command %q", w.Command)
	}
	return err
}

// pipelineLength is the number of commands that are sent before their replies are read.
const pipelineLength = 256

// SendToRedis runs writes on conn, and stops at the first error reply.
func SendToRedis(conn *redistest.Conn, writes iter.Seq[dataset.Write]) error {
	var commands [][]string
	for w := range writes {
		command := append([]string{string(w.Command), w.Key}, w.Args...)
		if w.TTL > 0 {
			command = append(command, "PX", strconv.FormatInt(w.TTL.Milliseconds(), 10))
		}
		commands = append(commands, command)
		if len(commands) == pipelineLength {
			if err := runPipeline(conn, commands); err != nil {
				return err
			}
			commands = commands[:0]
		}
	}
	return runPipeline(conn, commands)
}

func runPipeline(conn *redistest.Conn, commands [][]string) error {
	if err := conn.Send(commands...); err != nil {
		return err
	}
	for _, command := range commands {
		reply, err := conn.Receive()
		if err != nil {
			return err
		}
		if reply.Kind == redistest.Error {
			return fmt.Errorf("%s %s: %s", command[0], command[1], reply.Text)
		}
	}
	return nil
}
