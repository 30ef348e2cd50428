package unsafeconv

// MaxSharedBytes bounds an allocation that copied strings share, and so the
// memory that one of them can keep alive.
const MaxSharedBytes = 4 << 10

// MaxSmall is the length of the longest string that shares an allocation.
const MaxSmall = MaxSharedBytes / 4

// A Copier turns borrowed bytes into strings that are safe to retain. Its
// strings share allocations of at most 4 KiB, so a long result costs a few
// allocations and not one for each element. The zero value is ready to use.
type Copier struct {
	chunk         []byte
	nextChunkSize int // size of the next chunk
	large         map[string]string
}

// SetSizeHint sizes the next allocation for n bytes of strings.
func (c *Copier) SetSizeHint(n int) { c.nextChunkSize = n }

// String returns a copy of b.
func (c *Copier) String(b []byte) string {
	if len(b) > cap(c.chunk)-len(c.chunk) {
		if len(b) > MaxSmall {
			return string(b)
		}
		size := min(max(c.nextChunkSize, len(b)), MaxSharedBytes)
		c.chunk, c.nextChunkSize = make([]byte, 0, size), max(2*size, 64)
	}
	start := len(c.chunk)
	c.chunk = append(c.chunk, b...)
	return String(c.chunk[start:])
}

// StringForName is [Copier.String] for the value of a name that may be requested again.
// A large value is copied once, so that repeating its name cannot exhaust memory.
func (c *Copier) StringForName(name string, b []byte) string {
	if len(b) <= MaxSmall {
		return c.String(b)
	}
	return c.LoadOnce(name, func() string { return string(b) })
}

// LoadOnce returns the large value of a name, and calls get only the first time.
func (c *Copier) LoadOnce(name string, get func() string) string {
	if c.large == nil {
		c.large = map[string]string{}
	}
	if c.large[name] == "" {
		c.large[name] = get()
	}
	return c.large[name]
}
