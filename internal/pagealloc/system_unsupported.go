//go:build !(linux || darwin || freebsd || netbsd || openbsd || dragonfly || windows) || race || purego

package pagealloc

import "errors"

// Supported reports whether this build can map memory. If not, Alloc fails.
const Supported = false

func (osSystem) probeAddressSpace(int) error { return errors.ErrUnsupported }

func (osSystem) mapRegion(int) (region, error) { return region{}, errors.ErrUnsupported }

// The other methods are never called, because no region exists.

func (osSystem) unmapRegion(region)           {}
func (osSystem) releasePages([]byte)          {}
func (osSystem) reusePages([]byte)            {}
func (osSystem) hasHugePages() bool           { return false }
func (osSystem) adviseHugePages([]byte, bool) {}
