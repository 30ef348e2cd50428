package listpack

import (
	"slices"
	"strconv"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/minium/minium/internal/alloc"
	"github.com/minium/minium/internal/heaptest"
	"github.com/minium/minium/internal/testenv"
	"github.com/minium/minium/internal/unsafeconv"
)

func TestPack_StructIsSmall(t *testing.T) {
	assert.LessOrEqual(t, alloc.SizeOf[Pack](), 32)
}

func TestBorrow_EditsDoNotAllocate(t *testing.T) {
	stored := newPack("name", "ann", "age", "41", "bio", repeatX(600))
	scratch := make([]byte, 0, 1024)
	var size int
	allocs := testenv.CountAllocs(10, func() {
		p := Borrow(append(scratch, stored.Bytes()...))
		var digits [MaxIntLen]byte
		age, _ := p.Find(p.First(), "age", 1)
		p.Replace(p.Next(age), unsafeconv.String(strconv.AppendInt(digits[:0], 1e9, 10)))
		p.Insert(p.First(), "id", unsafeconv.String(digits[:3]))
		p.RemoveBack(2)
		p.Remove("ann", 1)
		size = 0
		for elem := range p.All() {
			size += len(elem.View(&digits))
		}
	})
	assert.Zero(t, allocs)
	assert.Equal(t, len("id100nameage1000000000"), size)
}

func TestBorrow_ReallocatesBeyondCapacity(t *testing.T) {
	scratch := make([]byte, 0, 16)
	p := Borrow(scratch)
	p.Append("1234567x")
	assert.False(t, p.Borrowed())

	p = Borrow(scratch)
	p.Append("123456x")
	assert.True(t, p.Borrowed())
	assert.Zero(t, p.HeapBytes())
	before := slices.Clone(p.Bytes())

	p.Insert(p.First(), "a")
	assert.False(t, p.Borrowed())
	assert.Equal(t, 8, p.Payload())
	assert.Equal(t, before, scratch[:16], "the borrowed bytes are unchanged")
}

func TestHeapBytes_MatchesHeap(t *testing.T) {
	members := heaptest.Members(300)
	packs := make([]Pack, 1000)
	reported, heapBytes := heaptest.Measure(func() (total int) {
		for i := range packs {
			for _, member := range members[:i%len(members)] {
				packs[i].Append(member)
			}
			total += packs[i].HeapBytes()
		}
		return total
	})
	assert.InEpsilon(t, heapBytes, reported, 0.01)
}

func TestHeapBytes_IsProportionalToSize(t *testing.T) {
	var p Pack
	for _, member := range heaptest.Members(2000) {
		p.Append(member)
		require.LessOrEqual(t, p.HeapBytes(), p.Size()*13/10+16)
	}
	for p.Len() > 0 {
		p.RemoveAt(p.Seek(p.Len()/3), 1)
		require.LessOrEqual(t, p.HeapBytes(), p.Size()*3/2+32)
	}
}

// However full its allocation, a pack that is used at its ends is seldom moved.
func TestPack_EditsAtEndsSeldomMoveEntries(t *testing.T) {
	const value, rounds = "m0000001", 2000
	for name, round := range map[string]func(p *Pack) (unmoved Pos){
		"queue":         func(p *Pack) Pos { p.RemoveFront(1); p.Append(value); return p.Seek(p.Len() - 2) },
		"reverse queue": func(p *Pack) Pos { p.RemoveBack(1); p.Insert(p.First(), value); return p.Seek(1) },
	} {
		for _, count := range []int{700, 817, 818} {
			p := newPack(slices.Repeat([]string{value}, count)...)
			moveCount := 0
			for range rounds {
				first, last := &p.Bytes()[p.First().offset], &p.Bytes()[p.Prev(p.End()).offset]
				unmoved := round(&p)
				if now := &p.Bytes()[unmoved.offset]; now != first && now != last {
					moveCount++
				}
			}
			assert.Less(t, moveCount, rounds/50, "%s of %d", name, count)
		}
	}
}

func TestAppend_RejectsMoreThanMaxSize(t *testing.T) {
	megabyte := repeatX(1 << 20)
	p := newPack("a")
	assert.False(t, p.Append(slices.Repeat([]string{megabyte}, 2048)...))
	assert.Equal(t, []string{"a"}, collectTexts(p.All()))
}
