package main

import (
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/minium/minium/object"
	"github.com/minium/minium/rdb"
	"github.com/minium/minium/stream"
)

// maxClockSkew is how far the clocks of a cluster's nodes may differ. What expires sooner
// than this is not compared.
const maxClockSkew = 2 * time.Second

// An expiringCollection can have a deadline for each element.
type expiringCollection interface {
	Deadlines(elements ...string) []object.Optional[time.Time]
}

// compareEntry returns how a key on the target differs from the file's entry, as both will be
// at cutoffTime. Payload is the key's DUMP, or nil if it is missing.
func compareEntry(entry rdb.Entry, payload []byte, deadline int64, cutoffTime time.Time) error {
	expected := listContents(entry.Value, cutoffTime)
	if len(expected) == 0 || !entry.Deadline.IsZero() && !entry.Deadline.After(cutoffTime) {
		return nil
	}
	if payload == nil {
		return errors.New("it is missing")
	}
	value, err := rdb.Restore(payload, nil, cutoffTime)
	switch {
	case err != nil:
		return fmt.Errorf("its DUMP cannot be read: %w", err)
	case value.Type() != entry.Value.Type():
		return fmt.Errorf("its type is %v, expected %v", value.Type(), entry.Value.Type())
	case !slices.Equal(listContents(value, cutoffTime), expected):
		return errors.New("its value differs")
	case deadline != formatDeadline(entry.Deadline):
		return fmt.Errorf("its deadline is %d, expected %d (Unix milliseconds, 0 for none)", deadline, formatDeadline(entry.Deadline))
	}
	return nil
}

// listContents returns all that a value will hold at cutoffTime, in a form that does not
// depend on its encoding.
func listContents(value object.Value, cutoffTime time.Time) (contents []string) {
	addElement := func(name string, attribute any) {
		var deadline time.Time
		if collection, ok := value.(expiringCollection); ok {
			deadline = collection.Deadlines(name)[0].Value
		}
		if deadline.IsZero() || deadline.After(cutoffTime) {
			contents = append(contents, fmt.Sprintf("%q %d %v", name, formatDeadline(deadline), attribute))
		}
	}
	switch value := value.(type) {
	case *object.String:
		return []string{value.Get()}
	case *object.List:
		return value.Range(0, -1)
	case *object.Stream:
		return listStreamContents(value, cutoffTime)
	case *object.TimeSeries:
		contents = append(contents, fmt.Sprint(value.Options()))
		for timestamp, number := range value.All() {
			contents = append(contents, fmt.Sprint(timestamp, number))
		}
		return contents
	case *object.Array:
		contents = append(contents, fmt.Sprint(value.Cursor()))
		for index, text := range value.All() {
			contents = append(contents, fmt.Sprint(index), text)
		}
		return contents
	case *object.Hash:
		for _, field := range value.Entries() {
			addElement(field.Name, field.Value)
		}
	case *object.Set:
		for _, member := range value.Members() {
			addElement(member, "")
		}
	case *object.ZSet:
		for member, score := range value.All() {
			addElement(member, score+0) // the sum turns -0 into 0, as a compact encoding does
		}
	case *object.JSON:
		text, _ := value.MarshalJSON() // a document's cannot fail
		return []string{string(text)}
	case *object.VectorSet:
		info := value.Info()
		contents = append(contents, fmt.Sprintln(info.Quantization, info.M, info.Dimensions, info.InputDimensions))
		elements, _ := value.Range(object.Range{}) // the zero Range is valid
		for _, element := range elements {
			vector, _ := value.Quantized(element)
			attribute, _ := value.Attribute(element)
			addElement(element, fmt.Sprintln(vector, attribute))
		}
	default:
		panic(fmt.Sprintf("rdbcopy cannot compare a %v", value.Type()))
	}
	slices.Sort(contents)
	return contents
}

func listStreamContents(s *object.Stream, now time.Time) (contents []string) {
	addLine := func(values ...any) { contents = append(contents, fmt.Sprintln(values...)) }
	addLine(s.Counters())
	for entry := range s.All() {
		addLine(entry.ID, fmt.Sprintf("%q", []string(entry.Fields)))
	}
	for producer, tokens := range s.Producers(now) {
		for _, token := range tokens {
			addLine("token", producer, token.Token, token.ID)
		}
	}
	for _, info := range s.Groups() {
		addLine("group", info.Name, info.LastDelivered, info.EntriesRead, info.Released)
		group := s.Group(info.Name) // which exists, so its methods return no error
		consumers, _ := group.Consumers()
		for _, consumer := range consumers {
			addLine("consumer", info.Name, consumer.Name)
		}
		pending, _ := group.Pending(now, stream.PendingQuery{})
		for entry := range pending {
			addLine("pending", info.Name, entry.ID, entry.Consumer, entry.Delivered.UnixMilli(), entry.Deliveries)
		}
	}
	slices.Sort(contents)
	return contents
}
