//go:build !wasm

package base

import (
	"math/big"
	"testing"

	"pgregory.net/rapid"
)

func TestDigitsAgreeWithMathBig(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		digits := rapid.StringMatching(`[0-9]{1,25}0{0,40}[0-9]{0,25}`).Draw(t, "digits")
		want, _ := new(big.Int).SetString(digits, 10)
		if got := parseDigits(digits); got.Cmp(want) != 0 {
			t.Fatalf("read as %s", got)
		}
		if got := formatDigits(new(big.Int).Neg(want)); got != want.String() {
			t.Fatalf("written as %s", got)
		}
	})
}
