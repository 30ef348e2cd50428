package dict

import (
	"github.com/minium/minium/internal/hashtab"
	"github.com/minium/minium/internal/packed"
)

// Cursor returns the highest cursor from which [Dict.Scan] would visit key, in O(1). It
// is below 2⁴⁸, and no write changes it. For the zero Dict, which has yet to choose its
// order, it is zero.
func (d *Dict) Cursor(key string) uint64 {
	if d.hasher == (hashtab.Hasher{}) {
		return 0
	}
	var buffer packed.Buffer
	return d.hashKey(&buffer, key).hash >> (64 - hashtab.CursorBits)
}
