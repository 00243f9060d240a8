package base

import (
	"errors"
	"math/big"
	"strconv"
	"strings"
)

// Decimal places of the amounts in a record.
const (
	USDGDecimals  = 6  // cash
	TokenDecimals = 18 // stock tokens and vault shares
	PriceDecimals = 8  // feed and pool prices
)

// maxWholeDigits is past any 256-bit amount. It keeps the conversion, which is
// quadratic, from being handed a megabyte of digits.
const maxWholeDigits = 80

// ParseDecimal reads digits with an optional fraction, such as "25.5", as a
// count of units of 10^-decimals. It never rounds: text finer than one unit is an error.
func ParseDecimal(text string, decimals int) (*big.Int, error) {
	whole, fraction, pointed := strings.Cut(text, ".")
	if !allDigits(whole) || pointed && !allDigits(fraction) {
		return nil, errors.New("not an amount: want digits, with a point before any fraction, such as 25.5")
	}
	whole, fraction = strings.TrimLeft(whole, "0"), strings.TrimRight(fraction, "0")
	if len(fraction) > decimals {
		return nil, errors.New("the amount has more than " + strconv.Itoa(decimals) + " decimal places")
	}
	if len(whole) > maxWholeDigits {
		return nil, errors.New("the amount is too large")
	}
	return parseDigits(whole + fraction + strings.Repeat("0", decimals-len(fraction))), nil
}

// Digits are converted here, this many at a time, because big.Int's SetString
// and Text would bring fmt and modular arithmetic into the wasm module.
const (
	groupDigits = 18
	groupSize   = 1e18
)

func parseDigits(digits string) *big.Int {
	n, size := new(big.Int), big.NewInt(groupSize)
	for digits != "" {
		end := (len(digits)-1)%groupDigits + 1
		group, _ := strconv.ParseInt(digits[:end], 10, 64)
		n.Add(n.Mul(n, size), big.NewInt(group))
		digits = digits[end:]
	}
	return n
}

// formatDigits leaves out the sign.
func formatDigits(n *big.Int) string {
	rest, group, size := new(big.Int).Abs(n), new(big.Int), big.NewInt(groupSize)
	digits := ""
	for !rest.IsUint64() {
		rest.QuoRem(rest, size, group)
		digits = strconv.FormatInt(groupSize+group.Int64(), 10)[1:] + digits
	}
	return strconv.FormatUint(rest.Uint64(), 10) + digits
}

// FormatDecimal writes a count of units of 10^-decimals with no needless zeros.
func FormatDecimal(units *big.Int, decimals int) string {
	digits := formatDigits(units)
	if len(digits) <= decimals {
		digits = strings.Repeat("0", decimals+1-len(digits)) + digits
	}
	point := len(digits) - decimals
	text := digits[:point]
	if fraction := strings.TrimRight(digits[point:], "0"); fraction != "" {
		text += "." + fraction
	}
	if units.Sign() < 0 {
		return "-" + text
	}
	return text
}

func allDigits(text string) bool {
	for i := range len(text) {
		if text[i] < '0' || text[i] > '9' {
			return false
		}
	}
	return text != ""
}
