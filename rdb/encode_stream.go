package rdb

import (
	"github.com/minium/minium/internal/streamops"
	"github.com/minium/minium/object"
	"github.com/minium/minium/stream"
)

// chooseStreamKind returns the newest layout that the version has.
func (e *encoder) chooseStreamKind() kind {
	switch e.version {
	case Version9:
		return kindStream
	case Version10:
		return kindStreamCounters
	case Version13:
		return kindStreamTokens
	case Version14, Version17, VersionMinium:
		return kindStreamReleased
	}
	return kindStreamActive
}

func (e *encoder) writeStream(k kind, s *object.Stream) {
	e.writeCount(s.Blocks())
	for block := range streamops.Ops.ViewBlocks(&s.Stream) {
		e.writeStreamNode(block.Node(e.node))
		if !e.ok() {
			return
		}
	}
	counters, groups := s.Counters(), s.Groups()
	e.writeCount(s.Len())
	e.writeID(counters.LastID)
	if k >= kindStreamCounters {
		e.writeID(s.FirstID())
		e.writeID(counters.MaxDeletedID)
		e.writeLength(uint64(counters.EntriesAdded))
	}
	e.writeCount(len(groups))
	for _, group := range groups {
		e.fail(e.writeGroup(k, s.Group(group.Name), group))
	}
	if k >= kindStreamTokens {
		e.writeTokens(s)
	}
}

func (e *encoder) writeStreamNode(base stream.ID, node []byte, err error) {
	e.node = node
	e.fail(err)
	if err == nil && e.version == Version17 {
		node = lengthenBacklengths(node)
	}
	e.writeCount(rawIDSize)
	e.writeRawID(base)
	e.writeBlob(node)
}

func (e *encoder) writeGroup(k kind, group stream.Group, info stream.GroupInfo) error {
	e.writeName(info.Name)
	e.writeID(info.LastDelivered)
	if k >= kindStreamCounters {
		e.writeLength(uint64(info.EntriesRead))
	}
	e.writeCount(info.Pending)
	err := e.writePending(group, stream.PendingQuery{}, func(p stream.Pending) {
		e.writeMillis(p.Delivered.UnixMilli())
		e.writeLength(uint64(p.Deliveries))
	})
	if err != nil {
		return err
	}
	if err := e.writeConsumers(k, group); err != nil || k < kindStreamReleased {
		return err
	}

	released, err := group.Released()
	if err != nil {
		return err
	}
	e.writeCount(info.Released)
	for id := range released {
		e.writeRawID(id)
		if !e.ok() {
			break
		}
	}
	return nil
}

// writePending writes each ID that query selects, and calls more after each.
func (e *encoder) writePending(group stream.Group, query stream.PendingQuery, more func(stream.Pending)) error {
	picked, err := group.Pending(e.now.Time(), query)
	if err != nil {
		return err
	}
	for p := range picked {
		e.writeRawID(p.ID)
		more(p)
		if !e.ok() {
			break
		}
	}
	return nil
}

func (e *encoder) writeConsumers(k kind, group stream.Group) error {
	consumers, err := group.Consumers()
	e.writeCount(len(consumers))
	for i := 0; i < len(consumers) && err == nil && e.ok(); i++ {
		consumer := &consumers[i]
		e.writeName(consumer.Name)
		e.writeMillis(consumer.Seen.UnixMilli())
		if k >= kindStreamActive {
			e.writeMillis(max(consumer.Active.UnixMilli(), -1)) // which means never
		}
		e.writeCount(consumer.Pending)
		err = e.writePending(group, stream.PendingQuery{}.Of(consumer.Name), func(stream.Pending) {})
	}
	return err
}

func (e *encoder) writeTokens(s *object.Stream) {
	info := s.Idempotence(e.now.Time())
	e.writeCount(int(info.Lifetime.Seconds()))
	e.writeCount(info.PerProducer)
	e.writeCount(info.Producers)
	for producer, tokens := range s.Producers(e.now.Time()) {
		e.writeName(producer)
		e.writeCount(len(tokens))
		for i := 0; i < len(tokens) && e.ok(); i++ {
			e.writeName(tokens[i].Token)
			e.writeID(tokens[i].ID)
		}
	}
	e.writeLength(uint64(info.Added))
	e.writeLength(uint64(info.Duplicates))
}
