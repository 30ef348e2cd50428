package lua

import (
	"fmt"
	"math"
	"runtime"

	lunar "github.com/mmcdole/lunar"
)

const (
	maxStackValues   = 1 << 18
	maxReusableBytes = 4 << 20 // a machine with a larger heap is dropped after its run
	minCycleBytes    = 1 << 20 // allocated between two collections

	maxRecycledTables = 32
	maxRecycledLength = 64

	// Estimates for what a Go function builds, which the interpreter cannot measure until it returns.
	tableBytes   = 256
	elementBytes = 32
)

// A heap is the memory accounting of a machine.
type heap struct {
	maxBytes      int64
	heapBytes     int64 // after the last collection
	baselineBytes int64 // heapBytes before the run, which the run is not charged for
	chargedBytes  int64 // by the Go function that is running

	// A table that Go can refer to costs two weak pointers, which is more than a short
	// script does. So the first few of each run are emptied and used again.
	tables         []*lunar.Table
	usedTableCount int
}

// computeHardLimit returns the interpreter's own limit. That one counts garbage (see
// checkHeap), so it is only for a finalizer that a stack overflow has kept from running.
func (h *heap) computeHardLimit() int {
	return int(min(4*min(h.maxBytes, math.MaxInt64/8)+2*maxReusableBytes, math.MaxInt))
}

func (h *heap) newMemoryError() error {
	return fmt.Errorf("ERR the script needs more memory than ScriptLimits.MaxMemoryBytes=%d", h.maxBytes)
}

// checkSize stops the run if size is over the limit, and reports whether the run continues.
func (m *machine) checkSize(size int64) bool {
	if size > m.maxBytes {
		m.cancel(m.newMemoryError())
	}
	return m.ctx.Err() == nil
}

// requireSize is checkSize for a function that Lua called. It does not return if the run has stopped.
func (c call) requireSize(size int64) {
	if !c.checkSize(size) {
		c.ThrowError(c.ctx.Err())
	}
}

// chargeBytes is requireSize for the sum of the sizes in this call.
func (c call) chargeBytes(size int) {
	c.chargedBytes += int64(size)
	c.requireSize(c.chargedBytes)
}

// checkHeap runs after each collection, and enforces the limit. It returns the
// collector's pause: the size at the next collection, in percent of the present one.
func checkHeap(c call) lunar.Outcome {
	measureUsage := func() int64 {
		c.heapBytes = int64(must(c.state.HeapBytes()))
		return c.heapBytes - c.baselineBytes
	}
	used := measureUsage()
	if used > c.maxBytes {
		// Every table that Go has seen is a root until Go's collector frees its handle.
		c.tables, c.usedTableCount = nil, 0
		runtime.GC()
		c.rethrowError(c.Collect())
		used = measureUsage()
	}
	c.requireSize(used)
	step := min(max(c.heapBytes, minCycleBytes), max(c.maxBytes-max(used, 0), c.maxBytes/4))
	return c.ReturnNumber(float64(100 + 100*step/c.heapBytes))
}

// newTable returns an empty table for about length array elements.
func (m *machine) newTable(length int) *lunar.Table {
	if length > maxRecycledLength || m.usedTableCount == maxRecycledTables {
		const maxCapacityHint = 1 << 12
		return must(m.state.NewTableWithCapacity(min(length, maxCapacityHint), 0))
	}
	if m.usedTableCount == len(m.tables) {
		m.tables = append(m.tables, must(m.state.NewTable()))
	}
	m.usedTableCount++
	return m.tables[m.usedTableCount-1]
}

func (m *machine) recycleTables() {
	for i, table := range m.tables[:m.usedTableCount] {
		if !m.clearTable(table) {
			m.tables[i] = must(m.state.NewTable())
		}
	}
	m.usedTableCount = 0
}

// clearTable reports false if table has grown too large to be worth clearing.
func (m *machine) clearTable(table *lunar.Table) bool {
	count := 0
	for key := range iterateFields(table) {
		count++
		if count > maxRecycledLength {
			return false
		}
		mustSucceed(table.RawSet(key, lunar.Nil()))
	}
	mustSucceed(m.state.SetMetatable(table.Value(), nil))
	return true
}
