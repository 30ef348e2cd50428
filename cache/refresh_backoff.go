package cache

import (
	"hash/crc32"
	"math/rand/v2"
	"sync/atomic"
	"time"

	"github.com/minium/minium/internal/store/clock"
	"github.com/minium/minium/internal/unsafeconv"
)

const (
	initialRefreshBackoff = time.Second
	maxRefreshBackoff     = 30 * time.Second
	backoffSlotCount      = 4096
)

// A backoffTable delays the retries of failed refreshes. Keys whose names hash to one slot
// share its backoff, which bounds both memory and the retry rate for any number of failing
// keys. The first failure allocates the slots.
type backoffTable struct {
	slots atomic.Pointer[[backoffSlotCount]backoffSlot]
}

// A backoffSlot has two durations. A race between its writers only changes one delay.
type backoffSlot struct {
	retryAt atomic.Int64 // by [clock.Monotonic]
	backoff atomic.Int64 // before jitter; zero unless the last refresh failed
}

// findSlot returns nil if no refresh has failed.
func (t *backoffTable) findSlot(name string) *backoffSlot {
	slots := t.slots.Load()
	if slots == nil {
		return nil
	}
	return &slots[crc32.ChecksumIEEE(unsafeconv.Bytes(name))%backoffSlotCount]
}

func (t *backoffTable) isDelayed(name string) bool {
	slot := t.findSlot(name)
	return slot != nil && slot.backoff.Load() != 0 && clock.Monotonic() < time.Duration(slot.retryAt.Load())
}

// recordFailure doubles the backoff of name, up to maxBackoff. Jitter subtracts up to half.
func (t *backoffTable) recordFailure(name string, maxBackoff time.Duration) {
	if t.slots.Load() == nil {
		t.slots.CompareAndSwap(nil, new([backoffSlotCount]backoffSlot))
	}
	slot := t.findSlot(name)
	backoff := min(max(2*time.Duration(slot.backoff.Load()), initialRefreshBackoff), maxBackoff)
	slot.retryAt.Store(int64(clock.Monotonic() + backoff - rand.N(backoff/2+1)))
	slot.backoff.Store(int64(backoff))
}

func (t *backoffTable) recordSuccess(name string) {
	if slot := t.findSlot(name); slot != nil {
		slot.backoff.Store(0)
	}
}
