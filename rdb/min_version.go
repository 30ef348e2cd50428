package rdb

import (
	"fmt"

	"github.com/minium/minium/internal/streamops"
	"github.com/minium/minium/listpack"
	"github.com/minium/minium/object"
	"github.com/minium/minium/stream"
)

// A versionRequirement is the lowest of Redis's versions that holds a value, and why.
type versionRequirement struct {
	version Version
	reason  string
}

// The requirements, in ascending order of version.
var (
	countersRequirement       = versionRequirement{Version10, "a stream's history"}
	consumersRequirement      = versionRequirement{Version11, "a stream's consumers"}
	fieldDeadlinesRequirement = versionRequirement{Version12, "the deadlines of fields"}
	idempotenceRequirement    = versionRequirement{Version13, "a stream's idempotence"}
	backlenRequirement        = versionRequirement{Version14, "a stream's element of a length that Redis 7.4 misreads"}
	releasedRequirement       = versionRequirement{Version14, "a stream's released entries"}
	arrayRequirement          = versionRequirement{Version14, "an array"}
	setDeadlinesRequirement   = versionRequirement{Version17, "the deadlines of a set's members"}
	zsetDeadlinesRequirement  = versionRequirement{VersionMinium, "the deadlines of a sorted set's members"}
)

// portableVersion returns the version to write when the caller names none.
func (n versionRequirement) portableVersion() Version {
	if n.version == Version13 { // we have no server of that version to test against
		return Version14
	}
	return max(n.version, Version11)
}

func (v Version) supports(n versionRequirement) bool {
	if v == VersionValkey9 {
		return n.version <= Version11 || n == fieldDeadlinesRequirement || n == backlenRequirement
	}
	return n.version <= v
}

// checkSupports returns an error unless the version holds the value as it is at now.
func (v Version) checkSupports(value object.Value, now object.Instant) error {
	if n := requiredVersion(value, now); !v.supports(n) {
		return fmt.Errorf("%w: version %d cannot hold %s, as version %d can", ErrVersion, v, n.reason, n.version)
	}
	return nil
}

func requiredVersion(value object.Value, now object.Instant) versionRequirement {
	switch value := value.(type) {
	case *object.Hash:
		return fieldDeadlinesRequirement.ifHasDeadlines(value, now)
	case *object.Set:
		return setDeadlinesRequirement.ifHasDeadlines(value, now)
	case *object.ZSet:
		return zsetDeadlinesRequirement.ifHasDeadlines(value, now)
	case *object.Stream:
		return requiredStreamVersion(value, now)
	case *object.Array:
		return arrayRequirement
	}
	return versionRequirement{}
}

// ifHasDeadlines returns n if an element of value has a deadline after now, and otherwise no
// requirement.
func (n versionRequirement) ifHasDeadlines(value object.Value, now object.Instant) versionRequirement {
	if _, earliest := countLiveElements(value, now); earliest == object.NoDeadline {
		return versionRequirement{}
	}
	return n
}

// countLiveElements counts the elements that have not expired, and finds their first deadline.
func countLiveElements(value object.Value, now object.Instant) (live int, earliest object.Instant) {
	if first := objectOps.EarliestDeadline(value); !first.Expired(now) {
		return value.Len(), first
	}
	live = value.Len()
	for _, deadline := range objectOps.ViewDeadlines(value) {
		if deadline.Expired(now) {
			live--
		} else if earliest == object.NoDeadline || deadline < earliest {
			earliest = deadline
		}
	}
	return live, earliest
}

var unusedIdempotence = new(stream.Stream).Idempotence(minTimestamp.Time())

func requiredStreamVersion(s *object.Stream, now object.Instant) versionRequirement {
	var released, consumers bool
	groups := s.Groups()
	for _, group := range groups {
		released, consumers = released || group.Released > 0, consumers || group.Consumers > 0
	}
	idempotent := s.Idempotence(now.Time()) != unusedIdempotence
	switch counters := s.Counters(); {
	case released:
		return releasedRequirement
	case streamHasAmbiguousBacklen(s):
		if idempotent { // which Valkey's version cannot hold either
			return versionRequirement{Version14, idempotenceRequirement.reason + " with " + backlenRequirement.reason}
		}
		return backlenRequirement
	case idempotent:
		return idempotenceRequirement
	case consumers:
		return consumersRequirement
	case len(groups) > 0 || counters.EntriesAdded != int64(s.Len()) || !counters.MaxDeletedID.IsZero():
		return countersRequirement
	}
	return versionRequirement{}
}

// hasAmbiguousBacklen reports whether servers disagree on how a listpack ends a string of
// this length. Redis 7.4 gives it a longer back-length than Redis 8.8 and Valkey
// do, and each loads the other's form unchecked and aborts when it reads it.
func hasAmbiguousBacklen(length int) bool {
	const head = 5
	return length+head == 1<<14-1 || length+head == 1<<21-1 || length+head == 1<<28-1
}

// minAmbiguousLength is the size below which nothing holds a string of an ambiguous length.
const minAmbiguousLength = 1<<14 - 1 - 5

func listHasAmbiguousBacklen(list *object.List) bool {
	if _, maxSize, _ := objectOps.MeasurePacks(list); maxSize < minAmbiguousLength {
		return false
	}
	for data := range objectOps.ViewPacks(list) {
		if len(data) < minAmbiguousLength {
			continue
		}
		pack := listpack.Borrow(data)
		for elem := range pack.All() {
			if hasAmbiguousBacklen(elem.Len()) {
				return true
			}
		}
	}
	return false
}

func streamHasAmbiguousBacklen(s *object.Stream) bool {
	for block := range streamops.Ops.ViewBlocks(&s.Stream) {
		if block.NodeSize() < minAmbiguousLength {
			continue
		}
		for length := range block.Lengths() {
			if hasAmbiguousBacklen(length) {
				return true
			}
		}
	}
	return false
}
