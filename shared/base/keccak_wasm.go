package base

import "unsafe"

// Hashing is most of an audit's work in a browser, and what the Go compiler makes
// of go-ethereum's Keccak for WebAssembly is slower than keccak_wasm.s.

// rate is how many bytes each permutation takes in.
const rate = 136

// Keccak is Ethereum's Keccak-256 of the parts, joined.
func Keccak(parts ...[]byte) Hash {
	var (
		state [25]uint64
		block [rate]byte
		held  int
	)
	for _, part := range parts {
		for len(part) > 0 {
			if held == 0 && len(part) >= rate {
				absorb(&state, (*[rate]byte)(part))
				part = part[rate:]
				continue
			}
			n := copy(block[held:], part)
			if held, part = held+n, part[n:]; held == rate {
				absorb(&state, &block)
				held = 0
			}
		}
	}
	clear(block[held:])
	block[held] = 0x01
	block[rate-1] |= 0x80
	absorb(&state, &block)
	return *(*Hash)(unsafe.Pointer(&state)) // WebAssembly is little-endian, as Keccak's lanes are
}

// absorb mixes one block into the state and applies Keccak-f[1600].
//
//go:noescape
func absorb(state *[25]uint64, block *[rate]byte)

// roundConstants are read by absorb.
var roundConstants = [24]uint64{
	0x0000000000000001, 0x0000000000008082, 0x800000000000808a, 0x8000000080008000,
	0x000000000000808b, 0x0000000080000001, 0x8000000080008081, 0x8000000000008009,
	0x000000000000008a, 0x0000000000000088, 0x0000000080008009, 0x000000008000000a,
	0x000000008000808b, 0x800000000000008b, 0x8000000000008089, 0x8000000000008003,
	0x8000000000008002, 0x8000000000000080, 0x000000000000800a, 0x800000008000000a,
	0x8000000080008081, 0x8000000000008080, 0x0000000080000001, 0x8000000080008008,
}
