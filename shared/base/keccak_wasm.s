#include "textflag.h"

// Keccak-f[1600], as FIPS 202 gives it. Lane (x, y) is lane x+5y of a state in
// memory. A round reads one state and writes another, so the loop does two.
//
// R0-R4    the five lanes of a row before chi; the column parities before theta
// R5-R9    what theta adds to each column
// R10      the caller's state
// R11      the second state, in the frame
// R12      the next round constant, and at first the block
// R13      the end of the round constants

#define ADDRESS(p) Get p; I32WrapI64
#define LANE(p, i) ADDRESS(p); I64Load $(8*i)

#define MIX(i) ADDRESS(R10); LANE(R10, i); LANE(R12, i); I64Xor; I64Store $(8*i)

#define PARITY(p, x, c) \
	LANE(p, x); LANE(p, (x+5)); I64Xor; LANE(p, (x+10)); I64Xor; \
	LANE(p, (x+15)); I64Xor; LANE(p, (x+20)); I64Xor; Set c

#define THETA(left, right, d) Get left; Get right; I64Const $1; I64Rotl; I64Xor; Set d

// RHO takes lane i, with theta's d, to its place b in a row.
#define RHO(p, i, d, turn, b) LANE(p, i); Get d; I64Xor; I64Const $turn; I64Rotl; Set b

#define CHI(a, b, c) Get a; Get b; I64Const $-1; I64Xor; Get c; I64And; I64Xor

// ROW stores all of row y but its first lane, whose address and value it leaves on the stack.
#define ROW(p, y) \
	ADDRESS(p); CHI(R1, R2, R3); I64Store $(40*y+8); \
	ADDRESS(p); CHI(R2, R3, R4); I64Store $(40*y+16); \
	ADDRESS(p); CHI(R3, R4, R0); I64Store $(40*y+24); \
	ADDRESS(p); CHI(R4, R0, R1); I64Store $(40*y+32); \
	ADDRESS(p); CHI(R0, R1, R2)

#define ROUND(in, out, n) \
	PARITY(in, 0, R0); PARITY(in, 1, R1); PARITY(in, 2, R2); PARITY(in, 3, R3); PARITY(in, 4, R4); \
	THETA(R4, R1, R5); THETA(R0, R2, R6); THETA(R1, R3, R7); THETA(R2, R4, R8); THETA(R3, R0, R9); \
	RHO(in, 0, R5, 0, R0); RHO(in, 6, R6, 44, R1); RHO(in, 12, R7, 43, R2); RHO(in, 18, R8, 21, R3); RHO(in, 24, R9, 14, R4); \
	ROW(out, 0); LANE(R12, n); I64Xor; I64Store $0; \
	RHO(in, 3, R8, 28, R0); RHO(in, 9, R9, 20, R1); RHO(in, 10, R5, 3, R2); RHO(in, 16, R6, 45, R3); RHO(in, 22, R7, 61, R4); \
	ROW(out, 1); I64Store $40; \
	RHO(in, 1, R6, 1, R0); RHO(in, 7, R7, 6, R1); RHO(in, 13, R8, 25, R2); RHO(in, 19, R9, 8, R3); RHO(in, 20, R5, 18, R4); \
	ROW(out, 2); I64Store $80; \
	RHO(in, 4, R9, 27, R0); RHO(in, 5, R5, 36, R1); RHO(in, 11, R6, 10, R2); RHO(in, 17, R7, 15, R3); RHO(in, 23, R8, 56, R4); \
	ROW(out, 3); I64Store $120; \
	RHO(in, 2, R7, 62, R0); RHO(in, 8, R8, 55, R1); RHO(in, 14, R9, 39, R2); RHO(in, 15, R5, 41, R3); RHO(in, 21, R6, 2, R4); \
	ROW(out, 4); I64Store $160

// func absorb(state *[25]uint64, block *[rate]byte)
TEXT ·absorb(SB), NOSPLIT, $200-16
	MOVD state+0(FP), R10
	MOVD block+8(FP), R12
	MIX(0); MIX(1); MIX(2); MIX(3); MIX(4); MIX(5); MIX(6); MIX(7); MIX(8)
	MIX(9); MIX(10); MIX(11); MIX(12); MIX(13); MIX(14); MIX(15); MIX(16)

	Get SP; I64ExtendI32U; Set R11
	MOVD $·roundConstants(SB), R12
	Get R12; I64Const $(8*24); I64Add; Set R13

rounds:
	Loop
		ROUND(R10, R11, 0)
		ROUND(R11, R10, 1)
		Get R12; I64Const $16; I64Add; Tee R12
		Get R13; I64Ne
		BrIf rounds
	End
	RET
