package differential

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/minium/minium/internal/redistest"
	"github.com/minium/minium/keyspace"
)

// notificationFlags have every class at once, and subsets that together distinguish each class.
var notificationFlags = []string{"EA", "EA", "EA", "Eg$ls", "Eg$hz", "Eglht", "Ega"}

// The scenarios of [TestServer_RepliesMatchRedis] must cause the same keyspace notifications, in the same order.
func TestServer_KeyspaceNotificationsMatchRedis(t *testing.T) {
	d, differences := newDiffer(t), map[string]string{}
	for n := range uint64(max(getCommandCount()/5000, len(notificationFlags))) {
		sc := generateScenario(d.grammar, d.payloads, *seedFlag*1e6+n, *groupFlag)
		var found map[string]string
		for range maxAttempts {
			if found = d.compareNotifications(sc, notificationFlags[n%uint64(len(notificationFlags))]); len(found) == 0 {
				break
			}
		}
		maps.Copy(differences, found)
	}
	for _, signature := range slices.Sorted(maps.Keys(differences)) {
		t.Error(differences[signature])
	}
}

// runWithEvents runs a command on a RESP3 connection that subscribes to its own events, and
// returns those as "event key".
func (d *differ) runWithEvents(conn *redistest.Conn, args argv, isBlocking bool) (r reply, now time.Time, events []string) {
	commands := [][]string{{"MULTI"}, {"TIME"}, args, {"EXEC"}} // in which it cannot block
	if !isBlocking {
		commands = commands[1:3]
	}
	var replies []reply
	for _, r := range receiveUntilMarker(d.t, conn, commands...) {
		if r.Kind == redistest.Push {
			events = append(events, strings.TrimPrefix(r.Items[2].Text, "__keyevent@0__:")+" "+r.Items[3].Text)
		} else {
			replies = append(replies, r)
		}
	}
	if r = replies[len(replies)-1]; isBlocking {
		if replies = r.Items; len(replies) == 0 {
			return r, time.Now(), events
		}
	}
	return replies[1], time.Unix(replies[0].Items[0].Int(), replies[0].Items[1].Int()*1000), events
}

// compareNotifications returns a description of each difference, by its signature.
func (d *differ) compareNotifications(sc scenario, flags string) map[string]string {
	differences := map[string]string{}
	var clock atomic.Pointer[time.Time]
	clock.Store(new(time.Now()))
	minium, _ := d.newMinium(keyspace.Options{Thresholds: sc.layouts, Seed: sc.seed | 1, Now: func() time.Time { return *clock.Load() }})
	defer minium.Close()
	sc.resp3 = true
	for _, conn := range []*redistest.Conn{d.redis, minium} {
		receiveUntilMarker(d.t, conn, append(sc.buildPreamble(), argv{"CONFIG", "SET", "notify-keyspace-events", flags}, argv{"PSUBSCRIBE", "*"})...)
	}
	for _, l := range sc.buildScript() {
		cmd := d.grammar.commands[l.argv.name()]
		if cmd != nil && cmd.group == "transactions" {
			continue
		}
		isBlocking := cmd != nil && cmd.blocking
		expectedReply, now, expected := d.runWithEvents(d.redis, l.argv, isBlocking)
		clock.Store(&now)
		actualReply, _, actual := d.runWithEvents(minium, l.argv, isBlocking)
		switch {
		case slices.Equal(expected, actual), isKnownEventDifference(l.argv, expected, actual):
		case !expectedReply.Equal(actualReply), hasExpiry(expected), hasExpiry(actual):
			return differences // the keyspaces or their clocks differ, which TestServer_RepliesMatchRedis checks
		default:
			signature := fmt.Sprint(l.argv.name(), listEventNames(expected), listEventNames(actual))
			differences[signature] = fmt.Sprintf("scenario %d, flags %s: %.30q => %.40v: Redis %q, minium %q", sc.seed, flags, l.argv, expectedReply.String(), expected, actual)
		}
	}
	return differences
}

// isKnownEventDifference has a case for each row of docs/differences.md that shows in events.
func isKnownEventDifference(args argv, expected, actual []string) bool {
	switch {
	case args.is("lmove", "blmove", "rpoplpush", "brpoplpush"): // Redis reports the push first
		return len(actual) > 0 && slices.Equal(expected, slices.Concat(actual[len(actual)-1:], actual[:len(actual)-1]))
	case args.is("msetex"): // Redis reports each expire before its set, even if the deadline has passed
		isDeletion := !slices.ContainsFunc(listEventNames(actual), func(name string) bool { return name != "del" })
		return isDeletion && (args.has("EXAT") || args.has("PXAT")) || slices.Equal(slices.Sorted(slices.Values(expected)), slices.Sorted(slices.Values(actual)))
	case args.is("bitfield"): // it has lengthened the string, though all its writes failed
		return args.has("FAIL") && len(expected) == 0 && len(actual) == 1
	}
	return false
}

// hasExpiry reports an event whose timing depends on a server's expiry cycle.
func hasExpiry(events []string) bool { return slices.Contains(listEventNames(events), "expired") }

func listEventNames(events []string) (names []string) {
	for _, event := range events {
		name, _, _ := strings.Cut(event, " ")
		names = append(names, name)
	}
	return slices.Compact(names)
}
