package base

import (
	"math/rand/v2"
	"testing"

	"github.com/ethereum/go-ethereum/crypto/keccak"
)

func TestKeccakOfNothing(t *testing.T) {
	if got := Keccak().String(); got != "0xc5d2460186f7233c927e7db2dcc703c0e500b653ca82273b7bfad8045d85a470" {
		t.Fatal(got)
	}
}

// Every length over several blocks, at odd addresses, whole and in three parts.
func TestKeccakAgreesWithGoEthereum(t *testing.T) {
	source := rand.NewChaCha8([32]byte{})
	random := rand.New(source)
	for length := range 700 {
		data := make([]byte, length+length%8)[length%8:]
		source.Read(data)
		reference := keccak.NewLegacyKeccak256()
		reference.Write(data)
		want := Hash(reference.Sum(nil))
		b := random.IntN(length + 1)
		a := random.IntN(b + 1)
		if whole, parts := Keccak(data), Keccak(data[:a], data[a:b], data[b:]); whole != want || parts != want {
			t.Fatalf("%d bytes: %s whole, %s cut at %d and %d, want %s", length, whole, parts, a, b, want)
		}
	}
}

func BenchmarkKeccak(b *testing.B) {
	data := make([]byte, 3000)
	b.SetBytes(int64(len(data)))
	for b.Loop() {
		Keccak(data)
	}
}
