package quicklist

import (
	"math"
	"math/rand/v2"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/minium/minium/internal/heaptest"
	"github.com/minium/minium/internal/testenv"
)

const member = "m0000001"

var pushes = map[string]func(l *List, value string){
	"back":  func(l *List, value string) { l.PushBack(value) },
	"front": func(l *List, value string) { l.PushFront(value) },
	"both":  func(l *List, value string) { l.push(l.Len()%2 == 0, value) },
}

func TestHeapBytes_PerElement(t *testing.T) {
	largest := testenv.Choose(150_000, 1_500_000)
	for name, push := range pushes {
		var worst float64
		l, heapBytes := heaptest.Measure(func() *List {
			l := newFilledList(0, 0, member)
			for n := 1; n <= largest; n++ {
				push(l, member)
				if n >= 100_000 {
					worst = max(worst, float64(l.HeapBytes())/float64(n))
				}
			}
			return l
		})
		t.Logf("%s: %.2f bytes at worst, %.2f at %d", name, worst, float64(heapBytes)/float64(largest), largest)
		assert.LessOrEqual(t, worst, 10.4, name)
		assert.InEpsilon(t, heapBytes, l.HeapBytes(), 0.005, name)
	}
}

func TestHeapBytes_OfLongElements(t *testing.T) {
	for size, limit := range map[int]float64{36: 1.08, 100: 1.06, 500: 1.05, 1 << 10: 1.07, 2 << 10: 1.08, 5 << 10: 1.07} {
		value := repeatX(size)
		l, heapBytes := heaptest.Measure(func() *List { return newFilledList(0, 2<<20/size, value) })
		ratio := float64(heapBytes) / float64(l.Payload())
		t.Logf("%d bytes: %.3f of the payload", size, ratio)
		assert.LessOrEqual(t, ratio, limit, size)
		assert.InEpsilon(t, heapBytes, l.HeapBytes(), 0.01, size)
	}
}

func TestRemove_ReleasesMemory(t *testing.T) {
	testenv.SkipUnderRace(t)
	const keep = "m0000002"
	for name, removeMost := range map[string]func(l *List, remaining int){
		"front": func(l *List, remaining int) {
			for l.Len() > remaining {
				l.RemoveFront(1)
			}
		},
		"back at once": func(l *List, remaining int) { l.RemoveBack(l.Len() - remaining) },
		"both ends": func(l *List, remaining int) {
			for l.Len() > remaining {
				l.drop(l.Len()%2 == 0, 1)
			}
		},
		"middle":   func(l *List, remaining int) { l.RemoveRange(remaining/2, l.Len()-remaining/2) },
		"by value": func(l *List, _ int) { l.Remove(member, math.MaxInt) },
		"at random": func(l *List, remaining int) {
			for r := rand.New(rand.NewPCG(1, 2)); l.Len() > remaining; {
				i := r.IntN(l.Len())
				l.RemoveRange(i, i+min(5, l.Len()-remaining))
			}
		},
	} {
		for _, c := range []struct {
			limit Limit
			n     int
		}{{0, 30_000}, {0, 100_000}, {4, 10_000}} {
			l := New(c.limit)
			for i := range c.n {
				if i%100 == 0 {
					l.PushBack(keep)
				} else {
					l.PushBack(member)
				}
			}
			removeMost(&l, c.n/100)
			require.NoError(t, l.Validate())
			require.Equal(t, c.n/100, l.Len())
			assert.LessOrEqual(t, l.HeapBytes(), 2*newFilledList(c.limit, l.Len(), member).HeapBytes(), "%s, %v", name, c)
		}
	}
}

func TestPushAndPop_QueueSeldomAllocates(t *testing.T) {
	testenv.SkipUnderRace(t)
	const perNode, nodes = 818, 20
	for length, limit := range map[int]float64{10: 0, 500: 0, 1000: 10, 3000: 4, 10_000: 0, 100_000: 0} {
		for _, in := range []end{front, back} {
			l := newFilledList(0, length, member)
			allocs := testenv.CountAllocs(1, func() {
				for range perNode * nodes {
					l.push(in, member)
					l.drop(!in, 1)
				}
			})
			t.Logf("%d elements: %.2f allocations for each node", length, allocs/nodes)
			assert.LessOrEqual(t, allocs/nodes, limit, length)
		}
	}
}

func TestPushAndPop_AtNodeBoundaryDoNotAllocate(t *testing.T) {
	for _, nodes := range []int{1, 2, 5, 100} {
		l := newFilledList(0, 818*nodes, member)
		assert.Zero(t, testenv.CountAllocs(100, func() {
			l.PushBack(member)
			l.RemoveBack(1)
		}), nodes)
	}
}

func TestBorrow_EditsDoNotAllocate(t *testing.T) {
	stored, scratch := ops.ViewBytes(newFilledList(0, 5, member)), make([]byte, 0, 1024)
	var seen int
	assert.Zero(t, testenv.CountAllocs(10, func() {
		l := ops.Borrow(append(scratch, stored...), 0)
		local := [...]byte{'a', 'b'}
		l.PushFront(string(local[:]))
		l.Insert(2, string(local[:]))
		l.Set(3, "7")
		l.RemoveBack(1)
		l.RemoveRange(4, 5)
		l.RemoveBackward(string(local[:]), 1)
		seen = 0
		for elem := range l.ViewRange(0, 3) {
			seen += elem.Len()
		}
		for i := range l.Indexes("7", math.MaxInt) {
			seen += 100 * i
		}
	}))
	assert.Equal(t, 211, seen)
}
