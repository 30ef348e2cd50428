package stream

import (
	"cmp"
	"math"
	"time"
)

// A delivery is the state of a pending ID.
type delivery struct {
	owner ownerIndex
	at    deliveryTime
	count int64
}

// An ownerIndex is a consumer's index in [group.owners], or one of the constants.
type ownerIndex uint32

const (
	ownerReleased   ownerIndex = iota
	ownerUnassigned            // only inside a [builder]
	firstOwner
)

// The columns of [group.pending], after the ID.
const (
	columnOwner = iota + 2
	columnTick
	columnSerial
	columnCount
)

// encode returns the row of [group.pending] for id. A released ID has no time,
// so it stores fillerTick, which should be near those of its page.
func (d delivery) encode(id ID, fillerTick uint64) row {
	if d.owner == ownerReleased {
		d.at.tick = fillerTick
	}
	// The count of [Fatal] wraps to zero, so that it does not widen its page.
	return row{id.Ms, id.Seq, uint64(d.owner), d.at.tick, d.at.serial, uint64(d.count+1) & math.MaxInt64}
}

func decodeDelivery(r *row) delivery {
	d := delivery{ownerIndex(r[columnOwner]), deliveryTime{r[columnTick], r[columnSerial]}, int64((r[columnCount] - 1) & math.MaxInt64)}
	if d.owner == ownerReleased {
		d.at.tick = 0
	}
	return d
}

// A deliveryTime orders deliveries by time, and those of one millisecond by sequence.
type deliveryTime struct {
	tick   uint64 // Unix milliseconds plus one; zero, if released, comes before all
	serial uint64
}

func newDeliveryTime(millis int64) deliveryTime { return deliveryTime{tick: uint64(millis) + 1} }

func (s deliveryTime) Compare(other deliveryTime) int {
	if s.tick != other.tick {
		return cmp.Compare(s.tick, other.tick)
	}
	return cmp.Compare(s.serial, other.serial)
}

// key returns the time as a key of [group.byTime].
func (s deliveryTime) key() ID { return ID{s.tick, s.serial} }

// encode returns the row of [group.byTime] for id.
func (s deliveryTime) encode(id ID) row { return row{s.tick, s.serial, id.Ms, id.Seq} }

func decodeTimeRow(r *row) (deliveryTime, ID) { return deliveryTime{r[0], r[1]}, ID{r[2], r[3]} }

func (s deliveryTime) isReleased() bool { return s.tick == 0 }

// millis returns the time of delivery. A released ID counts as delivered in 1970.
func (s deliveryTime) millis() int64 { return int64(max(s.tick, 1) - 1) }

// idle returns the time since the delivery, or zero if the clock has stepped back.
func (s deliveryTime) idle(now int64) time.Duration {
	const longest = time.Duration(1<<63 - 1)
	return time.Duration(min(max(now-s.millis(), 0), longest.Milliseconds())) * time.Millisecond
}

// isClaimable reports whether a claim with this minIdle may take the delivery.
func (s deliveryTime) isClaimable(now int64, minIdle time.Duration) bool {
	return s.isReleased() || s.idle(now) >= minIdle
}

// A deliveryClock issues unique times. Serials restart at each new millisecond,
// which keeps them small enough to pack.
type deliveryClock struct {
	latest deliveryTime
	issued uint64
}

func (src *deliveryClock) next(tick uint64) deliveryTime {
	src.issued++
	switch {
	case tick > src.latest.tick:
		src.latest = deliveryTime{tick: tick}
	case tick == src.latest.tick:
		src.latest.serial++
	default:
		return deliveryTime{tick, src.issued} // which exceeds every earlier serial
	}
	return src.latest
}
