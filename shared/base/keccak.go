package base

import "github.com/ethereum/go-ethereum/crypto/keccak"

// Keccak is Ethereum's Keccak-256 of the parts, joined.
func Keccak(parts ...[]byte) Hash {
	state := keccak.NewLegacyKeccak256()
	for _, part := range parts {
		state.Write(part)
	}
	var h Hash
	state.Sum(h[:0])
	return h
}
