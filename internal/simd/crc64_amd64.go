//go:build !purego

package simd

import "golang.org/x/sys/cpu"

// CanFoldCRC64 reports whether [CRC64Folder.Fold] has a kernel on this processor.
func CanFoldCRC64() bool { return cpu.X86.HasPCLMULQDQ }

func foldCRC64Blocks(f *CRC64Folder, folded *[CRC64BlockSize]byte, sum uint64, data []byte) (done int) {
	done = min(len(data), maxKernelBytes) &^ (CRC64BlockSize - 1)
	if done < 2*CRC64BlockSize || !CanFoldCRC64() {
		return 0
	}
	foldCRC64CLMUL(f, folded, sum, &data[0], done)
	return done
}

// foldCRC64CLMUL needs an n of two or more whole blocks.
//
//go:noescape
func foldCRC64CLMUL(f *CRC64Folder, folded *[CRC64BlockSize]byte, sum uint64, data *byte, n int)
