package keyspace

import (
	"cmp"
	"encoding/json"
	"slices"

	"github.com/minium/minium/internal/jsonpath"
	"github.com/minium/minium/internal/jsontree"
	"github.com/minium/minium/internal/store"
	"github.com/minium/minium/internal/unsafeconv"
	"github.com/minium/minium/object"
)

// Values are encoded before the key is locked, because that may run the caller's code.

// A jsonUpdate describes a write to the matches of a path.
type jsonUpdate struct {
	command string
	event   store.Event
	path    object.JSONPath
	growth  int64         // in bytes, for each target
	kind    jsontree.Kind // of the matches that are targets, or zero for any kind
	// operand, unless nil, is stored over each match, or merged into it if isPatch.
	operand *object.JSON
	isPatch bool
	// replacesMatches says that a match inside another is not a target.
	replacesMatches bool
	// movesEntries says that the work depends on the container, however small the match is.
	movesEntries  bool
	allowsMissing bool
}

// countTargets returns how many of the matches may grow.
func (u *jsonUpdate) countTargets(matches []jsonpath.Match) int {
	switch {
	case u.replacesMatches:
		matches = jsonpath.DropNested(matches)
	case u.kind != jsontree.Missing:
		matches = slices.DeleteFunc(matches, func(match jsonpath.Match) bool { return match.Value.Kind() != u.kind })
	}
	if u.operand != nil {
		return objectOps.CountGrowingMatches(matches, u.operand, u.isPatch)
	}
	return len(matches)
}

func (j JSON) update(u jsonUpdate, fn func(*object.JSON) (changed bool, err error)) error {
	if err := u.path.Err(); err != nil {
		return newKeyError(j.key, err)
	}
	path := objectOps.ParsedPath(u.path)
	cost := store.Cost{Command: u.command, Elements: countPathElements(path), Bytes: u.growth}
	if u.movesEntries && cost.Elements == 0 {
		cost.Elements = store.AllElements
	}
	if u.operand != nil { // it may add nothing, which is known only once the key is open
		cost.Bytes = 0
		if u.growth > store.MaxShardLockBytes {
			cost.Elements = max(cost.Elements, store.MaxShardLockElements+1)
		}
	}
	return j.scope.engine.Update(j.newOp(object.TypeJSON, cost, store.MayGrow), func(e *store.Entry) (store.Result, error) {
		if !e.Exists() && !u.allowsMissing {
			return store.Result{}, ErrNoKey
		}
		doc := e.Value.(*object.JSON)
		elements, bytes := 0, u.growth
		if cost.Elements == 0 && hasLargeMatch(doc, path, true) {
			elements = store.AllElements
		}
		if bytes > 0 && (!path.IsSingular() || e.Exists() && e.Require(0, bytes) != nil) {
			matches, _ := path.Select(objectOps.JSONTree(doc)) // fn returns the error
			if len(matches) > 0 || !path.IsSingular() {        // or else a member is added
				bytes = min(bytes, object.MaxLen) * int64(u.countTargets(matches))
			}
		}
		if err := e.Require(elements, bytes); err != nil {
			return store.Result{}, err
		}
		changed, err := fn(doc)
		return resultIf(changed, u.event), err
	})
}

// updateMatches is [JSON.update] for an edit that has changed each match whose result is OK.
func updateMatches[T any](j JSON, u jsonUpdate, fn func(*object.JSON, object.JSONPath) ([]object.Optional[T], error)) (results []object.Optional[T], err error) {
	err = j.update(u, func(doc *object.JSON) (_ bool, err error) {
		results, err = fn(doc, u.path)
		return slices.ContainsFunc(results, func(result object.Optional[T]) bool { return result.OK }), err
	})
	return results, err
}

// Set stores value at the root, or replaces each match by it, or adds it as a member: see
// [object.JSON.Set]. The key keeps its deadline. JSON.SET, O(path + the old and new values).
func (j JSON) Set(path string, value any) error {
	_, err := j.SetWith(path, value, object.JSONSetOptions{})
	return err
}

// SetRaw is [JSON.Set] for JSON text.
func (j JSON) SetRaw(path, text string) error {
	return j.Set(path, json.RawMessage(unsafeconv.Bytes(text)))
}

// SetWith is [JSON.Set] with options, and reports whether the condition held.
func (j JSON) SetWith(path string, value any, options object.JSONSetOptions) (stored bool, err error) {
	parsed := object.NewJSONPath(path)
	operand, err := object.NewJSON(value)
	if err == nil {
		err = cmp.Or(parsed.Err(), objectOps.CheckPresence(options.When), objectOps.RoundJSON(operand, options.FloatType))
	}
	if err != nil {
		return false, newKeyError(j.key, err)
	}
	return j.set(parsed, operand, options.When, "json.set")
}

// set may keep operand.
func (j JSON) set(path object.JSONPath, operand *object.JSON, when object.When, event store.Event) (stored bool, err error) {
	if objectOps.ParsedPath(path).IsRoot() {
		replacement := store.Replacement{Value: operand, Event: event, Expiry: object.KeepTTL()}
		return j.scope.engine.Replace(j.newOp(object.TypeJSON, storeCost(operand), store.OmitsValue), &replacement, func(e *store.Entry) bool {
			replacement.Marks = e.Marks
			return objectOps.Allows(when, e.Exists())
		})
	}
	u := jsonUpdate{command: "JSON.SET", event: event, path: path, operand: operand, growth: computeStoreGrowth(path, operand)}
	u.replacesMatches, u.allowsMissing = true, when == object.IfPresent
	err = j.update(u, func(doc *object.JSON) (_ bool, err error) {
		stored, err = doc.SetWith(path, operand, object.JSONSetOptions{When: when})
		return stored, err
	})
	return stored, err
}

// computeStoreGrowth includes a singular path, whose last name may be added.
func computeStoreGrowth(path object.JSONPath, operand *object.JSON) int64 {
	growth := objectOps.JSONGrowth(operand)
	if objectOps.ParsedPath(path).IsSingular() {
		growth += int64(len(path.String()))
	}
	return growth
}

// A JSONEntry is a value for a path of a key.
type JSONEntry struct {
	Key, Path string
	Value     any
}

type jsonWrite = struct {
	Path  object.JSONPath
	Value *object.JSON
}

// SetJSONEach is [JSON.Set] for each entry in turn, in one step. If one fails, none is stored. To
// check that, it copies a document that has several entries, unless each replaces one scalar.
// JSON.MSET, O(path + the old and new values) for each.
func (s Scope) SetJSONEach(entries ...JSONEntry) error {
	var keys []string
	writes, writesByKey := make([]jsonWrite, len(entries)), map[string][]jsonWrite{}
	for i, entry := range entries {
		operand, err := object.NewJSON(entry.Value)
		writes[i] = jsonWrite{object.NewJSONPath(entry.Path), operand}
		if err := cmp.Or(err, writes[i].Path.Err()); err != nil {
			return newKeyError(entry.Key, err)
		}
		if writesByKey[entry.Key] == nil {
			keys = append(keys, entry.Key)
		}
		writesByKey[entry.Key] = append(writesByKey[entry.Key], writes[i])
	}
	if len(keys) == 0 {
		return nil
	}
	return s.withKeys("JSON.MSET", store.Exclusive, keys, func(tx Scope) error {
		var demand store.Demand
		for _, key := range keys {
			if err := tx.JSON(key).checkWrites(writesByKey[key], &demand); err != nil {
				return err
			}
		}
		if err := tx.engine.Admit(keys[0], demand); err != nil {
			return err
		}
		for i, write := range writes {
			if _, err := tx.JSON(entries[i].Key).set(write.Path, write.Value, object.Always, "json.mset"); err != nil {
				return err
			}
		}
		return nil
	})
}

// checkWrites returns the first error that the writes would give, and adds their cost to demand.
func (j JSON) checkWrites(writes []jsonWrite, demand *store.Demand) error {
	replacesRoot := objectOps.ParsedPath(writes[0].Path).IsRoot()
	if replacesRoot {
		demand.Replaced = append(demand.Replaced, j.key)
	} else {
		demand.Retained = append(demand.Retained, j.key)
	}
	op := j.newOp(object.TypeJSON, elementsCost("", store.MaxShardLockElements+1), store.Inspects)
	return store.ViewValue(j.scope.engine, op, func(doc *object.JSON) error {
		if doc.Len() == 0 && !replacesRoot {
			return ErrNoKey
		}
		growth, err := objectOps.CheckJSONWrites(doc, writes)
		demand.Bytes += growth
		return err
	})
}

// Merge applies an RFC 7396 patch to each match: see [object.JSON.Merge].
// JSON.MERGE, O(path + patch + what it replaces).
func (j JSON) Merge(path string, patch any) error {
	operand, err := object.NewJSON(patch)
	if err != nil {
		return newKeyError(j.key, err)
	}
	u := jsonUpdate{command: "JSON.MERGE", event: "json.merge", path: object.NewJSONPath(path), operand: operand, isPatch: true}
	u.growth, u.allowsMissing = computeStoreGrowth(u.path, operand), objectOps.ParsedPath(u.path).IsRoot()
	return j.update(u, func(doc *object.JSON) (bool, error) { return true, doc.Merge(u.path, operand) })
}

func (j JSON) countChanges(u jsonUpdate, fn func(*object.JSON, object.JSONPath) (int, error)) (count int, err error) {
	err = j.update(u, func(doc *object.JSON) (_ bool, err error) {
		count, err = fn(doc, u.path)
		return count > 0, err
	})
	return count, err
}

// Remove removes each match, and returns their number. It deletes the key with its root, or with
// the root's last entry. JSON.DEL, O(path + what it removes).
func (j JSON) Remove(path string) (removedCount int, err error) {
	u := jsonUpdate{command: "JSON.DEL", event: "json.del", path: object.NewJSONPath(path), movesEntries: true, allowsMissing: true}
	return j.countChanges(u, (*object.JSON).Remove)
}

// Clear empties each array and object and sets each number to 0, and returns how many of them have
// changed. JSON.CLEAR, O(path + what it removes).
func (j JSON) Clear(path string) (clearedCount int, err error) {
	return j.countChanges(jsonUpdate{command: "JSON.CLEAR", event: "json.clear", path: object.NewJSONPath(path)}, (*object.JSON).Clear)
}

// Toggle inverts each boolean, and returns its new value. JSON.TOGGLE, O(path).
func (j JSON) Toggle(path string) ([]object.Optional[bool], error) {
	return updateMatches(j, jsonUpdate{command: "JSON.TOGGLE", event: "json.toggle", path: object.NewJSONPath(path)}, (*object.JSON).Toggle)
}

// AppendString appends text to each string, and returns its new length in bytes.
// JSON.STRAPPEND, amortized O(path + text).
func (j JSON) AppendString(path, text string) ([]object.Optional[int], error) {
	u := jsonUpdate{command: "JSON.STRAPPEND", event: "json.strappend", path: object.NewJSONPath(path), growth: int64(len(text)), kind: jsontree.String}
	return updateMatches(j, u, func(doc *object.JSON, path object.JSONPath) ([]object.Optional[int], error) {
		return doc.AppendString(path, text)
	})
}

// Append appends values to each array, and returns its new length. JSON.ARRAPPEND, O(path + values).
func (j JSON) Append(path string, values ...any) ([]object.Optional[int], error) {
	return j.insertValues("JSON.ARRAPPEND", "json.arrappend", path, values, (*object.JSON).Append)
}

// Insert inserts values before an index of each array, and returns its new length: see
// [object.JSON.Insert]. JSON.ARRINSERT, O(path + values + length/64).
func (j JSON) Insert(path string, index int, values ...any) ([]object.Optional[int], error) {
	return j.insertValues("JSON.ARRINSERT", "json.arrinsert", path, values, func(doc *object.JSON, path object.JSONPath, operands ...any) ([]object.Optional[int], error) {
		return doc.Insert(path, index, operands...)
	})
}

func (j JSON) insertValues(command string, event store.Event, path string, values []any,
	insert func(*object.JSON, object.JSONPath, ...any) ([]object.Optional[int], error),
) ([]object.Optional[int], error) {
	u, operands := jsonUpdate{command: command, event: event, path: object.NewJSONPath(path), kind: jsontree.Array}, make([]any, len(values))
	for i, value := range values {
		operand, err := object.NewJSON(value)
		if err != nil {
			return nil, newKeyError(j.key, err)
		}
		operands[i], u.growth = operand, u.growth+objectOps.JSONGrowth(operand)
	}
	return updateMatches(j, u, func(doc *object.JSON, path object.JSONPath) ([]object.Optional[int], error) {
		return insert(doc, path, operands...)
	})
}

// Pop removes the element of each array that is nearest to an index, which is -1 for the last. It
// returns the element's text, or "" for an empty array. JSON.ARRPOP, O(path + result + length/64).
func (j JSON) Pop(path string, index int) (texts []object.Optional[string], err error) {
	u := jsonUpdate{command: "JSON.ARRPOP", event: "json.arrpop", path: object.NewJSONPath(path)}
	err = j.update(u, func(doc *object.JSON) (_ bool, err error) {
		texts, err = doc.Pop(u.path, index)
		return slices.ContainsFunc(texts, func(text object.Optional[string]) bool { return text.Value != "" }), err
	})
	return texts, err
}

// Trim keeps the elements of each array from start to stop, and returns its new length: see
// [object.JSON.Trim]. JSON.ARRTRIM, O(path + what it removes + length/64).
func (j JSON) Trim(path string, start, stop int) ([]object.Optional[int], error) {
	u := jsonUpdate{command: "JSON.ARRTRIM", event: "json.arrtrim", path: object.NewJSONPath(path)}
	return updateMatches(j, u, func(doc *object.JSON, path object.JSONPath) ([]object.Optional[int], error) {
		return doc.Trim(path, start, stop)
	})
}

// IncrBy adds delta to each number, and returns the sum: see [object.JSON.IncrBy].
// JSON.NUMINCRBY, O(path).
func (j JSON) IncrBy(path string, delta any) ([]object.Optional[json.Number], error) {
	return j.applyArithmetic("JSON.NUMINCRBY", "json.numincrby", path, delta, (*object.JSON).IncrBy)
}

// MultiplyBy is [JSON.IncrBy] for a product. JSON.NUMMULTBY, O(path).
func (j JSON) MultiplyBy(path string, factor any) ([]object.Optional[json.Number], error) {
	return j.applyArithmetic("JSON.NUMMULTBY", "json.nummultby", path, factor, (*object.JSON).MultiplyBy)
}

// RaiseTo is [JSON.IncrBy] for a power. JSON.NUMPOWBY, O(path).
func (j JSON) RaiseTo(path string, exponent any) ([]object.Optional[json.Number], error) {
	return j.applyArithmetic("JSON.NUMPOWBY", "json.numpowby", path, exponent, (*object.JSON).RaiseTo)
}

func (j JSON) applyArithmetic(command string, event store.Event, path string, value any,
	apply func(*object.JSON, object.JSONPath, any) ([]object.Optional[json.Number], error),
) ([]object.Optional[json.Number], error) {
	const maxNumberGrowth = 8
	operand, err := object.NewJSON(value)
	if err != nil {
		return nil, newKeyError(j.key, err)
	}
	u := jsonUpdate{command: command, event: event, path: object.NewJSONPath(path), growth: maxNumberGrowth}
	return updateMatches(j, u, func(doc *object.JSON, path object.JSONPath) ([]object.Optional[json.Number], error) {
		return apply(doc, path, operand)
	})
}
