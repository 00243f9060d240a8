//go:build !wasm

package base

import (
	"hash"
	"sync"

	"github.com/ethereum/go-ethereum/crypto/keccak"
)

// A hasher is kept for reuse with room for its sum, so that hashing allocates nothing.
type hasher struct {
	hash.Hash
	sum Hash
}

var hashers = sync.Pool{New: func() any { return &hasher{Hash: keccak.NewLegacyKeccak256()} }}

// Keccak is Ethereum's Keccak-256 of the parts, joined.
func Keccak(parts ...[]byte) Hash {
	h := hashers.Get().(*hasher)
	defer hashers.Put(h)
	h.Reset()
	for _, part := range parts {
		h.Write(part)
	}
	h.Sum(h.sum[:0])
	return h.sum
}
