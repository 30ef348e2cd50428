//go:build !purego

#include "textflag.h"

DATA lowNibbles<>+0(SB)/8, $0x0f0f0f0f0f0f0f0f
DATA lowNibbles<>+8(SB)/8, $0x0f0f0f0f0f0f0f0f
GLOBL lowNibbles<>(SB), RODATA|NOPTR, $16

DATA nines<>+0(SB)/8, $0x0909090909090909
DATA nines<>+8(SB)/8, $0x0909090909090909
GLOBL nines<>(SB), RODATA|NOPTR, $16

DATA zeroDigits<>+0(SB)/8, $0x3030303030303030
DATA zeroDigits<>+8(SB)/8, $0x3030303030303030
GLOBL zeroDigits<>(SB), RODATA|NOPTR, $16

DATA nineDigits<>+0(SB)/8, $0x3939393939393939
DATA nineDigits<>+8(SB)/8, $0x3939393939393939
GLOBL nineDigits<>(SB), RODATA|NOPTR, $16

// From the character after '9' to 'a'.
DATA letterGaps<>+0(SB)/8, $0x2727272727272727
DATA letterGaps<>+8(SB)/8, $0x2727272727272727
GLOBL letterGaps<>(SB), RODATA|NOPTR, $16

// LOAD_CONSTANTS fills the registers that the other macros read.
#define LOAD_CONSTANTS \
	MOVOU lowNibbles<>(SB), X8; \
	MOVOU nines<>(SB), X9;      \
	MOVOU zeroDigits<>(SB), X10; \
	MOVOU letterGaps<>(SB), X11

// TO_DIGITS converts sixteen nibbles to their digits. It overwrites X7.
#define TO_DIGITS(nibbles) \
	MOVO    nibbles, X7; \
	PCMPGTB X9, X7;      \
	PAND    X11, X7;     \
	PADDB   X10, nibbles; \
	PADDB   X7, nibbles

// TO_BYTES converts sixteen digits to a byte in each word of result. It sets a byte of
// digits to all ones if formatting gives that digit back. It overwrites X6 and X7.
#define TO_BYTES(digits, result) \
	MOVO    digits, result; \
	PCMPGTB X12, result;    \
	PAND    X9, result;     \
	PADDB   digits, result; \
	PAND    X8, result;     \
	MOVO    result, X6;     \
	TO_DIGITS(X6);          \
	PCMPEQB X6, digits;     \
	MOVO    result, X6;     \
	PSLLW   $12, X6;        \
	POR     X6, result;     \
	PSRLW   $8, result

// func parseDigits(dst *[16]byte, text string) bool
TEXT ·parseDigits(SB), NOSPLIT, $0-25
	MOVQ dst+0(FP), DI
	MOVQ text_base+8(FP), SI
	LOAD_CONSTANTS
	MOVOU nineDigits<>(SB), X12

	// Gather the digits from between the dashes.
	MOVQ       (SI), X0
	MOVL       9(SI), X2
	MOVL       14(SI), X3
	PUNPCKLLQ  X3, X2
	PUNPCKLQDQ X2, X0
	MOVL       19(SI), X1
	MOVL       24(SI), X2
	MOVQ       28(SI), X3
	PUNPCKLLQ  X2, X1
	PUNPCKLQDQ X3, X1

	TO_BYTES(X0, X2)
	TO_BYTES(X1, X3)
	PACKUSWB X3, X2
	MOVOU    X2, (DI)
	PAND     X1, X0
	PMOVMSKB X0, AX
	CMPL     AX, $0xffff
	SETEQ    ret+24(FP)
	RET

// func formatUUID(dst *Buffer, id *[16]byte)
TEXT ·formatUUID(SB), NOSPLIT, $0-16
	MOVQ dst+0(FP), DI
	MOVQ id+8(FP), SI
	LOAD_CONSTANTS

	MOVOU     (SI), X2
	MOVO      X2, X0
	PSRLW     $4, X0
	PAND      X8, X0
	PAND      X8, X2
	MOVO      X0, X1
	PUNPCKLBW X2, X0
	PUNPCKHBW X2, X1
	TO_DIGITS(X0)
	TO_DIGITS(X1)

	MOVQ  X0, (DI)
	PSRLO $8, X0
	MOVL  X0, 9(DI)
	PSRLO $4, X0
	MOVL  X0, 14(DI)
	MOVOU X1, 20(DI) // its first four digits move down by one
	MOVL  X1, 19(DI)
	MOVB  $'-', 8(DI)
	MOVB  $'-', 13(DI)
	MOVB  $'-', 18(DI)
	MOVB  $'-', 23(DI)
	RET
