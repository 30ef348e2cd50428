package pagealloc

import "os"

// A system is the virtual memory interface of the OS. Tests substitute one that
// simulates other page sizes and refusals.
//
// Advice reports no error: if it fails, as it does on locked memory, the pages
// remain usable and a retry would fail too.
type system interface {
	getPageSize() int
	// probeAddressSpace reserves size inaccessible bytes and unmaps them again.
	probeAddressSpace(size int) error
	// mapRegion maps size writable bytes, aligned to chunkSize, without huge pages.
	mapRegion(size int) (region, error)
	unmapRegion(mapped region)
	// releasePages discards the contents of whole OS pages, which stay readable.
	releasePages(data []byte)
	// reusePages precedes the first write to released pages.
	reusePages(data []byte)
	hasHugePages() bool
	adviseHugePages(data []byte, enabled bool)
}

// osSystem is the system of the target platform.
type osSystem struct{}

func (osSystem) getPageSize() int { return os.Getpagesize() }
