package operations

import (
	"time"

	"github.com/minium/minium/object"
)

// An expiringObject is a set or a sorted set.
type expiringObject interface {
	Expire(now time.Time, expiry object.Expiry, when object.When, members ...string) ([]object.FieldOutcome, error)
	Persist(members ...string) []object.FieldOutcome
	TTL(now time.Time, member string) (time.Duration, bool)
	Deadlines(members ...string) []object.Optional[time.Time]
}

// An expiringHandle is the keyspace's handle of an expiringObject.
type expiringHandle interface {
	Expire(expiry object.Expiry, when object.When, members ...string) ([]object.FieldOutcome, error)
	Persist(members ...string) ([]object.FieldOutcome, error)
	TTL(member string) (time.Duration, bool, error)
	Deadlines(members ...string) ([]object.Optional[time.Time], error)
}

// newMemberExpiryRows returns the rows of the commands for member TTLs, whose names start with
// prefix. They must come last, because a deadline changes how a collection is stored.
func newMemberExpiryRows[O expiringObject, K expiringHandle](prefix string, add, addEx, remove op[O, K]) []row[O, K] {
	const members = " MEMBERS 1 fresh"
	rows := []row[O, K]{
		newRow(addEx),
		newRow(op[O, K]{prefix + "EXPIRE key 3600" + members,
			func(o O, in *input) { must2(o.Expire(in.now, oneHourExpiry, object.Always, in.fresh)) },
			func(k K, in *input) { must2(k.Expire(oneHourExpiry, object.Always, in.fresh)) }}).withSetup(add).
			withAliases(prefix + "PEXPIRE key 3600000" + members),
		newRow(op[O, K]{prefix + "EXPIREAT key 4000000000" + members,
			func(o O, in *input) { must2(o.Expire(in.now, object.At(farDeadline), object.Always, in.fresh)) },
			func(k K, in *input) { must2(k.Expire(object.At(farDeadline), object.Always, in.fresh)) }}).withSetup(add).
			withAliases(prefix + "PEXPIREAT key 4000000000000" + members),
		newRow(op[O, K]{prefix + "PERSIST key" + members,
			func(o O, in *input) { o.Persist(in.fresh) },
			func(k K, in *input) { must2(k.Persist(in.fresh)) }}).withSetup(addEx),
		newRow(op[O, K]{prefix + "TTL key" + members,
			func(o O, in *input) { o.TTL(in.now, in.fresh) },
			func(k K, in *input) { must3(k.TTL(in.fresh)) }}).withSetup(addEx).
			withAliases(prefix + "PTTL key" + members),
		newRow(op[O, K]{prefix + "EXPIRETIME key" + members,
			func(o O, in *input) { o.Deadlines(in.fresh) },
			func(k K, in *input) { must2(k.Deadlines(in.fresh)) }}).withSetup(addEx).
			withAliases(prefix + "PEXPIRETIME key" + members),
	}
	for i, r := range rows {
		rows[i] = r.withTeardown(remove).atSingleSize().withoutRedis()
	}
	return rows
}
