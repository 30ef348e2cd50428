package rdb

import (
	"github.com/minium/minium/internal/unsafeconv"
	"github.com/minium/minium/listpack"
	"github.com/minium/minium/object"
)

// An encoder writes values that its version holds. A compact hash or set is written
// unchanged, if every server of the version reads that. Others are written element by
// element, which a server packs under its own thresholds.
type encoder struct {
	output
	version Version
	now     object.Instant
	key     object.Optional[string] // of the value, unless it is a payload
	node    []byte                  // the last one of a stream
}

// chooseKind returns the layout in which the value is to be written.
func (e *encoder) chooseKind(value object.Value) kind {
	switch value := value.(type) {
	case *object.String:
		return kindString
	case *object.List:
		if e.version < Version10 || listHasAmbiguousBacklen(value) {
			return kindList
		}
		return kindListListpacks
	case *object.Set:
		return e.chooseSetKind(value)
	case *object.ZSet:
		if _, earliest := countLiveElements(value, e.now); earliest != object.NoDeadline {
			return kindTimedZSet
		}
		return kindZSet
	case *object.Hash:
		return e.chooseHashKind(value)
	case *object.Stream:
		return e.chooseStreamKind()
	case *object.Array:
		return kindArray
	}
	return kindModule
}

func (e *encoder) chooseSetKind(set *object.Set) kind {
	if live, earliest := countLiveElements(set, e.now); earliest != object.NoDeadline {
		if pack, ok := objectOps.ViewTimedPack(set); ok && live == set.Len() && len(pack) < minAmbiguousLength {
			return kindTimedSetPack
		}
		return kindTimedSet
	}
	switch data, ok := objectOps.ViewCompact(set); {
	case set.Encoding() == object.EncodingIntset:
		return kindSetIntset
	case ok && e.version >= Version11 && len(data) < minAmbiguousLength:
		return kindSetListpack
	}
	return kindSet
}

func (e *encoder) chooseHashKind(hash *object.Hash) kind {
	if pack, ok := objectOps.ViewCompact(hash); ok && e.version >= Version10 && len(pack) < minAmbiguousLength {
		return kindHashListpack
	}
	switch _, earliest := countLiveElements(hash, e.now); {
	case earliest == object.NoDeadline:
		return kindHash
	case e.version == VersionValkey9:
		return kindValkeyTimedHash
	}
	return kindTimedHash
}

func (e *encoder) writeValue(k kind, value object.Value) {
	if k == kindHashListpack || k == kindSetListpack || k == kindSetIntset {
		data, _ := objectOps.ViewCompact(value)
		e.writeBlob(data)
		return
	}
	switch value := value.(type) {
	case *object.String:
		e.writeText(value.View())
	case *object.List:
		e.writeList(k, value)
	case *object.Set:
		e.writeSet(k, value)
	case *object.ZSet:
		e.writeZSet(k, value)
	case *object.Hash:
		e.writeHash(k, value)
	case *object.Stream:
		e.writeStream(k, value)
	case *object.Array:
		e.writeArray(value)
	default:
		e.writeModuleValue(value)
	}
}

func (e *encoder) writeName(name string) { e.writeText(unsafeconv.Bytes(name)) }

func (e *encoder) writeList(k kind, list *object.List) {
	if k == kindList {
		e.writePlainList(list)
		return
	}
	nodeCount, _, _ := objectOps.MeasurePacks(list)
	e.writeCount(nodeCount)
	for pack := range objectOps.ViewPacks(list) {
		e.writeLength(nodePacked)
		e.writeBlob(pack)
		if !e.ok() {
			return
		}
	}
}

func (e *encoder) writePlainList(list *object.List) {
	e.writeCount(list.Len())
	var digits [listpack.MaxIntLen]byte
	for data := range objectOps.ViewPacks(list) {
		pack := listpack.Borrow(data)
		for elem := range pack.All() {
			e.writeText(elem.View(&digits))
			if !e.ok() {
				return
			}
		}
	}
}

func (e *encoder) writeSet(k kind, set *object.Set) {
	live, earliest := countLiveElements(set, e.now)
	if k != kindSet {
		e.writeMillis(int64(earliest))
	}
	if k == kindTimedSetPack {
		pack, _ := objectOps.ViewTimedPack(set)
		e.writeBlob(pack)
		return
	}
	e.writeCount(live)
	hasDeadlines := objectOps.EarliestDeadline(set) != object.NoDeadline
	for member := range set.ViewAll() {
		if hasDeadlines {
			deadline := objectOps.GetDeadline(set, unsafeconv.String(member))
			if deadline.Expired(e.now) {
				continue
			}
			if k == kindTimedSet {
				e.writeRelativeDeadline(deadline, earliest)
			}
		}
		e.writeText(member)
		if !e.ok() {
			return
		}
	}
}

// writeRelativeDeadline writes an element's deadline, given the earliest of its collection.
func (e *encoder) writeRelativeDeadline(deadline, earliest object.Instant) {
	if deadline == object.NoDeadline {
		e.writeLength(0)
	} else {
		e.writeLength(uint64(deadline - earliest + 1))
	}
}

// writeZSet writes the highest score first, which is the fastest for Redis to load.
func (e *encoder) writeZSet(k kind, zset *object.ZSet) {
	live, earliest := countLiveElements(zset, e.now)
	e.writeCount(live)
	hasExpired := live < zset.Len()
	for member, score := range zset.ViewBackward() {
		if hasExpired && objectOps.GetDeadline(zset, unsafeconv.String(member)).Expired(e.now) {
			continue
		}
		e.writeText(member)
		e.writeFloat64(score)
		if !e.ok() {
			return
		}
	}
	if k == kindTimedZSet {
		e.writeZSetDeadlines(zset, earliest)
	}
}

func (e *encoder) writeZSetDeadlines(zset *object.ZSet, earliest object.Instant) {
	timedCount := 0
	for _, deadline := range objectOps.ViewDeadlines(zset) {
		if !deadline.Expired(e.now) {
			timedCount++
		}
	}
	e.writeMillis(int64(earliest))
	e.writeCount(timedCount)
	for member, deadline := range objectOps.ViewDeadlines(zset) {
		if deadline.Expired(e.now) {
			continue
		}
		e.writeRelativeDeadline(deadline, earliest)
		e.writeText(member)
		if !e.ok() {
			return
		}
	}
}

func (e *encoder) writeHash(k kind, hash *object.Hash) {
	live, earliest := countLiveElements(hash, e.now)
	if k == kindTimedHash {
		e.writeMillis(int64(earliest))
	}
	e.writeCount(live)
	for field := range objectOps.ViewTimed(hash) {
		timed := field.Deadline != object.NoDeadline
		switch {
		case field.Deadline.Expired(e.now):
			continue
		case k == kindTimedHash:
			e.writeRelativeDeadline(field.Deadline, earliest)
		}
		e.writeText(field.Name)
		e.writeText(field.Value)
		switch {
		case k == kindValkeyTimedHash && timed:
			e.writeMillis(int64(field.Deadline))
		case k == kindValkeyTimedHash:
			e.writeMillis(-1)
		}
		if !e.ok() {
			return
		}
	}
}
