// Package figure writes returns, money and dates for a person. It is part of the
// WebAssembly module, so it keeps to the import rules of shared/.
package figure

import (
	"math/big"
	"strconv"
	"strings"

	"github.com/sealbook/sealbook/shared/base"
)

// Percent writes basis points with their sign, as in +4.30%.
func Percent(bps int64) string {
	sign := ""
	if bps < 0 {
		sign, bps = "-", -bps
	} else if bps > 0 {
		sign = "+"
	}
	return sign + strconv.FormatInt(bps/100, 10) + "." + strconv.FormatInt(100+bps%100, 10)[1:] + "%"
}

// USDG writes an amount in USDG's smallest unit to the nearest cent, as in 1,250.00 USDG.
func USDG(units *big.Int) string {
	cents := new(big.Int).Abs(units)
	cents.Add(cents, big.NewInt(5000)).Quo(cents, big.NewInt(10_000))
	whole, fraction, _ := strings.Cut(base.FormatDecimal(cents, 2), ".")
	for at := len(whole) - 3; at > 0; at -= 3 {
		whole = whole[:at] + "," + whole[at:]
	}
	if units.Sign() < 0 && cents.Sign() > 0 {
		whole = "-" + whole
	}
	return whole + "." + (fraction + "00")[:2] + " USDG"
}

// Date is a time's day in UTC.
func Date(t base.Time) string { return t.String()[:len("2026-09-22")] }
