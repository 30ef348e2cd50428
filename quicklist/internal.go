package quicklist

import (
	"iter"

	"github.com/minium/minium/internal/access"
	"github.com/minium/minium/internal/compress"
	"github.com/minium/minium/listpack"
)

// Internal gives this module's other packages access to a list's listpacks. Only they can
// name its parameter, and its result may change in any release.
func Internal(access.Token) internalOps { return internalOps{} } //nolint:revive // the type is hidden on purpose

var packOps = listpack.Internal(access.Token{})

type internalOps struct{}

// NewUnpacked returns an empty list that is never packed, however short.
func (internalOps) NewUnpacked(limit Limit) List {
	l := New(limit)
	l.nodeList = &nodeList{settings: l.settings, neverPacked: true}
	return l
}

// Borrow returns a packed list over data, which is empty or holds what ViewBytes once
// returned. Edits happen in place until the list outgrows cap(data) or its limit.
func (internalOps) Borrow(data []byte, limit Limit) List {
	return List{pack: listpack.Borrow(data), settings: settings{limit: limit}}
}

// IsBorrowed reports whether l is still stored in the bytes given to Borrow.
func (internalOps) IsBorrowed(l *List) bool { return l.pack.Borrowed() }

// ViewBytes returns the listpack of a packed list, and nil for any other list.
func (internalOps) ViewBytes(l *List) []byte {
	if l.nodeList != nil {
		return nil
	}
	return l.pack.Bytes()
}

// NewLoader returns a loader that adds to l.
func (internalOps) NewLoader(l *List) loader { return loader{list: l} }

// ViewPacks yields each node's listpack in order, valid until the next iteration. None
// is empty.
func (internalOps) ViewPacks(l *List) iter.Seq[[]byte] {
	return func(yield func([]byte) bool) {
		var scratch compress.Scratch
		defer scratch.Release()
		for k := range l.nodeCount() {
			if pack := l.node(k).view(&scratch); pack.Len() > 0 && !yield(pack.Bytes()) {
				return
			}
		}
	}
}

// MeasurePacks returns the number of listpacks that ViewPacks yields, the size of the
// largest, and the size of all. It decodes none.
func (internalOps) MeasurePacks(l *List) (count, maxSize, totalSize int) {
	for k := range l.nodeCount() {
		if n := l.node(k); n.len() > 0 {
			count, maxSize, totalSize = count+1, max(maxSize, n.size()), totalSize+n.size()
		}
	}
	return count, maxSize, totalSize
}
