//go:build !race && !purego

package pagealloc

import (
	"os"
	"unsafe"

	"golang.org/x/sys/windows"
)

// Supported reports whether this build can map memory. If not, Alloc fails.
const Supported = true

func reserveRange(size int) (uintptr, error) {
	address, err := windows.VirtualAlloc(0, uintptr(size), windows.MEM_RESERVE, windows.PAGE_NOACCESS)
	return address, os.NewSyscallError("VirtualAlloc", err)
}

// A failure only leaks address space.
func freeReservation(address uintptr) { _ = windows.VirtualFree(address, 0, windows.MEM_RELEASE) }

func (osSystem) probeAddressSpace(size int) error {
	address, err := reserveRange(size)
	if err == nil {
		freeReservation(address)
	}
	return err
}

func (osSystem) mapRegion(size int) (region, error) {
	// A reservation cannot be trimmed, so its padding stays, uncommitted.
	reservation, err := reserveRange(size + chunkSize)
	if err != nil {
		return region{}, err
	}
	start := reservation + getAlignmentOffset(reservation)
	if _, err := windows.VirtualAlloc(start, uintptr(size), windows.MEM_COMMIT, windows.PAGE_READWRITE); err != nil {
		freeReservation(reservation)
		return region{}, os.NewSyscallError("VirtualAlloc", err)
	}
	return region{data: unsafe.Slice((*byte)(unsafe.Add(nil, start)), size), reservation: reservation}, nil
}

func (osSystem) unmapRegion(mapped region) { freeReservation(mapped.reservation) }

// MEM_DECOMMIT would make lock-free readers fault.
func (osSystem) releasePages(data []byte) {
	address, size := getAddress(data), uintptr(len(data))
	_, _ = windows.VirtualAlloc(address, size, windows.MEM_RESET, windows.PAGE_READWRITE)
	// On unlocked pages, this removes them from the working set and reports an error.
	_ = windows.VirtualUnlock(address, size)
}

func (osSystem) reusePages([]byte) {}

func (osSystem) hasHugePages() bool { return false }

func (osSystem) adviseHugePages([]byte, bool) {}
