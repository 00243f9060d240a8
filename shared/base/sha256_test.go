package base

import (
	"crypto/sha256"
	"math/rand/v2"
	"testing"
)

// This matters in wasm, where TestInWebAssembly runs it: every length of padding, and a megabyte.
func TestSHA256AgreesWithTheStandardLibrary(t *testing.T) {
	data := make([]byte, 1<<20)
	rand.NewChaCha8([32]byte{}).Read(data)
	for length := range 300 {
		if got, want := SHA256(data[:length]), Hash(sha256.Sum256(data[:length])); got != want {
			t.Fatalf("%d bytes: %s, want %s", length, got, want)
		}
	}
	if got, want := SHA256(data), Hash(sha256.Sum256(data)); got != want {
		t.Fatalf("%s, want %s", got, want)
	}
}
