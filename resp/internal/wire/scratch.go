package wire

import "weak"

// A Scratch keeps a buffer from one use to the next. It keeps a long one only
// until the next garbage collection, so a run of long values shares one
// allocation, and yet an idle connection holds little.
//
// The zero value is ready to use.
type Scratch struct {
	short []byte
	long  weak.Pointer[[]byte]
}

// Get returns an empty buffer to append to.
func (s *Scratch) Get() []byte {
	if s.long != (weak.Pointer[[]byte]{}) {
		if long := s.long.Value(); long != nil {
			return *long
		}
	}
	return s.short
}

// Put returns for reuse what was appended to the result of [Scratch.Get].
func (s *Scratch) Put(used []byte) {
	switch {
	case cap(used) <= ChunkSize:
		s.short = used[:0]
		s.long = weak.Pointer[[]byte]{}
	case len(used) < cap(used)/8: // or steady use would keep it alive
		s.long = weak.Pointer[[]byte]{}
	default:
		s.long = weak.Make(new(used[:0]))
	}
}
