//go:build !purego

#include "textflag.h"

// func readTick() uint32
TEXT ·readTick(SB), NOSPLIT, $0-4
	RDTSC
	SHRL $21, AX
	SHLL $11, DX
	ORL  DX, AX
	MOVL AX, ret+0(FP)
	RET
