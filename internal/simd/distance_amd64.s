//go:build !purego

#include "go_asm.h"
#include "textflag.h"

// Each kernel first locates and prefetches all of its rows. It then takes four at a time,
// so that they share the loads of the query and one horizontal sum.
//
//	R13       the matrix
//	DI        the next four results
//	SI, CX    the query and its length
//	BX, DX    the number of rows that are done, and of all
//	R8-R11    the four rows
//	AX        the offset in the query and the rows
//	Y0-Y3     the sums of the four rows
//	Y4        a block of the query
//	X12-X14   0, 1 and 2 in each lane

// The frame has three arrays of maxKernelRows entries, and four more for padding.
#define ADDRESSES 0
#define RANGES 288
#define INDEXES 432

// The number of ones in each nibble.
DATA rowNibbleOnes<>+0(SB)/8, $0x0302020102010100
DATA rowNibbleOnes<>+8(SB)/8, $0x0403030203020201
GLOBL rowNibbleOnes<>(SB), RODATA|NOPTR, $16

// LOCATE_ROWS fills the frame from the DX indexes at BX, or jumps to outOfRange. The last
// row is repeated to complete its group.
#define LOCATE_ROWS \
	MOVQ         Matrix_Pages(R13), R8       \
	MOVQ         Matrix_Ranges(R13), R9      \
	MOVQ         Matrix_Width(R13), CX       \
	MOVL         Matrix_Shift(R13), R10      \
	XORL         SI, SI                      \
locate:                                      \
	MOVL         (BX)(SI*4), AX              \
	CMPQ         AX, Matrix_Ranges+8(R13)    \
	JAE          outOfRange                  \
	MOVL         AX, INDEXES(SP)(SI*4)       \
	MOVL         (R9)(AX*4), DI              \
	MOVL         DI, RANGES(SP)(SI*4)        \
	SHRXL        R10, AX, DI                 \
	LEAQ         (DI)(DI*2), DI              \
	BZHIL        R10, AX, AX                 \
	IMULQ        CX, AX                      \
	ADDQ         (R8)(DI*8), AX              \
	MOVQ         AX, ADDRESSES(SP)(SI*8)     \
	PREFETCHT0   (AX)                        \
	PREFETCHT0   64(AX)                      \
	INCQ         SI                          \
	CMPQ         SI, DX                      \
	JB           locate                      \
	MOVQ         AX, ADDRESSES(SP)(SI*8)     \
	MOVQ         AX, ADDRESSES+8(SP)(SI*8)   \
	MOVQ         AX, ADDRESSES+16(SP)(SI*8)  \
	VPXOR        X12, X12, X12               \
	VMOVUPS      X12, RANGES(SP)(SI*4)       \
	SPLAT(0x3f800000, X13, X13)              \
	VADDPS       X13, X13, X14               \
	XORL         BX, BX

// SPLAT fills every 32-bit lane of register, whose low half is x, with value.
#define SPLAT(value, x, register) \
	MOVL         $value, AX \
	VMOVD        AX, x      \
	VPBROADCASTD x, register

#define START_GROUP \
	MOVQ  ADDRESSES(SP)(BX*8), R8     \
	MOVQ  ADDRESSES+8(SP)(BX*8), R9   \
	MOVQ  ADDRESSES+16(SP)(BX*8), R10 \
	MOVQ  ADDRESSES+24(SP)(BX*8), R11 \
	VPXOR Y0, Y0, Y0                  \
	VPXOR Y1, Y1, Y1                  \
	VPXOR Y2, Y2, Y2                  \
	VPXOR Y3, Y3, Y3                  \
	XORL  AX, AX

// REDUCE leaves the totals of Y0 to Y3 in the four lanes of X0.
#define REDUCE(horizontalAdd, add) \
	horizontalAdd Y1, Y0, Y0 \
	horizontalAdd Y3, Y2, Y2 \
	horizontalAdd Y2, Y0, Y0 \
	VEXTRACTI128  $1, Y0, X1 \
	add           X1, X0, X0

// FINISH_GROUP clamps the distances in X0, stores them with their indexes, and compares
// the number of rows that are done with that of all.
#define FINISH_GROUP \
	VMAXPS     X12, X0, X0           \
	VMINPS     X14, X0, X0           \
	VMOVDQU    INDEXES(SP)(BX*4), X1 \
	VPADDD     X1, X1, X1            \
	VPUNPCKLDQ X0, X1, X2            \
	VPUNPCKHDQ X0, X1, X3            \
	VMOVDQU    X2, (DI)              \
	VMOVDQU    X3, 16(DI)            \
	ADDQ       $32, DI               \
	ADDQ       $4, BX                \
	CMPQ       BX, DX

// ADD_INT8 multiplies the query's magnitudes in Y5 by the row with the query's signs. A
// pair of products is at most 2*127*127, so the 16-bit sums do not saturate.
#define ADD_INT8(row, sum) \
	VMOVDQU    (row)(AX*1), Y6 \
	VPSIGNB    Y4, Y6, Y6      \
	VPMADDUBSW Y6, Y5, Y6      \
	VPMADDWD   Y7, Y6, Y6      \
	VPADDD     Y6, sum, sum

// func dotInt8AVX2(m *Matrix, dst *Neighbor, query *byte, indexes *uint32, count int, queryRange float32) (ok bool)
TEXT ·dotInt8AVX2(SB), 0, $576-49
	MOVQ m+0(FP), R13
	MOVQ indexes+24(FP), BX
	MOVQ count+32(FP), DX
	MOVB $0, ok+48(FP)
	LOCATE_ROWS
	MOVB $1, ok+48(FP)
	MOVQ dst+8(FP), DI
	MOVQ query+16(FP), SI
	SPLAT(0x00010001, X7, Y7)
	SPLAT(0x42fe0000, X8, X8) // 127
	VBROADCASTSS queryRange+40(FP), X9
	VDIVPS       X8, X9, X9

group:
	START_GROUP

block:
	VMOVDQU (SI)(AX*1), Y4
	VPABSB  Y4, Y5
	ADD_INT8(R8, Y0)
	ADD_INT8(R9, Y1)
	ADD_INT8(R10, Y2)
	ADD_INT8(R11, Y3)
	ADDQ    $32, AX
	CMPQ    AX, CX
	JB      block

	REDUCE(VPHADDD, VPADDD)
	VCVTDQ2PS X0, X0
	VMOVUPS   RANGES(SP)(BX*4), X1
	VDIVPS    X8, X1, X1
	VMULPS    X9, X1, X1
	VMULPS    X1, X0, X0
	VSUBPS    X0, X13, X0
	FINISH_GROUP
	JB group
	VZEROUPPER

outOfRange:
	RET

#define ADD_FLOAT32(row, sum) \
	VMULPS (row)(AX*1), Y4, Y6 \
	VADDPS Y6, sum, sum

// func dotFloat32AVX2(m *Matrix, dst *Neighbor, query *byte, indexes *uint32, count int, queryRange float32) (ok bool)
TEXT ·dotFloat32AVX2(SB), 0, $576-49
	MOVQ m+0(FP), R13
	MOVQ indexes+24(FP), BX
	MOVQ count+32(FP), DX
	MOVB $0, ok+48(FP)
	LOCATE_ROWS
	MOVB $1, ok+48(FP)
	MOVQ dst+8(FP), DI
	MOVQ query+16(FP), SI

group:
	START_GROUP

block:
	VMOVDQU (SI)(AX*1), Y4
	ADD_FLOAT32(R8, Y0)
	ADD_FLOAT32(R9, Y1)
	ADD_FLOAT32(R10, Y2)
	ADD_FLOAT32(R11, Y3)
	ADDQ    $32, AX
	CMPQ    AX, CX
	JB      block

	REDUCE(VHADDPS, VADDPS)
	VSUBPS X0, X13, X0
	FINISH_GROUP
	JB group
	VZEROUPPER

outOfRange:
	RET

// ADD_HAMMING looks up both nibbles of each byte in Y7. Y8 is the mask of a nibble, and Y12 is zero.
#define ADD_HAMMING(row, sum) \
	VPXOR   (row)(AX*1), Y4, Y5 \
	VPSRLW  $4, Y5, Y6          \
	VPAND   Y8, Y5, Y5          \
	VPAND   Y8, Y6, Y6          \
	VPSHUFB Y5, Y7, Y5          \
	VPSHUFB Y6, Y7, Y6          \
	VPADDB  Y5, Y6, Y6          \
	VPSADBW Y12, Y6, Y6          \
	VPADDD  Y6, sum, sum

// func hammingAVX2(m *Matrix, dst *Neighbor, query *byte, indexes *uint32, count int, queryRange float32) (ok bool)
TEXT ·hammingAVX2(SB), 0, $576-49
	MOVQ m+0(FP), R13
	MOVQ indexes+24(FP), BX
	MOVQ count+32(FP), DX
	MOVB $0, ok+48(FP)
	LOCATE_ROWS
	MOVB $1, ok+48(FP)
	MOVQ dst+8(FP), DI
	MOVQ query+16(FP), SI
	SPLAT(0x0f0f0f0f, X8, Y8)
	VBROADCASTI128 rowNibbleOnes<>(SB), Y7
	VBROADCASTSS   Matrix_Dimensions(R13), X9

group:
	START_GROUP

block:
	VMOVDQU (SI)(AX*1), Y4
	ADD_HAMMING(R8, Y0)
	ADD_HAMMING(R9, Y1)
	ADD_HAMMING(R10, Y2)
	ADD_HAMMING(R11, Y3)
	ADDQ    $32, AX
	CMPQ    AX, CX
	JB      block

	REDUCE(VPHADDD, VPADDD)
	VCVTDQ2PS X0, X0
	VADDPS    X0, X0, X0
	VDIVPS    X9, X0, X0
	FINISH_GROUP
	JB group
	VZEROUPPER

outOfRange:
	RET
