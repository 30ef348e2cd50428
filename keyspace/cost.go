package keyspace

import (
	"math"

	"github.com/minium/minium/internal/number"
	"github.com/minium/minium/internal/store"
	"github.com/minium/minium/object"
)

var (
	// constantCost is the cost of an operation that visits no element.
	constantCost = store.Cost{}
	// pointCost is the cost of an operation on one element.
	pointCost   = store.Cost{Elements: 1}
	counterCost = store.Cost{Elements: 1, Bytes: number.MaxIntLen}
)

func elementsCost(command string, elements int) store.Cost {
	return store.Cost{Command: command, Elements: elements}
}

func fullScanCost(command string) store.Cost { return elementsCost(command, store.AllElements) }

// scanCost counts a pattern as work too: matching may take its length for each byte.
func scanCost(command string, options object.ScanOptions) store.Cost {
	return elementsCost(command, max(objectOps.ScanCount(options), len(options.Match)))
}

func insertCost(command string, texts ...string) store.Cost {
	cost := elementsCost(command, len(texts))
	for _, text := range texts {
		cost.Bytes += int64(len(text)) + store.ElementOverhead
	}
	return cost
}

// hashCost returns the cost of reading items that are not kept.
func hashCost(command string, items ...string) store.Cost {
	return elementsCost(command, int(min(insertCost(command, items...).Bytes/store.ElementOverhead, store.MaxShardLockBytes)))
}

// boundedCost returns the cost of visiting what a value has in a range of that many
// elements. However wide the range, that is fast if the value is small.
func boundedCost(command string, elements int) store.Cost {
	if elements > store.MaxShardLockElements {
		return fullScanCost(command)
	}
	return elementsCost(command, elements)
}

// moveCost is the cost of adding elements that leave another key. It adds no bytes,
// so a full keyspace admits it.
func moveCost(elements ...string) store.Cost {
	cost := elementsCost("", len(elements))
	for _, element := range elements {
		cost.Elements += len(element) / store.ElementOverhead
	}
	return cost
}

// storeCost returns the cost of replacing a key's value by a new one.
func storeCost(value object.Value) store.Cost {
	if objectOps.IsEmptyCollection(value) {
		return constantCost
	}
	if _, body, flat := objectOps.InlineBytes(value); flat {
		return store.Cost{Bytes: int64(len(body)) + store.ElementOverhead}
	}
	return store.Cost{Bytes: int64(value.HeapBytes()) + store.EstimateSeriesIndexBytes(0, value)}
}

// idLookupCost is the cost of finding each of count IDs, which takes a search of its block.
func idLookupCost(command string, count int) store.Cost {
	const entriesScanned = 16
	return elementsCost(command, min(count, math.MaxInt/entriesScanned)*entriesScanned)
}
