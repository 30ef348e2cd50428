//go:build !amd64 || purego

package simd

// CanFoldCRC64 reports whether [CRC64Folder.Fold] has a kernel on this processor.
func CanFoldCRC64() bool { return false }

func foldCRC64Blocks(*CRC64Folder, *[CRC64BlockSize]byte, uint64, []byte) (done int) { return 0 }
