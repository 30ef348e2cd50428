package vectorset

import (
	"math/bits"

	"github.com/minium/minium/internal/alloc"
)

// maxPageBytes bounds the memory that one insertion allocates for a table, unless a single
// row is larger.
const maxPageBytes = 32 << 10

// A table is a sequence of rows of equal width, in pages of a power of two of rows. Only
// the first page can be smaller, while it is the only one.
type table[T any] struct {
	pages  [][]T
	width  int
	length uint32
	shift  uint8
}

// newFlatTable returns a table of single values that never has a second page.
func newFlatTable[T any]() table[T] { return table[T]{width: 1, shift: maxLenBits} }

func newTable[T any](width int) table[T] {
	pageRows := max(maxPageBytes/(width*alloc.SizeOf[T]()), 1)
	return table[T]{width: width, shift: uint8(bits.Len(uint(pageRows)) - 1)}
}

func (t *table[T]) row(index uint32) []T {
	shift := t.shift % 32
	start := int(index&(1<<shift-1)) * t.width
	return t.pages[index>>shift][start : start+t.width]
}

func (t *table[T]) capacity() int {
	if len(t.pages) == 0 {
		return 0
	}
	return len(t.pages) * (len(t.pages[0]) / t.width)
}

// nextPageRows returns the size of the page that a full table allocates.
func (t *table[T]) nextPageRows() int { return min(int(t.length+t.length/4+1), 1<<t.shift) }

// appendRow adds a row of zero values, and returns it.
func (t *table[T]) appendRow() []T {
	switch {
	case int(t.length) < t.capacity():
	case t.length < 1<<t.shift:
		t.resizeFirstPage()
	default:
		t.pages = append(t.pages, make([]T, t.width<<t.shift))
	}
	t.length++
	return t.row(t.length - 1)
}

func (t *table[T]) resizeFirstPage() {
	page := make([]T, t.nextPageRows()*t.width)
	if len(t.pages) > 0 {
		copy(page, t.pages[0])
	}
	t.pages = [][]T{page}
}

// removeRow moves the last row to index. It keeps some free capacity, so that alternating
// insertions and deletions do not allocate each time.
func (t *table[T]) removeRow(index uint32) {
	t.length--
	last := t.row(t.length)
	copy(t.row(index), last)
	clear(last)
	switch freeRows := t.capacity() - int(t.length); {
	case len(t.pages) == 1 && freeRows > int(t.length)+1:
		t.resizeFirstPage()
	case len(t.pages) > 1 && freeRows > 1<<t.shift+1<<t.shift/4:
		t.pages[len(t.pages)-1] = nil
		if t.pages = t.pages[:len(t.pages)-1]; len(t.pages) < cap(t.pages)/4 {
			t.pages = append([][]T(nil), t.pages...)
		}
	}
}

// pageBytes returns the heap of a page. The header that a page with pointers needs is
// ignored, because it is not there in a full one.
func (t *table[T]) pageBytes(rowCount int) int {
	return alloc.Size(rowCount * t.width * alloc.SizeOf[T]())
}

func (t *table[T]) heapBytes() int {
	if len(t.pages) == 0 {
		return 0
	}
	return alloc.PointerSize(cap(t.pages)*alloc.SizeOf[[]T]()) + len(t.pages)*t.pageBytes(len(t.pages[0])/t.width)
}

// bytesToGrow returns about how much appendRow would allocate.
func (t *table[T]) bytesToGrow() int {
	if int(t.length) < t.capacity() {
		return 0
	}
	return t.pageBytes(t.nextPageRows())
}

func (t *table[T]) clone() table[T] {
	cloned := *t
	cloned.pages = make([][]T, len(t.pages))
	for i, page := range t.pages {
		cloned.pages[i] = make([]T, len(page))
		copy(cloned.pages[i], page)
	}
	return cloned
}
