package heaptest

import (
	"fmt"
	"os"
	"runtime"
	"strings"
)

// Resident returns the current and peak resident set size of the process, in
// bytes. ok is false except on Linux with a readable /proc/self/status.
func Resident() (current, peak int64, ok bool) {
	if runtime.GOOS != "linux" {
		return 0, 0, false
	}
	status, err := os.ReadFile("/proc/self/status")
	if err != nil {
		return 0, 0, false
	}
	current, hasCurrent := parseStatusField(string(status), "VmRSS")
	peak, hasPeak := parseStatusField(string(status), "VmHWM")
	return current, peak, hasCurrent && hasPeak
}

// ResetPeakResident lowers the peak that Resident returns to the current size,
// and reports whether it could.
func ResetPeakResident() bool {
	// 5 is the command of clear_refs that resets VmHWM.
	return runtime.GOOS == "linux" && os.WriteFile("/proc/self/clear_refs", []byte("5"), 0) == nil
}

// parseStatusField returns the value of the line "name: n kB" in bytes.
func parseStatusField(status, name string) (int64, bool) {
	_, value, _ := strings.Cut(status, "\n"+name+":")
	var kibibytes int64
	_, err := fmt.Sscanf(value, "%d kB", &kibibytes)
	return kibibytes << 10, err == nil
}
