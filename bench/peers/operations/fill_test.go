package operations

import (
	"slices"
	"sync"

	"github.com/minium/minium/internal/heaptest"
	"github.com/minium/minium/keyspace"
)

// A script passes batches of calls to apply. Each run generates its own inputs, so runs may be concurrent.
type script[O, K any] func(apply func(op[O, K], []input))

func (s *fixture[O, K]) loadObjects(runScript script[O, K], objects []O) {
	runScript(func(o op[O, K], inputs []input) { s.runOnObjects(o, objects, inputs) })
}

// loadServers runs a script on the keyspace and, concurrently, on Redis.
func (s *fixture[O, K]) loadServers(runScript script[O, K]) {
	var loader sync.WaitGroup
	if s.redis != nil {
		loader.Go(func() {
			runScript(func(o op[O, K], inputs []input) { s.redis.load(o.command, inputs) })
			s.redis.closeLoader()
		})
	}
	runScript(func(o op[O, K], inputs []input) { s.runOnKeyspace(o, inputs) })
	loader.Wait()
}

// measureGrowth is loadServers, and returns the bytes that the script added to the keyspace and to Redis.
func (s *fixture[O, K]) measureGrowth(runScript script[O, K]) (heapBytes, redisBytes int64) {
	if s.redis != nil {
		redisBytes = -s.redis.readUsedMemory()
	}
	_, heapBytes = heaptest.Measure(func() *keyspace.DB {
		s.loadServers(runScript)
		return s.db
	})
	if s.redis != nil {
		redisBytes += s.redis.readUsedMemory()
	}
	return heapBytes, redisBytes
}

// measureCopies returns the bytes of copyCount copies of the first key. A single small
// value is below the noise in the memory of a server or a keyspace.
func (s *fixture[O, K]) measureCopies(copyCount int) (heapBytes, redisBytes int64) {
	inputs := s.drawInputs(copyCount, false)
	defer s.loadServers(newBatchScript(deleteDest[O, K](), inputs))
	return s.measureGrowth(newBatchScript(copyToDest[O, K](), inputs))
}

func newBatchScript[O, K any](o op[O, K], inputs []input) script[O, K] {
	return func(apply func(op[O, K], []input)) { apply(o, slices.Clone(inputs)) }
}

// completeData fills the objects and the other keys, and runs the suite's prepare.
func (s *fixture[O, K]) completeData() {
	var loaders sync.WaitGroup
	objects, otherObjects := s.newObjects(), []O(nil)
	loaders.Go(func() { s.loadObjects(s.newFillScript(mainPrefix, 0), objects) })
	if s.usesOtherKey {
		otherObjects = s.newObjects()
		loaders.Go(func() { s.loadObjects(s.newFillScript(otherPrefix, s.size/2), otherObjects) })
		s.loadServers(s.newFillScript(otherPrefix, s.size/2))
	}
	loaders.Wait()
	s.objects, s.otherObjects = objects, otherObjects
	for _, o := range s.prepare {
		runScript := newBatchScript(o, s.drawInputs(s.keyCount, false))
		s.loadObjects(runScript, objects)
		s.loadServers(runScript)
	}
}

func (s *fixture[O, K]) newFillScript(prefix string, first int) script[O, K] {
	return func(apply func(op[O, K], []input)) { s.fill(prefix, first, apply) }
}

// fill replays the shape's insertions and deletions, which leaves each key with the elements from first on.
func (s *fixture[O, K]) fill(prefix string, first int, apply func(op[O, K], []input)) {
	const batch = 500
	applyRange := func(o op[O, K], from, to int) {
		inputs := make([]input, 0, batch)
		needsMember, needsValue := hasPlaceholder(o.command, "fresh"), hasPlaceholder(o.command, "value")
		for id := from; id < to; id++ {
			for keyIndex := range s.keyCount {
				in := s.newElementInput(prefix, keyIndex, id)
				if needsMember {
					in.fresh = s.member(id)
				}
				if needsValue {
					in.value = s.value(id)
				}
				if inputs = append(inputs, in); len(inputs) == batch {
					apply(o, inputs)
					inputs = inputs[:0]
				}
			}
		}
		apply(o, inputs)
	}
	for _, o := range s.create {
		applyRange(o, 0, 1)
	}
	oldest, step := first-s.churnFactor*s.size, max(s.size/20, 1)
	if s.churnFactor == 0 {
		step = s.size
	}
	for next := oldest; next < first+s.size; next += step {
		applyRange(s.add, next, next+step)
		if end := min(next+step-s.peakFactor*s.size, first); end > oldest {
			applyRange(s.remove, oldest, end)
			oldest = end
		}
	}
	if oldest < first {
		applyRange(s.remove, oldest, first)
	}
}
