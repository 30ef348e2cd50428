//go:build !purego

#include "go_asm.h"
#include "textflag.h"

// The number of ones in each nibble.
DATA nibbleOnes<>+0(SB)/8, $0x0302020102010100
DATA nibbleOnes<>+8(SB)/8, $0x0403030203020201
GLOBL nibbleOnes<>(SB), RODATA|NOPTR, $16

// A shuffle that gives each two sextets of twelve bytes a 16-bit lane.
DATA spread<>+0(SB)/8, $0x0504040302010100
DATA spread<>+8(SB)/8, $0x0b0a0a0908070706
GLOBL spread<>(SB), RODATA|NOPTR, $16

// A shuffle that takes the low three bytes of four 32-bit lanes.
DATA gather<>+0(SB)/8, $0x0908060504020100
DATA gather<>+8(SB)/8, $0x808080800e0d0c0a
GLOBL gather<>(SB), RODATA|NOPTR, $16

// BROADCAST fills every 32-bit lane of y with value.
#define SPLAT(value, y) \
	MOVL         $value, AX \
	VMOVD        AX, X0     \
	VPBROADCASTD X0, y

// TOTAL adds up the 64-bit lanes of y, whose low half is x, into X0.
#define TOTAL(y, x) \
	VEXTRACTI128 $1, y, X0 \
	VPADDQ       x, X0, X0 \
	VPSRLDQ      $8, X0, x \
	VPADDQ       x, X0, X0

// ADD3 adds a and b to sum at each bit position. It leaves the carries in a,
// and overwrites Y0.
#define ADD3(sum, a, b) \
	VPXOR sum, a, Y0 \
	VPAND sum, a, a  \
	VPXOR b, Y0, sum \
	VPAND b, Y0, Y0  \
	VPOR  Y0, a, a

// ADD128 adds 128 bytes to the ones in Y10 and the twos in Y11, and leaves the
// carries, worth four each, in fours.
#define ADD128(offset, fours) \
	VMOVDQU offset+0(SI), fours \
	VMOVDQU offset+32(SI), Y1   \
	ADD3(Y10, fours, Y1)        \
	VMOVDQU offset+64(SI), Y2   \
	VMOVDQU offset+96(SI), Y1   \
	ADD3(Y10, Y2, Y1)           \
	ADD3(Y11, fours, Y2)

// COUNT_ONES adds the number of ones in y to the four totals in Y9.
#define TALLY(y) \
	VPSRLW  $4, y, Y0   \
	VPAND   Y13, y, y   \
	VPAND   Y13, Y0, Y0 \
	VPSHUFB y, Y14, y   \
	VPSHUFB Y0, Y14, Y0 \
	VPADDB  y, Y0, Y0   \
	VPSADBW Y8, Y0, Y0  \
	VPADDQ  Y0, Y9, Y9

// Carry-save adders (Harley and Seal) fold eight vectors into one, whose bits
// are worth eight each, so that only that one needs counting.
//
// func onesCountAVX2(b *byte, n int) int64
TEXT ·onesCountAVX2(SB), NOSPLIT, $0-24
	MOVQ           b+0(FP), SI
	MOVQ           n+8(FP), CX
	SPLAT(0x0f0f0f0f, Y13)
	VBROADCASTI128 nibbleOnes<>(SB), Y14
	VPXOR          Y8, Y8, Y8
	VPXOR          Y9, Y9, Y9
	VPXOR          Y10, Y10, Y10
	VPXOR          Y11, Y11, Y11
	VPXOR          Y12, Y12, Y12

loop:
	PREFETCHT1 2048(SI)
	PREFETCHT1 2112(SI)
	PREFETCHT1 2176(SI)
	PREFETCHT1 2240(SI)
	ADD128(0, Y3)
	ADD128(128, Y4)
	ADD3(Y12, Y3, Y4)
	TALLY(Y3)
	ADDQ $256, SI
	SUBQ $256, CX
	JNZ  loop

	VPADDQ       Y9, Y9, Y9
	TALLY(Y12)
	VPADDQ       Y9, Y9, Y9
	TALLY(Y11)
	VPADDQ       Y9, Y9, Y9
	TALLY(Y10)
	TOTAL(Y9, X9)
	VMOVQ        X0, ret+16(FP)
	VZEROUPPER
	RET

// func countPrefixAVX2(b *byte, n int, filler byte) int
TEXT ·countPrefixAVX2(SB), NOSPLIT, $0-32
	MOVQ         b+0(FP), SI
	MOVQ         n+8(FP), CX
	MOVBLZX      filler+16(FP), AX
	VMOVD        AX, X4
	VPBROADCASTB X4, Y4
	XORQ         AX, AX

loop:
	VPXOR  0(SI)(AX*1), Y4, Y0
	VPXOR  32(SI)(AX*1), Y4, Y1
	VPXOR  64(SI)(AX*1), Y4, Y2
	VPXOR  96(SI)(AX*1), Y4, Y3
	VPOR   Y1, Y0, Y0
	VPOR   Y3, Y2, Y2
	VPOR   Y2, Y0, Y0
	VPTEST Y0, Y0
	JNZ    done
	ADDQ   $128, AX
	CMPQ   AX, CX
	JB     loop

done:
	MOVQ AX, ret+24(FP)
	VZEROUPPER
	RET

// APPLY is the rest of applyAVX2 for one instruction. VPANDN negates b.
#define APPLY(label, OP) \
label:                       \
	VMOVDQU 0(DX)(AX*1), Y0      \
	VMOVDQU 32(DX)(AX*1), Y1     \
	OP      0(SI)(AX*1), Y0, Y0  \
	OP      32(SI)(AX*1), Y1, Y1 \
	VMOVDQU Y0, 0(DI)(AX*1)      \
	VMOVDQU Y1, 32(DI)(AX*1)     \
	ADDQ    $64, AX              \
	CMPQ    AX, CX               \
	JB      label                \
	VZEROUPPER                   \
	RET

// func applyAVX2(op Op, dst, a, b *byte, n int)
TEXT ·applyAVX2(SB), NOSPLIT, $0-40
	MOVBLZX op+0(FP), BX
	MOVQ    dst+8(FP), DI
	MOVQ    a+16(FP), SI
	MOVQ    b+24(FP), DX
	MOVQ    n+32(FP), CX
	XORQ    AX, AX
	CMPL    BX, $const_And
	JEQ     and
	CMPL    BX, $const_Or
	JEQ     or
	CMPL    BX, $const_Xor
	JEQ     xor
	APPLY(andNot, VPANDN)
	APPLY(and, VPAND)
	APPLY(or, VPOR)
	APPLY(xor, VPXOR)

// func maxSextetsAVX2(dst, packed *byte, n int)
TEXT ·maxSextetsAVX2(SB), NOSPLIT, $0-24
	MOVQ           dst+0(FP), DI
	MOVQ           packed+8(FP), SI
	MOVQ           n+16(FP), CX
	VBROADCASTI128 spread<>(SB), Y8
	SPLAT(0x00010010, Y9)           // moves every lane's sextets to its top 12 bits
	SPLAT(0x003f003f, Y10)
	SPLAT(0x3f003f00, Y11)

loop:
	VMOVDQU     (SI), X0
	VINSERTI128 $1, 12(SI), Y0, Y0
	VPSHUFB     Y8, Y0, Y0
	VPMULLW     Y9, Y0, Y0
	VPSRLW      $2, Y0, Y1
	VPSRLW      $4, Y0, Y0
	VPAND       Y10, Y0, Y0
	VPAND       Y11, Y1, Y1
	VPOR        Y1, Y0, Y0
	VPMAXUB     (DI), Y0, Y0
	VMOVDQU     Y0, (DI)
	ADDQ        $24, SI
	ADDQ        $32, DI
	SUBQ        $32, CX
	JNZ         loop
	VZEROUPPER
	RET

// func packSextetsAVX2(packed, sextets *byte, n int)
TEXT ·packSextetsAVX2(SB), NOSPLIT, $0-24
	MOVQ           packed+0(FP), DI
	MOVQ           sextets+8(FP), SI
	MOVQ           n+16(FP), CX
	VBROADCASTI128 gather<>(SB), Y8
	SPLAT(0x40014001, Y9)           // joins two bytes as low + 64 × high
	SPLAT(0x10000001, Y10)          // and two of those as low + 4096 × high

loop:
	VMOVDQU      (SI), Y0
	VPMADDUBSW   Y9, Y0, Y0
	VPMADDWD     Y10, Y0, Y0
	VPSHUFB      Y8, Y0, Y0
	VMOVDQU      X0, (DI)
	VEXTRACTI128 $1, Y0, 12(DI)
	ADDQ         $32, SI
	ADDQ         $24, DI
	SUBQ         $32, CX
	JNZ          loop
	VZEROUPPER
	RET

// RAISE raises the sextets in low and high to those of 24 packed bytes. They are
// compared in place in their 16-bit lanes, so none needs shifting.
#define RAISE(offset, low, high) \
	VMOVDQU     offset(SI), X4            \
	VINSERTI128 $1, offset+12(SI), Y4, Y4 \
	VPSHUFB     Y8, Y4, Y4                \
	VPAND       Y9, Y4, Y5                \
	VPAND       Y10, Y4, Y4               \
	VPMAXUW     Y5, low, low              \
	VPMAXUW     Y4, high, high

// REPACK leaves twelve packed bytes in each half of low.
#define REPACK(low, high) \
	VPOR     high, low, low \
	VPMADDWD Y11, low, low  \
	VPSHUFB  Y12, low, low

// func maxPackedAVX2(dst *byte, sources *[]byte, count, from, to int)
TEXT ·maxPackedAVX2(SB), NOSPLIT, $0-40
	VBROADCASTI128 spread<>(SB), Y8
	SPLAT(0x03f0003f, Y9)
	SPLAT(0xfc000fc0, Y10)
	SPLAT(0x01000001, Y11)          // joins two lanes, which share a byte
	VBROADCASTI128 gather<>(SB), Y12
	MOVQ           dst+0(FP), DI
	MOVQ           sources+8(FP), R8
	MOVQ           count+16(FP), R9
	MOVQ           from+24(FP), AX
	MOVQ           to+32(FP), CX

block:
	VPXOR Y0, Y0, Y0
	VPXOR Y1, Y1, Y1
	VPXOR Y2, Y2, Y2
	VPXOR Y3, Y3, Y3
	MOVQ  R8, BX
	MOVQ  R9, DX

source:
	MOVQ (BX), SI
	ADDQ AX, SI
	RAISE(0, Y0, Y1)
	RAISE(24, Y2, Y3)
	ADDQ $24, BX  // the size of a slice
	DECQ DX
	JNZ  source

	// The last store must stop at the block's end, since dst may be a source.
	REPACK(Y0, Y1)
	REPACK(Y2, Y3)
	VMOVDQU      X0, 0(DI)(AX*1)
	VEXTRACTI128 $1, Y0, 12(DI)(AX*1)
	VMOVDQU      X2, 24(DI)(AX*1)
	VEXTRACTI128 $1, Y2, X2
	VMOVQ        X2, 36(DI)(AX*1)
	VPEXTRD      $2, X2, 44(DI)(AX*1)
	ADDQ         $48, AX
	CMPQ         AX, CX
	JB           block
	VZEROUPPER
	RET

// ACCUMULATE adds 32 bytes of a source to the bits that were seen, and seen again.
#define MEET(offset, seen, again) \
	VMOVDQU offset(SI), Y8   \
	VPAND   Y8, seen, Y9     \
	VPOR    Y8, seen, seen   \
	VPOR    Y9, again, again

// START begins with 32 bytes of the first source.
#define START(offset, seen, again) \
	VMOVDQU offset(SI), seen    \
	VPXOR   again, again, again

// FINISH stores the bits that were seen only once.
#define FINISH(offset, seen, again) \
	VPANDN  seen, again, seen      \
	VMOVDQU seen, offset(DI)(AX*1)

// func exactlyOneAVX2(dst *byte, sources *[]byte, count, n int)
TEXT ·exactlyOneAVX2(SB), NOSPLIT, $0-32
	MOVQ dst+0(FP), DI
	MOVQ sources+8(FP), R8
	MOVQ count+16(FP), R9
	MOVQ n+24(FP), CX
	MOVQ (R8), R10
	XORQ AX, AX

block:
	LEAQ (R10)(AX*1), SI
	START(0, Y0, Y4)
	START(32, Y1, Y5)
	START(64, Y2, Y6)
	START(96, Y3, Y7)
	MOVQ R8, BX
	LEAQ -1(R9), DX

source:
	ADDQ $24, BX  // the size of a slice
	MOVQ (BX), SI
	ADDQ AX, SI
	MEET(0, Y0, Y4)
	MEET(32, Y1, Y5)
	MEET(64, Y2, Y6)
	MEET(96, Y3, Y7)
	DECQ DX
	JNZ  source

	FINISH(0, Y0, Y4)
	FINISH(32, Y1, Y5)
	FINISH(64, Y2, Y6)
	FINISH(96, Y3, Y7)
	ADDQ $128, AX
	CMPQ AX, CX
	JB   block
	VZEROUPPER
	RET

// MATCH counts in each byte of counters whether that of Y0 or Y1 is value.
#define MATCH(value, counters) \
	VPCMPEQB value, Y0, Y2          \
	VPCMPEQB value, Y1, Y3          \
	VPSUBB   Y2, counters, counters \
	VPSUBB   Y3, counters, counters

// SHIFT_IN adds up counters, and makes that the low 16 bits of each total in Y1.
#define SHIFT_IN(counters) \
	VPSADBW Y0, counters, counters \
	VPSLLQ  $16, Y1, Y1            \
	VPOR    counters, Y1, Y1

// func countFourAVX2(b *byte, n int, first byte) uint64
TEXT ·countFourAVX2(SB), NOSPLIT, $0-32
	MOVQ         b+0(FP), SI
	MOVQ         n+8(FP), CX
	MOVBLZX      first+16(FP), AX
	VMOVD        AX, X4
	VPBROADCASTB X4, Y4
	VPCMPEQB     Y0, Y0, Y0       // -1
	VPSUBB       Y0, Y4, Y5
	VPSUBB       Y0, Y5, Y6
	VPSUBB       Y0, Y6, Y7
	VPXOR        Y8, Y8, Y8
	VPXOR        Y9, Y9, Y9
	VPXOR        Y10, Y10, Y10
	VPXOR        Y11, Y11, Y11

loop:
	VMOVDQU 0(SI), Y0
	VMOVDQU 32(SI), Y1
	MATCH(Y4, Y8)
	MATCH(Y5, Y9)
	MATCH(Y6, Y10)
	MATCH(Y7, Y11)
	ADDQ    $64, SI
	SUBQ    $64, CX
	JNZ     loop

	VPXOR        Y0, Y0, Y0
	VPSADBW      Y0, Y11, Y1
	SHIFT_IN(Y10)
	SHIFT_IN(Y9)
	SHIFT_IN(Y8)
	TOTAL(Y1, X1)
	VMOVQ        X0, ret+24(FP)
	VZEROUPPER
	RET

// A code is counted at its last byte. A byte is the second of a code if the one
// before looks like the start of a long run, and the one before that does not.
//
// func sumRunsAVX2(codes *byte, n int) int
TEXT ·sumRunsAVX2(SB), NOSPLIT, $0-24
	MOVQ  codes+0(FP), SI
	MOVQ  n+8(FP), CX
	MOVQ  CX, DX           // the number of codes
	SPLAT(0x3f3f3f3f, Y8)
	SPLAT(0x03030303, Y9)
	VPXOR Y10, Y10, Y10
	VPXOR Y11, Y11, Y11    // the low bytes of the lengths
	VPXOR Y12, Y12, Y12    // their high bytes
	VPXOR Y13, Y13, Y13    // three in a row
	VPXOR Y14, Y14, Y14    // the block before

loop:
	VMOVDQU    (SI), Y0
	VPERM2I128 $0x21, Y0, Y14, Y2
	VMOVDQA    Y0, Y14
	VPALIGNR   $15, Y2, Y0, Y1    // the bytes one before
	VPALIGNR   $14, Y2, Y0, Y2    // and two before
	VPCMPGTB   Y8, Y0, Y3
	VPCMPGTB   Y8, Y1, Y4
	VPCMPGTB   Y8, Y2, Y5
	VPAND      Y3, Y4, Y6
	VPAND      Y5, Y6, Y6
	VPOR       Y6, Y13, Y13
	VPANDN     Y3, Y4, Y3         // first bytes of two
	VPANDN     Y4, Y5, Y4         // second bytes
	VPMOVMSKB  Y3, AX
	POPCNTL    AX, AX
	SUBQ       AX, DX

	VPANDN    Y0, Y4, Y5      // negative in the codes of values
	VPAND     Y9, Y0, Y6
	VPBLENDVB Y5, Y6, Y0, Y0
	VPANDN    Y0, Y3, Y0
	VPAND     Y8, Y1, Y1
	VPAND     Y4, Y1, Y1
	VPSADBW   Y10, Y0, Y0
	VPSADBW   Y10, Y1, Y1
	VPADDQ    Y0, Y11, Y11
	VPADDQ    Y1, Y12, Y12
	ADDQ      $32, SI
	SUBQ      $32, CX
	JNZ       loop

	VPSLLQ  $8, Y12, Y12
	VPADDQ  Y12, Y11, Y11
	TOTAL(Y11, X11)
	VMOVQ   X0, AX
	ADDQ    DX, AX
	MOVQ    $-1, DX
	VPTEST  Y13, Y13
	CMOVQNE DX, AX
	MOVQ    AX, ret+16(FP)
	VZEROUPPER
	RET
