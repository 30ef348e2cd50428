package listpack

import (
	"github.com/minium/minium/internal/access"
	"github.com/minium/minium/internal/packentry"
)

// Internal returns the operations that only this module's other packages use. No other
// program can make its argument.
func Internal(access.Token) internalOps { return internalOps{} } //nolint:revive // the unexported type keeps them out of the API

// internalOps exports the functions and methods of the same names; see package access.
type internalOps struct{}

func (internalOps) SkipPairs(p *Pack, pos Pos, n int) Pos  { return p.skipPairs(pos, n) }
func (internalOps) NewCopier(p *Pack, from, to Pos) copier { return p.newCopier(from, to) }
func (internalOps) ReadShortString(data []byte, offset int) (Elem, int) {
	return readShortString(data, offset)
}
func (internalOps) CheckEntry(data []byte, offset int) (Elem, int, error) {
	return checkEntry(data, offset)
}
func (internalOps) NewCorruptError(offset int, format string, args ...any) error {
	return newCorruptError(offset, format, args...)
}

func (internalOps) Check(data []byte) (canonical bool, err error) {
	_, canonical, err = check(data)
	return canonical, err
}

// GetOffset returns the index of pos in [Pack.Bytes].
func (internalOps) GetOffset(pos Pos) int { return pos.offset }

// ReadNth returns the element that is n entries after offset, in any part of an encoding.
func (internalOps) ReadNth(data []byte, offset, n int) Elem {
	elem, _ := read(data, skipForward(data, offset, n))
	return elem
}

// LocateNth returns the offsets of the entry that follows the first n of some entries.
func (internalOps) LocateNth(entries []byte, n int) (start, end int) {
	start = skipForward(entries, 0, n)
	return start, start + packentry.SizeAt(entries, start)
}

// DecodeView is [Decode] for a read-only result, which may be stored in data.
func (internalOps) DecodeView(data []byte) (Pack, error) {
	p, _, err := decodeView(data)
	return p, err
}
