package differential

import (
	"cmp"
	"flag"
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/minium/minium/internal/redistest"
	"github.com/minium/minium/internal/testenv"
)

var (
	commandCountFlag   = flag.Int("commands", 0, "how many commands to draw, not counting set-up and probes (default 20,000; 200,000 with MINIUM_TEST_FULL=1; 4,000 with -short)")
	seedFlag           = flag.Uint64("seed", 1, "the seed of the run")
	scenarioFlag       = flag.Uint64("scenario", 0, "run only the scenario with this `seed`")
	groupFlag          = flag.String("group", "", "focus every scenario on this `group` of commands, such as sorted-set")
	durationFlag       = flag.Duration("duration", 0, "stop after this long, however few commands have run")
	maxDifferencesFlag = flag.Int("differences", 5, "stop after this many kinds of difference")
)

func getCommandCount() int {
	if testing.Short() {
		return cmp.Or(*commandCountFlag, 4000)
	}
	return cmp.Or(*commandCountFlag, testenv.Choose(20_000, 200_000))
}

func TestServer_RepliesMatchRedis(t *testing.T) {
	d := newDiffer(t)
	total := runStats{drawnCounts: map[string]int{}, effectiveCounts: map[string]int{}, knownCounts: map[string]int{}}
	commandCount := getCommandCount()
	start, seen := time.Now(), map[string]bool{}
	for n := *seedFlag * 1e6; total.commandCount < commandCount && len(seen) < *maxDifferencesFlag && !isNearTestDeadline(t); n++ {
		if *scenarioFlag != 0 {
			n = *scenarioFlag
		}
		o := d.run(generateScenario(d.grammar, d.payloads, n, *groupFlag), seen)
		total.add(o)
		if o.difference != nil && !seen[o.difference.signature()] {
			seen[o.difference.signature()] = true
			t.Errorf("\n%s", d.shrink(o).formatTranscript())
		}
		if *scenarioFlag != 0 || *durationFlag > 0 && time.Since(start) > *durationFlag {
			break
		}
	}
	t.Log(total)
	if !t.Failed() && *groupFlag == "" && total.commandCount >= 100_000 {
		for name := range d.grammar.commands {
			if name == "move" { // these servers have one database; the session "databases" moves keys
				assert.Positive(t, total.drawnCounts[name], "%s was never drawn", name)
				continue
			}
			assert.Positive(t, total.effectiveCounts[name], "%s never had an effect", name)
		}
	}
}

// isNearTestDeadline reports whether a run must end, to leave time for its report and for stopping Redis.
func isNearTestDeadline(t *testing.T) bool {
	deadline, limited := t.Deadline()
	if limited && time.Until(deadline) < 10*time.Second {
		t.Error("less than 10 s of -timeout remain: increase it")
		return true
	}
	return false
}

// runStats counts the coverage of a run.
type runStats struct {
	commandCount, replyCount, errorCount int
	drawnCounts, effectiveCounts         map[string]int // by command
	knownCounts                          map[string]int
}

func (s *runStats) add(o outcome) {
	s.replyCount += len(o.lines)
	for i, l := range o.lines {
		if l.step != nil && !l.step.setup {
			if s.commandCount++; o.redis[i].Kind == redistest.Error {
				s.errorCount++
			}
		} else if !l.argv.is("multi", "exec", "discard") {
			continue
		}
		if s.drawnCounts[l.argv.name()]++; hadEffect(o.redis[i]) {
			s.effectiveCounts[l.argv.name()]++
		}
	}
	for name, n := range o.knownCounts {
		s.knownCounts[name] += n
	}
}

// hadEffect is false for an error, and for the replies to a missing key or member.
func hadEffect(r reply) bool {
	switch r.Kind {
	case redistest.Error, redistest.Null:
		return false
	case redistest.Int:
		return r.Text != "0" && r.Text != "-1" && r.Text != "-2"
	case redistest.Array, redistest.Set, redistest.Map:
		return r.Items == nil || slices.ContainsFunc(r.Items, hadEffect) // nil in an EXEC that ran
	}
	return !isQueued(r)
}

func (s runStats) String() string {
	var b strings.Builder
	fmt.Fprintf(&b, "%d commands of %d kinds, %d of them errors; %d replies compared\n", s.commandCount, len(s.drawnCounts), s.errorCount, s.replyCount)
	for _, name := range slices.Sorted(maps.Keys(s.knownCounts)) {
		fmt.Fprintf(&b, "%d differences, %s\n", s.knownCounts[name], name)
	}
	if testing.Verbose() {
		for _, name := range slices.Sorted(maps.Keys(s.drawnCounts)) {
			fmt.Fprintf(&b, "%-22s had an effect %d times in %d\n", name, s.effectiveCounts[name], s.drawnCounts[name])
		}
	}
	return b.String()
}
