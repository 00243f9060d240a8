//go:build !wasm

package signature

import "crypto/ed25519"

func verifyEd25519(key [32]byte, message []byte, signature [64]byte) bool {
	return ed25519.Verify(key[:], message, signature[:])
}
