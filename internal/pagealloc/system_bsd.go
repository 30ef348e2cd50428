//go:build (freebsd || netbsd || openbsd || dragonfly) && !race && !purego

package pagealloc

import "golang.org/x/sys/unix"

// On the BSDs, MADV_DONTNEED would preserve the contents.
func (osSystem) releasePages(data []byte) { _ = unix.Madvise(data, unix.MADV_FREE) }

func (osSystem) reusePages([]byte) {}

func (osSystem) hasHugePages() bool { return false }

func (osSystem) adviseHugePages([]byte, bool) {}
