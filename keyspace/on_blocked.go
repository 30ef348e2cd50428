package keyspace

import (
	"context"

	"github.com/minium/minium/internal/store"
)

// WithOnBlocked returns a context under which a blocking call, such as [List.WaitMove],
// calls onBlocked once it is queued: later callers are served after it. The call is made on
// the caller's goroutine with no lock held, and not at all if there is no need to wait.
func WithOnBlocked(ctx context.Context, onBlocked func()) context.Context {
	if onBlocked == nil {
		return ctx
	}
	return store.WithOnBlocked(ctx, onBlocked)
}
