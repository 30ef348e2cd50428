//go:build !race && !purego

#include "textflag.h"

// func loadBarrier()
TEXT ·loadBarrier(SB), NOSPLIT, $0-0
	DMB $0x9 // ISHLD
	RET

// func StoreBarrier()
TEXT ·StoreBarrier(SB), NOSPLIT, $0-0
	DMB $0xa // ISHST
	RET
