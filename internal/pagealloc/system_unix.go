//go:build (linux || darwin || freebsd || netbsd || openbsd || dragonfly) && !race && !purego

package pagealloc

import (
	"os"
	"unsafe"

	"golang.org/x/sys/unix"
)

// Supported reports whether this build can map memory. If not, Alloc fails.
const Supported = true

func mapAnonymous(size, protection int) ([]byte, error) {
	// Unlike Mmap, MmapPtr allows part of a mapping to be unmapped.
	start, err := unix.MmapPtr(-1, 0, nil, uintptr(size), protection, unix.MAP_ANON|unix.MAP_PRIVATE)
	if err != nil {
		return nil, os.NewSyscallError("mmap", err)
	}
	return unsafe.Slice((*byte)(start), size), nil
}

func unmapRange(data []byte) {
	if len(data) > 0 {
		// A failure only leaks address space.
		_ = unix.MunmapPtr(unsafe.Pointer(&data[0]), uintptr(len(data)))
	}
}

func (osSystem) probeAddressSpace(size int) error {
	data, err := mapAnonymous(size, unix.PROT_NONE)
	unmapRange(data)
	return err
}

func (s osSystem) mapRegion(size int) (region, error) {
	padded, err := mapAnonymous(size+chunkSize, unix.PROT_READ|unix.PROT_WRITE)
	if err != nil {
		return region{}, err
	}
	start := int(getAlignmentOffset(getAddress(padded)))
	unmapRange(padded[:start])
	unmapRange(padded[start+size:])
	data := padded[start:][:size:size]
	s.adviseHugePages(data, false) // the OS may enable them by default
	return region{data: data}, nil
}

func (osSystem) unmapRegion(mapped region) { unmapRange(mapped.data) }
