package differential

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/minium/minium/internal/redistest"
)

var variableText = regexp.MustCompile(`'[^']*'|[0-9]+|\n(?s:.*)`)

// signature is the same for differences that probably have one cause.
func (diff *difference) signature() string {
	summarize := func(r reply) string {
		if r.Kind != redistest.Error {
			return string(r.Kind)
		}
		return truncateText(variableText.ReplaceAllString(r.Text, ""), 40)
	}
	if isQueued(diff.redis) != isQueued(diff.minium) {
		return "a transaction ran on one server only"
	}
	return diff.argv.name() + " " + summarize(diff.redis) + " " + summarize(diff.minium)
}

const shrinkTimeout = 4 * time.Second

// shrink drops and simplifies steps for as long as the difference stays.
func (d *differ) shrink(o outcome) outcome {
	start := time.Now()
	try := func(sc scenario) bool {
		if time.Since(start) > shrinkTimeout {
			return false
		}
		smaller := d.runOnce(sc)
		same := smaller.difference != nil && smaller.difference.signature() == o.difference.signature()
		if same {
			o = smaller
		}
		return same
	}
	trySteps := func(from, to int, replacement ...step) bool {
		sc := o.scenario
		sc.steps = slices.Concat(sc.steps[:from], replacement, sc.steps[to:])
		return try(sc)
	}
	for i := range o.steps { // what follows the difference cannot matter
		if o.lines[o.difference.line].step == &o.steps[i] && trySteps(i+1, len(o.steps)) {
			break
		}
	}
	for size := len(o.steps) / 2; size > 0; size /= 2 {
		for end := len(o.steps); end > 0; end -= size {
			trySteps(max(end-size, 0), end)
		}
	}
	for i := range slices.Backward(o.steps) {
		if s := o.steps[i]; trySteps(i, i+1) {
			continue
		} else if s.original != nil && !trySteps(i, i+1, step{argv: s.original, queued: s.queued}) && !o.difference.bothFail() {
			trySteps(i, i+1, step{argv: s.argv, queued: s.queued})
		}
		if s := o.steps[i]; s.queued && !s.argv.is("multi") && !d.grammar.commands[s.argv.name()].blocking {
			trySteps(i, i+1, step{argv: s.argv, original: s.original})
		}
	}
	for _, simplify := range []func(*scenario){func(sc *scenario) { sc.hasTinyThresholds = false }, func(sc *scenario) { sc.resp3 = false }} {
		sc := o.scenario
		simplify(&sc)
		try(sc)
	}
	return o
}

// formatTranscript shows the steps up to the difference, with Redis's replies.
func (o outcome) formatTranscript() string {
	var b strings.Builder
	diff := o.difference
	fmt.Fprintf(&b, "# scenario %d, RESP3 %t, tiny thresholds %t, layouts %+v\n", o.seed, o.resp3, o.hasTinyThresholds, o.layouts)
	for i, l := range o.lines {
		if l.step != nil || i == diff.line || l.argv.is("multi", "exec", "discard", "zinterstore") {
			fmt.Fprintf(&b, "%s  =>  %s\n", truncateText(redistest.FormatArgs(l.argv), 300), truncateText(o.redis[i].String(), 300))
		}
	}
	expected, actual := diff.redis.String(), diff.minium.String()
	if expected == actual {
		expected, actual = fmt.Sprintf("%#v", diff.redis), fmt.Sprintf("%#v", diff.minium)
	}
	same := 0
	for same < min(len(expected), len(actual)) && expected[same] == actual[same] {
		same++
	}
	from := max(same-100, 0)
	if diff.minium.Kind != redistest.Error {
		actual = truncateText(actual, from+300)
	}
	if diff.field != "" {
		fmt.Fprintf(&b, "# after %q in the reply:\n", truncateText(diff.field, 40))
	}
	fmt.Fprintf(&b, "#  Redis: %s\n# minium: %s\n", truncateText(expected[from:], 300), actual[from:])
	return b.String()
}

func truncateText(text string, maxLength int) string {
	if len(text) > maxLength {
		return text[:maxLength] + "..."
	}
	return text
}
