package base

import (
	"math/big"
	"strconv"
	"strings"
)

// FormatPercent writes basis points with their sign, as in +4.30%.
func FormatPercent(bps int64) string {
	sign := ""
	if bps < 0 {
		sign, bps = "-", -bps
	} else if bps > 0 {
		sign = "+"
	}
	return sign + strconv.FormatInt(bps/100, 10) + "." + strconv.FormatInt(100+bps%100, 10)[1:] + "%"
}

// FormatUSDG writes an amount in USDG's smallest unit to the nearest cent, as in 1,250.00 USDG.
func FormatUSDG(units *big.Int) string {
	cents := new(big.Int).Abs(units)
	cents.Add(cents, big.NewInt(5000)).Quo(cents, big.NewInt(10_000))
	whole, fraction, _ := strings.Cut(FormatDecimal(cents, 2), ".")
	for at := len(whole) - 3; at > 0; at -= 3 {
		whole = whole[:at] + "," + whole[at:]
	}
	if units.Sign() < 0 && cents.Sign() > 0 {
		whole = "-" + whole
	}
	return whole + "." + (fraction + "00")[:2] + " USDG"
}

// FormatDate is a time's day in UTC.
func FormatDate(t Time) string { return t.String()[:len("2026-09-22")] }
