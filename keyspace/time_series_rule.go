package keyspace

import (
	"errors"
	"fmt"
	"slices"

	"github.com/minium/minium/internal/store"
	"github.com/minium/minium/internal/timeseries"
	"github.com/minium/minium/object"
)

// A compaction rule is stored in both of its series, as a link to the other's key. Deletion,
// expiry and eviction lock one key only, so they leave the other's link behind: a link is valid
// only if it is mutual. A series that moves to another key takes only valid links with it.
//
// Every transaction locks the keys that are linked to its own, so code that runs in one may use them.

// Errors about compaction rules, for use with [errors.Is].
var (
	ErrNoRule               = errors.New("no such compaction rule")
	ErrSourceHasSource      = errors.New("the source is the destination of a compaction rule")
	ErrDestinationHasSource = errors.New("the destination already has a source")
	ErrDestinationHasRules  = errors.New("the destination is the source of a compaction rule")
)

// CreateRule downsamples the series into rule.Destination from the next write on. Both must
// exist, or it returns [ErrNoKey]. A destination has one source, and no rules of its own.
//
// A write and its effects on destinations are atomic. A transaction that locks one series of a
// rule also locks the other. The rule follows [Key.Rename], and ends with either key.
// TS.CREATERULE, O(rules).
func (t TimeSeries) CreateRule(rule object.CompactionRule) error {
	added, err := seriesOps.NewRule(rule)
	if err != nil {
		return newKeyError(t.key, err)
	}
	if rule.Destination == t.key {
		return newKeyError(t.key, fmt.Errorf("%w: the source and the destination are the same key", object.ErrArgument))
	}
	return t.scope.withKeys("TS.CREATERULE", store.Exclusive, []string{t.key, rule.Destination}, func(tx Scope) error {
		source, destination := tx.TimeSeries(t.key), tx.TimeSeries(rule.Destination)
		links, err := source.getValidLinks()
		if err != nil {
			return err
		}
		destinationLinks, err := destination.getValidLinks()
		switch {
		case err != nil:
			return err
		case links.HasSource:
			return newKeyError(source.key, ErrSourceHasSource)
		case len(destinationLinks.Rules) > 0:
			return newKeyError(destination.key, ErrDestinationHasRules)
		case destinationLinks.HasSource:
			return newKeyError(destination.key, ErrDestinationHasSource)
		}
		links.Rules = append(links.Rules, added)
		if err := seriesOps.CheckLinks(links); err != nil {
			return newKeyError(source.key, err)
		}
		const ruleBytes = 512 // with both series' configurations, and the index
		demand := store.Demand{Bytes: int64(ruleBytes + len(source.key) + len(destination.key)), Retained: []string{source.key, destination.key}}
		if err := tx.engine.Admit(source.key, demand); err != nil {
			return err
		}
		return errors.Join(source.setLinks(links, "ts.createrule:src"),
			destination.setLinks(timeseries.Links{Source: source.key, HasSource: true}, "ts.createrule:dest"))
	})
}

// DeleteRule deletes the rule for a destination, which keeps its samples, or returns [ErrNoRule].
// A missing source is [ErrNoKey]. TS.DELETERULE, O(rules).
func (t TimeSeries) DeleteRule(destination string) error {
	return t.withLinkedKeys("TS.DELETERULE", store.Exclusive, func(source TimeSeries) error {
		links, err := source.getValidLinks()
		if err != nil {
			return err
		}
		index := links.FindRule(destination)
		if index < 0 {
			return newKeyError(t.key, fmt.Errorf("%w for destination %.100q", ErrNoRule, destination))
		}
		links.Rules = slices.Delete(links.Rules, index, index+1)
		if err := source.setLinks(links, "ts.deleterule:src"); err != nil {
			return err
		}
		return source.scope.TimeSeries(destination).setLinks(timeseries.Links{}, "ts.deleterule:dest")
	})
}

// withLinkedKeys calls fn with the handle in a transaction, which holds the linked keys too.
func (t TimeSeries) withLinkedKeys(command string, mode store.LockMode, fn func(TimeSeries) error) error {
	return t.scope.withKeys(command, mode, []string{t.key}, func(tx Scope) error { return fn(tx.TimeSeries(t.key)) })
}

// inspect calls fn if the key holds a series, and does not count as a use of it.
func (t TimeSeries) inspect(fn func(*object.TimeSeries)) error {
	return t.scope.engine.View(t.newOp(object.TypeNone, constantCost, store.Inspects), func(e *store.Entry) error {
		if series, isSeries := e.Value.(*object.TimeSeries); isSeries {
			fn(series)
		}
		return nil
	})
}

// getValidLinks returns a copy of the links that are mutual, or [ErrNoKey]. It needs a transaction.
func (t TimeSeries) getValidLinks() (timeseries.Links, error) {
	var links timeseries.Links
	err := t.scope.engine.View(t.newOp(object.TypeTimeSeries, constantCost, store.Inspects), func(e *store.Entry) error {
		if !e.Exists() {
			return ErrNoKey
		}
		links = seriesOps.ViewLinks(e.Value.(*object.TimeSeries))
		return nil
	})
	if err != nil {
		return timeseries.Links{}, err
	}
	return t.filterLinks(links)
}

func (t TimeSeries) filterLinks(links timeseries.Links) (valid timeseries.Links, err error) {
	if links.HasSource && links.Source != t.key {
		err = t.scope.TimeSeries(links.Source).inspect(func(source *object.TimeSeries) {
			if seriesOps.ViewLinks(source).FindRule(t.key) >= 0 {
				valid.Source, valid.HasSource = links.Source, true
			}
		})
	}
	for i := 0; i < len(links.Rules) && err == nil; i++ {
		rule := &links.Rules[i]
		err = t.scope.TimeSeries(rule.Destination).inspect(func(destination *object.TimeSeries) {
			if back := seriesOps.ViewLinks(destination); back.HasSource && back.Source == t.key && rule.Destination != t.key {
				valid.Rules = append(valid.Rules, *rule)
			}
		})
	}
	return valid, err
}

func (t TimeSeries) setLinks(links timeseries.Links, event store.Event) error {
	return t.editLinks(event, func(target *timeseries.Links) { *target = links })
}

func (t TimeSeries) editLinks(event store.Event, edit func(*timeseries.Links)) error {
	return t.update(constantCost, store.Inspects, func(e *store.Entry, series *object.TimeSeries) (store.Result, error) {
		links := seriesOps.ViewLinks(series)
		links.Rules = slices.Clone(links.Rules)
		edit(&links)
		seriesOps.SetLinks(series, links)
		result := resultIf(e.Exists(), event)
		result.Effects = store.ChangesSeriesIndex
		return result, nil
	})
}

// A seriesEdit is what an edit of a series has done.
type seriesEdit struct {
	changed     bool
	compactions []timeseries.Compaction
	// needsDestinations says that it has done nothing, and must run again with those locked.
	needsDestinations bool
}

// writeAndCompact runs edit under the key's lock alone, and in a transaction only if it asks to.
func (t TimeSeries) writeAndCompact(cost store.Cost, event store.Event, edit func(e *store.Entry, series *object.TimeSeries, holdsDestinations bool) (seriesEdit, error)) error {
	run := func(t TimeSeries, cost store.Cost, holdsDestinations bool) (done seriesEdit, err error) {
		err = t.update(cost, 0, func(e *store.Entry, series *object.TimeSeries) (_ store.Result, err error) {
			done, err = edit(e, series, holdsDestinations)
			return resultIf(done.changed, event), err
		})
		return done, err
	}
	if done, err := run(t, cost, false); !done.needsDestinations {
		return err
	}
	return t.withLinkedKeys(cost.Command, store.Exclusive, func(source TimeSeries) error {
		ruleCount, err := source.pruneLinks()
		if err != nil {
			return err
		}
		// The source is admitted for its destinations too, whose writes then cannot fail.
		done, err := run(source, store.Cost{Elements: store.AllElements, Bytes: cost.Bytes * int64(1+ruleCount)}, true)
		for _, compaction := range done.compactions {
			err = errors.Join(err, source.scope.TimeSeries(compaction.Destination).applyCompaction(compaction))
		}
		return err
	})
}

// pruneLinks removes the links that are not valid, and returns the number of rules left.
func (t TimeSeries) pruneLinks() (ruleCount int, err error) {
	var links timeseries.Links
	if err := t.inspect(func(series *object.TimeSeries) { links = seriesOps.ViewLinks(series) }); err != nil {
		return 0, err
	}
	valid, err := t.filterLinks(links)
	if err == nil && valid.Len() != links.Len() {
		err = t.setLinks(valid, "")
	}
	return len(valid.Rules), err
}

func (t TimeSeries) applyCompaction(compaction timeseries.Compaction) error {
	cost := pointCost
	if compaction.From != compaction.To {
		cost = fullScanCost("")
	}
	return write(t.handle, object.TypeTimeSeries, "ts.add:dest", cost, func(series *object.TimeSeries) (bool, error) {
		return seriesOps.ApplyCompaction(series, compaction), nil
	})
}

// findLinksToRename returns the valid links of a value of any type, but for those to the key that
// it will replace. It needs a transaction.
func (t TimeSeries) findLinksToRename(value object.Value, to string) (timeseries.Links, error) {
	series, isSeries := value.(*object.TimeSeries)
	if !isSeries {
		return timeseries.Links{}, nil
	}
	links, err := t.filterLinks(seriesOps.ViewLinks(series))
	links.Rules = slices.DeleteFunc(links.Rules, func(rule timeseries.Rule) bool { return rule.Destination == to })
	if links.Source == to {
		links.Source, links.HasSource = "", false
	}
	return links, err
}

// relink follows the renaming of a series to the handle's key.
func (t TimeSeries) relink(previousKey string, links timeseries.Links) error {
	err := t.setLinks(links, "")
	if links.HasSource {
		err = errors.Join(err, t.scope.TimeSeries(links.Source).editLinks("", func(source *timeseries.Links) {
			// A rule for the key that was replaced has ended.
			source.Rules = slices.DeleteFunc(source.Rules, func(rule timeseries.Rule) bool { return rule.Destination == t.key })
			source.Rules[source.FindRule(previousKey)].Destination = t.key
		}))
	}
	for _, rule := range links.Rules {
		err = errors.Join(err, t.scope.TimeSeries(rule.Destination).editLinks("", func(destination *timeseries.Links) { destination.Source = t.key }))
	}
	return err
}

// findLatest returns the open bucket of the rule that writes series, the key's value. It needs a transaction.
func (t TimeSeries) findLatest(series *object.TimeSeries) (latest object.Optional[object.Sample], err error) {
	links := seriesOps.ViewLinks(series)
	if !links.HasSource {
		return latest, nil
	}
	err = t.scope.TimeSeries(links.Source).inspect(func(source *object.TimeSeries) {
		sourceLinks := seriesOps.ViewLinks(source)
		if index := sourceLinks.FindRule(t.key); index >= 0 {
			sample, ok := sourceLinks.Rules[index].Latest()
			latest = object.Optional[object.Sample]{Value: object.Sample(sample), OK: ok}
		}
	})
	return latest, err
}
