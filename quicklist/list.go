package quicklist

import "github.com/minium/minium/listpack"

// MaxElementLen is the length of the longest element. An edit that is given a
// longer one reports false and changes nothing.
const MaxElementLen = 512 << 20

// A List is a sequence of strings, indexed from zero. The zero value is an
// empty list with the default limit. Assigning a List moves it; [List.Clone]
// makes a second one.
type List struct {
	pack     listpack.Pack // empty unless the list is packed
	nodeList *nodeList     // nil while the list is packed
	settings
}

type settings struct {
	limit         Limit
	compressDepth int32
}

// New returns an empty list.
func New(limit Limit) List { return List{settings: settings{limit: limit}} }

// Packed reports whether the list is a single listpack.
func (l *List) Packed() bool { return l.nodeList == nil }

// Len returns the number of elements.
func (l *List) Len() int {
	if l.nodeList != nil {
		return l.nodeList.total.count
	}
	return l.pack.Len()
}

// Payload returns the total length of the elements.
func (l *List) Payload() int {
	if l.nodeList != nil {
		return l.nodeList.total.payload
	}
	return l.pack.Payload()
}

// HeapBytes returns the heap that the list holds, beyond the List itself.
func (l *List) HeapBytes() int {
	if l.nodeList != nil {
		return l.nodeList.heapBytes()
	}
	return l.pack.HeapBytes()
}

// Clone returns a copy that owns its bytes, and is packed if the list is.
func (l *List) Clone() List {
	if l.nodeList != nil {
		return List{nodeList: l.nodeList.clone(), settings: l.settings}
	}
	return List{pack: l.pack.Clone(), settings: l.settings}
}

// PushFront adds value at the front.
func (l *List) PushFront(value string) bool { return l.push(front, value) }

// PushBack adds value at the back.
func (l *List) PushBack(value string) bool { return l.push(back, value) }

func (l *List) push(at end, value string) bool {
	switch pack := &l.pack; {
	case len(value) > MaxElementLen:
		return false
	case l.staysPacked(value):
		pack.Insert(at.pos(pack), value)
	default:
		l.unpack().push(at, value)
	}
	return true
}

// Insert adds value so that it has index i. It reports false unless i is from
// zero to Len.
func (l *List) Insert(i int, value string) bool {
	switch pack := &l.pack; {
	case i == l.Len():
		return l.PushBack(value)
	case i == 0:
		return l.PushFront(value)
	case !l.has(i) || len(value) > MaxElementLen:
		return false
	case l.staysPacked(value):
		pack.Insert(pack.Seek(i), value)
	default:
		l.unpack().insert(i, value)
	}
	return true
}

// Set overwrites element i. It reports false if there is none.
func (l *List) Set(i int, value string) bool {
	switch pack := &l.pack; {
	case !l.has(i) || len(value) > MaxElementLen:
		return false
	case l.staysPacked(value): // Redis too counts the value as one more
		pack.Replace(pack.Seek(i), value)
	default:
		l.unpack().set(i, value)
		l.repack()
	}
	return true
}

// PopFront removes and returns the first element, if there is one.
func (l *List) PopFront() (string, bool) { return l.pop(front) }

// PopBack removes and returns the last element, if there is one.
func (l *List) PopBack() (string, bool) { return l.pop(back) }

func (l *List) pop(at end) (string, bool) {
	value, ok := l.peek(at)
	if ok {
		l.drop(at, 1)
	}
	return value, ok
}

// Clear removes every element, and keeps the list's limit and depth.
func (l *List) Clear() { l.RemoveBack(l.Len()) }

// RemoveFront removes the first n elements, or all.
func (l *List) RemoveFront(n int) { l.drop(front, n) }

// RemoveBack removes the last n elements, or all.
func (l *List) RemoveBack(n int) { l.drop(back, n) }

func (l *List) drop(at end, n int) {
	if l.nodeList == nil {
		at.drop(&l.pack, n)
		l.pack.Shrink()
	} else if n > 0 {
		l.nodeList.drop(at, min(n, l.Len()))
		l.repack()
	}
}

// RemoveRange removes the elements whose index is at least from and less than
// to. It does not decode the nodes that it removes entirely.
func (l *List) RemoveRange(from, to int) {
	from, count := l.clamp(from, to)
	switch pack := &l.pack; {
	case count == 0:
	case from == 0:
		l.RemoveFront(count)
	case from+count == l.Len():
		l.RemoveBack(count)
	case l.nodeList == nil:
		pack.RemoveAt(pack.Seek(from), count)
	default:
		l.nodeList.removeRange(from, count)
		l.repack()
	}
}

// Remove deletes the first limit elements that equal value, in one pass, and
// returns how many there were.
func (l *List) Remove(value string, limit int) int { return l.remove(front, value, limit) }

// RemoveBackward deletes the last limit elements that equal value, and returns
// how many there were.
func (l *List) RemoveBackward(value string, limit int) int { return l.remove(back, value, limit) }

func (l *List) remove(from end, value string, limit int) int {
	if l.nodeList == nil {
		return from.remove(&l.pack, value, limit)
	}
	removed := l.nodeList.remove(from, value, limit)
	if removed > 0 {
		l.repack()
	}
	return removed
}

// staysPacked reports whether the list is packed and may take value. Like Redis,
// it does not count the entry's head and back-length.
func (l *List) staysPacked(value string) bool {
	return l.nodeList == nil && l.limit.hasCapacity(&l.pack, len(value))
}

// unpack returns the list's nodes, which it creates if the list is packed.
func (l *List) unpack() *nodeList {
	if l.nodeList == nil {
		l.createNodeList()
	}
	return l.nodeList
}

func (l *List) createNodeList() {
	pack := l.pack
	if pack.Borrowed() {
		pack = pack.Clone()
	}
	l.pack, l.nodeList = listpack.Pack{}, &nodeList{settings: l.settings}
	if pack.Len() > 0 {
		l.nodeList.extend(back, pack)
	}
}

// repack packs a list that is down to half of the limit. The gap keeps a list
// near the limit from switching back and forth.
func (l *List) repack() {
	c := l.nodeList
	if c.neverPacked || !l.limit.fitsHalf(c.total.size, c.total.count) {
		return
	}
	c.rebalance(0, len(c.nodes.items()))
	nodes := c.nodes.items()
	if len(nodes) > 1 {
		return
	}
	if len(nodes) == 1 {
		l.pack = *c.openForEdit(0)
	}
	l.nodeList = nil
}
