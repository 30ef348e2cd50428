//go:build !amd64 || purego

package simd

// With no kernels, the Go loops process all bytes.

func onesCountBlocks([]byte) (count int64, done int) { return 0, 0 }

func countPrefixBlocks([]byte, byte) (done int) { return 0 }

func applyBlocks(_ Op, _, _, _ []byte) (done int) { return 0 }

func maxSextetBlocks(_, _ []byte) (done int) { return 0 }

func packSextetBlocks(_, _ []byte) (done int) { return 0 }

func exactlyOneBlocks([]byte, [][]byte) (done int) { return 0 }

func histogramBlocks(*Histogram, []byte) (done int) { return 0 }

func sumRunBlocks([]byte) (registers, done int) { return 0, 0 }

func maxPackedBlocks([]byte, [][]byte) (done int) { return 0 }
