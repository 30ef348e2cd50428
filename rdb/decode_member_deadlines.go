package rdb

import "github.com/minium/minium/object"

// readTimedSet reads a set whose members may have deadlines.
func (d *decoder) readTimedSet(k kind) object.Value {
	set, read := d.openCollection(object.TypeSet).(*object.Set), 0
	d.deadlines = d.deadlines[:0]
	addMember := func(element []string, deadline object.Instant) error {
		_, err := set.AddEx(minTimestamp.Time(), objectOps.AtInstant(deadline), object.Always, element[0])
		return err
	}
	add := func(texts []string) {
		read += len(d.deadlines)
		d.addTimed(texts, addMember)
		d.deadlines = d.deadlines[:0]
	}
	if k == kindTimedSetPack {
		d.readMillis() // the earliest deadline, which may be stale
		add(d.unpackTimed(2))
	} else {
		d.readBatchedWithDeadlines(d.readDeadlineBase(), d.readCount(), d.batchText, add)
	}
	return d.finishTimed(set, read)
}

// readTimedZSet reads [kindTimedZSet].
func (d *decoder) readTimedZSet() object.Value {
	zset := d.readZSet(kindZSet).(*object.ZSet)
	d.deadlines = d.deadlines[:0]
	d.readBatchedWithDeadlines(d.readDeadlineBase(), d.readCount(), d.batchText, func(members []string) {
		for i := range d.repeatUntilError(len(members)) {
			switch member, deadline := members[i], d.deadlines[i]; {
			case !zset.Has(member):
				d.fail(newCorruptError("the missing member %.64q has a deadline", member))
			case deadline == object.NoDeadline || objectOps.GetDeadline(zset, member) != object.NoDeadline:
				d.fail(newCorruptError("member %.64q is listed without a deadline, or twice", member))
			default:
				objectOps.SetDeadline(zset, member, deadline)
			}
		}
		d.deadlines = d.deadlines[:0]
	})
	return d.finishTimed(zset, zset.Len())
}
