package main

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/minium/minium/keyspace"
	"github.com/minium/minium/stream"
)

// The shop's keys.
const (
	orders      = "orders"
	deadLetters = "orders:dead"
	billed      = "billed"
	sold        = "sold"
)

// The groups that read the orders.
const (
	billing = "billing"
	stock   = "stock"
)

const (
	claimAfter  = 200 * time.Millisecond // how long a crashed worker's orders stay pending with it
	maxAttempts = 3
)

type shop struct{ db *keyspace.DB }

// addOrder adds an order. Its number is the token that makes a retry idempotent.
func (s *shop) addOrder(producer string, o order) error {
	options := stream.AddOptions{Producer: producer, Token: o.number}
	_, err := s.db.Stream(orders).AddWith(options, "number", o.number, "item", o.item, "card", o.card)
	return err
}

// addOrdersTwice sends each order twice, as a producer that retries would.
func (s *shop) addOrdersTwice(producer string, list []order) error {
	for _, o := range slices.Concat(list, list) {
		if err := s.addOrder(producer, o); err != nil {
			return err
		}
	}
	return nil
}

// A handler does one group's work on an order. If it fails, it has written nothing.
type handler func(tx *keyspace.Tx, m stream.Message) error

// runWorker handles a group's orders until ctx is done.
func (s *shop) runWorker(ctx context.Context, group, name string, handle handler) error {
	options := keyspace.ConsumeOptions{
		MaxAttempts: maxAttempts,
		DeadLetter:  deadLetters,
		TrimAcked:   true,
		ClaimAfter:  claimAfter,
	}
	return s.db.Stream(orders).Group(group).Consume(ctx, name, options, func(_ context.Context, m stream.Message) error {
		return s.db.Atomic([]string{orders, billed, sold}, func(tx *keyspace.Tx) error {
			return handleOnce(tx, group, m, handle)
		})
	})
}

// handleOnce acknowledges in the handler's transaction, so that an order that is
// delivered twice takes effect once.
func handleOnce(tx *keyspace.Tx, group string, m stream.Message, handle handler) error {
	g := tx.Stream(orders).Group(group)
	pending, err := g.Pending(stream.PendingQuery{Range: stream.Between(m.ID, m.ID)})
	if err != nil || len(pending) == 0 {
		return err
	}
	if err := handle(tx, m); err != nil {
		return err
	}
	_, err = g.Ack(m.ID)
	return err
}

// waitUntilDrained returns once both groups have acknowledged every order, which
// trims it from the stream.
func (s *shop) waitUntilDrained(ctx context.Context) error {
	for {
		if orderCount, err := s.db.Stream(orders).Len(); err != nil || orderCount == 0 {
			return err
		}
		select {
		case <-ctx.Done():
			return context.Cause(ctx)
		case <-time.After(10 * time.Millisecond):
		}
	}
}

func billOrder(tx *keyspace.Tx, m stream.Message) error {
	switch card, _ := m.Fields.Get("card"); {
	case card == "stolen":
		return fmt.Errorf("declined %d times", m.Deliveries)
	case card == "busy" && m.Deliveries == 1:
		return errors.New("the bank is busy")
	}
	number, _ := m.Fields.Get("number")
	_, err := tx.Hash(billed).Set(number, fmt.Sprint("on delivery ", m.Deliveries))
	return err
}

func countSale(tx *keyspace.Tx, m stream.Message) error {
	item, _ := m.Fields.Get("item")
	_, err := tx.Hash(sold).IncrBy(item, 1)
	return err
}
