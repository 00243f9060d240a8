//go:build !wasm

package base

import "crypto/sha256"

// SHA256 is the SHA-256 of data.
func SHA256(data []byte) Hash { return sha256.Sum256(data) }
