// Package streamops gives this module's packages the operations on a stream that package
// stream does not export: its RDB form, and estimates of cost.
package streamops

import (
	"time"

	"github.com/minium/minium/internal/access"
	"github.com/minium/minium/stream"
)

// Ops has the operations as its methods.
var Ops = stream.Internal(access.Token{})

// A Builder rebuilds a stream from its parts, and checks each as it is added. It
// names the result of Ops.NewBuilder, whose methods have the documentation.
type Builder interface {
	SetLimits(stream.Limits)
	AddNode(base stream.ID, node []byte) error
	Len() int
	FirstID() stream.ID
	SetCounters(stream.Counters) error

	AddGroup(name string, lastDelivered stream.ID, entriesRead int64) error
	EntriesRead(stream.ID) int64
	AddPending(id stream.ID, delivered time.Time, deliveries int64) error
	AddConsumer(name string, seen, active time.Time) error
	AssignPending(stream.ID) error
	Release(stream.ID) error

	SetIdempotence(stream.Idempotence) error
	AddToken(producer string, token stream.Token) error
	SetTokenCounts(added, duplicates int64) error

	Finish() (*stream.Stream, error)
}
