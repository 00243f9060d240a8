package base

import (
	"math/big"
	"testing"
)

func TestFigures(t *testing.T) {
	for bps, want := range map[int64]string{0: "0.00%", 5: "+0.05%", -430: "-4.30%", 27_000: "+270.00%"} {
		if got := FormatPercent(bps); got != want {
			t.Errorf("%d bps is %s, want %s", bps, got, want)
		}
	}
	for units, want := range map[int64]string{-4999: "0.00", 100_000: "0.10", 999_995_000: "1,000.00", -123_456_789_000_000: "-123,456,789.00"} {
		if got := FormatUSDG(big.NewInt(units)); got != want+" USDG" {
			t.Errorf("%d is %s, want %s", units, got, want)
		}
	}
}
