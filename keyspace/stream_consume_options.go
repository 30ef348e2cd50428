package keyspace

import (
	"cmp"
	"fmt"
	"log/slog"
	"time"

	"github.com/minium/minium/object"
	"github.com/minium/minium/stream"
)

// ConsumeOptions are the options of [Group.Consume]. The zero value handles one
// message at a time, retries without limit and removes no entry.
type ConsumeOptions struct {
	// Concurrency is the most handlers that run at once. Zero means 1.
	Concurrency int

	// MaxAttempts and DeadLetter must be set together. A message that has been
	// delivered MaxAttempts times without success is acknowledged and, in the same
	// transaction, added to the stream at the key DeadLetter, with the further fields
	// "source-id" and "error". A delivery to a worker that died counts as an attempt.
	// While the keyspace is too full for the addition, the message stays pending.
	MaxAttempts int
	DeadLetter  string

	// TrimAcked removes the entries that every group of the stream has acknowledged.
	// A group that is created later does not get them.
	TrimAcked bool

	// RetryDelay is the delay after a message's first failure. It doubles with each
	// further attempt, up to ClaimAfter. Zero means 100 ms.
	RetryDelay time.Duration

	// ClaimAfter is how long a dead worker keeps its messages. A live one renews its
	// own, however long its handler takes. Give all workers of a group the same value.
	// Zero means [stream.DefaultMinIdle]; the least is 10 ms.
	ClaimAfter time.Duration

	// OnError is called, perhaps concurrently, with each error that Consume recovers
	// from: a handler's error or panic, and [ErrFull]. Nil logs them with [slog.Warn].
	OnError func(error)
}

const (
	defaultRetryDelay = 100 * time.Millisecond
	minClaimAfter     = 10 * time.Millisecond // delivery times are whole milliseconds
)

func (o *ConsumeOptions) validateAndSetDefaults(streamKey string) error {
	var problem string
	switch {
	case o.Concurrency < 0:
		problem = fmt.Sprintf("Concurrency must not be negative, got %d", o.Concurrency)
	case o.MaxAttempts < 0:
		problem = fmt.Sprintf("MaxAttempts must not be negative, got %d", o.MaxAttempts)
	case (o.MaxAttempts == 0) != (o.DeadLetter == ""):
		problem = fmt.Sprintf("MaxAttempts and DeadLetter must be set together, got %d and %.100q", o.MaxAttempts, o.DeadLetter)
	case o.MaxAttempts > 0 && o.DeadLetter == streamKey:
		problem = fmt.Sprintf("DeadLetter must not be the consumed stream, got %.100q", o.DeadLetter)
	case o.RetryDelay < 0:
		problem = fmt.Sprintf("RetryDelay must not be negative, got %v", o.RetryDelay)
	case o.ClaimAfter != 0 && o.ClaimAfter < minClaimAfter:
		problem = fmt.Sprintf("ClaimAfter must be zero or at least %v, got %v", minClaimAfter, o.ClaimAfter)
	}
	if problem != "" {
		return fmt.Errorf("%w: ConsumeOptions.%s", object.ErrArgument, problem)
	}
	o.Concurrency = cmp.Or(o.Concurrency, 1)
	o.RetryDelay = max(cmp.Or(o.RetryDelay, defaultRetryDelay), time.Millisecond)
	o.ClaimAfter = cmp.Or(o.ClaimAfter, stream.DefaultMinIdle)
	if o.OnError == nil {
		o.OnError = func(err error) { slog.Warn("minium: Group.Consume", "error", err) }
	}
	return nil
}

// computeRetryDelay returns the delay that follows this many failed attempts.
func (o *ConsumeOptions) computeRetryDelay(attempts int64) time.Duration {
	doublings := max(attempts, 1) - 1
	if o.RetryDelay > o.ClaimAfter>>doublings {
		return o.ClaimAfter
	}
	return o.RetryDelay << doublings
}
