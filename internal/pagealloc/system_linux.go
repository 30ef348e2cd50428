//go:build !race && !purego

package pagealloc

import "golang.org/x/sys/unix"

func (osSystem) releasePages(data []byte) { _ = unix.Madvise(data, unix.MADV_DONTNEED) }

func (osSystem) reusePages([]byte) {}

// With larger base pages, a huge page is larger than a chunk.
func (s osSystem) hasHugePages() bool { return s.getPageSize() == Unit }

func (osSystem) adviseHugePages(data []byte, enabled bool) {
	advice := unix.MADV_NOHUGEPAGE
	if enabled {
		advice = unix.MADV_HUGEPAGE
	}
	_ = unix.Madvise(data, advice)
}
