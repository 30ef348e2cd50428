package quicklist

// A deque is a slice with free capacity at both ends. Unlike a ring buffer it
// never wraps, so its items can be searched and sliced directly.
type deque[T any] struct {
	slots     []T
	low, high int
}

func (d *deque[T]) items() []T { return d.slots[d.low:d.high] }

func (d *deque[T]) clone() deque[T] {
	slots := make([]T, d.high-d.low)
	return deque[T]{slots: slots, high: copy(slots, d.items())}
}

func (d *deque[T]) insert(i int, item T) {
	if i == 0 && d.low == 0 || i > 0 && d.high == len(d.slots) {
		d.center()
	}
	if i == 0 {
		d.low--
	} else {
		d.high++
		copy(d.items()[i+1:], d.items()[i:])
	}
	d.items()[i] = item
}

func (d *deque[T]) remove(from, to int) {
	switch items := d.items(); from {
	case to:
		return
	case 0:
		clear(items[:to])
		d.low += to
	default:
		clear(items[from+copy(items[from:], items[to:]):])
		d.high -= to - from
	}
	if d.isSparse() {
		d.center()
	}
}

func (d *deque[T]) isSparse() bool { return len(d.slots) > 2*(d.high-d.low)+6 }

// center leaves equal free capacity at both ends, and at least one slot.
func (d *deque[T]) center() {
	items, slots := d.items(), d.slots
	n := len(items)
	if len(slots) < n+n/4+2 || d.isSparse() {
		slots = make([]T, n+n/2+3)
	}
	low := (len(slots) - n) / 2
	copy(slots[low:], items)
	clear(slots[:low])
	clear(slots[low+n:])
	*d = deque[T]{slots: slots, low: low, high: low + n}
}
