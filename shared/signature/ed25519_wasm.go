package signature

import "github.com/sealbook/sealbook/shared/internal/edwards"

func verifyEd25519(key [32]byte, message []byte, signature [64]byte) bool {
	return edwards.Verify(key, message, signature)
}
