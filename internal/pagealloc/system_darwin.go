//go:build !race && !purego

package pagealloc

import "golang.org/x/sys/unix"

// MADV_DONTNEED and MADV_FREE would not lower the process's footprint.
func (osSystem) releasePages(data []byte) { _ = unix.Madvise(data, unix.MADV_FREE_REUSABLE) }

// Without MADV_FREE_REUSE, the footprint would omit the reused pages.
func (osSystem) reusePages(data []byte) { _ = unix.Madvise(data, unix.MADV_FREE_REUSE) }

func (osSystem) hasHugePages() bool { return false }

func (osSystem) adviseHugePages([]byte, bool) {}
