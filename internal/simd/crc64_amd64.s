//go:build !purego

#include "textflag.h"

// FOLD moves lane forward by one block, and adds the 16 bytes at offset. It overwrites X5 and X6.
#define FOLD(lane, offset) \
	MOVOA     lane, X5        \
	PCLMULQDQ $0x00, X4, lane \
	PCLMULQDQ $0x11, X4, X5   \
	MOVOU     offset(SI), X6  \
	PXOR      X6, lane        \
	PXOR      X5, lane

// func foldCRC64CLMUL(f *CRC64Folder, folded *[64]byte, sum uint64, data *byte, n int)
TEXT ·foldCRC64CLMUL(SB), NOSPLIT, $0-40
	MOVQ  f+0(FP), AX
	MOVQ  folded+8(FP), DI
	MOVQ  sum+16(FP), BX
	MOVQ  data+24(FP), SI
	MOVQ  n+32(FP), CX
	MOVOU (AX), X4
	MOVOU (SI), X0
	MOVOU 16(SI), X1
	MOVOU 32(SI), X2
	MOVOU 48(SI), X3
	MOVQ  BX, X5
	PXOR  X5, X0
	SUBQ  $64, CX

loop:
	ADDQ $64, SI
	FOLD(X0, 0)
	FOLD(X1, 16)
	FOLD(X2, 32)
	FOLD(X3, 48)
	SUBQ $64, CX
	JNZ  loop

	MOVOU X0, (DI)
	MOVOU X1, 16(DI)
	MOVOU X2, 32(DI)
	MOVOU X3, 48(DI)
	RET
