package edwards

import (
	"crypto/ed25519"
	standard "crypto/sha512"
	"math/big"
	"math/rand/v2"
	"slices"
	"testing"
)

func TestSHA512AgreesWithTheStandardLibrary(t *testing.T) {
	data := make([]byte, 400)
	rand.NewChaCha8([32]byte{}).Read(data)
	for length := range data {
		if sha512(data[:length]) != standard.Sum512(data[:length]) {
			t.Fatalf("%d bytes", length)
		}
	}
}

func agree(t *testing.T, key, message, signature []byte) bool {
	t.Helper()
	want := ed25519.Verify(key, message, signature)
	if got := Verify([32]byte(key), message, [64]byte(signature)); got != want {
		t.Fatalf("key %x, message %x, signature %x: %t", key, message, signature, got)
	}
	return want
}

func bytesOf(n *big.Int) []byte {
	data := n.FillBytes(make([]byte, 32))
	slices.Reverse(data)
	return data
}

func TestVerifyAgreesWithTheStandardLibrary(t *testing.T) {
	source := rand.NewChaCha8([32]byte{1})
	random := rand.New(source)
	for range 24 {
		seed, message := make([]byte, 32), make([]byte, 1+random.IntN(300))
		source.Read(seed)
		source.Read(message)
		private := ed25519.NewKeyFromSeed(seed)
		parts := [][]byte{private[32:], message, ed25519.Sign(private, message)}
		if !agree(t, parts[0], parts[1], parts[2]) {
			t.Fatal("a true signature is refused")
		}
		// The same s, plus the order, solves the equation too.
		agree(t, parts[0], message, slices.Concat(parts[2][:32], bytesOf(add(littleEndian(parts[2][32:]), order))))
		for _, part := range parts {
			at, bit := random.IntN(len(part)), byte(1)<<random.IntN(8)
			part[at] ^= bit
			agree(t, parts[0], parts[1], parts[2])
			part[at] ^= bit
		}
	}
}

// Implementations differ most on points of small order, and on their other spellings.
func TestOddPointsAgreeWithTheStandardLibrary(t *testing.T) {
	eighth := fromHex("7a03ac9277fdc74ec6cc392cfa53202a0f67100d760b3cba4fd84d3d706a17c7")
	var points [][]byte
	for _, y := range []*big.Int{zero, one, sub(p, one), p, add(p, one), eighth, big.NewInt(2)} {
		points = append(points, bytesOf(y), bytesOf(new(big.Int).SetBit(y, 255, 1)))
	}
	taken := 0
	for _, key := range points {
		for i, r := range points {
			if agree(t, key, []byte{byte(i)}, slices.Concat(r, make([]byte, 32))) {
				taken++
			}
		}
	}
	if taken == 0 {
		t.Error("no case is one that the standard library takes")
	}
}

func BenchmarkVerify(b *testing.B) {
	private := ed25519.NewKeyFromSeed(make([]byte, 32))
	signature := [64]byte(ed25519.Sign(private, nil))
	for b.Loop() {
		Verify([32]byte(private[32:]), nil, signature)
	}
}
