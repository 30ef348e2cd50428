package stream

import (
	"slices"
	"strings"

	"github.com/minium/minium/internal/alloc"
)

// A groupSet holds a stream's groups.
type groupSet struct {
	byName pagedMap[stringKey, *group]
	heap   int // of all the groups, with their consumers and pending lists

	maxUnindexedID ID // the greatest ID that was dropped from a group's byTime while pending
	trimCursor     trimCursor
}

// A group keeps each pending ID in three orders, so that no query needs a scan:
// by ID, by the time of delivery, and in its consumer.
type group struct {
	lastDelivered ID
	entriesRead   int64 // or Unknown

	pending packedTable // of [delivery.encode]
	// byTime has rows of [deliveryTime.encode]. A claiming read drops those of deleted
	// entries, so that it skips each only once.
	byTime   packedTable
	clock    deliveryClock
	released int

	consumers  pagedMap[stringKey, *consumer]
	owners     []*consumer // by ownerIndex, less firstOwner; nil where free
	freeOwners []ownerIndex
}

type consumer struct {
	name   string
	seen   int64 // when it last tried to read or claim
	active int64 // when it last received an entry to acknowledge, or never
	ids    packedTable
	index  ownerIndex
}

const never = -1

const idColumns, byTimeColumns = 2, 4

var (
	groupSetBytes = alloc.Of[groupSet]()
	groupBytes    = alloc.Of[group]()
	consumerBytes = alloc.Of[consumer]()
	pointerBytes  = alloc.SizeOf[*consumer]()
	ownerBytes    = alloc.SizeOf[ownerIndex]()
)

func newGroupSet() *groupSet {
	set := &groupSet{heap: groupSetBytes}
	set.byName.heapBytesCounter = &set.heap
	return set
}

// add creates a group whose name is new.
func (set *groupSet) add(name string, lastDelivered ID, entriesRead int64) *group {
	g := &group{
		lastDelivered: lastDelivered,
		entriesRead:   entriesRead,
		pending:       packedTable{heapBytesCounter: &set.heap, columns: maxColumns},
		byTime:        packedTable{heapBytesCounter: &set.heap, columns: byTimeColumns},
	}
	g.consumers.heapBytesCounter = &set.heap
	insertRecord(&set.byName, stringKey(strings.Clone(name)), g)
	set.heap += groupBytes + alloc.Size(len(name))
	return g
}

// heapBytes counts what the group has added to its set's heap.
func (g *group) heapBytes(name string) int {
	bytes := groupBytes + alloc.Size(len(name)) + g.ownersHeapBytes()
	bytes += g.pending.heapBytes() + g.byTime.heapBytes() + measureMap(&g.consumers)
	for _, c := range iterateRecords(&g.consumers) {
		bytes += c.heapBytes()
	}
	return bytes
}

func (g *group) ownersHeapBytes() int {
	return alloc.PointerSize(cap(g.owners)*pointerBytes) + alloc.Size(cap(g.freeOwners)*ownerBytes)
}

func (c *consumer) heapBytes() int {
	return consumerBytes + alloc.Size(len(c.name)) + c.ids.heapBytes()
}

// owner returns the consumer with this index, or nil if the index is not a consumer's.
func (g *group) owner(index ownerIndex) *consumer {
	if index < firstOwner {
		return nil
	}
	return g.owners[index-firstOwner]
}

// addConsumer creates a consumer whose name is new.
func (g *group) addConsumer(name string, seen, active int64) *consumer {
	index := firstOwner + ownerIndex(len(g.owners))
	if last := len(g.freeOwners) - 1; last >= 0 {
		index, g.freeOwners = g.freeOwners[last], g.freeOwners[:last]
	} else {
		*g.consumers.heapBytesCounter -= g.ownersHeapBytes()
		g.owners = append(g.owners, nil)
		*g.consumers.heapBytesCounter += g.ownersHeapBytes()
	}
	return g.addConsumerAt(index, name, seen, active)
}

func (g *group) addConsumerAt(index ownerIndex, name string, seen, active int64) *consumer {
	c := &consumer{strings.Clone(name), seen, active, packedTable{heapBytesCounter: g.consumers.heapBytesCounter, columns: idColumns}, index}
	g.owners[index-firstOwner] = c
	insertRecord(&g.consumers, stringKey(c.name), c)
	*g.consumers.heapBytesCounter += c.heapBytes()
	return c
}

// removeConsumer deletes c and its pending IDs.
func (g *group) removeConsumer(c *consumer) {
	for c.ids.len > 0 {
		g.removePending(c.ids.firstKey())
	}
	removeRecord(&g.consumers, stringKey(c.name))
	*g.consumers.heapBytesCounter -= c.heapBytes() + g.ownersHeapBytes()
	if g.consumers.len == 0 {
		g.owners, g.freeOwners = nil, nil
	} else {
		g.owners[c.index-firstOwner], g.freeOwners = nil, append(g.freeOwners, c.index)
	}
	*g.consumers.heapBytesCounter += g.ownersHeapBytes()
}

// touchConsumer returns the consumer that is reading or claiming, and creates it if it is new.
func (g *group) touchConsumer(name string, now int64) *consumer {
	c := getValue(&g.consumers, stringKey(name))
	if c == nil {
		return g.addConsumer(name, now, never)
	}
	c.seen = now
	return c
}

// A pendingRef is the result of looking an ID up. It is valid until the pending list changes.
type pendingRef struct {
	delivery
	id       ID
	position rowRef
	found    bool
}

// seekPending looks id up for a caller that may change the group.
func (g *group) seekPending(id ID) pendingRef {
	ref := pendingRef{id: id}
	ref.position, ref.found = g.pending.seek(id)
	if ref.found {
		var r row
		ref.position.load(&r)
		ref.delivery = decodeDelivery(&r)
	}
	return ref
}

// getPending returns the delivery of id, or the zero value. It writes nothing.
func (g *group) getPending(id ID) (d delivery) {
	if position, found := g.pending.find(id); found {
		var r row
		position.load(&r)
		d = decodeDelivery(&r)
	}
	return d
}

// assign makes an ID pending with owner since the given time, whether or not it
// was pending. A nil owner releases it.
func (g *group) assign(ref *pendingRef, owner *consumer, since, count int64) {
	d := delivery{count: count}
	if owner != nil {
		d.owner, d.at = owner.index, newDeliveryTime(since)
	}
	d.at = g.clock.next(d.at.tick)
	if ref.found {
		r := d.encode(ref.id, ref.position.page.base[columnTick])
		g.pending.update(ref.position, &r)
		g.byTime.remove(ref.at.key())
	} else {
		r := d.encode(ref.id, g.clock.latest.tick)
		g.pending.insert(&r)
	}
	g.indexByTime(ref.id, d.at)
	switch {
	case !ref.found:
		g.linkOwner(ref.id, d.owner)
	case ref.owner != d.owner:
		g.unlinkOwner(ref.id, ref.owner)
		g.linkOwner(ref.id, d.owner)
	}
}

// deliver makes id pending with c, as its first delivery.
func (g *group) deliver(id ID, c *consumer, now int64) {
	if !g.pending.isAfterLast(id) {
		ref := g.seekPending(id)
		g.assign(&ref, c, now, 1)
		return
	}
	at := g.clock.next(newDeliveryTime(now).tick)
	r := delivery{c.index, at, 1}.encode(id, 0)
	g.pending.insert(&r)
	c.ids.insert(&r) // which reads only the ID
	g.indexByTime(id, at)
}

// removePending removes id from the pending list, and reports whether it was there.
func (g *group) removePending(id ID) bool {
	position, found := g.pending.seek(id)
	if found {
		var r row
		position.load(&r)
		d := decodeDelivery(&r)
		g.pending.removeAt(position)
		g.byTime.remove(d.at.key())
		g.unlinkOwner(id, d.owner)
	}
	return found
}

func (g *group) indexByTime(id ID, at deliveryTime) {
	r := at.encode(id)
	g.byTime.insert(&r)
}

func (g *group) linkOwner(id ID, owner ownerIndex) {
	if c := g.owner(owner); c != nil {
		c.ids.insert(&row{id.Ms, id.Seq})
	} else if owner == ownerReleased {
		g.released++
	}
}

func (g *group) unlinkOwner(id ID, owner ownerIndex) {
	if c := g.owner(owner); c != nil {
		c.ids.remove(id)
	} else if owner == ownerReleased {
		g.released--
	}
}

// reindex makes id claimable again where it is pending. [Stream.SetCounters] can
// lower the last ID, after which a new entry may reuse the ID of a trimmed one.
func (set *groupSet) reindex(id ID) {
	for _, g := range iterateRecords(&set.byName) {
		if ref := g.seekPending(id); ref.found && !g.byTime.has(ref.at.key()) {
			g.indexByTime(id, ref.at)
		}
	}
}

func (set *groupSet) clone() *groupSet {
	if set == nil {
		return nil
	}
	clone := newGroupSet()
	clone.maxUnindexedID, clone.trimCursor = set.maxUnindexedID, set.trimCursor
	for name, old := range iterateRecords(&set.byName) {
		g := clone.add(string(name), old.lastDelivered, old.entriesRead)
		g.clock, g.released = old.clock, old.released
		g.owners, g.freeOwners = make([]*consumer, len(old.owners)), slices.Clone(old.freeOwners)
		clone.heap += g.ownersHeapBytes()
		for _, c := range iterateRecords(&old.consumers) {
			g.addConsumerAt(c.index, c.name, c.seen, c.active).ids.copyFrom(&c.ids)
		}
		g.pending.copyFrom(&old.pending)
		g.byTime.copyFrom(&old.byTime)
	}
	return clone
}
