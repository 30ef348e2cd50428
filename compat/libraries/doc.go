// Package libraries runs the main job of popular Redis libraries, unchanged, on minium
// and on a live Redis 8.8. It holds only tests and benchmarks.
package libraries
